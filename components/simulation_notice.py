"""The notice on every view of simulated data."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import notice
from macau_explorer.components.links import link
from macau_explorer.engine import library
from macau_explorer.engine.data import gdsc


def simulation_notice() -> Component:
    if library.has_gdsc():
        remedy: list[Any] = [
            html.A("Open the real GDSC screen", href=link("heatmap", dataset=gdsc.NAME)),
            ".",
        ]
    else:
        remedy = [
            "The real GDSC screen (6 MB) needs the internet once, or MACAU_MIRROR set to a copy. ",
            html.A("Download it now", href=link("heatmap", dataset=gdsc.NAME)),
            ".",
        ]
    return notice(
        html.Strong("Simulated data. "),
        "Its drugs, lines and effects are invented. ",
        *remedy,
        tone="caution",
    )
