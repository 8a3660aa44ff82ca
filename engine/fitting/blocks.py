"""Tables about lines, scaled so that each counts alike until a model learns how much it should."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.fitting.cohort import Cohort
from macau_explorer.engine.fitting.scaling import Standardiser

# The sampler's time grows with its columns, so a wider block gives it only its principal axes.
_MOST_AXES = 48


@dataclass(frozen=True, eq=False)
class BlockScaler:
    """Centres each column, and z-scores those that are not 0 or 1. A missing value gives 0."""

    centre: np.ndarray
    unit: np.ndarray
    is_binary: bool
    # The mean squared length of a scaled row.
    size: float

    @classmethod
    def learn(cls, values: np.ndarray) -> "BlockScaler":
        centre, deviation = Standardiser.learn(values, np.zeros(len(values), str)).moments[""]
        is_binary = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
        # Z-scores would make the rarest mutations count most.
        unit = np.where(np.isfinite(deviation), 1, np.inf) if is_binary else deviation
        scaled = cls(centre, unit, is_binary, 1).apply(values)
        return cls(centre, unit, is_binary, float(np.einsum("ij,ij->", scaled, scaled)) / len(values) or 1)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Rows whose mean squared length is 1."""
        scaled = np.subtract(values, self.centre, dtype=np.float32)
        scaled /= self.unit * self.size**0.5
        return np.nan_to_num(scaled, copy=False)


def block_values(cohort: Cohort) -> dict[str, np.ndarray]:
    """Each of the cohort's blocks for its lines, with NaN for a line that the block lacks."""
    lines = cohort.response.columns
    return {name: table.reindex(lines).to_numpy(np.float32) for name, table in cohort.blocks.items()}


def block_columns(training: Cohort, test: Cohort, *, centred: bool) -> list[tuple[np.ndarray, np.ndarray]]:
    """For the sampler: each block's columns for the training lines and the test lines, learnt from the former.

    They are `centred` within strata if the responses are. A block that is then constant is left out.
    """
    strata = [
        each.strata.to_numpy(str) if centred else np.zeros(len(each.strata)) for each in (training, test)
    ]
    columns = []
    for known, new in zip(block_values(training).values(), block_values(test).values(), strict=True):
        scaler = BlockScaler.learn(known)
        known, new = scaler.apply(known), scaler.apply(new)
        means = pd.DataFrame(known).groupby(strata[0]).mean()
        known -= means.loc[strata[0]].to_numpy()
        new -= means.reindex(strata[1], fill_value=0).to_numpy()
        variances, lines = np.linalg.eigh(known @ known.T)
        kept = np.flatnonzero(variances > 1e-4 * len(known))[-_MOST_AXES:]
        if len(kept):
            axes = known.T @ (lines[:, kept] / np.sqrt(variances[kept]))
            columns.append((known @ axes, new @ axes))
    return columns
