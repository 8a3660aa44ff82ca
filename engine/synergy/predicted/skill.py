"""How well predictions rank the pairs, and a pair's lines, that were held out."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.jobs.task import Arrays
from macau_explorer.engine.synergy.predicted.held_out import FEWEST_PAIRS, FOLDS, NEW_PAIRS
from macau_explorer.engine.synergy.predicted.scores import Scores, tamed

OF_PAIRS, OF_LINES = "pairs", "lines"
_FEWEST_LINES = 3
_SWEEPS = 40
# One score of thousands would otherwise decide a correlation. The public screens have none so far out.
_ABSURD = 25


class Skill(NamedTuple):
    """A correlation with held-out scores, its 95% interval, and how many pairs it rests on. NaN if too few."""

    r: float = np.nan
    low: float = np.nan
    high: float = np.nan
    pairs: float = 0


# By tissue, what is ranked, setting and method.
Skills = dict[tuple[str, str, str, str], Skill]


class Comparison:
    """Predictions beside the scores that they were made for. Whole lines' levels earn nothing.

    `predicted` and `folds` have an entry for each of the screen's scores, and NaN was not predicted.
    """

    def __init__(self, scores: Scores, predicted: np.ndarray, folds: np.ndarray) -> None:
        known = np.isfinite(predicted) & (folds >= 0)
        self.pair, self.line = (side[known] for side in scores.cells)
        self.both, self._fold = (
            np.array([tamed(scores.listed, _ABSURD)[known], predicted[known]]),
            folds[known],
        )
        # A pair's mean in training moves against its held-out scores, so only those of one fold are compared.
        self._group = pd.factorize(self.pair * FOLDS + self._fold)[0]
        self._ranked = self.both
        if len(np.unique(self.pair)) >= FEWEST_PAIRS:
            self._ranked = np.array([self._without_lines(values) for values in self.both])

    def _without_lines(self, values: np.ndarray) -> np.ndarray:
        """Lines' levels are fitted together with pairs', or they would carry which pairs a line was given."""
        left = values
        for _ in range(_SWEEPS):
            left = centred(centred(left, self.line), self._group)
        return left

    def between_pairs(self, lines: np.ndarray) -> Skill:
        """The correlation of pairs' means over those of their lines that are marked."""
        kept = lines[self.line]
        pairs = pd.factorize(self.pair[kept])[0]
        count = pairs.max(initial=-1) + 1
        if count < FEWEST_PAIRS:
            return Skill()
        means = np.array([_means(centred(values, self.line)[kept], pairs) for values in self.both])
        r = self._correlations(means, np.zeros(count, int))[0]
        low, high = np.tanh(np.arctanh(r.clip(-0.999, 0.999)) + np.array([-1.96, 1.96]) / np.sqrt(count - 3))
        return Skill(r, min(low, r), max(high, r), count)

    def between_lines(self, lines: np.ndarray) -> Skill:
        """The mean correlation within a pair, over its marked lines. It counts by its degrees of freedom."""
        groups = self.within_pairs(lines)
        if len(groups) < 2:
            return Skill()
        weights = groups["lines"] - 1
        mean = float(np.average(groups["r"], weights=weights))
        deviations = weights * (groups["r"] - mean) / weights.sum()
        # Two folds predict each other, so that one piece of luck can count twice.
        by_chance, by_pair = 2 / weights.sum(), (deviations.groupby(groups["pair"]).sum() ** 2).sum()
        reach = 1.96 * np.sqrt(max(by_chance, by_pair))
        # Pairs that share held-out lines err together, which shows in how much the folds differ.
        if len(by_fold := deviations.groupby(groups["fold"]).sum()) == FOLDS:
            reach = max(reach, stdtrit(FOLDS - 1, 0.975) * np.sqrt(FOLDS * by_fold.var()))
        return Skill(mean, max(mean - reach, -1), min(mean + reach, 1), groups["pair"].nunique())

    def within_pairs(self, lines: np.ndarray) -> pd.DataFrame:
        """A row for each pair and fold with a few of the marked lines: pair, fold, lines and r."""
        kept = lines[self.line]
        _, first, groups, sizes = np.unique(
            self._group[kept], return_index=True, return_inverse=True, return_counts=True
        )
        columns = {"pair": self.pair[kept][first], "fold": self._fold[kept][first], "lines": sizes}
        table = pd.DataFrame(columns | {"r": self._correlations(self._ranked[:, kept], groups)})
        return table[sizes >= _FEWEST_LINES]

    def _correlations(self, both: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """0 for a group in which either side is constant but for rounding."""
        x, y = (centred(values, groups) for values in both)
        spreads = np.sqrt([_means(x * x, groups), _means(y * y, groups)])
        varies = (spreads > 1e-6 * abs(self.both).max(axis=1, initial=0)[:, None]).all(axis=0)
        return np.asarray(
            np.divide(_means(x * y, groups), spreads.prod(axis=0), out=np.zeros(len(varies)), where=varies)
        )


def measure_skills(comparisons: Mapping[tuple[str, str], Comparison], tissues: np.ndarray) -> Arrays:
    """From comparisons by setting and method, and each line's tissue. `read_skills` opens the result."""
    skills: Skills = {}
    for tissue in dict.fromkeys([PAN_CANCER, *filter(None, tissues)]):
        lines = (tissues == tissue) | (tissue == PAN_CANCER)
        for (setting, method), comparison in comparisons.items():
            skills[tissue, OF_LINES, setting, method] = comparison.between_lines(lines)
            if setting == NEW_PAIRS:
                skills[tissue, OF_PAIRS, setting, method] = comparison.between_pairs(lines)
    return {"skill_keys": np.array(list(skills), str), "skills": np.array(list(skills.values()), float)}


def read_skills(result: Arrays) -> Skills:
    keys, values = result["skill_keys"].tolist(), result["skills"].tolist()
    return {tuple(key): Skill(*skill) for key, skill in zip(keys, values, strict=True)}


def centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.asarray(values - _means(values, groups)[groups])


def _means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups).clip(1))
