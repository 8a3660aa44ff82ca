"""The pairs of one screen, ranked by the synergy that they can be relied on to have.

    score[pair, line] = synergy[pair] + offset[line] + noise

Pairs were measured on different lines, so each line's offset is taken out. A pair's mean is then drawn towards the
typical pair's as far as its lines are few or disagree, and pairs go by the low end of their interval.

The prior is a mixture of normal curves about one centre, whose shares are learnt from the screen (empirical Bayes).
A single curve would not do: synergy has long tails, and it would halve that of well-measured pairs in them.
"""

import functools

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from macau_explorer.engine.fitting.fit import Z_95
from macau_explorer.engine.synergy.measured import Measured

# The median of fewer pairs is partly the signal, so such a line keeps its offset.
FEWEST_PAIRS_IN_A_LINE = 20
# Fewer pairs do not show how pairs vary, and each is taken by itself.
_FEWEST_TO_SHRINK = 10
# The variance that pairs have in general counts as this many lines towards a pair's own.
_BORROWED_LINES = 4
_ROUNDS = 3
_CURVES, _MIXTURE_ROUNDS = 12, 200


@functools.lru_cache(maxsize=100)
def ranked_pairs(measured: Measured) -> pd.DataFrame:
    """By combination, the best first: drug_a, drug_b, lines, synergy, low, high, the plain mean, and percentile."""
    scores = measured.synergy.to_numpy(float)
    table = estimates(scores - line_offsets(scores)).set_axis(measured.synergy.index)
    table["mean"] = measured.synergy.mean(axis=1)
    table["percentile"] = 100 * (table["synergy"].rank() - 0.5) / len(table)
    table = measured.drugs.loc[table.index].join(table)
    return table.sort_values(["low", "synergy"], ascending=False, kind="stable")


def line_offsets(scores: np.ndarray) -> np.ndarray:
    """For pairs x lines: how far a line's typical pair lies above that pair's mean. They average zero."""
    counts, offsets = np.isfinite(scores).sum(axis=0), np.zeros(scores.shape[1])
    enough = counts >= FEWEST_PAIRS_IN_A_LINE
    for _ in range(_ROUNDS if enough.any() else 0):
        means = np.nanmean(scores - offsets, axis=1, keepdims=True)
        medians = np.nanmedian(scores[:, enough] - means, axis=0)
        offsets[enough] = medians - np.average(medians, weights=counts[enough])
    return offsets


def estimates(scores: np.ndarray) -> pd.DataFrame:
    """For pairs x lines, with a score in each row: lines, synergy, and its 95% interval, NaN if nothing repeats."""
    lines = np.isfinite(scores).sum(axis=1)
    means = np.nansum(scores, axis=1) / lines
    squares = np.nansum((scores - means[:, None]) ** 2, axis=1)
    synergy, half = means, np.full(len(means), np.nan)
    if squares.sum() > 0:
        repeats = (lines - 1).sum()
        borrowed = np.minimum(_BORROWED_LINES, repeats - (lines - 1))
        freedom = lines - 1 + borrowed
        variances = (squares + borrowed * squares.sum() / repeats) / freedom / lines
        # Widened, so that a normal curve has the 95% interval of Student's.
        errors = np.sqrt(variances) * stdtrit(freedom, 0.975) / Z_95
        if len(means) >= _FEWEST_TO_SHRINK:
            synergy, errors = _shrunk(means, errors)
        half = Z_95 * errors
    return pd.DataFrame({"lines": lines, "synergy": synergy, "low": synergy - half, "high": synergy + half})


def _shrunk(means: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior means and standard deviations."""
    centre = np.median(means)
    away = (means - centre)[:, None]
    # Differences of under half an error cannot be ruled out, so no curve is narrower.
    narrowest = np.median(errors) / 2
    priors = np.geomspace(narrowest, max(abs(away).max(), 2 * narrowest), _CURVES) ** 2
    totals = priors + errors[:, None] ** 2
    likelihoods = np.exp(-(away**2) / totals / 2) / np.sqrt(totals)
    shares = np.full(_CURVES, 1 / _CURVES)
    for _ in range(_MIXTURE_ROUNDS):
        shares *= 1 / (likelihoods @ shares) @ likelihoods / len(means)
    chances, kept = likelihoods * shares / (likelihoods @ shares)[:, None], priors / totals
    shift = (chances * kept * away).sum(axis=1)
    variances = (chances * (kept * errors[:, None] ** 2 + (kept * away - shift[:, None]) ** 2)).sum(axis=1)
    return centre + shift, np.sqrt(variances)
