"""The size, font, colour limits and title that a link gives one figure of its page, and their controls."""

from dataclasses import replace

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import controls
from macau_explorer.components.elements import button_link, note
from macau_explorer.components.figures import heatmap
from macau_explorer.components.figures.sizing import sized
from macau_explorer.components.graph import FONT_SIZE, marked_as_simulated
from macau_explorer.components.links import link
from macau_explorer.components.page import Panel
from macau_explorer.components.views import View

_UNSTYLED = dict.fromkeys(View.model_fields)


def styled(panel: Panel, view: View, room: float) -> Panel:
    """The panel as it is drawn, where it has `room` pixels of width."""
    if not (figure := panel.figure):
        return panel
    style = view if view.figure == panel.key else View()
    if style.figure_limit and heatmap.is_heatmap(figure):
        figure = heatmap.with_limit(figure, style.figure_limit)
    figure = sized(figure, style.figure_width or room, height=style.figure_height, font=style.figure_font)
    if style.figure_width:
        figure["layout"]["width"] = style.figure_width
    marked = marked_as_simulated(figure) if view.is_simulated() else figure
    return replace(panel, figure=marked, title=style.figure_title or panel.title)


def style_button(panel: Panel, path: str, view: View) -> Component | None:
    if not panel.figure or view.figure == panel.key:
        return None
    return button_link("Style", link(path, view, **_UNSTYLED | {"figure": panel.key}))


def style_controls(panel: Panel, path: str, view: View) -> Component | None:
    if not panel.figure or view.figure != panel.key:
        return None
    row = [
        controls.text(view, "figure_title", "Title", placeholder=panel.title),
        controls.number(view, "figure_width", "Width [px]", placeholder="Fit", width=90),
        controls.number(view, "figure_height", "Height [px]", placeholder="Fit", width=90),
        controls.number(view, "figure_font", "Font [px]", placeholder=str(FONT_SIZE), width=80),
        controls.number(view, "figure_limit", "Colour limits, ±", placeholder="Fit", step=0.01, width=115)
        if heatmap.is_heatmap(panel.figure)
        else None,
        button_link("Reset", link(path, view, **_UNSTYLED)),
        note("A link styles one figure, so export or pin this one before you style another."),
    ]
    return html.Div(row, className="controls")
