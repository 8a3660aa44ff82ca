"""The tail of a sum over a few carriers, where the normal curve would be wrong by orders of magnitude.

    T = sum over lines of residual x carrier

Under the null, each line is a carrier by chance, with its stratum's frequency. The saddlepoint approximation
(Barndorff-Nielsen's r*) follows the residuals' own distribution, so a rare mutation with extreme responses keeps
its evidence, and a single outlier makes none.
"""

import numpy as np
from scipy.special import expit, logit

_MOST_STEPS = 60
_TOLERANCE = 1e-4


def tail_z(totals: np.ndarray, residuals: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The normal deviate with the same tail as each total. The other two are cells x lines."""
    uncertain = (frequencies > 0) & (frequencies < 1)
    # Turned so that every total is in the upper tail. A stratum of one genotype adds nothing.
    residuals = np.where(uncertain, residuals * np.sign(totals)[:, None], 0).astype(np.float32)
    odds = logit(np.where(uncertain, frequencies, 0.5)).astype(np.float32)
    tilt, variance = _saddlepoint(abs(totals), residuals, odds)
    tilted_odds = odds + tilt[:, None] * residuals
    cumulant = (np.logaddexp(0, tilted_odds) - np.logaddexp(0, odds)).sum(axis=1, dtype=float)
    root = np.sqrt(np.maximum(2 * (tilt * abs(totals) - cumulant), 1e-6))
    deviate = root + np.log(np.maximum(tilt * np.sqrt(variance), 1e-12) / root) / root
    return np.asarray(np.sign(totals) * np.maximum(deviate, 0))


def _saddlepoint(
    totals: np.ndarray, residuals: np.ndarray, odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tilt at which each total is the expected one, and the variance there: Newton's steps within a bracket."""
    tilt = (1 / abs(residuals).max(axis=1)).astype(np.float32)
    low, high, variance = np.zeros_like(tilt), np.full_like(tilt, np.inf), np.zeros_like(tilt)
    unsettled = np.arange(len(totals))
    for _ in range(_MOST_STEPS):
        values, now = residuals[unsettled], tilt[unsettled]
        chances = expit(odds[unsettled] + now[:, None] * values)
        excess = np.einsum("ij,ij->i", values, chances) - totals[unsettled]
        variance[unsettled] = np.einsum("ij,ij->i", values * values, chances * (1 - chances))
        low[unsettled] = np.where(excess < 0, now, low[unsettled])
        high[unsettled] = np.where(excess < 0, high[unsettled], now)
        step = np.minimum(now - excess / np.maximum(variance[unsettled], 1e-12), 3 * now)
        inside = (step >= low[unsettled]) & (step <= high[unsettled])
        tilt[unsettled] = np.where(inside, step, (low[unsettled] + high[unsettled]) / 2)
        unsettled = unsettled[abs(tilt[unsettled] - now) > _TOLERANCE * now]
        if not len(unsettled):
            break
    return tilt, variance
