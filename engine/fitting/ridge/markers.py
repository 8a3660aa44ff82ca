"""Strong effects of single markers, such as BRAF mutation on BRAF inhibitors.

A kernel shrinks all of its mutations alike. So each drug may have a few further effects, each of one marker or of
none, which are averaged over the markers by their posterior probability.
"""

import numpy as np

_EFFECTS = 3
# Of an effect, in a drug's standard deviations squared.
_PRIOR_VARIANCE = 0.1


def marker_effects(markers: np.ndarray, values: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """Markers x drugs, from lines x markers, lines x drugs, and the inverse of the lines' covariance."""
    whitened = inverse @ markers
    overlap, pull = whitened.T @ markers, whitened.T @ values
    noise = np.maximum((values * (inverse @ values)).mean(axis=0), 1e-6)
    information = overlap.diagonal()[:, None]
    precision = information + 1 / _PRIOR_VARIANCE
    effects = np.zeros(pull.shape, np.float32)
    for _ in range(_EFFECTS if markers.size else 0):
        left = pull - overlap @ effects
        log_factors = (left**2 / (precision * noise) - np.log1p(information * _PRIOR_VARIANCE)) / 2
        # Beforehand, no effect is as likely as all the markers together.
        top = log_factors.max(axis=0).clip(0)
        odds = np.exp(log_factors - top) / len(pull)
        effects += odds / (np.exp(-top) + odds.sum(axis=0)) * left / precision
    return effects
