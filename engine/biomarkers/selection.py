"""Choosing and ordering the rows and columns of a heatmap."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

TOP_TARGETS = 25
TOP_SHARE = 0.05


def top_targets(weights: pd.DataFrame) -> pd.Index:
    """The paper's choice: of the targets with a weight in the top 5%, the 25 that vary most across pathways."""
    values = weights.to_numpy()
    strong = np.flatnonzero(abs(values).max(axis=1) >= np.quantile(abs(values), 1 - TOP_SHARE))
    return weights.index[strong[np.argsort(-values[strong].var(axis=1), kind="stable")[:TOP_TARGETS]]]


def strongest(values: pd.DataFrame, count: int) -> pd.Index:
    """The rows with the largest absolute values, in their own order."""
    peaks = abs(values.to_numpy()).max(axis=1, initial=0)
    return values.index[np.sort(np.argsort(-peaks, kind="stable")[:count])]


def highest_cell(values: pd.DataFrame, row: str, column: str) -> tuple[str, str] | None:
    """The labels of the highest value, in this row and this column where they are given. None if there is no value."""
    candidates = values.reindex(
        [row] if row else values.index, columns=[column] if column else values.columns
    )
    if candidates.isna().all(axis=None):
        return None
    down, across = np.unravel_index(np.nanargmax(candidates.to_numpy()), candidates.shape)
    return candidates.index[down], candidates.columns[across]


def clustered(values: pd.DataFrame) -> pd.Index:
    """The rows, ordered so that similar ones are neighbours (average linkage, Euclidean distance)."""
    if len(values) < 3:
        return values.index
    return values.index[
        leaves_list(linkage(np.nan_to_num(values.to_numpy(float)), "average", optimal_ordering=True))
    ]
