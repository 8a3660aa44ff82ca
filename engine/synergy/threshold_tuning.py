"""Choosing Delta PA's two thresholds by leaving one target pair out."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.engine.fitting.fit import read_fit
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy import delta_pa
from macau_explorer.engine.synergy.measured import Measured
from macau_explorer.engine.synergy.similarity import unit_profiles, with_similarity
from macau_explorer.engine.synergy.stratification import screen_scores

GRID = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
FEWEST_LINES = 10
_MOST_IN_RECORD = 200


@dataclass(frozen=True, eq=False)
class Tuning:
    """For each determined pair with enough lines: r at each sensitive x resistant threshold."""

    pairs: list[tuple[str, str]]
    combinations: list[frozenset[str]]
    r: np.ndarray

    def best(self, *, without: Collection[str]) -> tuple[float, float] | None:
        """The thresholds that do best on the pairs which share none of these combinations."""
        others = self.r[[used.isdisjoint(without) for used in self.combinations]]
        if not len(others):
            return None
        sensitive, resistant = np.unravel_index(others.mean(axis=0).argmax(), others.shape[1:])
        return GRID[sensitive], GRID[resistant]

    @functools.cached_property
    def held_out(self) -> pd.DataFrame:
        """Each pair's r with the default thresholds, and with those tuned on the other pairs."""
        default = GRID.index(delta_pa.GROUP_THRESHOLD)
        rows = [
            (*pair, *best, r[default, default], r[GRID.index(best[0]), GRID.index(best[1])])
            for pair, used, r in zip(self.pairs, self.combinations, self.r, strict=True)
            if (best := self.best(without=used))
        ]
        return pd.DataFrame(
            rows, columns=["target_a", "target_b", "sensitive", "resistant", "default_r", "tuned_r"]
        )


@functools.lru_cache(maxsize=16)
def tune(spec: FitSpec, measured: Measured) -> Tuning:
    return _scored(spec, measured, GRID)


@functools.lru_cache(maxsize=40)
def track_record(spec: FitSpec, measured: Measured) -> np.ndarray:
    """The r of the rule at its default thresholds, for each determined pair or the most measured of them."""
    return _scored(spec, measured, (delta_pa.GROUP_THRESHOLD,), most=_MOST_IN_RECORD).r.ravel()


def _scored(spec: FitSpec, measured: Measured, grid: Sequence[float], *, most: int | None = None) -> Tuning:
    fit = read_fit(spec)
    scores = screen_scores(spec, measured).dropna()
    scores = scores[scores.index.isin(measured.synergy.columns)]
    weights = fit.weights[fit.pathways.intersection(scores.columns)]
    synergy, values = measured.synergy[scores.index].to_numpy(), scores[weights.columns].to_numpy()
    tested = with_similarity(measured.by_target_pair(), [fit])
    tested = tested[tested["similarity"].abs() >= delta_pa.DETERMINED_BEYOND]
    rows, similarity = (
        measured.synergy.index.get_indexer(tested["combination"]),
        tested["similarity"].to_numpy(),
    )
    groups: Any = tested.groupby(["target_a", "target_b"]).indices
    counts = np.isfinite(synergy).sum(axis=1)[rows]
    names, pairs, combinations, grids = weights.columns.tolist(), [], [], []
    for first, second in sorted(sorted(groups, key=lambda pair: -counts[groups[pair]].sum())[:most]):
        members = groups[first, second]
        seen = np.isfinite(synergy[rows[members]]).any(axis=0)
        if seen.sum() < FEWEST_LINES:
            continue
        observed = np.nanmean(synergy[rows[members]][:, seen], axis=0)
        model, profile = 1 if similarity[members[0]] > 0 else 2, weights.loc[first] + weights.loc[second]
        sensitive, resistant = (
            [delta_pa.group(side, threshold) for threshold in grid] for side in (profile, -profile)
        )
        formulas = np.array(
            [
                [delta_pa.Formula(model, up, down).coefficients(names) for down in resistant]
                for up in sensitive
            ]
        )
        grids.append(unit_profiles(formulas @ values[seen].T) @ unit_profiles(observed))
        pairs.append((first, second))
        combinations.append(frozenset(measured.synergy.index[rows[members]]))
    return Tuning(pairs, combinations, np.reshape(grids, (-1, len(grid), len(grid))))
