"""Does a screen's known drug behave as the same compound does in the reference, on the same lines?"""

import enum
import functools

import numpy as np
import pandas as pd

from macau_explorer.engine.reference.overlap import FEWEST_LINES, Overlap

# A one-sided p of 0.05.
_BEYOND_CHANCE = 1.645


class Match(enum.StrEnum):
    AGREES = "agrees"
    DISAGREES = "disagrees"
    UNCLEAR = "unclear"


@functools.lru_cache(maxsize=4)
def by_drug(shared: Overlap) -> pd.DataFrame:
    """By drug id, the best first: its mean `r` and `usual` over the screens, `lines`, and its `match`.

    It disagrees if it runs against the reference, or falls clearly short of the usual agreement.
    """
    drugs = (
        agreement(shared)
        .groupby("drug")
        .agg(r=("r", "mean"), usual=("usual", "mean"), lines=("lines", "max"))
    )
    own, usual = (
        np.arctanh(drugs[name].clip(-0.999, 0.999)) * np.sqrt(drugs["lines"] - 3) for name in ("r", "usual")
    )
    falls_short = (own <= -_BEYOND_CHANCE) | ((usual - own) / np.sqrt(2) >= _BEYOND_CHANCE)
    match = np.select([own >= _BEYOND_CHANCE, falls_short], [Match.AGREES, Match.DISAGREES], Match.UNCLEAR)
    return drugs.assign(match=pd.Series(match, drugs.index, dtype=str)).sort_values("r", ascending=False)


@functools.lru_cache(maxsize=4)
def agreement(shared: Overlap) -> pd.DataFrame:
    """A row for each `drug` and `twin` in a `screen` of the reference, with their number of `lines` and their `r`.

    `usual` is how well the compound's other screens in the reference agree with that twin on the same lines.
    """
    twins = shared.twins[shared.twins["screen"].isin(shared.screens)]
    twins = twins[twins["drug"].isin(shared.sensitivity.index)].reset_index(drop=True)
    ours = shared.sensitivity.loc[twins["drug"]].reset_index(drop=True)
    theirs = -shared.reference.response.loc[twins["twin"], ours.columns].reset_index(drop=True)
    theirs = theirs.where(ours.notna())
    table = twins.assign(lines=theirs.count(axis=1), r=_correlations(ours, theirs))
    rows = twins.reset_index()
    pairs = rows.merge(rows, on="drug").query("screen_x != screen_y")
    between = _correlations(
        *(theirs.loc[pairs[side]].set_axis(pairs.index) for side in ("index_x", "index_y"))
    )
    return table.assign(usual=between.groupby(pairs["index_x"]).mean()).dropna(subset="r")


def _correlations(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    """Row by row, and NaN with too few lines."""
    both = first.notna() & second.notna()
    x, y = (side.where(both).sub(side.where(both).mean(axis=1), axis=0) for side in (first, second))
    r = (x * y).sum(axis=1) / ((x**2).sum(axis=1) * (y**2).sum(axis=1)) ** 0.5
    return r.where(both.sum(axis=1) >= FEWEST_LINES)
