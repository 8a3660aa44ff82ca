"""Predicting parts of a screen from the rest."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from macau_explorer.engine.synergy.predicted import model
from macau_explorer.engine.synergy.predicted.bases import Bases
from macau_explorer.engine.synergy.predicted.scores import Scores

FOLDS = 5
_MOST_CELLS_FOR_ALL_FOLDS = 500_000
# What is held out: all pairs with the same two sets of targets, half of a pair's lines, whole lines, or both at once.
SETTINGS = NEW_PAIRS, NEW_CELLS, NEW_LINES, NEW_BOTH = "pairs", "cells", "lines", "both"
MODEL, DRUG_MEANS, PAIR_MEANS, DELTA_PA = "Model", "Drug means", "Pair means", "Delta PA"
BASELINES = {DRUG_MEANS: model.DRUG_MEANS, PAIR_MEANS: model.PAIR_MEANS}
# An untested pair has no mean of its own.
METHODS = {
    NEW_PAIRS: (MODEL, DRUG_MEANS),
    NEW_CELLS: (MODEL, DRUG_MEANS, PAIR_MEANS),
    NEW_LINES: (MODEL, DRUG_MEANS, PAIR_MEANS),
    NEW_BOTH: (MODEL, DRUG_MEANS),
}
# In a screen of fewer, a line's level is the very thing to predict, so it is left in.
FEWEST_PAIRS = 5


def setting_for(*, is_tested: bool, new_lines: bool) -> str:
    """The one that is like predicting such a pair in such lines."""
    return [[NEW_PAIRS, NEW_BOTH], [NEW_CELLS, NEW_LINES]][is_tested][new_lines]


def fold_count(scores: Scores) -> int:
    """A large screen has enough scores in one fold, and one fit to half of it serves every setting."""
    return FOLDS if scores.values.size <= _MOST_CELLS_FOR_ALL_FOLDS else 1


def assign_folds(scores: Scores, classes: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """For each setting, the fold in which each score is held out, or -1."""
    rng, (pair, line) = np.random.default_rng(seed), scores.cells
    sides = np.sort(classes[scores.pairs], axis=0)
    groups = pd.factorize(sides[0] * len(classes) + sides[1])[0]
    if not groups.any():
        groups = np.arange(len(groups))
    # Halves, since a fifth of a pair's lines is too few to rank.
    half = pd.Series(rng.random(len(pair))).groupby(pair).rank().to_numpy(int) % 2
    by_pair = rng.permutation(groups.max() + 1)[groups][pair] % FOLDS
    by_line = rng.permutation(len(scores.lines))[line] % FOLDS
    by_cell = (rng.permutation(len(groups))[pair] + half) % FOLDS
    if fold_count(scores) == FOLDS:
        by_both = np.where(by_pair == by_line, by_pair, -1)
        return {NEW_PAIRS: by_pair, NEW_CELLS: by_cell, NEW_LINES: by_line, NEW_BOTH: by_both}
    new_pair, new_line = by_pair == 0, by_line == 0
    held = (
        new_pair & ~new_line,
        (by_cell == 0) & ~new_pair & ~new_line,
        new_line & ~new_pair,
        new_pair & new_line,
    )
    return {setting: np.where(marked, 0, -1) for setting, marked in zip(SETTINGS, held, strict=True)}


def predict_fold(
    bases: Bases, folds: dict[str, np.ndarray], fold: int, seed: int, progress: Callable[[float], None]
) -> dict[tuple[str, str], np.ndarray]:
    """By setting and method, 2 x the fold's scores: their predictions, and the same without the lines' levels.

    A line's level in training moves against its held-out scores, so it is taken out fold by fold.
    Predictions are NaN if nothing is left to train on.
    """
    scores, (pair, line) = bases.scores, bases.scores.cells
    held = {setting: assigned == fold for setting, assigned in folds.items()}
    # The variances are learnt once, from the scores that no setting holds out.
    common = ~np.any(list(held.values()), axis=0)
    variances = {MODEL: model.learn_variances(bases, common, np.random.default_rng([seed, fold]))} | BASELINES
    runs = [(common, list(SETTINGS))]
    if fold_count(scores) == FOLDS:
        hidden = held | {NEW_BOTH: held[NEW_PAIRS] | held[NEW_LINES]}
        runs = [(~hidden[setting], [setting]) for setting in SETTINGS]
    features, lines, predicted = bases.of(scores.pairs), np.arange(len(scores.lines)), {}
    for done, (training, settings) in enumerate(runs, 1):
        progress(done / (len(runs) + 1))
        for method in variances:
            wanted = {setting: held[setting] for setting in settings if method in METHODS[setting]}
            grid = np.full(scores.values.shape, np.nan, np.float32)
            if wanted and training.any():
                fitted = model.fit(bases, variances[method], training)
                grid = model.Predictor(bases, fitted).predict(scores.pairs, features, lines)
            levels = grid.mean(axis=0) * (len(grid) >= FEWEST_PAIRS)
            for setting, marked in wanted.items():
                values = grid[pair[marked], line[marked]]
                predicted[setting, method] = np.array([values, values - levels[line[marked]]])
    return predicted
