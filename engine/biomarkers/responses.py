"""The measurements behind a weight: each drug's response against one feature of the lines."""

import functools
from collections.abc import Sequence

import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.scaling import remove_means, standardised
from macau_explorer.engine.fitting.spec import FitSpec


def feature_values(spec: FitSpec, feature: str) -> pd.Series:
    """By line, z-scored within strata as for the fit; a mutation stays 0 or 1."""
    dataset, lines = spec.data(), select_lines(spec)
    table = dataset.features("line", spec.line_features)
    if feature not in table.columns:
        raise UserError(f"The {spec.line_features} of {dataset.title} do not include “{feature}”.")
    values = table[[feature]].loc[lines].dropna()
    return (
        values
        if spec.line_features == MUTATIONS
        else standardised(values, dataset.lines.tissue[values.index], spec.strata()[values.index])
    )[feature]


def responses(spec: FitSpec, drugs: Sequence[str], *, adjusted: bool) -> pd.DataFrame:
    """Drugs x lines, in their own units. Adjusted ones lack each line's and stratum's mean in their screen."""
    dataset = spec.data()
    for drug in drugs:
        if drug not in dataset.response.index:
            raise UserError(f"{dataset.title} has no drug with the id “{drug}”.")
    raw = dataset.response.loc[list(drugs), select_lines(spec)]
    if not adjusted or raw.empty:
        return raw
    return _interactions(dataset, spec.fit_spec()).loc[list(drugs)].add(raw.mean(axis=1), axis=0)


@functools.lru_cache(maxsize=16)
def _interactions(dataset: Dataset, spec: FitSpec) -> pd.DataFrame:
    raw = dataset.response[select_lines(spec)]
    strata = spec.strata()[raw.columns].to_numpy(str)
    return pd.concat(
        pd.DataFrame(remove_means(screen.to_numpy(), strata), screen.index, screen.columns)
        for _, screen in raw.groupby(dataset.screens)
    )
