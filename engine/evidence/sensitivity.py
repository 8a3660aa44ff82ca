"""How much more sensitive a line is to a drug than its subtype and its general sensitivity lead one to expect.

For each drug, the means of the strata are removed, the sign is flipped so that higher is more sensitive, and the
result is divided by its standard deviation. A line's general sensitivity is its median over its screen's drugs.
That is regressed out with each drug's own slope, since cytotoxic drugs follow it closely and targeted ones do not.

Drugs that follow pathways of their own are left out of the median. It would otherwise take up part of their effects,
and pass the opposite on to every other drug.
"""

import functools

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.regression import MOST_HELD_FIXED, Regression, Scores
from macau_explorer.engine.evidence.strata import Strata

# In a screen of fewer drugs the median is partly the signal, so general sensitivity is left in.
FEWEST_DRUGS = 20
_FOLLOWS_PATHWAYS_BELOW = 1e-3
_ROUNDS = 3


@functools.lru_cache(maxsize=6)
def sensitivity(dataset: Dataset, *, within_subtype: bool = True) -> pd.DataFrame:
    """Lines x drugs, NaN where there is no measurement or nothing to compare it with."""
    return _within(dataset, dataset.strata if within_subtype else dataset.lines.tissue)


@functools.lru_cache(maxsize=2)
def overall_sensitivity(dataset: Dataset) -> pd.DataFrame:
    """As `sensitivity`, with each line compared with all the others, whatever their tissue."""
    return _within(dataset, pd.Series("", dataset.lines.index))


def _within(dataset: Dataset, groups: pd.Series) -> pd.DataFrame:
    lines = dataset.measured_lines.sort_values()
    strata = Strata.of(groups[lines])
    response = dataset.response[lines].to_numpy(float).T
    seen = np.isfinite(response)
    seen &= strata.sums(seen)[strata.codes] > 1
    centred = -strata.centred(response, seen)
    spread = strata.spread(centred, seen)
    # What is left of a constant drug is rounding.
    seen &= spread > 1e-9 * abs(np.where(seen, response, 0)).max(axis=0)
    scaled = np.divide(centred, spread, out=np.full(centred.shape, np.nan), where=seen)
    screens = dataset.screens[dataset.response.index].to_numpy()
    pathways = Regression(dataset.pathways.reindex(lines).to_numpy(float), strata, direct=True)
    for screen in set(screens).difference(small_screens(dataset)):
        drugs = screens == screen
        scaled[:, drugs] = _without_general_sensitivity(scaled[:, drugs], pathways)
    return pd.DataFrame(scaled, lines, dataset.response.index)


def small_screens(dataset: Dataset) -> list[str]:
    """Those in which general sensitivity is left in."""
    sizes = dataset.screens.value_counts()
    return list(sizes.index[sizes < FEWEST_DRUGS])


def _without_general_sensitivity(scaled: np.ndarray, pathways: Regression) -> np.ndarray:
    of_all = _medians(scaled)
    left = regressed_out(scaled, of_all, pathways.strata)
    if not 0 < pathways.features.shape[1] <= MOST_HELD_FIXED:
        return left
    for _ in range(_ROUNDS):
        p = _p_of_pathways(left, pathways)
        # At least half of the drugs stay.
        typical = p >= min(_FOLLOWS_PATHWAYS_BELOW, np.median(p))
        if typical.all():
            break
        medians = _medians(scaled[:, typical])
        left = regressed_out(scaled, np.where(np.isnan(medians), of_all, medians), pathways.strata)
    return left


def _medians(scaled: np.ndarray) -> np.ndarray:
    """NaN for a line that has none of these drugs."""
    medians, measured = np.full(len(scaled), np.nan), np.isfinite(scaled).any(axis=1)
    medians[measured] = np.nanmedian(scaled[measured], axis=1)
    return medians


def regressed_out(scaled: np.ndarray, by_line: np.ndarray, strata: Strata) -> np.ndarray:
    """Lines x columns, each less its own multiple of a general score of the lines."""
    general = strata.centred(by_line[:, None], np.isfinite(scaled))
    slopes = np.nansum(scaled * general, axis=0) / np.maximum((general**2).sum(axis=0), 1e-12)
    return np.asarray(scaled - general * slopes)


def _p_of_pathways(left: np.ndarray, pathways: Regression) -> np.ndarray:
    """For each drug, the F test of all pathways at once. It is 1 where there are too few lines."""
    values, seen, width = np.nan_to_num(left), np.isfinite(left), pathways.x.shape[1]
    slopes, _ = pathways.slopes(Scores(values, seen.astype(float)))
    explained = np.nansum(slopes * (values.T @ pathways.x), axis=1).clip(0)
    freedom = np.maximum(pathways.strata.freedom(seen) - width, 1)
    unexplained = np.maximum((values**2).sum(axis=0) - explained, 1e-12)
    return np.asarray(fdtrc(width, freedom, explained / width / (unexplained / freedom)))
