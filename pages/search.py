"""Look up: the way to the page of a drug, target, pathway, mutation, tissue or line."""

from dataclasses import asdict
from typing import Any

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import fit_controls
from macau_explorer.components.elements import answer_list, button, button_link, card, message, note
from macau_explorer.components.links import link, parse_view
from macau_explorer.components.page import Block, Page
from macau_explorer.components.search_results import Result, result
from macau_explorer.components.views import FitView, recommended_options
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.catalogue import catalogue
from macau_explorer.engine.biomarkers.search import NEAR, WHOLE, Match, only_match, search
from macau_explorer.engine.data.dataset import PAN_CANCER

_MOST_SHOWN, _MOST_SUGGESTED = 30, 8
_BROWSED = {
    "drug": ("Drugs in the most screens", 16),
    "target": ("Targets with the most drugs", 24),
    "pathway": ("Pathways", 20),
    "mutation": ("Common mutations", 16),
    "tissue": ("Cell lines, by tissue", 24),
}


class SearchView(FitView):
    q: str = Field(default="", max_length=200)


def suggestions(query: str) -> dict[str, Any]:
    """For the search box: a few `results`, the link of the only one that can be `meant`, and that of `all`."""
    view = parse_view(SearchView, query)
    if "dataset=" not in query:
        view = view.changed(**recommended_options())
    matches = search(view.data(), view.q)
    meant = only_match(matches)
    return {
        "results": [asdict(result(view, match)) for match in matches[:_MOST_SUGGESTED]],
        "meant": meant and result(view, meant).href,
        "all": link("search", view),
    }


def _content(view: SearchView) -> list[Block]:
    if not view.q.strip():
        return [_browse(view)]
    if not (found := search(view.data(), view.q)):
        return [_nothing(view), _browse(view)]
    rows = [_row(result(view, match)) for match in found[:_MOST_SHOWN]]
    cut = note(f"The best {_MOST_SHOWN} of {len(found):,} matches.") if len(found) > _MOST_SHOWN else None
    head = html.Thead(html.Tr([html.Th(header) for header in ("Name", "Kind", "About")]))
    title = f"Names close to “{view.q}”" if found[0].fit == NEAR else f"Matches for “{view.q}”"
    return [card(title, html.Table([head, html.Tbody(rows)], className="listing"), cut)]


def _row(found: Result) -> Component:
    name = html.A(html.Strong(found.name), href=found.href)
    return html.Tr([html.Td(cell) for cell in (name, found.kind, found.about)])


def _nothing(view: SearchView) -> Component:
    widest = library.DATASETS.load(library.recommended_dataset())
    elsewhere = link("search", dataset=widest.name, tissue=PAN_CANCER, q=view.q)
    return message(
        f"Nothing matches “{view.q}”",
        f"{view.data().title} has no such drug, target, pathway, mutation, tissue or line. Try a part of the name.",
        button_link(f"{widest.title} has it", elsewhere, primary=True) if search(widest, view.q) else None,
    )


def _browse(view: SearchView) -> Component:
    entries = sorted(catalogue(view.data()), key=lambda entry: -entry.size)
    groups = {}
    for kind, (title, most) in _BROWSED.items():
        # A drug that is known only by its code is no example for a newcomer.
        named = [
            entry for entry in entries if entry.kind == kind and (kind != "drug" or entry.names[0].isalpha())
        ]
        chosen = (named or [entry for entry in entries if entry.kind == kind])[:most]
        found = sorted(
            (result(view, Match(entry, entry.names[0], WHOLE)) for entry in chosen),
            key=lambda one: one.name.casefold(),
        )
        links = [html.A(one.name, href=one.href, className="chip") for one in found]
        groups[title] = [html.Div(links, className="chips")] if links else ""
    return card(
        "Start from a name",
        note(
            "Type any name in the box at the top, with a tissue if you like: “trametinib in lung”, “CDK4/6”, "
            "“KRAS” or “melanoma”."
        ),
        html.Div(button("Type a name", "focusSearch", primary=True)),
        answer_list(groups),
    )


PAGE = Page(
    path="search",
    title="Look up",
    summary="A page for each drug, target, pathway, mutation, tissue and cell line.",
    view=SearchView,
    controls=lambda view: [
        fit_controls.dataset_control(view, keeping=["q", "model", "within"]),
        fit_controls.whole_tissue_control(view),
    ],
    content=_content,
)
