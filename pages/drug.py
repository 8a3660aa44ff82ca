"""One drug, over all the screens that have it."""

from typing import Self

from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components.elements import answer_list, card
from macau_explorer.components.entity_links import NotFound, chips
from macau_explorer.components.page import Block, Page
from macau_explorer.components.subject.content import subject_content, subject_methods
from macau_explorer.components.subject.view import SubjectView, subject_controls
from macau_explorer.components.views import About
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.data.compounds import known_as
from macau_explorer.engine.data.names import key
from macau_explorer.engine.evidence.subjects import Subject, find_drug
from macau_explorer.engine.text import counted, few

_TARGETS_SHOWN = 20


class DrugView(SubjectView):
    """`drug` is an id, a name or a synonym."""

    drug: str = Field("", max_length=500)

    def completed(self) -> Self:
        """With the drug's name if that says which it is, since a name holds in another data set too."""
        dataset = self.data()
        drug = find_drug(dataset, self.drug) if self.drug else dataset.first_drugs.value_counts().idxmax()
        name = drug and dataset.drugs["name"][drug]
        chosen = self.drug if not drug else name if find_drug(dataset, name) == drug else drug
        return super().completed().changed(drug=chosen)

    def subject(self) -> Subject:
        if (drug := find_drug(self.data(), self.drug)) is None:
            raise NotFound(self, "drug", self.drug)
        return Subject.of_drug(self.data(), drug)

    def named(self) -> About:
        drug = find_drug(self.data(), self.drug)
        return {"Drug": self.data().drugs["name"][drug] if drug else ""}


def _identity(view: DrugView) -> Component:
    dataset, subject = view.data(), view.subject()
    copies = dataset.drugs.loc[list(subject.drugs)]
    names = {key(name): name for name in known_as("; ".join([*copies["name"], *copies["synonyms"]]))}
    names.pop(key(subject.name))
    counts = measured.by_screen(dataset, subject).count()
    targets = {target: target for target in subject.targets[:_TARGETS_SHOWN]}
    return card(
        None,
        answer_list(
            {
                "Targets": [chips(view, "target", targets)] if targets else "None listed",
                "Also called": few(list(names.values()), 6),
                "Measured in": "; ".join(
                    f"{screen}, {counted(count, 'line')}" for screen, count in counts.items()
                ),
            },
            in_a_row=True,
        ),
    )


def _content(view: DrugView) -> list[Block]:
    return [_identity(view), *subject_content(view)]


PAGE = Page(
    path="drug",
    title="Drug",
    summary="What predicts response to this drug, and which lines should I order?",
    view=DrugView,
    heading=lambda view: view.named()["Drug"],
    controls=lambda view: subject_controls(view, "drug"),
    content=_content,
    methods=subject_methods,
)
