"""Centring and scaling that is learnt on some rows and can be applied to others."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

# The priors are not scale-free, and suit the spread of GDSC's ln IC50.
FITTED_SPREAD = 2.7
_UNDAMPED_SPREAD = 16


@dataclass(frozen=True)
class Standardiser:
    """Z-scores within each group. A missing value, a constant feature and an unseen group give 0.

    Groups may be split into strata. A row is then centred in its stratum, or in its group if the stratum is
    unseen. The deviation is pooled over the group's strata, as a stratum of a few rows cannot tell its own.
    """

    moments: dict[str, tuple[np.ndarray, np.ndarray]]
    stratum_means: dict[str, np.ndarray]

    @classmethod
    def learn(
        cls, values: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None
    ) -> "Standardiser":
        strata = groups if strata is None else strata
        moments, stratum_means = {}, {}
        for group in np.unique(groups):
            mean = _mean(values[groups == group].astype(float), default=0)
            squares, freedom = np.zeros((2, values.shape[1]))
            for stratum in np.unique(strata[groups == group]):
                members = values[strata == stratum].astype(float)
                stratum_means[stratum] = _mean(members, default=mean)
                squares += np.nansum((members - stratum_means[stratum]) ** 2, axis=0)
                freedom += np.maximum(np.isfinite(members).sum(axis=0) - 1, 0)
            deviation = np.sqrt(squares / np.maximum(freedom, 1))
            moments[group] = mean, np.where(deviation > 1e-9 * abs(mean), deviation, np.inf)
        return cls(moments, stratum_means)

    def apply(self, values: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
        strata = groups if strata is None else strata
        scores = np.zeros(values.shape, np.float32)
        for group, (mean, deviation) in self.moments.items():
            for stratum in np.unique(strata[groups == group]):
                centre = self.stratum_means.get(stratum, mean)
                scores[strata == stratum] = np.nan_to_num((values[strata == stratum] - centre) / deviation)
        return scores


def _mean(rows: np.ndarray, *, default: np.ndarray | float) -> np.ndarray:
    count = np.isfinite(rows).sum(axis=0)
    return np.where(count > 0, np.nansum(rows, axis=0) / np.maximum(count, 1), default)


@dataclass(frozen=True)
class DrugScaler:
    """Leaves 0/1 tables alone, keeps mostly-zero ones sparse, and z-scores the rest."""

    centre: np.ndarray
    unit: np.ndarray
    damping: float = 1

    @classmethod
    def learn(cls, values: np.ndarray) -> "DrugScaler":
        if is_indicator(values):
            largest = np.maximum(np.fmax.reduce(values), -np.fmin.reduce(values))
            scaler = cls(np.zeros(values.shape[1], np.float32), np.where(largest > 0, largest, 1))
        else:
            scaler = cls(*Standardiser.learn(values, np.zeros(len(values), str)).moments[""])
        return replace(scaler, damping=damping(scaler.apply(values)))

    def apply(self, values: np.ndarray) -> np.ndarray:
        scaled = np.subtract(values, self.centre, dtype=np.float32)
        scaled /= self.unit / self.damping
        return np.nan_to_num(scaled, copy=False)


def damping(features: np.ndarray) -> float:
    """A factor of at most 1 that gives many features together no more spread than a set of pathways has.

    The prior on the links cannot shrink thousands of z-scored genes enough, and their weights would be noise.
    """
    spread = float(np.einsum("ij,ij->", features, features, dtype=float)) / len(features)
    return (_UNDAMPED_SPREAD / max(spread, _UNDAMPED_SPREAD)) ** 0.5


def is_indicator(values: np.ndarray) -> bool:
    """Whether 0 means absence, as in a table of targets or of fingerprint counts."""
    return bool(np.count_nonzero(values) < values.size / 2 or np.isin(values, (0, 1)).all())


def remove_means(values: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """What is left of drugs x lines without each drug's and each line's mean, within groups of lines.

    A stack of matrices that are missing the same entries is centred in one go.
    """
    left = np.empty(values.shape)
    groups = np.zeros(values.shape[-1]) if groups is None else groups
    for group in np.unique(groups):
        block = values[..., groups == group]
        tall = block.shape[-2] >= block.shape[-1]
        left[..., groups == group] = _two_way_residuals(block) if tall else _two_way_residuals(block.mT).mT
    return left


def _two_way_residuals(values: np.ndarray) -> np.ndarray:
    """With entries missing, removing row means disturbs the column means, so both are solved for at once."""
    seen = np.isfinite(values).reshape(-1, *values.shape[-2:])[0].astype(float)
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    within_rows = values - (np.nan_to_num(values) * shares).sum(axis=-1, keepdims=True)
    normal_equations = np.diag(seen.sum(axis=0)) - seen.T @ shares
    columns = np.nansum(within_rows, axis=-2) @ np.linalg.pinv(normal_equations, rtol=1e-10, hermitian=True)
    return np.asarray(within_rows - columns[..., None, :] + (columns @ shares.T)[..., None])


def without_lone_entries(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Drugs x lines, with NaN where a drug was measured on only one line of a group.

    Centring makes such an entry exactly 0, which a fit would take for a measurement without noise.
    """
    kept = values.copy()
    for group in np.unique(groups):
        members = groups == group
        kept[np.ix_(np.isfinite(values[:, members]).sum(axis=1) < 2, members)] = np.nan
    return kept


def standardised(table: pd.DataFrame, groups: pd.Series, strata: pd.Series | None = None) -> pd.DataFrame:
    """Z-scores within each group of rows, as a Standardiser gives them."""
    rows = table.to_numpy(), groups.to_numpy(str), (groups if strata is None else strata).to_numpy(str)
    return pd.DataFrame(Standardiser.learn(*rows).apply(*rows), table.index, table.columns)
