"""Functional similarity: the Pearson correlation of two targets' direct weights over pathways.

Near 1, the same pathways make cells sensitive to both, and a combination may hit one mechanism twice.
Near −1, what protects from one exposes to the other. The paper ranks pairs by the absolute value, which favours
noisy profiles. Here they are ranked by the end of the interval that is nearest to the other sign.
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
# Of more pairs than this, only the likeliest get an interval when the first few are wanted.
_MOST_WEIGHED = 3000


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


def similarities(
    fits: Sequence[Fit], first: np.ndarray, second: np.ndarray, *, sides: np.ndarray | None = None
) -> pd.DataFrame:
    """For pairs of target positions: similarity, averaged over the fits, and its 95% interval, low to high.

    Given `sides` x targets as booleans, the positions are those of sides, each with its targets' summed weights.
    Noise pulls every draw's similarity towards zero, so that of the mean profiles can lie beyond nearly all
    of them. The interval is then extended to it. Without draws it is NaN.
    """
    wanted, positions = np.unique([first, second], return_inverse=True)
    used = wanted if sides is None else np.flatnonzero(sides[wanted].any(axis=0))
    summing = None if sides is None else sparse.csr_array(sides[np.ix_(wanted, used)], dtype=np.float32)

    def profiles(by_target: np.ndarray) -> np.ndarray:
        if summing is None:
            return unit_profiles(by_target[used])
        summed = summing @ by_target[used].reshape(len(used), np.prod(by_target.shape[1:]))
        return unit_profiles(summed.reshape(-1, *by_target.shape[1:]))

    means = np.hstack([profiles(fit.weight_values) for fit in fits])
    value = (np.einsum("ip,ip->i", *means[positions]) / len(fits)).clip(-1, 1)
    bounds = np.full((2, len(first)), np.nan)
    if all(fit.draws is not None for fit in fits):
        # Targets x draws x pathways, so that a pair reads two runs of memory.
        drawn = [profiles(np.asarray(fit.draws).swapaxes(0, 1)) for fit in fits]
        for start in range(0, len(first), _PAIRS_PER_STEP):
            a, b = positions[:, start : start + _PAIRS_PER_STEP]
            draws = np.sort(sum(np.einsum("idp,idp->id", unit[a], unit[b]) for unit in drawn) / len(fits))
            tail = round(0.025 * draws.shape[1])
            bounds[:, start : start + _PAIRS_PER_STEP] = draws[:, [tail, -1 - tail]].T
    return pd.DataFrame(
        {"similarity": value, "low": np.minimum(bounds[0], value), "high": np.maximum(bounds[1], value)}
    )


def pair_similarity(
    fits: Sequence[Fit], first: str | Sequence[str], second: str | Sequence[str]
) -> tuple[float, float, float]:
    """The similarity of two targets, or of two drugs given as their targets, and its interval."""
    sides = [np.isin(fits[0].arrays["targets"], np.array(side, str)) for side in (first, second)]
    value, low, high = similarities(fits, np.array([0]), np.array([1]), sides=np.array(sides)).iloc[0]
    return value, low, high


def _certain_first(table: pd.DataFrame) -> pd.DataFrame:
    """Rows without an interval go by their similarity."""
    at_least = table["low"].where(table["similarity"] > 0, -table["high"]).fillna(table["similarity"].abs())
    return table.iloc[np.argsort(-at_least.to_numpy(), kind="stable")]


@dataclass(frozen=True, eq=False)
class Candidates:
    """The drugs that may stand for each target, and the pairs that two different drugs can test."""

    ids: np.ndarray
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
        return Candidates(drugs.to_numpy(object), dataset.drugs["name"][drugs].to_numpy(object), hit)

    @functools.cached_property
    def eligible(self) -> np.ndarray:
        """Targets x targets: whether each of the two has a drug that does not hit the other."""
        counts = sparse.csc_array(self.hit).astype(np.int32)
        has_own = (counts.T @ counts).toarray() < counts.sum(axis=0)[:, None]
        return np.asarray(has_own & has_own.T)

    def drugs(self, target: int, *, sparing: int) -> list[int]:
        """Their positions, the most selective first."""
        return [drug for drug in self._drugs_by_target[target] if not self.hit[drug, sparing]]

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

    def table(self, count: int | None = None) -> pd.DataFrame:
        """The first `count` in order of rank, or all."""
        ranked, drugs = self._ranked(count), self.candidates
        positions = ranked[["first", "second"]].to_numpy().tolist()

        def named(target: int, other: int) -> str:
            return "; ".join(drugs.names[drug] for drug in drugs.drugs(target, sparing=other)[:_DRUGS_NAMED])

        return self._described(ranked).assign(
            drugs_a=[named(a, b) for a, b in positions], drugs_b=[named(b, a) for a, b in positions]
        )

    def drug_pairs(self, count: int | None = None, *, threshold: float = 0) -> pd.DataFrame:
        """The most selective two drugs for each of the first `count` pairs, each two under their best pair.

        The similarity is the drugs' own, from all of their targets, as in Delta PA. Two drugs whose other
        targets take it under the threshold, or to the other sign, do not test the pair and are left out.
        """
        ranked, drugs = self._ranked(count), self.candidates
        chosen = np.array(
            [
                [drugs.drugs(a, sparing=b)[0], drugs.drugs(b, sparing=a)[0]]
                for a, b in ranked[["first", "second"]].to_numpy().tolist()
            ]
        )
        own = similarities(self.fits, *chosen.T, sides=drugs.hit)
        own["drugs"] = np.sort(chosen) @ [len(drugs.ids), 1]
        own = own[own["similarity"] * np.sign(ranked["similarity"]) >= threshold].drop_duplicates("drugs")
        own = _certain_first(own.join(ranked[["first", "second"]]))
        a, b = chosen[own.index].T
        named = {
            "drug_a": drugs.names[a],
            "drug_b": drugs.names[b],
            "id_a": drugs.ids[a],
            "id_b": drugs.ids[b],
        }
        return pd.DataFrame(named).join(self._described(own.reset_index(drop=True)))

    def passing_in(self, null_weights: Sequence[np.ndarray], threshold: float) -> int:
        """How many of these pairs reach the threshold with other weights, targets x pathways for each fit."""
        profiles = _joined(null_weights)
        return int((abs((profiles @ profiles.T)[self.first, self.second]) >= threshold).sum())

    def _ranked(self, count: int | None) -> pd.DataFrame:
        weighed = self
        if count and len(self) > (most := max(count, _MOST_WEIGHED)):
            precision = _precision(self.fits)
            promise = abs(self.similarity) * precision[self.first] * precision[self.second]
            weighed = self.where(np.sort(np.argpartition(-promise, most)[:most]))
        table = similarities(self.fits, weighed.first, weighed.second)
        ranked = _certain_first(table.assign(first=weighed.first, second=weighed.second))
        return ranked.iloc[:count].reset_index(drop=True)

    def _described(self, ranked: pd.DataFrame) -> pd.DataFrame:
        targets = self.fits[0].targets
        return pd.DataFrame(
            {
                "target_a": targets[ranked["first"]],
                "target_b": targets[ranked["second"]],
                **{column: ranked[column] for column in ("similarity", "low", "high")},
                "mechanism": np.where(ranked["similarity"] > 0, "similarity", "compensation"),
            }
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


def _precision(fits: Sequence[Fit]) -> np.ndarray:
    """For each target, about how well a draw of its profile correlates with the mean one."""
    effects = [fit.effect() for fit in fits]
    signal = np.mean([effect.weight.to_numpy().var(axis=1) for effect in effects], axis=0)
    noise = np.mean([np.square(effect.sd.to_numpy()).mean(axis=1) for effect in effects], axis=0)
    return np.asarray(np.sqrt(signal / (signal + noise)))


def _joined_profiles(fits: Sequence[Fit]) -> np.ndarray:
    return _joined([fit.weight_values for fit in fits])


def _joined(weights: Sequence[np.ndarray]) -> np.ndarray:
    """A row for each target, such that dot products are similarities averaged over the fits."""
    return np.hstack(list(map(unit_profiles, weights))) / np.float32(len(weights) ** 0.5)
