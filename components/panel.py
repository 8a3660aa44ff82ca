"""A Panel as a card with its downloads."""

from dataclasses import replace
from typing import Any

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import naming
from macau_explorer.components.elements import button, labelled, note
from macau_explorer.components.entity_links import name_links
from macau_explorer.components.graph import graph, marked_as_simulated
from macau_explorer.components.grid import grid
from macau_explorer.components.links import download_link
from macau_explorer.components.page import Panel
from macau_explorer.components.views import FitView, View


def draw_panel(panel: Panel, path: str, view: View) -> Component:
    """`path` is that of the view's page."""
    about: dict[str, Any] = {
        "name": naming.file_name(path, panel, view),
        "title": panel.title,
        "caption": naming.caption(panel, view),
    }
    tools = [
        html.A("CSV", href=download_link(path, view, panel.key), download="", className="button"),
        *(
            button(kind.upper(), "saveFigure", format=kind, **about)
            for kind in ("png", "svg")
            if panel.figure
        ),
        button("Bundle", "saveBundle", url=download_link(path, view, panel.key, "zip"), **about),
    ]
    toolbar = html.Div(tools, className="downloads", role="group", **labelled(f"Download: {panel.title}"))
    figure = None
    if panel.figure:
        drawn = graph(
            f"{path}/{panel.key}", marked_as_simulated(panel.figure) if view.is_simulated() else panel.figure
        )
        figure = html.Div(drawn, role="img", **labelled(f"{panel.title}. The CSV has its numbers."))
    if panel.table is not None and isinstance(view, FitView):
        panel = replace(panel, links=name_links(view, panel.table) | dict(panel.links))
    children = [
        html.Header([html.H2(panel.title), toolbar]),
        panel.note and note(panel.note),
        figure,
        None if panel.table is None else grid(f"{path}/{panel.key}", panel, panel.table),
        *(panel.footer if isinstance(panel.footer, list) else [panel.footer]),
    ]
    reveals: dict[str, Any] = {"data-reveals": panel.reveals}
    return html.Section(children, id=f"panel-{panel.key}", className=f"card span-{panel.span}", **reveals)
