"""A researcher's question about one drug or target in one cohort, and the parts of its answer."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.evidence import checks
from macau_explorer.engine.evidence.association import Association
from macau_explorer.engine.evidence.cells import Evidence
from macau_explorer.engine.evidence.contrast import Contrast, contrast
from macau_explorer.engine.evidence.grades import STRONG_BELOW, Grade, everywhere
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.evidence.subjects import Subject, biomarkers, estimates, subject_evidence
from macau_explorer.engine.fitting.spec import FitSpec

# Of the variance in held-out lines. Below it, the measurements are a better guide to which lines to order.
_LEAST_SHARE = 0.03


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

    @functools.cached_property
    def subtype(self) -> str:
        """The one that is most clearly more sensitive than the rest of its tissue, or empty if none surely is."""
        evidence = self._evidence(SUBTYPES)
        z = pd.Series(evidence.plain[0], evidence.study.features.columns)[evidence.q_values[0] < STRONG_BELOW]
        return str(z.idxmax()) if (z > 0).any() else ""

    @functools.cached_property
    def kinds_by_strength(self) -> list[str]:
        """Pathways, mutations and subtypes, from the one whose feature has the clearest effect."""

        def strength(kind: str) -> float:
            row = self.estimate(kind) if self.is_supported(kind) else None
            return 0 if row is None else float(abs(row["z"]))

        return sorted(self._features, key=strength, reverse=True)

    def estimate(self, kind: str) -> pd.Series | None:
        """The row of `estimates` for this kind's feature. None if it has none, or that cannot be tested."""
        if not (feature := self._features[kind]):
            return None
        table = self.pathways if kind == PATHWAYS else estimates(self._evidence(kind))
        return table.loc[feature] if feature in table.index else None

    def is_supported(self, kind: str) -> bool:
        """Whether this kind's feature has any evidence."""
        return (
            bool(self.subtype) if kind == SUBTYPES else self.grade(kind, self._features[kind]) != Grade.NONE
        )

    def grade(self, kind: str, feature: str) -> Grade:
        """A feature has the grade of the finding that stands for it."""
        return self._grades.get((kind, feature), Grade.NONE)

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

    def screens(self, kind: str) -> pd.Series:
        """The row of `checks.by_screen` for this kind's feature."""
        evidence = self._evidence(kind)
        column = evidence.study.features.columns.get_loc(self._features[kind])
        return checks.by_screen(evidence, np.array([0]), np.array([column])).iloc[0]

    @functools.cached_property
    def predictor(self) -> "Question | None":
        """The cohort whose slopes predict this one's lines. None if the two features are no guide to them.

        A tissue that only agrees with what is found across tissues is too small for slopes of its own. Features
        that nobody asked for must predict something, and tell more than a subtype does.
        """
        grades = {self.grade(PATHWAYS, self.pathway), self.grade(MUTATIONS, self.mutation)} - {Grade.NONE}
        if not grades:
            return None
        predictor = (self.across_tissues if grades == {Grade.ACROSS} else None) or self
        if self.asked_pathway or self.asked_mutation:
            return predictor
        is_guide = predictor.contrast.share >= _LEAST_SHARE and self.kinds_by_strength[0] != SUBTYPES
        return predictor if is_guide else None

    @property
    def _features(self) -> dict[str, str]:
        return {PATHWAYS: self.pathway, MUTATIONS: self.mutation, SUBTYPES: self.subtype}

    @functools.cached_property
    def _grades(self) -> dict[tuple[str, str], Grade]:
        rows = reversed(list(self.biomarkers.itertuples()))
        return {(row.kind, name): Grade(row.grade) for row in rows for name in (*row.related, row.feature)}

    def _evidence(self, kind: str) -> Evidence:
        return subject_evidence(self.spec.fit_spec(line_features=kind), self.subject)

    def _leading(self, kind: str) -> str:
        return str(next(iter(self.biomarkers["feature"][self.biomarkers["kind"] == kind]), ""))
