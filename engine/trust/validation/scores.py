"""Two scores for held-out predictions.

pooled_r       The paper's: r across lines for each drug (setting 1), across drugs for each line (2), or
               over the block (3 and 4). Knowing each drug's potency is enough to score well in 2 to 4.
interaction_r  r after removing drug and line means from observed and predicted values, in each block and
               stratum. Only knowing which line suits which drug scores here.
"""

import numpy as np

from macau_explorer.engine.correlation import FEWEST_POINTS
from macau_explorer.engine.fitting.scaling import remove_means

# Relative to the values' size: below it, what varies is rounding.
_NEGLIGIBLE = 1e-10


def pooled_r(observed: np.ndarray, predicted: np.ndarray, setting: int) -> np.ndarray:
    """One score for each of a stack of predictions; NaN if the block has too few values."""
    if setting == 2:
        observed, predicted = observed.T, predicted.mT
    elif setting != 1:
        observed, predicted = observed.reshape(1, -1), predicted.reshape(len(predicted), 1, -1)
    usable = np.isfinite(observed).sum(axis=-1) >= FEWEST_POINTS
    if not usable.any():
        return np.full(len(predicted), np.nan)
    values = _stack(observed[usable], predicted[:, usable])
    centred = values - np.nanmean(values, axis=-1, keepdims=True)
    return np.asarray(correlation_from(_sums(values, centred, axis=-1)).mean(axis=-1))


def interactions(
    observed: np.ndarray, predicted: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The observed and then each predicted matrix without their means, and the sums for `correlation_from`."""
    values = _stack(observed, predicted)
    centred = remove_means(values, strata)
    return centred, _sums(values, centred, axis=(1, 2))


def correlation_from(sums: np.ndarray) -> np.ndarray:
    """From Σxy, Σx² and Σy² on the last axis, which add up over blocks. A constant prediction scores 0."""
    xy, xx, yy = np.moveaxis(sums, -1, 0)
    return np.asarray(np.divide(xy, np.sqrt(xx * yy), out=np.zeros(xy.shape), where=xx * yy > 0))


def _stack(observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.concatenate([observed[None], np.where(np.isnan(observed), np.nan, predicted)])


def _sums(values: np.ndarray, centred: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    squares = np.nansum(centred**2, axis=axis)
    squares[squares < _NEGLIGIBLE * np.nansum(values**2, axis=axis)] = 0
    products = np.nansum(centred[:1] * centred[1:], axis=axis)
    return np.stack(np.broadcast_arrays(products, squares[:1], squares[1:]), axis=-1)
