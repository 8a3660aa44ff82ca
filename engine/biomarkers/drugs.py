"""Which drugs stand behind a target, and how far that lets its weights be trusted."""

import functools

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.fitting.spec import FitSpec


def measured_drugs(spec: FitSpec) -> pd.Series:
    """Whether each drug has a response among the lines that are fitted."""
    return _measured_drugs(spec.data(), spec.fitted())


@functools.lru_cache(maxsize=64)
def _measured_drugs(dataset: Dataset, spec: FitSpec) -> pd.Series:
    return dataset.response[select_lines(spec)].notna().any(axis=1)


def drugs_of(spec: FitSpec, target: str) -> pd.Index:
    """The ids of the drugs that hit a target, the most selective first."""
    table = hits(spec.data(), spec.drug_features)
    own = table[table[target]]
    return own.index[np.argsort(own.to_numpy().sum(axis=1), kind="stable")]


def caveats(spec: FitSpec, target: str, *, among: pd.Index | None = None) -> list[str]:
    """What limits a target's weights, in a sentence each. `among` narrows the targets it is compared with."""
    dataset = spec.data()
    table = hits(dataset, spec.drug_features)
    drugs = table.index[table[target]]
    found = []
    if dataset.drugs.compound[drugs].nunique() == 1:
        found.append(
            f"{target} rests on one compound, {dataset.drugs['name'][drugs[0]]}, screened more than once."
        )
    same = table.columns[(table.to_numpy() == table[[target]].to_numpy()).all(axis=0)].drop(target)
    same = same if among is None else same.intersection(among)
    if len(same):
        found.append(
            f"{target} has the same drugs as {', '.join(same[:5])}, so the screen cannot tell them apart."
        )
    if not measured_drugs(spec)[drugs].any():
        found.append(f"No drug against {target} was measured in this cohort.")
    return found
