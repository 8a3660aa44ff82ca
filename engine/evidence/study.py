"""One cohort's measurements, arranged for the test: sensitivity to each drug, the targets, and the features."""

import functools
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import PATHWAYS, Dataset
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.evidence.regression import MOST_HELD_FIXED, Regression, Scores
from macau_explorer.engine.evidence.sensitivity import sensitivity
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.fitting.cohort import informative, select_lines
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.fitting.spec import FitSpec

# A kind of features that only this test has. It compares the subtypes of a tissue.
SUBTYPES = "subtypes"
FEWEST_COMPOUNDS = 2
# Drugs of one target correlate about this much, which bounds what more of them add to a score's precision.
_DRUGS_CORRELATE = 0.3


@dataclass(frozen=True, eq=False)
class Study:
    """sensitivity  lines x drugs
    features     lines x features
    targets      for each column of `hits`, the targets that have exactly its drugs
    hits         drugs x those groups of targets, as booleans
    """

    dataset: Dataset
    sensitivity: pd.DataFrame
    features: pd.DataFrame
    targets: list[tuple[str, ...]]
    hits: np.ndarray
    regression: Regression

    def scores(self, drug_sets: np.ndarray) -> Scores:
        """For drugs x sets of them, as booleans: each line's mean over the drugs of each set that it has."""
        sets = sparse.csr_array(drug_sets.T, dtype=float)
        sums, counts = ((sets @ by_drug).T for by_drug in self._by_drug)
        return Scores(sums / np.maximum(counts, 1), precision_of(counts))

    def z(self, drug_sets: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        return self.regression.z(self.scores(drug_sets), columns)

    def with_features(self, features: pd.DataFrame, *, direct: bool = False) -> "Study":
        """The same lines, strata and targets. Lines that `features` lacks count as average."""
        table = features.reindex(self.features.index)
        return replace(
            self, features=table, regression=Regression(table.to_numpy(float), self.regression.strata, direct)
        )

    @functools.cached_property
    def alters_target(self) -> np.ndarray:
        """Targets x features: whether the feature is an alteration of the target's own gene."""
        rows = defaultdict(list)
        for row, group in enumerate(self.targets):
            for target in group:
                rows[target_key(target)].append(row)
        own = np.zeros((len(self.targets), self.features.shape[1]), bool)
        for column in np.flatnonzero(self.regression.is_binary):
            genes = map(target_key, alteration(self.features.columns[column]).genes)
            own[[row for gene in genes for row in rows[gene]], column] = True
        return own

    @functools.cached_property
    def compounds(self) -> np.ndarray:
        """Each drug's compound."""
        return self.dataset.drugs.compound[self.sensitivity.columns].to_numpy(object)

    @functools.cached_property
    def _by_drug(self) -> tuple[np.ndarray, np.ndarray]:
        """Drugs x lines: the values with 0 for what is missing, and where there is one."""
        values = np.ascontiguousarray(self.sensitivity.to_numpy().T)
        return np.nan_to_num(values), np.isfinite(values).astype(float)


def precision_of(counts: np.ndarray) -> np.ndarray:
    """That of a mean over this many drugs, where one drug's is 1."""
    return np.asarray(counts / (_DRUGS_CORRELATE * counts + 1 - _DRUGS_CORRELATE))


def study(spec: FitSpec, *, direct: bool = False, within_subtype: bool = True) -> Study:
    """Of a spec, only the cohort and the kinds of features count.

    Mutations, and features too many to hold one another fixed, are taken one at a time even if `direct`.
    """
    dataset, kind = spec.data(), spec.line_features
    within_subtype = within_subtype and kind != SUBTYPES
    cohort = spec.fit_spec(model="tissue", line_features=PATHWAYS if kind == SUBTYPES else kind)
    lines = select_lines(cohort).sort_values()
    features = _subtypes(dataset, lines) if kind == SUBTYPES else dataset.features("line", kind).loc[lines]
    features = features.loc[:, informative(features.to_numpy())] if features.size else features.iloc[:, :0]
    measured = sensitivity(dataset, within_subtype=within_subtype).loc[lines]
    strata = Strata.of((dataset.strata if within_subtype else dataset.lines.tissue)[lines])
    regression = Regression(features.to_numpy(float), strata)
    if direct and features.shape[1] <= MOST_HELD_FIXED and not regression.is_binary.all():
        regression = replace(regression, direct=True)
    targets, drug_sets = _testable_targets(dataset, spec.drug_features, measured.notna().any().to_numpy())
    return Study(dataset, measured, features, targets, drug_sets, regression)


def _subtypes(dataset: Dataset, lines: pd.Index) -> pd.DataFrame:
    """A column of 0 and 1 for each subtype. One that fills its tissue has nothing to be compared with."""
    subtypes, tissues = dataset.subtypes[lines], dataset.lines.tissue[lines]
    is_compared = subtypes.groupby(tissues).transform("nunique") > 1
    return pd.get_dummies(subtypes.where(is_compared & (subtypes != "")), dtype=float)


def _testable_targets(
    dataset: Dataset, kind: str, measured: np.ndarray
) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """Targets with the same measured drugs are one, and need two compounds."""
    table = hits(dataset, kind).loc[dataset.response.index, sorted(dataset.supported_features(kind))]
    by_target = np.ascontiguousarray(table.to_numpy(bool).T) & measured
    compounds = pd.factorize(dataset.drugs.compound[table.index])[0]
    groups: dict[bytes, list[int]] = {}
    for position, drugs in enumerate(by_target):
        if len(set(compounds[drugs])) >= FEWEST_COMPOUNDS:
            groups.setdefault(drugs.tobytes(), []).append(position)
    targets = table.columns.to_numpy(object)
    names = [tuple(targets[members]) for members in groups.values()]
    return names, by_target[[members[0] for members in groups.values()]].T
