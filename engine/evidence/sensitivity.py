"""How much more sensitive a line is to a drug than its subtype and its general sensitivity lead one to expect.

For each drug, the means of the strata are removed, the sign is flipped so that higher is more sensitive, and the
result is divided by its standard deviation. A line's general sensitivity is its median over its screen's drugs.
That is regressed out with each drug's own slope, since cytotoxic drugs follow it closely and targeted ones do not.
"""

import functools

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.strata import Strata

# In a screen of fewer drugs the median is partly the signal, so general sensitivity is left in.
FEWEST_DRUGS = 20


@functools.lru_cache(maxsize=6)
def sensitivity(dataset: Dataset, *, within_subtype: bool = True) -> pd.DataFrame:
    """Lines x drugs, NaN where there is no measurement or nothing to compare it with."""
    lines = dataset.measured_lines.sort_values()
    strata = Strata.of((dataset.strata if within_subtype else dataset.lines.tissue)[lines])
    response = dataset.response[lines].to_numpy(float).T
    seen = np.isfinite(response)
    seen &= strata.sums(seen)[strata.codes] > 1
    centred = -strata.centred(response, seen)
    spread = strata.spread(centred, seen)
    # What is left of a constant drug is rounding.
    seen &= spread > 1e-9 * abs(np.where(seen, response, 0)).max(axis=0)
    scaled = np.divide(centred, spread, out=np.full(centred.shape, np.nan), where=seen)
    screens = dataset.screens[dataset.response.index].to_numpy()
    for screen in pd.unique(screens):
        if np.count_nonzero(drugs := screens == screen) >= FEWEST_DRUGS:
            scaled[:, drugs] = _without_general_sensitivity(scaled[:, drugs], strata)
    return pd.DataFrame(scaled, lines, dataset.response.index)


def _without_general_sensitivity(scaled: np.ndarray, strata: Strata) -> np.ndarray:
    seen = np.isfinite(scaled)
    medians = pd.DataFrame(scaled).median(axis=1).to_numpy()
    general = strata.centred(medians[:, None], seen)
    slopes = np.nansum(scaled * general, axis=0) / np.maximum((general**2).sum(axis=0), 1e-12)
    return np.asarray(scaled - general * slopes)
