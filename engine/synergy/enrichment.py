"""Whether measured synergy is higher for target pairs that are very similar or very opposite."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from macau_explorer.engine.correlation import Correlation, correlate
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.synergy.measured import Measured
from macau_explorer.engine.synergy.similarity import with_similarity

TOP_SCORES = 3


def enrichment(fits: Sequence[Fit], measured: Measured, targets: tuple[str, ...] = ()) -> pd.DataFrame:
    """A row for each eligible target pair, whose `synergy` is the mean of its three highest scores.

    One of `targets` keeps its pairs, and several keep the pairs among them.
    """
    pairs = with_similarity(_top_scores(measured, targets), fits)
    chosen = pairs[["target_a", "target_b"]].isin(targets).sum(axis=1) >= min(len(targets), 2)
    return pairs.loc[chosen, ["target_a", "target_b", "similarity", "synergy", "measurements"]]


def relation(pairs: pd.DataFrame) -> Correlation:
    """The paper's check, on the rows of `enrichment`."""
    return correlate(pairs["similarity"].abs(), pairs["synergy"])


def look_alikes(
    fits: Sequence[Fit], measured: Measured, pairs: pd.DataFrame, targets: tuple[str, ...] = ()
) -> pd.DataFrame:
    """The target pairs that the same combinations test as a row of `enrichment` does, under that row's label."""
    groups = measured.standing_for(targets)
    shared = [target for target, group in groups.items() if group[1:]]
    counted = pairs.loc[
        pairs["target_a"].isin(shared) | pairs["target_b"].isin(shared), ["target_a", "target_b"]
    ]
    others = [
        (row, *other)
        for row, first, second in counted.itertuples()
        for other in list(itertools.product(groups[first], groups[second]))[1:]
    ]
    return with_similarity(
        pd.DataFrame(others, columns=["row", "target_a", "target_b"]).set_index("row"), fits
    )


@functools.lru_cache(maxsize=100)
def _top_scores(measured: Measured, preferred: tuple[str, ...]) -> pd.DataFrame:
    scores, tested, keys = (
        measured.synergy.to_numpy(),
        measured.by_target_pair(preferred),
        ["target_a", "target_b"],
    )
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
