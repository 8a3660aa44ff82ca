"""The places of the app, under the questions that they answer. A place with several pages has a tab for each."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import labelled
from macau_explorer.components.links import link
from macau_explorer.components.page import Page
from macau_explorer.components.views import FitView, View, recommended_options


class Place(NamedTuple):
    """It opens on the first of its `tabs`. `inner` are the pages that only its links lead to."""

    name: str
    tabs: tuple[str, ...]
    inner: tuple[str, ...] = ()


PLACES = {
    "What predicts response?": (
        Place("Findings", ("findings",), ("evidence",)),
        Place("Look up", ("search",), ("drug", "target", "feature", "line", "lines")),
        Place("Heatmap", ("heatmap", "scatter", "tissues")),
    ),
    "Can I believe it?": (
        Place("Validation", ("validation",)),
        Place("Compare", ("compare",)),
        Place("Literature", ("literature",)),
    ),
    "What do I test next?": (
        Place("Predictions", ("predictions",)),
        Place("Combinations", ("combinations", "predicted-pairs", "synergy", "stratify", "enrichment")),
    ),
    "Your lab": (
        Place("Data", ("data", "screen"), ("curves",)),
        Place("Saved", ("saved",)),
        Place("Jobs", ("jobs",)),
    ),
}
Pages = Mapping[str, Page[Any]]


def navigation(pages: Pages, path: str, view: View | None) -> list[Component]:
    """Its links keep the cohort, model and test. Between replies, navigation.js keeps them."""
    shared = _shared(view)
    return [
        html.Div(
            [
                html.Span(question),
                *(
                    _link(
                        place.name,
                        pages[place.tabs[0]],
                        shared,
                        is_current=path in place.tabs + place.inner,
                    )
                    for place in places
                ),
            ],
            className="section",
        )
        for question, places in PLACES.items()
    ]


def tabs(pages: Pages, path: str, view: View | None) -> Component | None:
    place = next((place for places in PLACES.values() for place in places if path in place.tabs), None)
    if place is None or len(place.tabs) < 2:
        return None
    shared = _shared(view)
    links = [_link(pages[tab].title, pages[tab], shared, is_current=tab == path) for tab in place.tabs]
    return html.Nav(links, className="tabs", **labelled(place.name))


def _shared(view: View | None) -> FitView:
    return view.shared() if isinstance(view, FitView) else FitView(**recommended_options())


def _link(label: str, page: Page[Any], shared: FitView, *, is_current: bool) -> Component:
    keeps_cohort = issubclass(page.view, FitView)
    own = page.recommended if shared.within == "subtype" else {}
    marked: dict[str, Any] = {
        "aria-current": "page" if is_current else "false",
        "data-keeps-cohort": "true" if keeps_cohort else "",
        "data-recommended": urlencode(page.recommended),
    }
    return html.A(label, href=link(page.path, shared if keeps_cohort else None, **own), **marked)
