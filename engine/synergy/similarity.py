"""Functional similarity: the Pearson correlation of two targets' direct weights over pathways.

Near 1, the same pathways make cells sensitive to both, and a combination may hit one mechanism twice.
Near −1, what protects from one exposes to the other. Pairs are ranked by the absolute value.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from macau_explorer.engine.biomarkers.drugs import measured_drugs
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.hits import hits

THRESHOLD = 0.7
MOST_TARGETS = 5000
FEWEST_PATHWAYS = 3
_DRUGS_NAMED = 3
_PAIRS_PER_STEP = 1024
_MOST_NULL_PAIRS = 20_000_000


def unit_profiles(weights: np.ndarray) -> np.ndarray:
    """Centred and of length 1 along the last axis, so that dot products are correlations."""
    if weights.shape[-1] < FEWEST_PATHWAYS:
        raise UserError(f"Functional similarity needs at least {FEWEST_PATHWAYS} pathways.")
    centred = weights - weights.mean(axis=-1, keepdims=True)
    return np.asarray(
        centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-30), np.float32
    )


def similarity_matrix(fits: Sequence[Fit]) -> pd.DataFrame:
    """Targets x targets, averaged over the fits."""
    targets = fits[0].targets
    if len(targets) > MOST_TARGETS:
        raise UserError(
            f"Pairs are ranked among up to {MOST_TARGETS:,} targets, and these are {len(targets):,}."
        )
    profiles = _joined_profiles(fits)
    return pd.DataFrame(profiles @ profiles.T, index=targets, columns=targets, copy=False)


def similarity_intervals(fits: Sequence[Fit], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The 95% posterior interval of each pair of target positions, as 2 x pairs; NaN without draws."""
    bounds = np.full((2, len(first)), np.nan)
    if any(fit.draws is None for fit in fits):
        return bounds
    wanted, positions = np.unique([first, second], return_inverse=True)
    # Targets x draws x pathways, so that a pair reads two runs of memory.
    profiles = [unit_profiles(np.asarray(fit.draws).swapaxes(0, 1)[wanted]) for fit in fits]
    for start in range(0, len(first), _PAIRS_PER_STEP):
        a, b = positions[:, start : start + _PAIRS_PER_STEP]
        draws = np.sort(sum(np.einsum("idp,idp->id", unit[a], unit[b]) for unit in profiles) / len(fits))
        tail = round(0.025 * draws.shape[1])
        bounds[:, start : start + _PAIRS_PER_STEP] = draws[:, [tail, -1 - tail]].T
    return bounds


def pair_similarity(fits: Sequence[Fit], first: str, second: str) -> tuple[float, float, float]:
    """One pair's similarity, averaged over the fits, and its interval."""
    positions = fits[0].targets.get_indexer([first, second])
    profiles = [unit_profiles(fit.weights.to_numpy()[positions]) for fit in fits]
    low, high = similarity_intervals(fits, positions[:1], positions[1:])[:, 0]
    return float(np.mean([a @ b for a, b in profiles])), low, high


