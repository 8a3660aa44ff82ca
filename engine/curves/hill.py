"""The Hill curve, and its fit to the wells of one drug on one line.

viability = 1 − (1 − floor) / (1 + exp(slope × (midpoint − x)))

x is the natural log of the dose in µM, and viability is a fraction of the vehicle's. The midpoint is the log of the
EC50. The floor is what survives any dose.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

_SLOPES = (0.3, 6.0)
# How far outside the tested doses a midpoint may lie: a hundredfold.
_REACH = np.log(100)
# A well that is further than this from the curve pulls on it no harder for being further still.
OUTLYING = 0.1
_STARTS = np.stack(np.meshgrid(np.linspace(-0.15, 1.15, 14), [0.6, 1.3, 3.5]), axis=-1).reshape(-1, 2)


class Hill(NamedTuple):
    """Each field is a number, or an array with one for each of many curves."""

    midpoint: Any
    slope: Any
    floor: Any

    def at(self, x: Any) -> Any:
        return 1 - (1 - self.floor) * expit(self.slope * (x - self.midpoint))

    def area(self, low: Any, high: Any) -> Any:
        """The mean viability between two log doses."""
        start, end = (np.logaddexp(0, self.slope * (x - self.midpoint)) for x in (low, high))
        return 1 - (1 - self.floor) * (end - start) / (self.slope * (high - low))

    def half_way(self) -> Any:
        """The log dose that leaves 50% viable, which is infinite if none does."""
        with np.errstate(divide="ignore"):
            return self.midpoint - np.log(np.maximum(1 - 2 * self.floor, 0)) / self.slope


def bounds(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.array([x.min() - _REACH, _SLOPES[0], 0]), np.array([x.max() + _REACH, _SLOPES[1], 1])


def fit(x: np.ndarray, viability: np.ndarray) -> Hill:
    """Least squares with the soft L1 loss, within `bounds`.

    SciPy's `least_squares` offers both, but takes ten times as long as its `leastsq`. So each parameter is the sine
    of a free angle, and the loss is put into the residuals.
    """
    from scipy.optimize import leastsq

    lowest, highest = bounds(x)
    centre, radius = (highest + lowest) / 2, (highest - lowest) / 2

    def residuals(angles: np.ndarray) -> np.ndarray:
        error: np.ndarray = Hill(*(centre + radius * np.sin(angles))).at(x) - viability
        return np.asarray(error * np.sqrt(2 / (1 + np.hypot(1, error / OUTLYING))))

    def derivatives(angles: np.ndarray) -> np.ndarray:
        midpoint, slope, floor = centre + radius * np.sin(angles)
        effect = expit(slope * (x - midpoint))
        steepness = (1 - floor) * effect * (1 - effect)
        stretch = np.hypot(1, (1 - (1 - floor) * effect - viability) / OUTLYING)
        plain = np.array([steepness * slope, steepness * (midpoint - x), effect])
        return np.asarray(plain * (np.sqrt((1 + stretch) / 2) / stretch) * (radius * np.cos(angles))[:, None])

    # On a bound the sine is level, and the search could not leave it.
    start = np.arcsin(np.clip((_start(x, viability) - centre) / radius, -0.98, 0.98))
    angles, *_ = leastsq(
        residuals, start, Dfun=derivatives, col_deriv=True, full_output=True, ftol=1e-6, maxfev=60
    )
    return Hill(*(centre + radius * np.sin(angles)))


def _start(x: np.ndarray, viability: np.ndarray) -> np.ndarray:
    """The best of a grid of midpoints and slopes, each with its own best floor, since a fit has local optima."""
    midpoints, slopes = x.min() + np.ptp(x) * _STARTS[:, :1], _STARTS[:, 1:]
    effects = expit(slopes * (x - midpoints))
    depths = np.clip(effects @ (1 - viability) / (effects**2).sum(axis=1), 0, 1)
    best = np.hypot(OUTLYING, 1 - depths[:, None] * effects - viability).sum(axis=1).argmin()
    return np.array([midpoints[best, 0], slopes[best, 0], 1 - depths[best]])
