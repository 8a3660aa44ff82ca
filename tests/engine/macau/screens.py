"""Small screens with known weights."""

from typing import NamedTuple

import numpy as np

from macau_explorer.engine.macau.problem import LANES, Features, Problem


class Screen(NamedTuple):
    response: np.ndarray
    targets: np.ndarray
    pathways: np.ndarray
    weights: np.ndarray
    truth: np.ndarray

    def problem(self, **options):
        sides = {"drug_features": Features(self.targets), "line_features": Features(self.pathways)}
        return Problem(self.response, **sides | {"rank": 10, "burn_in": 100, "kept": 100} | options)


def planted(drugs=80, lines=60, *, seed=0):
    """Noise of standard deviation 1. Entries are missing in a block, as in real screens, and at random."""
    rng = np.random.default_rng(seed)
    targets, pathways = (rng.random((drugs, 8)) < 0.25).astype(float), rng.normal(size=(lines, 4))
    weights = rng.choice([-1.5, -1, 1, 1.5], (8, 4)) * (rng.random((8, 4)) < 0.4)
    truth = 3 + 2 * rng.normal(size=(drugs, 1)) - targets @ weights @ pathways.T
    response = truth + rng.normal(size=truth.shape)
    response[rng.random(truth.shape) < 0.05] = np.nan
    response[: drugs // 3, : lines // 2][rng.random((drugs // 3, lines // 2)) < 0.97] = np.nan
    return Screen(response, targets, pathways, weights, truth)


def shuffles(count, *, seed=0):
    return np.random.default_rng(seed).permuted(np.tile(np.arange(count)[:, None], LANES), axis=0)
