"""Choosing the lines to order for an experiment: a few from each end of a ranking."""

import numpy as np
import pandas as pd

# A measurement bears a prediction out if it lies in this outer share of the lines, on the same side.
_OUTER_SHARE = 1 / 3


def both_ends(ranking: pd.Series, each: int, measured: pd.Series | None = None) -> pd.DataFrame:
    """By line id, from the highest down: `is_high`, and whether `measured` bears it out (NaN with no measurement).

    Given measurements, each half of the ranking gives its borne-out lines first, and ranking and measurement
    count alike in their order.
    """
    ranked = ranking.dropna().sort_values(ascending=False, kind="stable")
    half = len(ranked) // 2
    seen = (pd.Series(dtype=float) if measured is None else measured).reindex(ranked.index)
    shares = (seen.rank() - 0.5) / seen.count()
    merit = _in_deviations(ranked) + _in_deviations(seen)
    ends = []
    for is_high, lines in ((True, ranked.index[:half]), (False, ranked.index[::-1][:half])):
        outer = shares[lines] >= 1 - _OUTER_SHARE if is_high else shares[lines] <= _OUTER_SHARE
        end = pd.DataFrame(
            {"is_high": is_high, "borne_out": outer.astype(float).where(shares[lines].notna())}
        )
        # A line that was never measured is a better bet than one that contradicts the ranking.
        order = np.lexsort((merit[lines] * (-1 if is_high else 1), -end["borne_out"].fillna(0.5)))
        ends.append(end.iloc[order[:each]])
    chosen = pd.concat(ends)
    return chosen.loc[ranked.index.intersection(chosen.index, sort=False)]


def _in_deviations(values: pd.Series) -> pd.Series:
    """0 for what is missing, and for all if they do not vary."""
    return ((values - values.mean()) / (values.std() or np.nan)).fillna(0)
