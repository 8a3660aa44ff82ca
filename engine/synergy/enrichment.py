"""Whether measured synergy is higher for target pairs that are very similar or very opposite."""

import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.synergy.measured import Measured
from macau_explorer.engine.synergy.similarity import with_similarity

TOP_SCORES = 3


def enrichment(fits: Sequence[Fit], measured: Measured) -> pd.DataFrame:
    """A row for each eligible target pair, whose `synergy` is the mean of its three highest scores."""
    return with_similarity(_top_scores(measured), fits)[
        ["target_a", "target_b", "similarity", "synergy", "measurements"]
    ]


@functools.lru_cache(maxsize=40)
def _top_scores(measured: Measured) -> pd.DataFrame:
    scores, tested, keys = measured.synergy.to_numpy(), measured.by_target_pair(), ["target_a", "target_b"]
    rows = measured.synergy.index.get_indexer(tested["combination"])
    highest = -np.sort(-scores, axis=1)[rows, :TOP_SCORES]
    long = tested.loc[tested.index.repeat(highest.shape[1])].assign(synergy=highest.ravel()).dropna()
    top = (
        long.sort_values("synergy", ascending=False)
        .groupby(keys)
        .head(TOP_SCORES)
        .groupby(keys)["synergy"]
        .mean()
    )
    counts = (
        tested.assign(measurements=np.isfinite(scores).sum(axis=1)[rows]).groupby(keys)["measurements"].sum()
    )
    return top.to_frame().join(counts).reset_index()
