"""Ridge regression on a sum of kernels, read as a Gaussian process.

Each column y of the values is taken to be normal, with the covariance C = Σ w_k K_k + w_0 I between rows. The
weights w are shared by the columns, and maximise their marginal likelihood, so nothing is tuned on held-out data.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

# What is known of some lines or drugs, by name. Each array has a row for each of them.
Rows = dict[str, np.ndarray]
Kernels = Callable[[Rows, Rows], Iterator[np.ndarray]]

# Time grows with the cube of the rows, so past these an even sample of them stands for all.
MOST_ROWS, MOST_WEIGHING_ROWS = 3000, 1000
_STEPS = 10
_FIRST_NOISE_SHARE, _LEAST_NOISE_SHARE = 0.7, 0.02
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Regression:
    """`weights` end with the noise's, and `inverse` is that of C among the `used` rows."""

    kernels: Kernels
    rows: Rows
    weights: np.ndarray
    inverse: np.ndarray

    @classmethod
    def learn(cls, kernels: Kernels, rows: Rows, values: np.ndarray) -> "Regression":
        sample = _spaced(len(values), MOST_WEIGHING_ROWS)
        some, used = _take(rows, sample), _take(rows, _spaced(len(values), MOST_ROWS))
        weights = likeliest_weights(np.array(list(kernels(some, some)), np.float32), values[sample])
        return cls(kernels, rows, weights, _inverse(_mixed(kernels(used, used), weights), weights[-1]))

    @property
    def used(self) -> np.ndarray:
        return _spaced(_count(self.rows), MOST_ROWS)

    def predict(self, new: Rows, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each new row: its expected values, and the variance of a measurement about them."""
        known, values = _take(self.rows, self.used), values[self.used]
        means, variances = [], []
        for start in range(0, _count(new), _ROWS_AT_ONCE):
            part = _take(new, slice(start, start + _ROWS_AT_ONCE))
            across = _mixed(self.kernels(part, known), self.weights)
            shares = across @ self.inverse
            prior = _mixed(self.kernels(part, part), self.weights).diagonal()
            means.append(shares @ values)
            variances.append(np.maximum(prior - (shares * across).sum(axis=1), 0) + self.weights[-1])
        return np.concatenate(means), np.concatenate(variances)

    def left_out(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `predict`, for each known row from the others."""
        used, means, variances = self.used, np.empty_like(values), np.empty(len(values))
        variances[used] = 1 / self.inverse.diagonal()
        means[used] = values[used] - self.inverse @ values[used] * variances[used, None]
        if len(rest := np.setdiff1d(range(len(values)), used)):
            means[rest], variances[rest] = self.predict(_take(self.rows, rest), values)
        return means, variances


def likeliest_weights(kernels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """By MacKay's fixed point: a weight grows while its kernel explains more of the values than expected."""
    count, flat = len(values), kernels.reshape(len(kernels), -1)
    variance = float(np.mean(values**2)) or 1
    shares = [*np.full(len(kernels), (1 - _FIRST_NOISE_SHARE) / len(kernels)), _FIRST_NOISE_SHARE]
    weights = variance * np.array(shares, np.float32)
    for _ in range(_STEPS):
        inverse = _inverse((weights[:-1] @ flat).reshape(count, count), weights[-1])
        duals = inverse @ values
        products = duals @ duals.T / values.shape[1]
        explained, expected = (np.append(flat @ each.ravel(), each.trace()) for each in (products, inverse))
        # A step is bounded, since rounding can leave a constant kernel with nothing to compare.
        weights *= np.clip(explained / np.maximum(expected, 1e-12), 0.1, 10)
        weights[-1] = max(weights[-1], _LEAST_NOISE_SHARE * max(variance, weights[:-1].sum()))
    return weights


def _inverse(covariance: np.ndarray, noise: float) -> np.ndarray:
    noisy = covariance + noise * np.eye(len(covariance), dtype=np.float32)
    factor, failed = lapack.spotrf(noisy.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("A sum of kernels is not positive definite.")
    lower = lapack.spotri(factor, lower=True, overwrite_c=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def _mixed(kernels: Iterator[np.ndarray], weights: np.ndarray) -> np.ndarray:
    return np.asarray(sum(weight * kernel for weight, kernel in zip(weights[:-1], kernels, strict=True)))


def _spaced(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _take(rows: Rows, which: np.ndarray | slice) -> Rows:
    return {name: values[which] for name, values in rows.items()}


def _count(rows: Rows) -> int:
    return len(next(iter(rows.values())))
