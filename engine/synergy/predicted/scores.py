"""A combination screen as arrays."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.synergy.measured import Measured


@dataclass(frozen=True, eq=False)
class Scores:
    """drugs   those that were tested, in order
    lines   the ids of the lines that were tested
    pairs   2 x the tested pairs: positions in `drugs`, the lower first
    values  pairs x lines; NaN was not measured
    """

    drugs: pd.Index
    lines: pd.Index
    pairs: np.ndarray
    values: np.ndarray

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def of(measured: Measured) -> "Scores":
        named = measured.drugs.loc[measured.synergy.index]
        distinct = (named["drug_a"] != named["drug_b"]).to_numpy()
        first, second = named["drug_a"][distinct], named["drug_b"][distinct]
        drugs = pd.Index(sorted({*first.unique(), *second.unique()}))
        values = measured.synergy[distinct].dropna(axis=1, how="all")
        pairs = np.sort([drugs.get_indexer(first), drugs.get_indexer(second)], axis=0)
        return Scores(drugs, values.columns, pairs, values.to_numpy(float))

    @functools.cached_property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The pair and the line of each measurement."""
        pairs, lines = np.nonzero(np.isfinite(self.values))
        return pairs, lines

    @functools.cached_property
    def listed(self) -> np.ndarray:
        """The measurements, in the order of `cells`."""
        return np.asarray(self.values[self.cells])

    def rows_of(self, pairs: np.ndarray) -> np.ndarray:
        """Where these pairs are among the tested ones, and -1 if they are not."""
        return np.asarray(self._keys.get_indexer(pairs[0] * len(self.drugs) + pairs[1]))

    def measured(self, pairs: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """Any pairs x some of its lines."""
        rows = self.rows_of(pairs)
        found = np.full((len(rows), len(lines)), np.nan)
        found[rows >= 0] = self.values[np.ix_(rows[rows >= 0], lines)]
        return found

    @functools.cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(self.pairs[0] * len(self.drugs) + self.pairs[1])


def tamed(values: np.ndarray, deviations: float) -> np.ndarray:
    """None further from the median than this many robust standard deviations, as a failed curve fit may be."""
    low, middle, high = np.quantile(values, [0.16, 0.5, 0.84])
    reach = deviations * (high - low) / 2 or np.inf
    return np.asarray(values.clip(middle - reach, middle + reach))
