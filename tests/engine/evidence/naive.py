"""Slow and obvious twins of the evidence test's parts."""

import numpy as np
import pandas as pd
from scipy import stats


def exact_tail(residuals, carriers, codes):
    """The chance of a sum over carriers at least as large, over all shuffles within strata. Residuals are integers."""
    residuals = residuals - residuals.min()
    whole = np.ones(1)
    for code in np.unique(codes[carriers]):
        values, count = residuals[codes == code], carriers[codes == code].sum()
        ways = np.zeros((count + 1, count * values.max() + 1))
        ways[0, 0] = 1
        for value in values:
            ways[1:, value:] += ways[:-1, : ways.shape[1] - value].copy()
        whole = np.convolve(whole, ways[count] / ways[count].sum())
    return whole[residuals[carriers].sum() :].sum()


def least_squares(y, weights, features, codes):
    """Slopes, their errors and the degrees of freedom, with a dummy column for each stratum."""
    used, width = weights > 0, features.shape[1]
    root = np.sqrt(weights[used])
    design = np.column_stack([features[used], pd.get_dummies(codes[used], dtype=float)]) * root[:, None]
    slopes, (left,), rank, _ = np.linalg.lstsq(design, y[used] * root)
    freedom = used.sum() - rank
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * left / freedom)
    return slopes[:width], errors[:width], freedom


def normal_ranks(y, weights, codes):
    """Of the residuals from the strata's means, each in units of its own standard deviation."""
    used, ranks = weights > 0, np.zeros(len(y))
    for code in np.unique(codes[used]):
        members = used & (codes == code)
        ranks[members] = y[members] - np.average(y[members], weights=weights[members])
    root = np.sqrt(weights[used])
    ranks[used] = stats.norm.ppf((stats.rankdata(ranks[used] * root) - 0.5) / used.sum()) / root
    return ranks
