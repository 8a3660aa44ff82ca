"""Draws a wide link in the eigenbasis of the entities' Gram matrix X X' = Q s^2 Q'.

There the noise-injection system is diagonal, so it is solved exactly and a sweep never touches the features.
B = V c + R, where V = X'Q / s spans the directions that the entities reach, and the remainder R keeps its
prior. R is averaged out of the shrinkage's draw, which would otherwise creep for thousands of sweeps, and out
of posterior means, where it would only add noise.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from macau_explorer.engine.macau.columns import FIRST_SHRINKAGE, SHRINKAGE_PRIOR
from macau_explorer.engine.macau.layout import (
    blocked_array,
    by_lane,
    from_lanes,
    gather,
    multiply,
    scatter,
    single_precision,
)
from macau_explorer.engine.macau.links import Link, Projection, no_columns
from macau_explorer.engine.macau.noise import blocked_normal
from macau_explorer.engine.macau.problem import LANES, Features
from macau_explorer.engine.macau.state import Latents

# Eigenvalues under this share of the largest are rounding errors.
_NEGLIGIBLE = 1e-9
# Features handled at a time, where all at once would need a large copy.
_CHUNK = 4096


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sp.issparse(matrix) else matrix


def _gram(values: Any) -> np.ndarray:
    chunks = (values[:, first : first + _CHUNK].astype(float) for first in range(0, values.shape[1], _CHUNK))
    return sum((_dense(chunk @ chunk.T) for chunk in chunks), np.zeros((values.shape[0],) * 2))


class SpectralLink(Link):
    """Works on each lane's entities sorted by their row of features, so that shuffled lanes share a basis."""

    def __init__(self, features: Features, latents: Latents) -> None:
        self.columns, self._latents = no_columns(latents), latents
        self._values, order = single_precision(features.values), features.order
        if order is None:
            self._sorting = self._unsorting = self._rows = None
            row_sets = np.arange(features.entities)[None]
        else:
            self._sorting = order.argsort(axis=0, kind="stable")
            self._unsorting, self._rows = self._sorting.argsort(axis=0), np.sort(order, axis=0)
            row_sets = self._rows.T[:1] if (self._rows == self._rows[:, :1]).all() else self._rows.T
        self._row_sets, gram = row_sets, _gram(self._values)
        self._basis = np.empty((len(row_sets), features.entities, features.entities), np.float32)
        self._scale = np.empty((features.entities, 1, len(row_sets)), np.float32)
        for lane, rows in enumerate(row_sets):
            squares, self._basis[lane] = np.linalg.eigh(gram[np.ix_(rows, rows)])
            self._scale[:, 0, lane] = np.sqrt(np.where(squares > _NEGLIGIBLE * squares[-1], squares, 0))
        self._reached = self._scale > 0
        self._inverse_scale = np.divide(1, self._scale, out=np.zeros_like(self._scale), where=self._reached)
        self._components = blocked_array(latents.rank, features.entities)
        self.shrinkage = blocked_array(latents.rank, 1) + FIRST_SHRINKAGE

    def draw(self, rng: np.random.Generator) -> None:
        own = self._latents
        mu, precision = (array.reshape(self.shrinkage.shape) for array in (own.mu, own.precision))
        target = self._into_basis(gather(own.vectors - mu, self._sorting))
        spread = self._reached / np.sqrt(self.shrinkage + precision * self._scale**2)
        noise = blocked_normal(rng, own.rank, target.shape[1])
        self._components = spread * (spread * precision * self._scale * target + noise)
        explained = gather(self._out_of_basis(self._scale * self._components), self._unsorting)
        np.subtract(own.vectors, explained, out=own.unexplained)
        rate = SHRINKAGE_PRIOR + np.square(self._components).sum(axis=1, keepdims=True) / 2
        shape = SHRINKAGE_PRIOR + self._reached.sum(axis=0) / 2
        # Features that are all zero leave the prior, whose draws can underflow.
        self.shrinkage[:] = np.maximum(rng.standard_gamma(shape, rate.shape) / rate, 1e-12)

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        prior = blocked_normal(rng, self._latents.rank, self._values.shape[1])
        prior /= np.sqrt(self.shrinkage)
        reached = self._inverse_scale * self._into_basis(gather(multiply(self._values, prior), self._rows))
        prior += multiply(self._values.T, self._dual(self._components - reached))
        return prior

    def project(self, matrix: Any | None) -> Projection:
        overlap = self._values.T if matrix is None else matrix @ self._values.T
        real = from_lanes(np.ones((LANES, 1, self._latents.rank)))
        return Projection(
            mean=lambda: multiply(overlap, self._dual(self._components)),
            unreached=lambda: self._unreached(
                overlap, 1 if matrix is None else (matrix**2).sum(axis=1)[:, None]
            ),
            prior_variance=lambda: real / self.shrinkage,
        )

    def _unreached(self, overlap: Any, squared_lengths: Any) -> np.ndarray:
        """The squared length of each row of a matrix outside V, given matrix @ X'."""
        inside = np.empty((overlap.shape[0], len(self._basis)), np.float32)
        for lane, rows in enumerate(self._row_sets):
            directions = self._basis[lane] * self._inverse_scale[:, 0, lane]
            for first in range(0, len(inside), _CHUNK):
                chunk = slice(first, first + _CHUNK)
                inside[chunk, lane] = np.square(overlap[chunk][:, rows] @ directions).sum(axis=1)
        return np.maximum(squared_lengths - inside, 0)

    def _dual(self, components: np.ndarray) -> np.ndarray:
        """The a for which X'a = V components."""
        return scatter(
            self._out_of_basis(self._inverse_scale * components), self._rows, self._values.shape[0]
        )

    def _into_basis(self, blocked: np.ndarray) -> np.ndarray:
        return self._rotate(self._basis.mT, blocked)

    def _out_of_basis(self, blocked: np.ndarray) -> np.ndarray:
        return self._rotate(self._basis, blocked)

    def _rotate(self, matrices: np.ndarray, blocked: np.ndarray) -> np.ndarray:
        if len(matrices) == 1:
            return multiply(matrices[0], blocked)
        return from_lanes(matrices @ np.ascontiguousarray(by_lane(blocked, self._latents.rank)))
