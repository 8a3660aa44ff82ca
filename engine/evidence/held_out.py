"""How well a few features predict the score of a line that the regression has not seen.

Each line is left out in turn. For least squares that needs no refit: its error is its residual over one less its
leverage. The means of the strata count as part of the regression, so they are left out with it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from macau_explorer.engine.evidence.differences import Z_95
from macau_explorer.engine.evidence.regression import Scores
from macau_explorer.engine.evidence.strata import Strata

# It keeps a feature that only the left-out line has from making that line's error undefined.
_RIDGE = 1e-6


class Predictions(NamedTuple):
    """By line: `fitted` with its own score among the others, `held_out` without it, and the `errors` of that."""

    fitted: np.ndarray
    held_out: np.ndarray
    errors: np.ndarray


def predictions(features: np.ndarray, scores: Scores, strata: Strata) -> Predictions:
    """For lines x features and one column of scores.

    A prediction is relative to the line's stratum, and is made for lines with no score too. Those have no error,
    and nor has a line that is alone in its stratum.
    """
    weights = np.where(np.isfinite(features).all(axis=1), scores.weights[:, 0], 0)
    totals = strata.sums(weights)[strata.codes]
    share = weights / np.maximum(totals, 1e-300)
    x = features - strata.sums(np.nan_to_num(features) * share[:, None])[strata.codes]
    x[totals == 0] = np.nan
    known, y = np.nan_to_num(x), strata.centred(scores.values, weights[:, None])[:, 0]
    inverse = np.linalg.inv(known.T @ (weights[:, None] * known) + _RIDGE * np.eye(x.shape[1]))
    slopes = inverse @ (known.T @ (weights * y))
    leverage = share + weights * np.einsum("ia,ab,ib->i", known, inverse, known)
    is_held_out = (weights > 0) & (share < 1 - 1e-9)
    errors = np.divide(y - known @ slopes, 1 - leverage, out=np.full(len(y), np.nan), where=is_held_out)
    without_line = slopes - (known @ inverse) * (weights * np.nan_to_num(errors))[:, None]
    return Predictions(x @ slopes, (x * without_line).sum(axis=1), errors)


def explained(errors: np.ndarray, before: np.ndarray, plain: np.ndarray, weights: np.ndarray) -> pd.Series:
    """The share of the `plain` errors' variance that goes when `before` becomes `errors`, with its 95% interval."""
    used = np.isfinite(plain)
    gains = (weights * (before**2 - errors**2))[used] / max((weights * plain**2)[used].mean(), 1e-300)
    margin = Z_95 * gains.std(ddof=1) / np.sqrt(len(gains))
    return pd.Series({"value": gains.mean(), "low": gains.mean() - margin, "high": gains.mean() + margin})
