"""Choosing the lines to order for an experiment: a few from each end of a ranking."""

import numpy as np
import pandas as pd

# A measurement bears a prediction out if it lies in this outer share of the lines, on the same side.
_OUTER_SHARE = 1 / 3


def both_ends(ranking: pd.Series, each: int, measured: pd.Series | None = None) -> pd.DataFrame:
    """By line id, from the highest down: `is_high`, and whether `measured` bears it out (NaN with no measurement).

    Given measurements, each half of the ranking gives its borne-out lines first.
    """
    ranked = ranking.dropna().sort_values(ascending=False, kind="stable")
    half = len(ranked) // 2
    places = (pd.Series(dtype=float) if measured is None else measured).reindex(ranked.index).rank()
    shares = (places - 0.5) / places.count()
    ends = []
    for is_high, lines in ((True, ranked.index[:half]), (False, ranked.index[::-1][:half])):
        outer = shares[lines] >= 1 - _OUTER_SHARE if is_high else shares[lines] <= _OUTER_SHARE
        end = pd.DataFrame(
            {"is_high": is_high, "borne_out": outer.astype(float).where(shares[lines].notna())}
        )
        # A line that was never measured is a better bet than one that contradicts the ranking.
        ends.append(end.iloc[np.argsort(-end["borne_out"].fillna(0.5).to_numpy(), kind="stable")[:each]])
    chosen = pd.concat(ends)
    return chosen.loc[ranked.index.intersection(chosen.index, sort=False)]
