"""Groups of lines, such as the subtypes of each tissue. Lines are only ever compared within their group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Strata:
    """`codes` numbers each line's group. The methods take lines x anything."""

    codes: np.ndarray

    @classmethod
    def of(cls, labels: pd.Series) -> "Strata":
        return cls(pd.factorize(labels, sort=True)[0])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    @cached_property
    def members(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.codes == code) for code in range(len(self.sizes))]

    @cached_property
    def _membership(self) -> sparse.csr_array:
        lines = np.arange(len(self.codes))
        return sparse.csr_array((np.ones(len(lines)), (self.codes, lines)))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self._membership @ values)

    def centred(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Less the weighted mean of each group, and 0 wherever the weight is."""
        known = np.where(weights > 0, values, 0)
        means = self.sums(known * weights) / np.maximum(self.sums(weights), 1e-300)
        return np.where(weights > 0, known - means[self.codes], 0)

    def freedom(self, weights: np.ndarray) -> np.ndarray:
        """How many lines have a weight, less one for each group that they are in."""
        return np.asarray(np.maximum(self.sums(weights > 0) - 1, 0).sum(axis=0))

    def spread(self, centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The standard deviation within groups, pooled over them."""
        return np.asarray(np.sqrt((centred**2).sum(axis=0) / np.maximum(self.freedom(weights), 1)))
