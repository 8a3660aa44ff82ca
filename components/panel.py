"""A Panel as a card with its downloads."""

from dataclasses import replace
from typing import Any

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import naming
from macau_explorer.components.elements import button, labelled, note
from macau_explorer.components.entity_links import name_links
from macau_explorer.components.figure_style import style_button, style_controls, styled
from macau_explorer.components.graph import graph
from macau_explorer.components.grid import grid
from macau_explorer.components.links import download_link
from macau_explorer.components.page import Panel
from macau_explorer.components.views import FitView, View

# From assets/style.css, in pixels.
_ONE_COLUMN_UP_TO, _NAVIGATION, _WIDEST_PAGE, _PAGE_PADDING, _GAP, _CARD_PADDING = 1100, 196, 1560, 44, 14, 36
_PHONE_UP_TO, _PHONE_PADDING, _TABLET_PADDING = 600, 40, 68


def draw_panel(panel: Panel, path: str, view: View, window: float) -> Component:
    """`path` is that of the view's page, and `window` the browser's width."""
    style, panel = style_controls(panel, path, view), styled(panel, view, _room(panel, window))
    about: dict[str, Any] = {
        "name": naming.file_name(path, panel, view),
        "title": panel.title,
        "width": view.figure_width if view.figure == panel.key else None,
        "caption": naming.caption(panel, view),
    }
    tools = [
        style_button(panel, path, view),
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
        drawn = graph(f"{path}/{panel.key}", panel.figure)
        scrolls: dict[str, Any] = (
            {"className": "scrolls", "tabIndex": 0} if "width" in panel.figure["layout"] else {}
        )
        figure = html.Div(
            drawn, role="img", **labelled(f"{panel.title}. The CSV has its numbers."), **scrolls
        )
    if panel.table is not None and isinstance(view, FitView):
        panel = replace(panel, links=name_links(view, panel.table) | dict(panel.links))
    children = [
        html.Header([html.H2(panel.title), toolbar]),
        panel.note and note(panel.note),
        style,
        figure,
        None if panel.table is None else grid(f"{path}/{panel.key}", panel, panel.table),
        *(panel.footer if isinstance(panel.footer, list) else [panel.footer]),
    ]
    reveals: dict[str, Any] = {"data-reveals": panel.reveals}
    return html.Section(children, id=f"panel-{panel.key}", className=f"card span-{panel.span}", **reveals)


def _room(panel: Panel, window: float) -> float:
    """The width inside the panel's card."""
    if window <= _ONE_COLUMN_UP_TO:
        return window - (_PHONE_PADDING if window <= _PHONE_UP_TO else _TABLET_PADDING)
    page = min(window - _NAVIGATION, _WIDEST_PAGE) - _PAGE_PADDING
    return (page + _GAP) * panel.span / 12 - _GAP - _CARD_PADDING