@dataclass(frozen=True, eq=False)
class Candidates:
    """The drugs that may stand for each target, and the pairs that two different drugs can test."""

    names: np.ndarray
    hit: np.ndarray

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def of(dataset: Dataset, kind: str, max_targets: int | None) -> "Candidates":
        table = hits(dataset, kind)
        breadth = table.to_numpy().sum(axis=1)
        drugs = table.index[np.argsort(breadth, kind="stable")[: (breadth <= (max_targets or np.inf)).sum()]]
        drugs = drugs[~dataset.drugs.compound[drugs].duplicated()]
        hit = table.loc[drugs, dataset.supported_features(kind)].to_numpy()
        return Candidates(dataset.drugs["name"][drugs].to_numpy(object), hit)

    @functools.cached_property
    def eligible(self) -> np.ndarray:
        """Targets x targets: whether each of the two has a drug that does not hit the other."""
        counts = sparse.csc_array(self.hit).astype(np.int32)
        has_own = (counts.T @ counts).toarray() < counts.sum(axis=0)[:, None]
        return np.asarray(has_own & has_own.T)

    def drugs(self, target: int, *, sparing: int) -> list[str]:
        """The most selective first."""
        return [self.names[drug] for drug in self._drugs_by_target[target] if not self.hit[drug, sparing]]

    @functools.cached_property
    def _drugs_by_target(self) -> list[list[int]]:
        return [np.flatnonzero(column).tolist() for column in self.hit.T]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Eligible pairs, as positions among the fits' targets."""

    fits: Sequence[Fit]
    candidates: Candidates
    first: np.ndarray
    second: np.ndarray
    similarity: np.ndarray

    def __len__(self) -> int:
        return len(self.similarity)

    def where(self, kept: np.ndarray) -> "Pairs":
        return replace(
            self, first=self.first[kept], second=self.second[kept], similarity=self.similarity[kept]
        )

    def best(self, count: int | None = None) -> "Pairs":
        """In order of rank."""
        weakness = -abs(self.similarity)
        top = (
            np.sort(np.argpartition(weakness, count)[:count])
            if count and count < len(self)
            else np.arange(len(self))
        )
        return self.where(top[np.argsort(weakness[top], kind="stable")])

    def table(self, count: int | None = None) -> pd.DataFrame:
        best, targets = self.best(count), self.fits[0].targets
        low, high = similarity_intervals(self.fits, best.first, best.second)
        positions = list(zip(best.first.tolist(), best.second.tolist(), strict=True))
        return pd.DataFrame(
            {
                "target_a": targets[best.first],
                "target_b": targets[best.second],
                "similarity": best.similarity,
                "low": low,
                "high": high,
                "mechanism": np.where(best.similarity > 0, "similarity", "compensation"),
                "drugs_a": [
                    "; ".join(self.candidates.drugs(a, sparing=b)[:_DRUGS_NAMED]) for a, b in positions
                ],
                "drugs_b": [
                    "; ".join(self.candidates.drugs(b, sparing=a)[:_DRUGS_NAMED]) for a, b in positions
                ],
            }
        )

    def drug_pairs(self, count: int | None = None) -> pd.DataFrame:
        """The most selective two drugs for each pair, each two listed once, under the best pair that they test."""
        table = self.table(count)
        drugs = {side: table.pop(f"drugs_{side}").str.partition("; ")[0] for side in "ab"}
        shortlist = pd.DataFrame(drugs).add_prefix("drug_").join(table)
        return shortlist[~pd.DataFrame(np.sort(shortlist[["drug_a", "drug_b"]].to_numpy(str))).duplicated()]

    def passing_by_chance(self, null_weights: np.ndarray, threshold: float) -> np.ndarray:
        """How many of these pairs reach the threshold in each of the null fits."""
        profiles = unit_profiles(null_weights[: max(_MOST_NULL_PAIRS // null_weights.shape[1] ** 2, 2)])
        return np.array(
            [(abs((unit @ unit.T)[self.first, self.second]) >= threshold).sum() for unit in profiles]
        )


def eligible_pairs(fits: Sequence[Fit], *, max_targets: int | None = None) -> Pairs:
    """With several fits, by their mean similarity. Drugs with more than `max_targets` targets do not count."""
    matrix = similarity_matrix(fits).to_numpy()
    candidates = Candidates.of(fits[0].spec.data(), fits[0].spec.drug_features, max_targets)
    informed = _informed(fits)
    first, second = np.nonzero(np.triu(candidates.eligible & np.outer(informed, informed), 1))
    return Pairs(fits, candidates, first, second, matrix[first, second].clip(-1, 1))


def with_similarity(pairs: pd.DataFrame, fits: Sequence[Fit]) -> pd.DataFrame:
    """The rows whose target_a and target_b are an eligible pair, with its similarity added."""
    first, second = (fits[0].targets.get_indexer(pairs[column]) for column in ("target_a", "target_b"))
    profiles = _joined_profiles(fits)
    eligible = Candidates.of(fits[0].spec.data(), fits[0].spec.drug_features, None).eligible
    informed = _informed(fits)
    kept = eligible[first, second] & informed[first] & informed[second]
    return pairs.assign(similarity=(profiles[first] * profiles[second]).sum(axis=1))[kept]


def _informed(fits: Sequence[Fit]) -> np.ndarray:
    """For each target, whether any of its drugs was measured. The weights of one with none are noise."""
    table = hits(fits[0].spec.data(), fits[0].spec.drug_features)
    measured = np.any([measured_drugs(fit.spec)[table.index] for fit in fits], axis=0)
    return np.asarray(table.to_numpy()[measured].any(axis=0)[table.columns.get_indexer(fits[0].targets)])


def _joined_profiles(fits: Sequence[Fit]) -> np.ndarray:
    """A row for each target, such that dot products are similarities averaged over the fits."""
    return np.hstack([unit_profiles(fit.weights.to_numpy()) for fit in fits]) / np.float32(len(fits) ** 0.5)
