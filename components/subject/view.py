"""The options of a drug's or a target's page, and their controls."""

import abc
import functools
from typing import Literal

from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, claims, controls, fit_controls
from macau_explorer.components.views import About, WholeTissueView
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.alterations import is_mutation
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, Dataset
from macau_explorer.engine.evidence.subjects import Subject, cohort_study

_PARTS = {
    "biomarkers": "What predicts response",
    "tissues": "Response by tissue",
    "similar": "Screens and similar drugs",
}


class SubjectView(WholeTissueView):
    """`against` is the mutation that the pathway is set against. `subtype` and `each` shape the order sheet."""

    show: Literal["biomarkers", "tissues", "similar"] = "biomarkers"
    pathway: str = ""
    against: str = ""
    subtype: str = ""
    each: int = Field(3, ge=1, le=50)

    @abc.abstractmethod
    def subject(self) -> Subject:
        """Raises UserError if the data set has none such."""

    def question(self) -> Question:
        return Question(self.cohort(), self.subject(), self.pathway, self.against)

    def about(self) -> About:
        return super().about() | self.named()

    @abc.abstractmethod
    def named(self) -> About:
        """The subject as the link names it."""


def subject_controls(view: SubjectView, option: str) -> list[Component | None]:
    """`option` is the one that names the subject."""
    return [
        fit_controls.dataset_control(view, keeping=[option, "show", "each", "model", "within"]),
        fit_controls.whole_tissue_control(view, resets=("subtype",)),
        controls.choice(view, "show", "Show", _PARTS),
    ]


def check_question(view: SubjectView, question: Question) -> None:
    """Raises StaleChoice."""
    if question.pathways.empty and view.tissue != PAN_CANCER:
        reason = f"Too few lines of {view.cohort_label()} were measured with {claims.subject_label(question.subject)}."
        raise choices.StaleChoice(reason, {"tissue": PAN_CANCER})
    where = view.cohort_label().replace("All tissues", view.data().title)
    choices.check_offered(
        view, "pathway", question.pathways.index, lambda name: f"“{name}” cannot be tested in {where}."
    )
    choices.check_offered(
        view,
        "against",
        _mutations(view.data(), view.tissue),
        lambda name: f"“{name}” is too rare, or too common, in {where}.",
    )


def feature_controls(view: SubjectView, question: Question) -> list[Component | None]:
    """They stand in the content, since what they show by default is part of the answer."""
    mutations = _mutations(view.data(), view.tissue)
    return [
        controls.select(view, "pathway", "Pathway", sorted(question.pathways.index), value=question.pathway),
        controls.select(
            view,
            "against",
            "Against mutation",
            mutations,
            value=question.mutation,
            placeholder="" if question.mutation else "Choose one",
        )
        if mutations
        else None,
    ]


@functools.lru_cache(maxsize=40)
def _mutations(dataset: Dataset, tissue: str) -> dict[str, str]:
    """Those that can be tested, mutations before copy number, and the commonest first."""
    if MUTATIONS not in dataset.line_features:
        return {}
    view = WholeTissueView(dataset=dataset.name, tissue=tissue)
    carriers = cohort_study(view.cohort(MUTATIONS)).features.sum().sort_values(ascending=False, kind="stable")
    ranked = sorted(carriers.to_dict().items(), key=lambda item: not is_mutation(item[0]))
    return {name: f"{claims.short_label(name)} · {count:.0f} lines" for name, count in ranked}
