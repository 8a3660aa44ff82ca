"""A match of the search as people see it, in the suggestions and on the page."""

from dataclasses import dataclass
from urllib.parse import urlencode

from macau_explorer.components import claims
from macau_explorer.components.compound_tables import target_lists
from macau_explorer.components.entity_links import Entity, entity_link
from macau_explorer.components.links import link
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.search import Match
from macau_explorer.engine.data.dataset import subtype_label, tissue_label
from macau_explorer.engine.data.names import key
from macau_explorer.engine.text import counted

_PAGES: dict[str, Entity] = {
    "drug": "drug", "target": "target", "line": "line", "pathway": "feature", "mutation": "feature",
    "copy number": "feature",
}  # fmt: skip


@dataclass(frozen=True)
class Result:
    name: str
    kind: str
    about: str
    href: str


def result(view: FitView, match: Match) -> Result:
    """It opens in the tissue that the query named, or else in the view's."""
    entry, group = match.entry, match.within
    name = claims.short_label(entry.id) if entry.kind in ("mutation", "copy number") else entry.names[0]
    alias = "" if key(match.name) in key(name) or match.name == entry.id else f"also {match.name}"
    if entry.kind in _PAGES:
        href = entity_link(
            view.shared(tissue=group.tissue if group else view.tissue), _PAGES[entry.kind], entry.id
        )
        if group and group.kind == "subtype" and entry.kind in ("drug", "target"):
            href += f"&{urlencode({'subtype': group.id})}"
    else:
        href = link(
            "lines", view.shared(tissue=entry.tissue), subtype=entry.id if entry.kind == "subtype" else None
        )
    narrowed = f"lines to order from {group.names[0]}" if group and "&subtype=" in href else ""
    return Result(
        name=f"{name} in {tissue_label(group.tissue)}" if group else name,
        kind=entry.kind.capitalize(),
        about=" · ".join(filter(None, [alias, narrowed, *_facts(view, match)])),
        href=href,
    )


def _facts(view: FitView, match: Match) -> list[str]:
    dataset, entry = view.data(), match.entry
    if entry.kind == "drug":
        return [target_lists(dataset)[entry.id], counted(entry.size, "screen") if dataset.is_pool else ""]
    if entry.kind == "line":
        return list(
            dict.fromkeys(
                [entry.tissue and tissue_label(entry.tissue), subtype_label(dataset.subtypes[entry.id])]
            )
        )
    if entry.kind == "subtype":
        return [tissue_label(entry.tissue), counted(entry.size, "line")]
    return (
        [] if entry.kind == "pathway" else [counted(entry.size, "drug" if entry.kind == "target" else "line")]
    )
