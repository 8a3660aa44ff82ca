"""Features of a pair of drugs, the same in either order. Two pairs are alike by the product of their features."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from macau_explorer.engine.synergy.predicted.descriptions import Descriptions
from macau_explorer.engine.synergy.predicted.scores import Scores

# Three add up what is known of each drug alone, and the last four are about the two together.
BASES = (
    "any pair", "drugs", "targets", "profiles", "same pair", "crossed targets", "crossed profiles", "resemblance",
)  # fmt: skip
_MOST_CROSSINGS = 20_000
# Pairs x features, dense or sparse.
Features = Any


class Bases:
    def __init__(self, scores: Scores, described: Descriptions) -> None:
        self.scores, self.described = scores, described
        drugs, has = len(scores.drugs), described.targets >= 0
        # A drug's traits are itself and then its targets, which together weigh as much.
        self._traits = np.column_stack([np.arange(drugs), drugs + described.targets])
        self._weights = np.column_stack([np.ones(drugs), has / np.sqrt(has.sum(axis=1).clip(1))[:, None]])
        self._span = int(self._traits.max()) + 1
        owners = np.broadcast_to(np.arange(drugs)[:, None], self._traits.shape)
        self._by_drug = _sparse(self._weights, owners, self._traits, (drugs, self._span))
        self._by_drug.eliminate_zeros()
        crossings, counts = np.unique(self._crossings(scores.pairs)[1], return_counts=True)
        self._known_crossings = pd.Index(crossings[np.argsort(-counts, kind="stable")[:_MOST_CROSSINGS]])

    def of(self, pairs: np.ndarray, wanted: Collection[str] = BASES) -> dict[str, Features]:
        """`pairs` is 2 x any pairs, as in `Scores`."""
        count, drugs = pairs.shape[1], len(self.scores.drugs)
        traits = (self._by_drug[pairs[0]] + self._by_drug[pairs[1]]) * np.float32(0.5**0.5)
        first, second = self.described.profiles[pairs]
        makers = {
            "any pair": lambda: np.ones((count, 1), np.float32),
            "drugs": lambda: traits[:, :drugs],
            "targets": lambda: traits[:, drugs:],
            "profiles": lambda: (first + second) * np.float32(0.5**0.5),
            "same pair": lambda: _sparse(
                np.ones(count), np.arange(count), self.scores.rows_of(pairs), (count, len(self.scores.values))
            ),
            "crossed targets": lambda: self._crossed_targets(pairs),
            "crossed profiles": lambda: _crossed(first, second),
            "resemblance": lambda: _resemblance(first, second),
        }
        return {name: makers[name]() for name in wanted}

    def _crossed_targets(self, pairs: np.ndarray) -> Features:
        rows, keys, weights = self._crossings(pairs)
        shape = (pairs.shape[1], len(self._known_crossings))
        return _sparse(weights * 0.5**0.5, rows, self._known_crossings.get_indexer(keys), shape)

    def _crossings(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each trait of one drug with each of the other, except the two drugs themselves: pair, key and weight."""
        present = self._weights > 0
        both = present[pairs[0], :, None] & present[pairs[1], None, :]
        both[:, 0, 0] = False
        rows, *slots = np.nonzero(both)
        first, second = self._traits[pairs[:, rows], slots]
        keys = np.minimum(first, second) * self._span + np.maximum(first, second)
        return rows, keys, self._weights[pairs[:, rows], slots].prod(axis=0)


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Products of these rows are (a·c)(b·d) + (a·d)(b·c), for the pairs a, b and c, d."""
    i, j = np.triu_indices(first.shape[1])
    both = first[:, i] * second[:, j] + first[:, j] * second[:, i]
    return np.asarray(both * np.where(i == j, 0.5**0.5, 1).astype(np.float32))


def _resemblance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The second paper's idea, left to the scores to weigh: very like or very opposite drugs may be special."""
    r = (first * second).sum(axis=1)
    return np.asarray(3 * np.column_stack([r, abs(r) - 0.25]))


def _sparse(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Features:
    """A column of -1 is one that no tested pair has, and is left out."""
    known = columns >= 0
    return sparse.csr_array((values[known], (rows[known], columns[known])), shape, np.float32)
