"""From an address to a drawn page: URL -> view -> stored results -> figures."""

import difflib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, html
from dash.dependencies import DashDependency
from dash.development.base_component import Component

from macau_explorer.components import jobs
from macau_explorer.components.choices import StaleChoice, check_cohort
from macau_explorer.components.elements import button_link, message, notice
from macau_explorer.components.entity_links import NotFound
from macau_explorer.components.frame import PRODUCT
from macau_explorer.components.links import ignored_options, link
from macau_explorer.components.navigation import navigation, tabs
from macau_explorer.components.page import Page, Panel
from macau_explorer.components.panel import draw_panel
from macau_explorer.components.simulation_notice import simulation_notice
from macau_explorer.components.views import FitView, View
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.pages import PAGES
from macau_explorer.pages.addresses import START, heading_of, parts, resolve

# Widths of the browser's window, in pixels.
LAPTOP, _NARROWEST_WINDOW = 1366, 320
_PARTS = ("navigation", "heading", "controls", "content")


@dataclass(frozen=True)
class Drawing:
    """`resets` name what the address asked for and the view is without."""

    content: Sequence[Component | None]
    page: Page[Any] | None = None
    view: View | None = None
    controls: Sequence[Component | None] = ()
    resets: Sequence[Component] = ()


def draw(address: str, window: float = LAPTOP) -> Drawing:
    path, query = parts(address)
    try:
        page, view = resolve(address)
    except UserError as error:
        return Drawing([_broken_link(path, error)], PAGES.get(path))
    resets = [
        notice(f"This page has no option called “{name[:60]}”, so it was ignored.", tone="caution")
        for name in ignored_options(page.view, query)
    ]
    while True:
        try:
            controls, content = _draw_view(page, view, window)
            return Drawing(content, page, view, controls, resets)
        except StaleChoice as stale:
            resets.append(_reset_notice(stale))
            view = view.changed(**stale.changes).completed()


def register_callbacks(app: Dash) -> None:
    def in_browser(name: str, *dependencies: DashDependency, initial: bool = False) -> None:
        function = ClientsideFunction("macau", name)
        app.clientside_callback(function, *dependencies, prevent_initial_call=not initial)

    app.callback(
        Output("drawing", "data"),
        Input("redraw", "data"),
        State("address", "data"),
        State("window", "data"),
        prevent_initial_call=True,
    )(lambda _redraw, address, window: _reply(address, window))
    in_browser("start", Input("page", "id"), initial=True)
    in_browser(
        "paint",
        *(Output(part, "children") for part in (*_PARTS, "resets")),
        Output("drawn", "data"),
        Input("drawing", "data"),
        State({"option": ALL}, "id"),
    )
    in_browser("drawn", Input("drawn", "data"))
    # Not also on `drawn`: Dash would hold a person's change back for as long as a reply is awaited.
    in_browser("optionChanged", Input({"option": ALL}, "value"))
    in_browser("graphClicked", Input({"graph": ALL}, "clickData"))
    in_browser("jobsQueued", Input("jobs-queued", "data"))
    jobs.register_callbacks(app)
    for page in PAGES.values():
        page.callbacks(app)


def _reply(address: str, window: float) -> dict[str, Any]:
    """What `paint` in navigation.js takes."""
    drawing = draw(address, max(window, _NARROWEST_WINDOW))
    page, view = drawing.page, drawing.view
    name = heading_of(page, view) if page else "Page not found"
    path = page.path if page else ""
    heading = [tabs(PAGES, path, view), html.H1(name), html.P(page.summary) if page else None]
    title = [name if page else "", view.about().get("Cohort") if view else "", PRODUCT]
    return {
        "asked": address,
        "address": link(page.path, view) if page and view else None,
        "shared": link("", view.shared()).partition("?")[2] if isinstance(view, FitView) else None,
        "title": " · ".join(filter(None, title)),
        "parts": [navigation(PAGES, path, view), heading, drawing.controls, drawing.content],
        "resets": drawing.resets,
    }


def _draw_view(
    page: Page[Any], view: View, window: float
) -> tuple[Sequence[Component | None], list[Component | None]]:
    """The toolbar and the content. Raises StaleChoice."""
    controls: Sequence[Component | None] = ()
    content: list[Component | None] = []
    try:
        if isinstance(view, FitView):
            check_cohort(view)
        controls = page.controls(view)
        content.append(simulation_notice() if view.is_simulated() else None)
        content += [
            draw_panel(block, page.path, view, window) if isinstance(block, Panel) else block
            for block in page.content(view)
        ]
    except Pending as pending:
        content.append(jobs.waiting_card(pending.tasks))
    except StaleChoice:
        raise
    except NotFound as error:
        content.append(
            message("Not found", str(error), button_link("Search for it", error.search, primary=True))
        )
    except UserError as error:
        afresh = link(page.path, dataset=getattr(view, "dataset", None))
        content.append(
            message("This view cannot be shown", str(error), button_link("Reset this page", afresh))
        )
    except Exception:
        logging.getLogger(__name__).exception("Drawing %r failed", link(page.path, view))
        content.append(
            message("Something went wrong", "This is a fault in the program. The server's log has details.")
        )
    return controls, content


def _reset_notice(stale: StaleChoice) -> Component:
    text: list[Any] = [f"{stale} That choice was reset."]
    if stale.instead:
        label, href = stale.instead
        text += [" There are enough in ", html.A(label, href=href), "."]
    return notice(*text, tone="caution")


def _broken_link(path: str, error: UserError) -> Component:
    nearest = difflib.get_close_matches(path.lower(), PAGES, n=1)
    page = PAGES[nearest[0] if nearest else START]
    return message(
        "This link does not open",
        str(error),
        button_link(f"Go to {page.title}", link(page.path), primary=True),
    )
