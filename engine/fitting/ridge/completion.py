"""Unmeasured entries of lines x drugs, from the few factors that the measured ones share."""

import numpy as np

_MOST_FACTORS, _STEPS = 60, 12
_ROWS_AT_ONCE = 256


def filled(values: np.ndarray) -> np.ndarray:
    """With each NaN replaced by a shrunken low-rank estimate. The columns must be centred."""
    return _factorise(values)[0]


def expected(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of a new measurement of each entry, given its line's measured ones."""
    seen, (completed, loadings) = np.isfinite(values), _factorise(values)
    rank = loadings.shape[1]
    basis = np.linalg.qr(loadings)[0]
    errors = seen * (completed - completed @ basis @ basis.T) ** 2
    # A drug that was measured on few lines is taken to be as noisy as the others.
    noise = (errors.sum(axis=0) + rank * errors.sum() / seen.sum()) / (seen.sum(axis=0) + rank)
    noise = np.maximum(noise / ((1 - rank / (len(values) + 1)) * (1 - rank / (values.shape[1] + 1))), 1e-6)
    outer = np.einsum("da,db->dab", loadings, loadings).reshape(len(loadings), -1)
    means, variances = [], []
    for start in range(0, len(values), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        weights = (seen[rows] / noise).astype(np.float32)
        covariances = np.linalg.inv(
            (weights @ outer).reshape(-1, rank, rank) + np.eye(rank, dtype=np.float32)
        )
        factors = np.einsum("iab,ib->ia", covariances, (weights * completed[rows]) @ loadings)
        means.append(factors @ loadings.T)
        variances.append(covariances.reshape(len(weights), -1) @ outer.T + noise)
    return np.concatenate(means), np.concatenate(variances)


def _factorise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The filled values, and drugs x factors loadings. Each step is one of subspace iteration, and one of filling."""
    seen, rank = np.isfinite(values), int(np.clip(min(values.shape) // 4, 1, _MOST_FACTORS))
    completed = np.where(seen, values, 0).astype(np.float32)
    # One factor more than is kept tells how much of the others is noise.
    right = np.random.default_rng(0).standard_normal((rank + 1, values.shape[1]), np.float32)
    for _ in range(_STEPS):
        basis = np.linalg.qr(completed @ right.T)[0]
        left, sizes, right = np.linalg.svd(basis.T @ completed, full_matrices=False)
        signal = (sizes - sizes[-1]) * (sizes + sizes[-1])
        completed = np.where(seen, completed, basis @ (left * signal / np.maximum(sizes, 1e-12)) @ right)
    return completed, (right.T * np.sqrt(signal / len(values)))[:, :rank]
