"""What the sampler is asked to fit. Free of numba, so that any process may describe a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

LANES = 16
# A side with more features than this is wide.
WIDE = 500


def outnumber(features: int, entities: int) -> bool:
    """Whether features are wide, and too many for their entities to determine the link."""
    return features > max(WIDE, entities)


@dataclass(frozen=True)
class Features:
    """Side information on drugs or on lines.

    values: (entities, F), dense or a SciPy sparse array, or (entities, F, LANES) when each lane has its own.
    order: (entities, LANES). Lane k gives entity i the row `order[i, k]` of two-dimensional values.
    blocks: (F,) integers. The features of one block share a learnt shrinkage; by default all do.
    """

    values: Any
    order: np.ndarray | None = None
    blocks: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.values.ndim < 2 or self.values.shape[2:] not in ((), (LANES,)):
            raise ValueError(f"Features must be entities x features (x {LANES}), not {self.values.shape}.")
        if not np.isfinite(self.values.tocoo().data if sp.issparse(self.values) else self.values).all():
            raise ValueError("Features must be finite numbers.")
        if self.order is not None and (self.values.ndim != 2 or self.order.shape[1:] != (LANES,)):
            raise ValueError(f"An order must be entities x {LANES}, and needs two-dimensional values.")
        if self.blocks is not None and len(self.blocks) != self.width:
            raise ValueError(f"There are {self.width} features but {len(self.blocks)} block labels.")

    @property
    def entities(self) -> int:
        return self.values.shape[0] if self.order is None else len(self.order)

    @property
    def width(self) -> int:
        return self.values.shape[1]


@dataclass(frozen=True)
class Problem:
    """A drugs x lines response, NaN where missing and on the scale that the priors suit, and its features."""

    response: np.ndarray
    drug_features: Features | None = None
    line_features: Features | None = None
    rank: int | None = None
    burn_in: int = 400
    kept: int = 600
    # Gives each latent dimension a Normal-Gamma prior, in place of the papers' Wishart step (see prior.py).
    independent_dimensions: bool = False
    # From 0 to under 1. A coordinate is drawn beyond its conditional mean, by this share of its distance from it.
    overrelaxation: float = 0

    def __post_init__(self) -> None:
        if self.response.ndim != 2 or not self.response.size or np.isinf(self.response).any():
            raise ValueError("The response must be a matrix of finite numbers, with NaN where missing.")
        for features, count in zip(
            (self.drug_features, self.line_features), self.response.shape, strict=True
        ):
            if features is not None and features.entities != count:
                raise ValueError(f"Features describe {features.entities} entities; the response has {count}.")
        if self.dimensions < 1 or self.burn_in < 0 or self.kept < 1:
            raise ValueError("A fit needs at least one latent dimension and one kept sweep.")

    @property
    def dimensions(self) -> int:
        """The rank that is fitted: the papers' 30, or 10 unless both sides have features."""
        if self.rank is not None:
            return self.rank
        sides = (self.drug_features, self.line_features)
        return 30 if all(side is not None and side.width for side in sides) else 10
