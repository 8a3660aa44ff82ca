"""One target with one feature, taken apart: by line, by tissue, by screen and by compound."""

import functools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence import checks
from macau_explorer.engine.evidence.cells import Evidence, cohort_of, estimate, evidence_for
from macau_explorer.engine.evidence.differences import Z_95, differences_in
from macau_explorer.engine.evidence.grades import everywhere, genotype, grade
from macau_explorer.engine.evidence.study import Study
from macau_explorer.engine.fitting.spec import FitSpec


@dataclass(frozen=True, eq=False)
class Pair:
    """Its tables of slopes have the columns value, low and high."""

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
    def lines(self) -> pd.DataFrame:
        """By line id: the feature as `x`, and the target's score as `y`."""
        study, column = self._alone, self._column
        scores = study.scores(study.hits)
        x = study.features.iloc[:, column].to_numpy() if self.is_binary else study.regression.x[:, column]
        table = pd.DataFrame({"x": x, "y": scores.values[:, 0]}, study.features.index)
        return table[(scores.weights[:, 0] > 0) & study.features.iloc[:, column].notna()]

    @functools.cached_property
    def by_tissue(self) -> pd.DataFrame:
        """With the `q` of each tissue's difference from the others, which allows for trying every tissue."""
        whole = self.across_tissues or self
        rows = differences_in(whole._alone).query("target == @self.target and feature == @self.feature")
        slopes = _with_intervals(rows["slope"].to_numpy(), rows["error"].to_numpy(), rows["tissue"])
        return slopes.assign(q=rows.set_index("tissue")["q"])

    @functools.cached_property
    def by_screen(self) -> pd.DataFrame:
        return self._slopes_by(self.spec.data().screens)

    @functools.cached_property
    def by_compound(self) -> pd.DataFrame:
        """By the id of each compound's first drug."""
        compounds = self.spec.data().drugs.compound
        return self._slopes_by(compounds.index.to_series().groupby(compounds).transform("first"))

    def _slopes_by(self, labels: pd.Series) -> pd.DataFrame:
        study = self._alone
        of_drugs = labels[study.sensitivity.columns].to_numpy(object)
        parts = pd.unique(of_drugs[study.hits[:, 0]])
        _, slopes, errors = estimate(
            study.regression, study.scores(study.hits & (of_drugs[:, None] == parts))
        )
        return _with_intervals(slopes[:, self._column], errors[:, self._column], parts)

    @functools.cached_property
    def _alone(self) -> Study:
        """The study of this target alone and, unless the others are held fixed, of this feature."""
        study, row = self.evidence.study, self.cell[0]
        study = replace(study, targets=[self.targets], hits=study.hits[:, [row]])
        return study if study.regression.direct else study.with_features(study.features[[self.feature]])

    @property
    def _column(self) -> int:
        return int(self._alone.features.columns.get_loc(self.feature))


def find_pair(spec: FitSpec, effect: str, target: str, feature: str) -> Pair | None:
    """None if it cannot be tested in this cohort."""
    return _pair(spec.data(), cohort_of(spec), effect, target, feature)


@functools.lru_cache(maxsize=8)
def _pair(_dataset: Dataset, cohort: FitSpec, effect: str, target: str, feature: str) -> Pair | None:
    pair = Pair(cohort, effect, target, feature)
    is_there = target in pair.evidence.groups and feature in pair.evidence.study.features
    return pair if is_there and np.isfinite(pair.evidence.z[pair.cell]) else None


def _with_intervals(slopes: np.ndarray, errors: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    table = {"value": slopes, "low": slopes - Z_95 * errors, "high": slopes + Z_95 * errors}
    return pd.DataFrame(table, labels).dropna().sort_values("value", ascending=False)
