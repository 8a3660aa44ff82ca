"""Tables with a row for each compound."""

import functools

import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.text import few


def compound_columns(dataset: Dataset, by_compound: pd.DataFrame) -> pd.DataFrame:
    """The table, whose rows go by `Dataset.first_drugs`, after each compound's name and targets."""
    names = {"Drug": dataset.drugs["name"], "Targets": target_lists(dataset)}
    about = pd.DataFrame({header: values[by_compound.index] for header, values in names.items()})
    return about.join(by_compound).reset_index(drop=True)


@functools.lru_cache(maxsize=4)
def target_lists(dataset: Dataset) -> pd.Series:
    """By `Dataset.first_drugs`, a compound's first few targets as text."""
    table = hits(dataset).groupby(dataset.first_drugs, sort=False).any()
    targets = table.columns.to_numpy(object)
    return pd.Series([few(targets[row].tolist(), 4) for row in table.to_numpy(bool)], table.index)
