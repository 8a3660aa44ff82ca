"""The variance that a product of two links owes to the parts of them that were averaged out, not drawn."""

from typing import Any

import numpy as np

from macau_explorer.engine.macau.links import Projection


class UndrawnVariance:
    """Independent a and b give a b the variance mean(a)^2 var(b) + var(a) mean(b)^2 + var(a) var(b).

    Each variance is a row's factor times a dimension's, so three small sums follow every pair of rows.
    """

    def __init__(self, left: Projection, rows: np.ndarray, right: Projection) -> None:
        self._left, self._rows, self._right = left, rows, right
        self._left_unreached, self._right_unreached = left.unreached()[rows], right.unreached()
        self.matters = bool(self._left_unreached.any() or self._right_unreached.any())
        self._sums: list[Any] = [0, 0, 0]

    def add(self, left_mean: np.ndarray, right_mean: np.ndarray) -> None:
        left_variance, right_variance = self._left.prior_variance(), self._right.prior_variance()
        terms = (
            np.einsum("brdl,brdl,bdl->rl", left_mean, left_mean, right_variance[:, 0])[self._rows],
            np.einsum("brdl,brdl,bdl->rl", right_mean, right_mean, left_variance[:, 0]),
            (left_variance * right_variance).sum(axis=(0, 1, 2)),
        )
        self._sums = [total + term for total, term in zip(self._sums, terms, strict=True)]

    def move_into(self, total: np.ndarray, factor: float) -> None:
        """Add the sum over the sweeps so far, scaled, to (left rows, right rows, LANES), and reset."""
        (by_left, by_right, by_both), self._sums = self._sums, [0, 0, 0]
        by_right = by_right + by_both * self._right_unreached
        for row, own, unreached in zip(total, factor * by_left, factor * self._left_unreached, strict=True):
            row += own * self._right_unreached + unreached * by_right
