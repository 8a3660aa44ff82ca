"""Regressing scores on the features of lines, within strata. Higher z means more sensitive.

total   One feature at a time. Its variance is that of shuffling the feature within each stratum. For a
        continuous feature the scores become normal ranks, so that no single line decides. For one that is
        0 or 1 they stay as they are, and the tail is a saddlepoint's.
direct  All features at once, by weighted least squares on the normal ranks.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from macau_explorer.engine.evidence.saddlepoint import tail_z
from macau_explorer.engine.evidence.strata import Strata

FEWEST_FREE_LINES = 5
MOST_HELD_FIXED = 50
# Nearer to zero than this, the normal curve is close enough.
_SADDLEPOINT_BEYOND = 2
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Scores:
    """Lines x columns. A weight is the precision of a score, and 0 where there is none."""

    values: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Regression:
    """`features` is lines x features, NaN where unknown. What cannot be tested gives NaN."""

    features: np.ndarray
    strata: Strata
    direct: bool = False

    @cached_property
    def is_binary(self) -> np.ndarray:
        return np.asarray((np.isin(self.features, (0, 1)) | np.isnan(self.features)).all(axis=0))

    @cached_property
    def x(self) -> np.ndarray:
        """Centred. A continuous feature is in standard deviations within strata, and a binary one keeps its unit."""
        known = np.isfinite(self.features)
        centred = self.strata.centred(self.features, known)
        spread = self.strata.spread(centred, known)
        varies = spread > 1e-9 * abs(np.nan_to_num(self.features)).max(axis=0)
        return np.asarray(centred / np.where(varies, np.where(self.is_binary, 1, spread), np.inf))

    def z(self, scores: Scores, columns: np.ndarray | None = None) -> np.ndarray:
        """Scores x features or, given `columns`, each score against its own one of the features."""
        if self.direct:
            slopes, errors, freedom = self._least_squares(self._ranked(scores), scores.weights)
            z = _t_to_z(slopes / errors, freedom[:, None])
            return z if columns is None else z[np.arange(len(z)), columns]
        binary = self.is_binary if columns is None else self.is_binary[columns]
        if binary.all():
            z = self._binary_z(scores, columns)
        elif binary.any():
            z = np.where(binary, self._binary_z(scores, columns), self._continuous_z(scores, columns))
        else:
            z = self._continuous_z(scores, columns)
        too_few = self.strata.freedom(scores.weights) <= FEWEST_FREE_LINES
        z[too_few] = np.nan
        return z

    def slopes(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """Scores x features: the slopes of the scores as they are, and their standard errors."""
        centred, weights = self.strata.centred(scores.values, scores.weights), scores.weights
        if self.direct:
            return self._least_squares(centred, weights)[:2]
        whole = squares = weights.T @ self.x**2
        for members in self.strata.members:
            total = np.maximum(weights[members].sum(axis=0), 1e-300)
            squares = squares - (weights[members].T @ self.x[members]) ** 2 / total[:, None]
        squares = np.where(squares > 1e-9 * whole, squares, np.nan)
        slopes = (weights * centred).T @ self.x / squares
        left = (weights * centred**2).sum(axis=0)[:, None] - slopes**2 * squares
        freedom = np.maximum(self.strata.freedom(weights) - 1, 1)[:, None]
        return slopes, np.sqrt(np.maximum(left, 0) / freedom / squares)

    def _ranked(self, scores: Scores) -> np.ndarray:
        """Normal ranks of the residuals, centred again. Each is ranked in units of its own standard deviation."""
        root = np.sqrt(np.where(scores.weights > 0, scores.weights, np.nan))
        residuals = pd.DataFrame(self.strata.centred(scores.values, scores.weights) * root)
        normal = special.ndtri((residuals.rank().to_numpy() - 0.5) / residuals.count().to_numpy().clip(1))
        return self.strata.centred(normal / root, scores.weights)

    def _continuous_z(self, scores: Scores, columns: np.ndarray | None) -> np.ndarray:
        totals, variances = self._shuffling_moments(scores.weights * self._ranked(scores), columns)
        # A total in units of its spread is bounded as a correlation is, and so has the same tail.
        freedom = len(self.x) - len(self.strata.sizes)
        r = np.clip(totals / np.sqrt(variances * freedom), -0.999999, 0.999999)
        return _t_to_z(r * np.sqrt((freedom - 1) / (1 - r**2)), freedom - 1)

    def _binary_z(self, scores: Scores, columns: np.ndarray | None) -> np.ndarray:
        residuals = scores.weights * self.strata.centred(scores.values, scores.weights)
        totals, variances = self._shuffling_moments(residuals, columns)
        z = totals / np.sqrt(variances)
        far = np.nonzero(abs(z) > _SADDLEPOINT_BEYOND)
        features = far[1] if columns is None else columns[far[0]]
        by_score = np.where(scores.weights > 0, residuals, np.nan).T.astype(np.float32, order="C")
        step = _VALUES_AT_ONCE // len(residuals) + 1
        for part in (slice(start, start + step) for start in range(0, len(features), step)):
            cells = tuple(side[part] for side in far)
            z[cells] = tail_z(by_score[cells[0]], self._genotypes[features[part]], self.strata)
        return np.asarray(z)

    def _shuffling_moments(
        self, residuals: np.ndarray, columns: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sums of residual x feature, and their variances when a feature is shuffled within strata."""

        def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return np.asarray(
                left.T @ right if columns is None else np.einsum("ij,ij->j", left, right[:, columns])
            )

        variances = products(self.strata.sums(residuals**2), self._variances)
        return products(residuals, self.x), np.where(variances > 1e-12, variances, np.nan)

    @cached_property
    def _variances(self) -> np.ndarray:
        """Strata x features."""
        return np.asarray(self.strata.sums(self.x**2) / np.maximum(self.strata.sizes - 1, 1)[:, None])

    @cached_property
    def _genotypes(self) -> np.ndarray:
        """Features x lines."""
        return np.ascontiguousarray(self.features.T, np.float32)

    def _least_squares(
        self, centred: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Slopes and errors as scores x features, and each score's degrees of freedom."""
        width = self.x.shape[1]
        outer = (self.x[:, :, None] * self.x[:, None, :]).reshape(len(self.x), -1)
        gram = (weights.T @ outer).reshape(-1, width, width)
        for members in self.strata.members:
            sums = weights[members].T @ self.x[members]
            total = np.maximum(weights[members].sum(axis=0), 1e-300)
            gram -= sums[:, :, None] * sums[:, None, :] / total[:, None, None]
        varies = gram.diagonal(axis1=1, axis2=2) > 1e-9
        # The ridge gives features that repeat each other huge errors, where there would be no answer.
        inverse = np.linalg.inv(gram + 1e-7 * np.eye(width))
        products = (weights * centred).T @ self.x
        slopes = np.einsum("nab,nb->na", inverse, products)
        freedom = self.strata.freedom(weights) - varies.sum(axis=1)
        left = np.maximum((weights * centred**2).sum(axis=0) - (slopes * products).sum(axis=1), 1e-12)
        errors = np.sqrt(abs(inverse.diagonal(axis1=1, axis2=2)) * (left / np.maximum(freedom, 1))[:, None])
        tested = varies & (freedom >= FEWEST_FREE_LINES)[:, None]
        return np.where(tested, slopes, np.nan), errors, np.maximum(freedom, 1)


def p_value(z: np.ndarray) -> np.ndarray:
    """Two-sided."""
    return np.asarray(2 * special.ndtr(-abs(z)))


def _t_to_z(t: np.ndarray, freedom: np.ndarray | int) -> np.ndarray:
    return np.asarray(-np.sign(t) * special.ndtri(np.maximum(special.stdtr(freedom, -abs(t)), 1e-300)))
