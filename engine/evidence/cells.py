"""The evidence test of every target with every feature, in one cohort. docs/evidence.md describes it."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.attribution import attribute
from macau_explorer.engine.evidence.regression import Regression, Scores, p_value
from macau_explorer.engine.evidence.study import Study, study
from macau_explorer.engine.fitting.layers import correlation
from macau_explorer.engine.fitting.spec import FitSpec

# Raise it when the same data would give other numbers. Stored results that use the test cover it in their ids.
VERSION = 1
FOUND_BELOW = 0.1
CORRELATED_BEYOND = 0.6
# Of the false discoveries that are allowed, this share goes to alterations of a target's own gene.
_OWN_GENE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Evidence:
    """Its arrays are groups of targets x features, and NaN where there is no test. Its tables have a row a target.

    plain     z by itself
    z         what is left of that once stronger targets have claimed their drugs
    claimant  the group that took the most of it, or -1
    slopes    in standard deviations of a drug's response, for one of the feature or for carrying it
    """

    study: Study
    plain: np.ndarray
    z: np.ndarray
    claimant: np.ndarray
    slopes: np.ndarray
    errors: np.ndarray

    @classmethod
    def of(cls, tested: Study) -> "Evidence":
        if not (tested.targets and tested.features.size):
            nothing = np.full((len(tested.targets), tested.features.shape[1]), np.nan)
            return cls(tested, nothing, nothing, np.full(nothing.shape, -1), nothing, nothing)
        plain, slopes, errors = estimate(tested.regression, tested.scores(tested.hits))
        weakest_find = abs(plain[adjusted(p_value(plain)) < FOUND_BELOW]).min(initial=np.inf)
        return cls(tested, plain, *attribute(tested, plain, weakest_find), slopes, errors)

    @functools.cached_property
    def q_values(self) -> np.ndarray:
        return adjusted(favouring(p_value(self.z), self.study.alters_target, _OWN_GENE_SHARE))

    @functools.cached_property
    def found(self) -> np.ndarray:
        return self.q_values < FOUND_BELOW

    @functools.cached_property
    def shadowed(self) -> np.ndarray:
        """The cells that would be found by themselves, and owe that to the drugs of one."""
        passing = FOUND_BELOW * (self.found.sum() + 1) / max(np.isfinite(self.z).sum(), 1)
        claimant_found = np.take_along_axis(self.found, self.claimant.clip(0), axis=0) & (self.claimant >= 0)
        return np.asarray(~self.found & (p_value(self.plain) < passing) & claimant_found)

    @functools.cached_property
    def groups(self) -> pd.Series:
        """Each tested target's row in the arrays."""
        rows = {target: row for row, targets in enumerate(self.study.targets) for target in targets}
        return pd.Series(rows, dtype=int).rename_axis("target")

    def clusters(self) -> list[tuple[int, list[int]]]:
        """Each finding's target, and its closely correlated features from the strongest down."""
        clusters = []
        for row in np.flatnonzero(self.found.any(axis=1)):
            found, z = np.flatnonzero(self.found[row]), self.z[row]
            # Of two subtypes that mirror each other, the sensitive one leads.
            left = found[np.lexsort((z[found] < 0, -abs(z[found]).round(1)))]
            while len(left):
                together = (
                    correlation(self.study.regression.x[:, left] * np.sign(z[left]))[0] >= CORRELATED_BEYOND
                )
                clusters.append((int(row), left[together].tolist()))
                left = left[~together]
        return clusters

    def table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values[self.groups.to_numpy()], self.groups.index, self.study.features.columns)

    def as_in(self, other: "Evidence", values: np.ndarray) -> np.ndarray:
        """An array of this test's cells, in the shape of another's. NaN where this has no such cell."""
        targets = [group[0] for group in other.study.targets]
        return np.asarray(self.table(values).reindex(targets, columns=other.study.features.columns), float)

    @property
    def p(self) -> pd.DataFrame:
        return self.table(p_value(self.z))

    @property
    def q(self) -> pd.DataFrame:
        return self.table(self.q_values)

    @property
    def effect(self) -> pd.DataFrame:
        return self.table(self.slopes)


def evidence_for(spec: FitSpec, effect: str = "total", *, within_subtype: bool = True) -> Evidence:
    """The same for every model and seed. `effect` is "total" or "direct"."""
    return _evidence(spec.data(), cohort_of(spec), effect == "direct", within_subtype)


def cohort_of(spec: FitSpec) -> FitSpec:
    """Only what the test depends on."""
    kept = ("dataset", "tissue", "merge", "mutation", "wild_type", "line_features", "drug_features")
    return FitSpec(**{name: getattr(spec, name) for name in kept}).fitted()


def estimate(regression: Regression, scores: Scores) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores x features: z, slopes and their errors. An error is widened so that it claims no more than z does."""
    z, (slopes, errors) = regression.z(scores), regression.slopes(scores)
    z[np.isnan(slopes)] = np.nan
    return z, np.where(np.isnan(z), np.nan, slopes), np.maximum(errors, abs(slopes) / np.maximum(abs(z), 1))


def adjusted(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q, over all that were tested."""
    # It takes a quarter of a second to import, which most commands do not need.
    from scipy.stats import false_discovery_control

    q, tested = np.full(p.shape, np.nan), np.isfinite(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    return q


def favouring(p: np.ndarray, favoured: np.ndarray, share: float) -> np.ndarray:
    """Weighted so that the favoured cells get this share of the false discoveries (Genovese et al., 2006).

    They must be chosen without regard to their p.
    """
    tested = np.isfinite(p)
    usual = (tested & favoured).sum() / max(tested.sum(), 1)
    if not 0 < usual < share:
        return p
    return np.asarray(np.minimum(p * np.where(favoured, usual / share, (1 - usual) / (1 - share)), 1))


@functools.lru_cache(maxsize=32)
def _evidence(_dataset: Dataset, cohort: FitSpec, direct: bool, within_subtype: bool) -> Evidence:
    return Evidence.of(study(cohort, direct=direct, within_subtype=within_subtype))
