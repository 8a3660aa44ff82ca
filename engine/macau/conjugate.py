"""Draws each column of a wide link whole, by noise injection and conjugate gradients.

The draw b solves (lambda X'X + s I) b = lambda X'(u - mu + e1 / sqrt(lambda)) + sqrt(s) e2, where s is the
shrinkage and e1 and e2 are standard normal. The same b is p + X'a / s, with p = e2 / sqrt(s) and
(X X' / s + I / lambda) a = u - mu + e1 / sqrt(lambda) - X p: a system with one unknown for each entity.
"""

from collections.abc import Callable

import numpy as np

from macau_explorer.engine.macau.columns import FIRST_SHRINKAGE, SHRINKAGE_PRIOR
from macau_explorer.engine.macau.layout import (
    BLOCK,
    blocked_array,
    gather,
    multiply,
    scatter,
    single_precision,
)
from macau_explorer.engine.macau.links import ExplicitLink, no_columns
from macau_explorer.engine.macau.noise import blocked_normal
from macau_explorer.engine.macau.problem import LANES, Features
from macau_explorer.engine.macau.state import Latents

_TOLERANCE = 1e-4
_MOST_ITERATIONS = 2000


def solve(apply: Callable[[np.ndarray], np.ndarray], target: np.ndarray) -> np.ndarray:
    """Conjugate gradients on a blocked array: each dimension of each lane is a system of its own."""

    def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left * right).sum(axis=1, keepdims=True)

    solution, residual, direction = np.zeros_like(target), target.copy(), target.copy()
    size = dot(residual, residual)
    enough = _TOLERANCE**2 * size
    for _ in range(_MOST_ITERATIONS):
        unsolved = size > enough
        if not unsolved.any():
            break
        image = apply(direction)
        step = np.divide(size, dot(direction, image), out=np.zeros_like(size), where=unsolved)
        solution += step * direction
        residual -= step * image
        previous, size = size, dot(residual, residual)
        direction = residual + np.divide(size, previous, out=np.zeros_like(size), where=unsolved) * direction
    return solution


class ConjugateLink(ExplicitLink):
    def __init__(self, features: Features, latents: Latents) -> None:
        self.columns, self._latents = no_columns(latents), latents
        self._values, self._order = single_precision(features.values), features.order
        self.coefficients = blocked_array(latents.rank, features.width)
        self.shrinkage = blocked_array(latents.rank, 1) + FIRST_SHRINKAGE

    def draw(self, rng: np.random.Generator) -> None:
        shape = SHRINKAGE_PRIOR + self._values.shape[1] / 2
        # A block of dimensions at a time, to keep the arrays that span the features small.
        for block in range(len(self.coefficients)):
            part = slice(block, block + 1)
            drawn = self.coefficients[part] = self._draw_block(block, rng)
            self._latents.unexplained[part] = self._latents.vectors[part] - self._to_entities(drawn)
            rate = SHRINKAGE_PRIOR + np.square(drawn).sum(axis=1, dtype=float) / 2
            self.shrinkage[part] = rng.standard_gamma(shape, rate.shape) / rate

    def _draw_block(self, block: int, rng: np.random.Generator) -> np.ndarray:
        own, dimensions = self._latents, min(BLOCK, self._latents.rank - block * BLOCK)
        mu, precision = (array.reshape(-1, BLOCK, LANES)[block] for array in (own.mu, own.precision))
        shrinkage = self.shrinkage[block]
        prior = blocked_normal(rng, dimensions, self._values.shape[1])
        prior /= np.sqrt(shrinkage)
        noise = blocked_normal(rng, dimensions, own.vectors.shape[1]) / np.sqrt(precision)
        dual = solve(
            lambda a: self._to_entities(self._to_features(a)) / shrinkage + a / precision,
            own.vectors[block] - mu + noise - self._to_entities(prior),
        )
        prior += self._to_features(dual / shrinkage)
        return prior

    def _to_entities(self, by_feature: np.ndarray) -> np.ndarray:
        return gather(multiply(self._values, by_feature), self._order)

    def _to_features(self, by_entity: np.ndarray) -> np.ndarray:
        return multiply(self._values.T, scatter(by_entity, self._order, self._values.shape[0]))
