"""Links to the page of a drug, a target, a line, a pathway or a mutation."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, Literal
from urllib.parse import quote

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import claims
from macau_explorer.components.links import link
from macau_explorer.components.page import RowLink
from macau_explorer.components.views import FitView
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, Dataset
from macau_explorer.engine.errors import UserError

Entity = Literal["drug", "target", "line", "feature"]
_BY_HEADER: dict[str, Entity] = {
    "drug": "drug", "compound": "drug", "target": "target", "line": "line", "pathway": "feature",
    "mutation": "feature",
}  # fmt: skip
_ORDINALS = {"a", "b", "1", "2", "first", "second"}


class NotFound(UserError):
    """The data set has nothing of this name. `search` is the link that looks for what is near it."""

    def __init__(self, view: FitView, noun: str, name: str) -> None:
        super().__init__(f"{view.data().title} has no {noun} called “{name[:60]}”, or has more than one.")
        self.search = link("search", view.shared(), q=name[:200] or None)


def entity_link(view: FitView, entity: Entity, identifier: str) -> str:
    """It keeps the view's data set and tissue. A drug and a line are given by id, the others by name."""
    return linker(view, entity)(identifier)


def linker(view: FitView, entity: Entity) -> Callable[[str], str]:
    """As `entity_link`, for many."""
    start = f"{link(entity, view.shared(line_features=PATHWAYS, merge=(), mutation='', wild_type=False))}&{entity}="
    return lambda identifier: start + quote(identifier, safe=":,")


def point_links(view: FitView) -> RowLink:
    """For the points of a plot, whose column `line` has their ids."""
    to_line = linker(view, "line")
    return lambda point: to_line(point["line"])


def named(view: FitView, entity: Entity, identifier: str, label: str = "") -> Component:
    """A name in a sentence."""
    return html.A(label or identifier, href=entity_link(view, entity, identifier))


def pair_names(view: FitView, kind: str, target: str, feature: str) -> list[Any]:
    """For a heading: a target and a feature of this kind, each a link if it has a page."""
    ids, label = _ids(view.data()), claims.feature_label(kind, feature)
    return [
        named(view, "target", target) if target in ids["target"] else target,
        " and ",
        named(view, "feature", feature, label) if kind in (PATHWAYS, MUTATIONS) else label,
    ]


def chips(view: FitView, entity: Entity, labels: Mapping[str, str]) -> Component:
    """`labels` are by id."""
    to_page = linker(view, entity)
    return html.Div(
        [html.A(label, href=to_page(identifier), className="chip") for identifier, label in labels.items()],
        className="chips",
    )


def name_links(view: FitView, table: pd.DataFrame) -> dict[str, RowLink]:
    """For the columns whose headers say that they hold names, such as Drug or Target A.

    A name that the data set lacks gets "", which is no link.
    """

    def by_name(header: str, entity: Entity) -> RowLink:
        ids, to_page = _ids(view.data())[entity], linker(view, entity)

        def of_row(row: Mapping[str, Any]) -> str:
            return to_page(ids[row[header]]) if row[header] in ids else ""

        return of_row

    nouns = {
        header: " ".join(word for word in header.lower().split() if word not in _ORDINALS) for header in table
    }
    return {header: by_name(header, _BY_HEADER[noun]) for header, noun in nouns.items() if noun in _BY_HEADER}


@functools.lru_cache(maxsize=4)
def _ids(dataset: Dataset) -> dict[Entity, dict[str, str]]:
    """By each name that tables use."""
    features = [name for kind in (PATHWAYS, MUTATIONS) for name in dataset.line_features.get(kind, ())]
    drugs = pd.concat([dataset.drugs["name"], dataset.drug_labels]).drop_duplicates()
    return {
        "drug": dict(zip(drugs, drugs.index, strict=True)),
        "target": {name: name for name in dataset.targets.columns},
        "line": dict(zip(dataset.line_labels, dataset.lines.index, strict=True)),
        "feature": {name: name for name in features},
    }
