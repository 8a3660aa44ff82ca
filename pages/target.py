"""One target, through all the drugs against it."""

from typing import Self

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components.elements import answer_list, card
from macau_explorer.components.entity_links import NotFound, chips
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.subject.content import subject_content, subject_methods
from macau_explorer.components.subject.view import SubjectView, subject_controls
from macau_explorer.components.views import About
from macau_explorer.engine.biomarkers.drugs import drugs_of
from macau_explorer.engine.data.dataset import PATHWAYS, TARGETS
from macau_explorer.engine.data.names import match_targets
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.subjects import Subject

_DRUGS_SHOWN = 20


class TargetView(SubjectView):
    """`target` is any of its names."""

    target: str = Field("", max_length=500)

    def completed(self) -> Self:
        dataset, target = self.data(), self.target
        if not target:
            target = next(iter([*dataset.supported_features(), *dataset.targets.columns]), "")
        elif target not in dataset.targets.columns:
            target = match_targets([target], dataset.targets.columns).matched.get(target, target)
        return super().completed().changed(target=target)

    def subject(self) -> Subject:
        if not self.target:
            raise UserError(f"No drug of {self.data().title} has a target. Look its drugs up by name.")
        if self.target not in self.data().targets.columns:
            raise NotFound(self, "target", self.target)
        return Subject.of_target(self.data(), self.target)

    def named(self) -> About:
        return {"Target": self.target if self.target in self.data().targets.columns else ""}


def _identity(view: TargetView) -> Component:
    dataset, target = view.data(), view.subject().name
    compounds = dataset.first_drugs[drugs_of(view.cohort(), target)].unique()
    shared = view.shared(line_features=PATHWAYS, drug_features=TARGETS)
    elsewhere = {"Findings": "findings", "Heatmap": "heatmap", "Across tissues": "tissues"}
    links = [
        html.A(label, href=link(path, shared, target=target), className="chip")
        for label, path in elsewhere.items()
    ]
    return card(
        None,
        answer_list(
            {
                f"Drugs ({len(compounds)}), the most selective first": [
                    chips(view, "drug", dataset.drugs["name"][compounds[:_DRUGS_SHOWN]].to_dict())
                ],
                "Among other targets": [html.Div(links, className="chips")]
                if target in dataset.supported_features()
                else "",
            },
            in_a_row=True,
        ),
    )


def _content(view: TargetView) -> list[Block]:
    return [_identity(view), *subject_content(view)]


PAGE = Page(
    path="target",
    title="Target",
    summary="What predicts response to drugs against this target, and which lines should I order?",
    view=TargetView,
    heading=lambda view: view.named()["Target"],
    controls=lambda view: subject_controls(view, "target"),
    content=_content,
    methods=subject_methods,
)
