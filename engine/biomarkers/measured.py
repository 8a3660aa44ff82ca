"""Responses and pathway scores as the bench would see them, with subtype and general sensitivity left in."""

import functools

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.subjects import Subject

FEWEST_IN_GROUP = 3


@functools.lru_cache(maxsize=8)
def by_screen(dataset: Dataset, subject: Subject) -> pd.DataFrame:
    """Lines x screens, in each screen's own unit. Repeats of the subject within a screen are averaged."""
    return _screen_means(dataset, dataset.response.loc[list(subject.drugs)])


def scaled_by_screen(dataset: Dataset, subject: Subject) -> pd.DataFrame:
    """As `by_screen`, with each drug in its standard deviations over all lines, and higher more sensitive."""
    response = dataset.response.loc[list(subject.drugs)].astype(float)
    spread = response.std(axis=1)
    return _screen_means(
        dataset, response.rsub(response.mean(axis=1), axis=0).div(spread[spread > 0], axis=0)
    )


@functools.lru_cache(maxsize=8)
def scaled(dataset: Dataset, subject: Subject) -> pd.Series:
    """By measured line, the mean of `scaled_by_screen`."""
    return scaled_by_screen(dataset, subject).mean(axis=1).dropna()


def activities(dataset: Dataset, *, within_subtype: bool = False) -> pd.DataFrame:
    """Lines x pathways, in standard deviations over all lines, and about the mean of all or of the subtype."""
    scores = dataset.pathways.astype(float)
    if not within_subtype:
        return (scores - scores.mean()) / scores.std()
    groups = scores.groupby(dataset.strata.reindex(scores.index))
    return (scores - groups.transform("mean")).where(groups.transform("count") > 1) / scores.std()


def group_means(values: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """From the highest down: value, low, high and lines. Unnamed and tiny groups are left out."""
    table = values.groupby(groups.reindex(values.index)).agg(["mean", "sem", "count"])
    table = table[(table["count"] >= FEWEST_IN_GROUP) & (table.index != "")]
    margin = stdtrit(np.asarray(table["count"] - 1, float), 0.975) * table["sem"]
    means = {"value": table["mean"], "low": table["mean"] - margin, "high": table["mean"] + margin}
    # No mean lies beyond the values, as a share would below 0.
    return (
        pd.DataFrame(means)
        .clip(values.min(), values.max())
        .assign(lines=table["count"])
        .sort_values("value", ascending=False)
    )


def _screen_means(dataset: Dataset, by_drug: pd.DataFrame) -> pd.DataFrame:
    means = by_drug.groupby(dataset.screens[by_drug.index], sort=False).mean().T
    return means.dropna(how="all").dropna(axis=1, how="all")
