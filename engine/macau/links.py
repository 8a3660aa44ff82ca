"""A link holds the coefficients B that carry one side's features to its latent vectors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from macau_explorer.engine.macau.columns import Columns, new_columns
from macau_explorer.engine.macau.layout import multiply
from macau_explorer.engine.macau.problem import Features
from macau_explorer.engine.macau.state import Latents


@dataclass(frozen=True)
class Projection:
    """Follows matrix @ B through the sweeps.

    A link may leave undrawn the part of B that no entity's features reach. `mean()`, which is blocked,
    averages over that part. Its variance is the product of `unreached()`, which is fixed and (rows, LANES),
    and `prior_variance()`, which is blocked with one row.
    """

    mean: Callable[[], np.ndarray]
    unreached: Callable[[], np.ndarray]
    prior_variance: Callable[[], np.ndarray]


class Link(ABC):
    """`columns` are the features that the compiled sweep handles: all of them, or none."""

    columns: Columns

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> None:
        """Finish a sweep: draw what the compiled sweep does not."""

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> np.ndarray:
        """The current B, whole, and blocked by feature."""

    @abstractmethod
    def project(self, matrix: Any | None) -> Projection:
        """Follow a float32 rows x features matrix, dense or sparse. None is the identity."""


class CoordinateLink(Link):
    """A link whose every coefficient is held, and updated in place."""

    def __init__(self, features: Features, latents: Latents) -> None:
        self.columns = new_columns(features, latents.rank)

    def draw(self, rng: np.random.Generator) -> None:
        """The compiled sweep has drawn it all."""

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        return self.columns.link

    def project(self, matrix: Any | None) -> Projection:
        held = self.columns.link
        return Projection(
            mean=lambda: held if matrix is None else multiply(matrix, held),
            unreached=lambda: np.zeros((held.shape[1] if matrix is None else matrix.shape[0], 1), np.float32),
            prior_variance=lambda: np.zeros((len(held), 1, *held.shape[2:]), np.float32),
        )


def no_columns(latents: Latents) -> Columns:
    return new_columns(Features(np.zeros((latents.vectors.shape[1], 0))), latents.rank)
