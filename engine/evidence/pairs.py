"""One target with one feature: its grade, and the checks behind that."""

import functools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence import checks
from macau_explorer.engine.evidence.association import Association
from macau_explorer.engine.evidence.cells import Evidence, cohort_of, evidence_for
from macau_explorer.engine.evidence.grades import everywhere, genotype, grade
from macau_explorer.engine.fitting.spec import FitSpec


@dataclass(frozen=True, eq=False)
class Pair:
    spec: FitSpec
    effect: str
    target: str
    feature: str

    @functools.cached_property
    def evidence(self) -> Evidence:
        return evidence_for(self.spec, self.effect)

    @functools.cached_property
    def cell(self) -> tuple[int, int]:
        return self.evidence.groups[self.target], self.evidence.study.features.columns.get_loc(self.feature)

    @functools.cached_property
    def summary(self) -> pd.Series:
        """Its row of `grades.grade`."""
        return grade(self.spec, self.effect, *np.transpose([self.cell])).iloc[0]

    @property
    def targets(self) -> tuple[str, ...]:
        """Those that have the same drugs."""
        return self.evidence.study.targets[self.cell[0]]

    @property
    def is_found(self) -> bool:
        return bool(self.evidence.found[self.cell])

    @property
    def is_weakened(self) -> bool:
        """Whether it lost a standard error or more when stronger targets claimed their drugs."""
        return bool(abs(self.evidence.plain[self.cell]) - abs(self.evidence.z[self.cell]) >= 1)

    @property
    def is_binary(self) -> bool:
        return bool(self.evidence.study.regression.is_binary[self.cell[1]])

    @functools.cached_property
    def across_tissues(self) -> "Pair | None":
        wider = everywhere(self.spec)
        return find_pair(wider, self.effect, self.target, self.feature) if wider else None

    @functools.cached_property
    def claimant(self) -> tuple[str, ...]:
        """The stronger targets whose drugs account for some of it, here or else across tissues."""
        if (row := self.evidence.claimant[self.cell]) >= 0:
            return self.evidence.study.targets[row]
        return self.across_tissues.claimant if self.across_tissues else ()

    @property
    def shadowed(self) -> list[str]:
        """The targets that cannot be told from this one."""
        evidence, (row, column) = self.evidence, self.cell
        rows = np.flatnonzero(evidence.shadowed[:, column] & (evidence.claimant[:, column] == row))
        return [target for other in rows for target in evidence.study.targets[other]]

    @functools.cached_property
    def genotype(self) -> tuple[list[str], bool]:
        mutations, holds = genotype(self.spec, *self.cell)
        return list(mutations), holds

    @functools.cached_property
    def screens(self) -> pd.Series:
        """Its row of `checks.by_screen`."""
        return checks.by_screen(self.evidence, *np.transpose([self.cell])).iloc[0]

    @functools.cached_property
    def compounds(self) -> pd.Series:
        """Its row of `checks.by_compound`."""
        return checks.by_compound(self.evidence, *np.transpose([self.cell])).iloc[0]

    @functools.cached_property
    def association(self) -> Association:
        study = self.evidence.study
        alone = replace(study, targets=[self.targets], hits=study.hits[:, [self.cell[0]]])
        return Association.within(alone, self.feature)

    @property
    def by_tissue(self) -> pd.DataFrame:
        return (self.across_tissues or self).association.by_tissue


def find_pair(spec: FitSpec, effect: str, target: str, feature: str) -> Pair | None:
    """None if it cannot be tested in this cohort."""
    return _pair(spec.data(), cohort_of(spec), effect, target, feature)


@functools.lru_cache(maxsize=8)
def _pair(_dataset: Dataset, cohort: FitSpec, effect: str, target: str, feature: str) -> Pair | None:
    pair = Pair(cohort, effect, target, feature)
    is_there = target in pair.evidence.groups and feature in pair.evidence.study.features
    return pair if is_there and np.isfinite(pair.evidence.z[pair.cell]) else None
