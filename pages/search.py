"""Search: where to go for a drug, target, pathway or line."""

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import fit_controls
from macau_explorer.components.elements import actions, button_link, card, message, note
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.search import Entry, search
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.fitting.hits import hits

_MOST_SHOWN = 30
_VIEWS = {"heatmap": "Heatmap", "scatter": "Scatter", "tissues": "Across tissues"}
_PAGES_OF = {"pathway": _VIEWS, "target": {"findings": "Findings"} | _VIEWS | {"synergy": "Synergy"}}


class SearchView(FitView):
    q: str = Field(default="", max_length=200)


def _content(view: SearchView) -> list[Block]:
    if not view.q.strip():
        return [
            message(
                "Search",
                "Type a drug, by any of its names, a target, a pathway or a line in the box at the top.",
            )
        ]
    found = search(view.data(), view.q)
    if not found:
        return [
            message(
                f"Nothing matches “{view.q}”",
                f"{view.data().title} has no such drug, target, pathway or line. Try a part of the name.",
            )
        ]
    rows = [_row(view.shared(), entry, name) for entry, name in found[:_MOST_SHOWN]]
    cut = note(f"The best {_MOST_SHOWN} of {len(found):,} matches.") if len(found) > _MOST_SHOWN else None
    head = html.Thead(html.Tr([html.Th(header) for header in ("Name", "Kind", "About", "Open")]))
    return [card(f"Matches for “{view.q}”", html.Table([head, html.Tbody(rows)], className="listing"), cut)]


def _row(spec: FitView, entry: Entry, matched: str) -> Component:
    dataset, table = spec.data(), hits(spec.data())
    name, about = entry.names[0], ""
    if entry.kind == "drug":
        name = dataset.drug_labels[entry.id]
        about = f"Targets: {', '.join(table.columns[table.loc[entry.id]][:8]) or 'none listed'}"
        links = {page.title(): link(page, spec, drug=entry.id) for page in ("findings", "scatter")}
    elif entry.kind == "line":
        tissue = dataset.lines.tissue[entry.id]
        about, own = (
            tissue_label(tissue),
            spec.shared(tissue=tissue if tissue in dataset.tissues else PAN_CANCER, merge=(), mutation=""),
        )
        links = {
            "Drugs for it": link("predictions", own, line=entry.id),
            "Scatter": link("scatter", own, line=entry.id),
        }
    else:
        links = {
            title: link(path, spec, **{entry.kind: entry.id}) for path, title in _PAGES_OF[entry.kind].items()
        }
        if entry.kind == "target":
            about = f"Drugs: {', '.join(dataset.drugs['name'][table.index[table[entry.id]]].unique()[:6])}"
            if entry.id not in dataset.supported_features():
                about, links = f"{about}. Too few for weights.", {"Scatter": links["Scatter"]}
    title = [html.Strong(name), None if matched == entry.names[0] else f" (also {matched})"]
    buttons = actions(*(button_link(label, href) for label, href in links.items()))
    return html.Tr([html.Td(cell) for cell in (title, entry.kind.capitalize(), about, buttons)])


PAGE = Page(
    path="search",
    title="Search",
    section="",
    summary="Drugs by any synonym, targets, pathways and lines.",
    view=SearchView,
    controls=lambda view: [
        fit_controls.dataset_control(view, keeping=["q"]),
        fit_controls.tissue_control(view),
    ],
    content=_content,
)
