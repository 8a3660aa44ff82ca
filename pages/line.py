"""One cell line: its pathways, its mutations, and the drugs that it stands out for."""

from typing import Any, Literal, Self
from urllib.parse import urlencode

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import claims, controls, fit_controls
from macau_explorer.components.elements import actions, answer_list, button_link, card, note, outside_link
from macau_explorer.components.entity_links import NotFound, chips, linker
from macau_explorer.components.figures.bars import bars
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.standing_out_panels import METHODS, standing_out_panels
from macau_explorer.components.views import About, WholeTissueView
from macau_explorer.engine.biomarkers.measured import activities
from macau_explorer.engine.data.alterations import is_mutation
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, subtype_label, tissue_label
from macau_explorer.engine.data.drivers import alterations_of
from macau_explorer.engine.data.names import match_lines
from macau_explorer.engine.data.subtypes import is_cosmic_id
from macau_explorer.engine.text import counted

_CELLOSAURUS = "https://www.cellosaurus.org/search"
_ALTERATIONS_SHOWN = 30
_COMPARED = {"all": "All lines", "subtype": "Its subtype"}


class LineView(WholeTissueView):
    """`line` is an id or a name."""

    line: str = Field("", max_length=500)
    beside: Literal["all", "subtype"] = "all"

    def completed(self) -> Self:
        dataset, line = self.data(), self.line
        if line not in dataset.lines.index:
            line = (
                match_lines([line], dataset.lines).matched.get(line, line)
                if line
                else dataset.measured_lines[0]
            )
        # Its links lead on in its own tissue, whichever one the last page had.
        tissue = dataset.lines.tissue.get(line, "")
        return (
            super().completed().changed(line=line, tissue=tissue if tissue in dataset.tissues else PAN_CANCER)
        )

    def about(self) -> About:
        name = self.data().line_labels.get(self.line, "")
        return {"Data set": self.data().title, "Line": name, "Compared with": _COMPARED[self.beside]}


def _controls(view: LineView) -> list[Component | None]:
    return [
        fit_controls.dataset_control(view, keeping=["line", "beside", "model", "within"]),
        controls.choice(view, "beside", "Compared with", _COMPARED),
    ]


def _content(view: LineView) -> list[Block]:
    dataset = view.data()
    if view.line not in dataset.lines.index:
        raise NotFound(view, "line", view.line)
    drugs: list[Any] = []
    if view.line in dataset.measured_lines:
        drugs = standing_out_panels(dataset, [view.line], within_subtype=view.beside == "subtype")
    if not any(drugs):
        drugs = [card("Drugs", note("It has no measured response that can be compared with other lines'."))]
    return [_identity(view), _pathways(view), *drugs]


def _identity(view: LineView) -> Component:
    dataset, line = view.data(), view.line
    tissue, subtype, name = dataset.lines.tissue[line], dataset.subtypes[line], dataset.lines["name"][line]
    is_measured = line in dataset.measured_lines
    compounds = (
        dataset.first_drugs[dataset.response.index[dataset.response[line].notna()]].nunique()
        if is_measured
        else 0
    )
    shared = view.shared(line_features=PATHWAYS)
    kin = {tissue_label(tissue): None, subtype_label(subtype): subtype} if tissue else {}
    return card(
        "About this line",
        answer_list(
            {
                "Tissue and subtype": [
                    html.Div(
                        [
                            html.A(
                                label,
                                href=link("lines", shared, tissue=tissue, subtype=part),
                                className="chip",
                            )
                            for label, part in kin.items()
                            if label
                        ],
                        className="chips",
                    )
                ]
                if kin
                else "Not known",
                "COSMIC id" if is_cosmic_id(line) else "Id": line,
                "Measured with": counted(compounds, "compound"),
            }
            | _alterations(view)
        ),
        actions(
            button_link(
                "Predict its response to every drug", link("predictions", shared, line=line, using="best")
            )
            if is_measured and line in dataset.pathways.index
            else None,
            None
            if dataset.simulated
            else outside_link("Suppliers, on Cellosaurus", f"{_CELLOSAURUS}?{urlencode({'query': name})}"),
        ),
        span=7,
    )


def _alterations(view: LineView) -> dict[str, Any]:
    if MUTATIONS not in view.data().line_features:
        return {}
    if (carried := alterations_of(view.data(), [view.line]).get(view.line)) is None:
        return {"Mutations": "Not sequenced"}
    kinds = {
        "Mutations": [name for name in carried if is_mutation(name)],
        "Copy number and others": [name for name in carried if not is_mutation(name)],
    }
    return {
        kind: [
            chips(view, "feature", {name: claims.short_label(name) for name in names[:_ALTERATIONS_SHOWN]}),
            f"and {len(names) - _ALTERATIONS_SHOWN} more" if len(names) > _ALTERATIONS_SHOWN else None,
        ]
        if names
        else "None listed"
        for kind, names in kinds.items()
    }


def _pathways(view: LineView) -> Block:
    table = activities(view.data(), within_subtype=view.beside == "subtype")
    own = table.reindex([view.line]).iloc[0].dropna().sort_values(ascending=False)
    if own.empty:
        return card(
            "Pathways", note("It has no pathway scores that can be compared with other lines'."), span=5
        )
    unit, to_feature = "Activity [SD]", linker(view, "feature")
    return Panel(
        key="pathways",
        title="Pathways",
        note=f"Beside {_COMPARED[view.beside].lower()}. Click one for the drugs that go with it.",
        figure=bars(
            own,
            roles=[""] * len(own),
            title=unit,
            ends=("less active", "more active"),
            links=list(map(to_feature, own.index)),
        ),
        numbers=lambda: own.rename(unit).rename_axis("Pathway").reset_index(),
        span=5,
    )


PAGE = Page(
    path="line",
    title="Cell line",
    summary="What is active or mutated in this line, and what is it unusually sensitive to?",
    view=LineView,
    heading=lambda view: view.about()["Line"],
    controls=_controls,
    content=_content,
    methods=lambda _: METHODS,
)
