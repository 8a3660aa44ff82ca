"""Intervals that hold 95% of held-out scores: conformal ones, wider where the model errs more."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from macau_explorer.engine.synergy.predicted.descriptions import Descriptions
from macau_explorer.engine.synergy.predicted.held_out import (
    NEW_BOTH,
    NEW_CELLS,
    NEW_LINES,
    NEW_PAIRS,
    SETTINGS,
)
from macau_explorer.engine.synergy.predicted.scores import Scores, tamed

LEVEL = 0.95
# A drug's or a line's errors are taken together with this many average ones.
_AVERAGE_ERRORS = 30
_WILDEST = 8
_FEWEST_FOR_GROWTH = 200


@dataclass(frozen=True, eq=False)
class Intervals:
    """To either side, an interval has its setting's reach times the spreads of its drugs, line and prediction.

    reach         for each of SETTINGS; NaN if the screen is too small to hold that out
    line_spreads  for `Descriptions.lines`, and 1 for those that the screen lacks
    middle        the median score; a prediction's spread is 1 there, and rises by `growth` with its distance
    shared        the share of an untested pair's error variance that its lines in a tissue have in common
    """

    reach: np.ndarray
    drug_spreads: np.ndarray
    line_spreads: np.ndarray
    middle: np.ndarray
    growth: np.ndarray
    shared: np.ndarray

    @staticmethod
    def calibrate(
        scores: Scores, described: Descriptions, predicted: Mapping[str, np.ndarray]
    ) -> "Intervals":
        """`predicted` has the model's held-out prediction of every score, by setting, and NaN where it made none."""
        (pair, line), middle = scores.cells, np.median(scores.listed)
        drugs, errors = (
            scores.pairs[:, pair],
            {setting: scores.listed - predicted[setting] for setting in SETTINGS},
        )
        # The spreads are learnt from the scores that were predicted, which in a large screen are a part.
        known = np.isfinite(errors[NEW_CELLS])
        growth = _growth(_sizes(errors[NEW_CELLS]), abs(predicted[NEW_CELLS][known] - middle))
        for setting in SETTINGS:
            errors[setting] /= 1 + growth * abs(predicted[setting] - middle)
        sizes = _sizes(errors[NEW_CELLS])
        line_spreads = _spreads(sizes, line[known], len(described.lines))
        by_drug = np.tile(sizes / line_spreads[line[known]], 2)
        drug_spreads = _spreads(by_drug, drugs[:, known].ravel(), len(scores.drugs))
        for setting in SETTINGS:
            errors[setting] /= drug_spreads[drugs].mean(axis=0)
        for setting in (NEW_PAIRS, NEW_CELLS):
            errors[setting] /= line_spreads[line]
        reach = {setting: _conformal(errors[setting]) for setting in SETTINGS}
        # Few scores are held out both ways, and they cannot be easier than those held out one way.
        reach[NEW_BOTH] = np.fmax.reduce([reach[NEW_BOTH], reach[NEW_PAIRS], reach[NEW_LINES]])
        tissues = np.unique(described.tissues, return_inverse=True)[1][line]
        shared = _shared(errors[NEW_PAIRS], pair * (tissues.max() + 1) + tissues)
        return Intervals(
            *map(np.asarray, (list(reach.values()), drug_spreads, line_spreads, middle, growth, shared))
        )

    def of_scores(
        self, pairs: np.ndarray, lines: np.ndarray, predicted: np.ndarray, settings: np.ndarray
    ) -> np.ndarray:
        """Pairs x lines: how far each interval reaches. `settings` has each pair's position in SETTINGS."""
        by_pair = self.reach[settings] * self.drug_spreads[pairs].mean(axis=0)
        return np.asarray(np.outer(by_pair, self.line_spreads[lines]) * self._spreads_at(predicted))

    def of_means(
        self, pairs: np.ndarray, lines: np.ndarray, predicted: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        """The same for each pair's mean over the lines. Each that was `measured` tells of what they share."""
        shared, spreads = float(self.shared), self.line_spreads[lines]
        common = shared * (1 - shared) / (1 - shared + measured * shared)
        variance = common * spreads.mean() ** 2 + (1 - shared) * (spreads**2).mean() / len(lines)
        # A screen of one pair has none to hold out.
        reach = np.fmax(*(self.reach[SETTINGS.index(setting)] for setting in (NEW_PAIRS, NEW_CELLS)))
        by_pair = self.drug_spreads[pairs].mean(axis=0) * self._spreads_at(predicted)
        return np.asarray(reach * by_pair * np.sqrt(variance))

    def _spreads_at(self, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(1 + self.growth * abs(predicted - self.middle))


def _sizes(errors: np.ndarray) -> np.ndarray:
    return np.asarray(abs(tamed(errors[np.isfinite(errors)], _WILDEST)))


def _growth(sizes: np.ndarray, distances: np.ndarray) -> float:
    """Bold predictions err most, and they are the ones that are acted on."""
    if len(sizes) < _FEWEST_FOR_GROWTH or not np.ptp(distances) > 0:
        return 0.0
    slope = np.cov(sizes, distances)[0, 1] / distances.var(ddof=1)
    at_middle = max(sizes.mean() - slope * distances.mean(), sizes.mean() / 4)
    return float(max(slope, 0) / at_middle)


def _spreads(sizes: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    relative = sizes / (sizes.mean() or 1)
    total, number = (np.bincount(owners, weights, count) for weights in (relative, None))
    return np.asarray((total + _AVERAGE_ERRORS) / (number + _AVERAGE_ERRORS))


def _conformal(errors: np.ndarray) -> float:
    sizes = np.sort(abs(errors[np.isfinite(errors)]))
    return float(sizes[min(int(np.ceil((len(sizes) + 1) * LEVEL)), len(sizes)) - 1]) if len(sizes) else np.nan


def _shared(errors: np.ndarray, groups: np.ndarray) -> float:
    """The correlation of two errors of one group, kept from 0 and 1, and a half if there are no such two."""
    known = np.isfinite(errors)
    kept = tamed(errors[known], _WILDEST) if known.any() else errors[known]
    counts, sums, squares = (np.bincount(groups[known], kept**power) for power in range(3))
    scale = ((counts - 1) * squares).sum()
    return float(np.clip((sums**2 - squares).sum() / scale, 0.05, 0.95)) if scale else 0.5
