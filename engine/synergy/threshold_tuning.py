"""Choosing Delta PA's two thresholds by leaving one target pair out."""

import functools
from collections.abc import Collection
from dataclasses import dataclass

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
    fit = read_fit(spec)
    scores = screen_scores(spec, measured).dropna()
    scores = scores[scores.index.isin(measured.synergy.columns)]
    weights = fit.weights[fit.pathways.intersection(scores.columns)]
    synergy, values = measured.synergy[scores.index], scores[weights.columns].to_numpy()
    pairs, combinations, grids = [], [], []
    for (first, second), tested in with_similarity(measured.by_target_pair(), [fit]).groupby(
        ["target_a", "target_b"]
    ):
        model = delta_pa.model_for(tested["similarity"].iloc[0])
        observed = synergy.loc[tested["combination"]].mean().to_numpy()
        if not model or np.isfinite(observed).sum() < FEWEST_LINES:
            continue
        seen, profile = np.isfinite(observed), weights.loc[first] + weights.loc[second]
        sensitive, resistant = (
            [delta_pa.group(side, threshold) for threshold in GRID] for side in (profile, -profile)
        )
        names = weights.columns.tolist()
        formulas = np.array(
            [
                [delta_pa.Formula(model, up, down).coefficients(names) for down in resistant]
                for up in sensitive
            ]
        )
        grids.append(unit_profiles(formulas @ values[seen].T) @ unit_profiles(observed[seen]))
        pairs.append((first, second))
        combinations.append(frozenset(tested["combination"]))
    return Tuning(pairs, combinations, np.reshape(grids, (-1, len(GRID), len(GRID))))
