"""A drug's or a target's lines, ranked by what the kernel ridge predicted for each while it was held out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.fitting.fit import Z_95
from macau_explorer.engine.fitting.screens import screen_scale
from macau_explorer.engine.jobs import store
from macau_explorer.engine.prediction.choice import every_line_task

_FEWEST_LINES = 10


class Contest(NamedTuple):
    """The ridge's `ranking`, and how it and its rival correlate with the measurements of `lines` held-out lines."""

    ranking: pd.Series
    r: float
    rival_r: float | None
    lines: int


def held_out_sensitivity(dataset: Dataset, drugs: list[str]) -> pd.Series | None:
    """By line id, in standard deviations, the mean within each screen and then over them. None until it is stored."""
    if (stored := store.find(every_line_task(dataset.name))) is None:
        return None
    rows = pd.Index(stored["drugs"]).get_indexer(pd.Index(drugs))
    values = stored["held_out"][rows]
    if dataset.is_pool:
        values = screen_scale(dataset).restore(values, pd.Index(drugs))
    predicted, response = pd.DataFrame(values, drugs, stored["lines"]), dataset.response.loc[drugs]
    spread = response.std(axis=1)
    scaled = predicted.rsub(response.mean(axis=1), axis=0).div(spread[spread > 0], axis=0)
    return scaled.groupby(dataset.screens[scaled.index]).mean().mean().astype(float)


def better_ranking(ranking: pd.Series, rival: pd.Series | None, measured: pd.Series) -> Contest | None:
    """None unless the ranking foresees the `measured` lines beyond chance, and better than the rival does."""
    others = {} if rival is None else {"rival": rival}
    shared = pd.DataFrame({"measured": measured, "ridge": ranking, **others}).dropna()
    if len(shared) < _FEWEST_LINES:
        return None
    r = shared.corr()["measured"].fillna(0)
    if r["ridge"] <= max(np.tanh(Z_95 / np.sqrt(len(shared) - 3)), r.get("rival", 0)):
        return None
    return Contest(ranking.reindex(measured.index), r["ridge"], r.get("rival"), len(shared))
