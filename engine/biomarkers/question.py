"""A researcher's question about one drug or target in one cohort, and the parts of its answer."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.evidence import checks
from macau_explorer.engine.evidence.association import Association
from macau_explorer.engine.evidence.contrast import Contrast, contrast
from macau_explorer.engine.evidence.grades import Grade, everywhere
from macau_explorer.engine.evidence.subjects import Subject, biomarkers, estimates, subject_evidence
from macau_explorer.engine.fitting.spec import FitSpec


@dataclass(frozen=True, eq=False)
class Question:
    """`spec` has pathways as its features. A pathway or mutation that is not asked for is the best one."""

    spec: FitSpec
    subject: Subject
    asked_pathway: str = ""
    asked_mutation: str = ""

    @functools.cached_property
    def biomarkers(self) -> pd.DataFrame:
        return biomarkers(self.spec, self.subject)

    @functools.cached_property
    def pathways(self) -> pd.DataFrame:
        """The `estimates` of all that can be tested."""
        return estimates(subject_evidence(self.spec, self.subject))

    @functools.cached_property
    def pathway(self) -> str:
        return self.asked_pathway or self._leading(PATHWAYS) or str(self.pathways["z"].abs().idxmax())

    @functools.cached_property
    def mutation(self) -> str:
        """Empty if none is asked for, and none goes with the subject."""
        return self.asked_mutation or self._leading(MUTATIONS)

    def grade(self, kind: str, feature: str) -> Grade:
        """A feature has the grade of the finding that stands for it."""
        listed = self.biomarkers
        stands_for = [
            feature == lead or feature in rest for lead, rest in listed[["feature", "related"]].to_numpy()
        ]
        grades = listed["grade"][np.array(stands_for, bool) & (listed["kind"] == kind)]
        return Grade(grades.iloc[0]) if len(grades) else Grade.NONE

    @functools.cached_property
    def across_tissues(self) -> "Question | None":
        """The same pathway and mutation, over all tissues."""
        wider = everywhere(self.spec)
        return Question(wider, self.subject, self.pathway, self.mutation) if wider else None

    @functools.cached_property
    def contrast(self) -> Contrast:
        return contrast(self.spec, self.subject, self.pathway, self.mutation)

    @functools.cached_property
    def association(self) -> Association:
        return Association.within(subject_evidence(self.spec, self.subject).study, self.pathway)

    @functools.cached_property
    def screens(self) -> pd.Series:
        """The pathway's row of `checks.by_screen`."""
        evidence = subject_evidence(self.spec, self.subject)
        column = evidence.study.features.columns.get_loc(self.pathway)
        return checks.by_screen(evidence, np.array([0]), np.array([column])).iloc[0]

    @functools.cached_property
    def predictor(self) -> "Question | None":
        """The cohort whose slopes predict this one's lines. None if neither feature has any evidence.

        A tissue that only agrees with what is found across tissues is too small for slopes of its own.
        """
        grades = {self.grade(PATHWAYS, self.pathway), self.grade(MUTATIONS, self.mutation)} - {Grade.NONE}
        if not grades:
            return None
        return self.across_tissues if grades == {Grade.ACROSS} else self

    def _leading(self, kind: str) -> str:
        return str(next(iter(self.biomarkers["feature"][self.biomarkers["kind"] == kind]), ""))
