"""Sixteen chains on one problem: their state, and how it advances."""

from collections.abc import Sequence

import numpy as np

from macau_explorer.engine.macau.columns import families
from macau_explorer.engine.macau.layout import is_sparse, lane_array
from macau_explorer.engine.macau.links import CoordinateLink, Link
from macau_explorer.engine.macau.noise import new_streams
from macau_explorer.engine.macau.observations import arrange
from macau_explorer.engine.macau.problem import WIDE, Features, Problem, outnumber
from macau_explorer.engine.macau.spectral import SpectralLink
from macau_explorer.engine.macau.state import Latents, new_latents, new_scratch
from macau_explorer.engine.macau.sweep import Likelihood, Side, run_sweeps

# Past this many rows of sparse features, their Gram matrix costs far more than the features themselves.
_MOST_SPARSE_ROWS = 4000


class Sampler:
    """The chains of one batch. Each list of two holds the drugs first, then the lines."""

    def __init__(self, problem: Problem, seed: Sequence[int]) -> None:
        self.problem, self.rank, self.sweeps_done = problem, problem.dimensions, 0
        # Summaries have a generator of their own, so that watching the chains does not change them.
        self._rng, self.summary_rng = np.random.default_rng(list(seed)).spawn(2)
        response = np.asarray(problem.response, float)
        measured = response[~np.isnan(response)]
        self.offset = float(measured.mean()) if len(measured) else 0.0
        self.likelihood = _new_likelihood(measured - self.offset, problem.burn_in + problem.kept)

        centred = response - self.offset
        drugs, lines = response.shape
        self.features = [
            problem.drug_features or Features(np.zeros((drugs, 0))),
            problem.line_features or Features(np.zeros((lines, 0))),
        ]
        self.latents = [new_latents(count, self.rank, problem.overrelaxation) for count in response.shape]
        self.links = [_new_link(*pair) for pair in zip(self.features, self.latents, strict=True)]
        self.wide = any(features.width > WIDE for features in self.features)
        self._all_compiled = all(isinstance(link, CoordinateLink) for link in self.links)
        seen = [arrange(centred, self.rank), arrange(centred.T, self.rank)]
        columns = [link.columns for link in self.links]
        self.sides = [
            Side(*parts, problem.independent_dimensions)
            for parts in zip(seen, self.latents, columns, strict=True)
        ]
        widest = max(len(side.family) for side in columns)
        self.scratch = new_scratch(new_streams(self._rng), seen, widest, self.rank)

    def advance(self, until: int) -> None:
        """Run until this many sweeps are done. Where the run pauses makes no difference to the chains."""
        while self.sweeps_done < until:
            last = until if self._all_compiled else self.sweeps_done + 1
            run_sweeps(self.sweeps_done, last, *self.sides, self.likelihood, self.scratch)
            for link in self.links:
                link.draw(self._rng)
            self.sweeps_done = last


def _new_link(features: Features, latents: Latents) -> Link:
    """The whole-column draw pays only where the lanes share one matrix, and its features one shrinkage."""
    if (
        not outnumber(features.width, features.entities)
        or features.values.ndim == 3
        or families(features).any()
    ):
        return CoordinateLink(features, latents)
    # Sparse features overlap little, so a single coordinate-wise pass mixes well.
    if features.values.shape[0] > _MOST_SPARSE_ROWS and is_sparse(features.values):
        return CoordinateLink(features, latents)
    return SpectralLink(features, latents)


def _new_likelihood(centred: np.ndarray, sweeps: int) -> Likelihood:
    alpha, error = lane_array(1), lane_array(1)
    squares = np.square(centred).sum()
    error[:] = squares
    # A constant response has no scale of its own.
    variance = float(squares / len(centred)) if squares > 1e-12 else 1.0
    alpha[:] = 2 / variance
    return Likelihood(len(centred), variance, alpha, error, lane_array(sweeps, 2))
