"""Stacking data sets: the drugs of all of them, each with its screen and unit, on the lines of all of them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.compounds import compounds_of
from macau_explorer.engine.data.dataset import SCREEN_SD, SMALLEST_COHORT, TARGETS, Dataset, supported
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.data.pooled_lines import PooledLines
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.text import counted, some

# Two experiments never agree this well, unless nearly all of their values are one bound.
_COPY_CORRELATION = 0.999
_FEWEST_DISTINCT_VALUES = 10


@dataclass(frozen=True)
class Pool:
    """A data set, as yet without a name or a title, and what had to be decided, in sentences."""

    dataset: Dataset
    parts: Sequence[Dataset]
    notes: list[str]

    @property
    def summary(self) -> str:
        data = self.dataset
        return (
            f"{len(data.drugs):,} drugs ({data.drugs['compound'].nunique():,} compounds) on "
            f"{len(data.measured_lines):,} lines, with {len(supported(data.targets)):,} supported targets, "
            f"from {', '.join(data.screens.unique())}"
        )


def pool(parts: Sequence[Dataset]) -> Pool:
    """Where the parts disagree about a line or a name, the earlier one prevails."""
    _check_parts(parts)
    lines = PooledLines(parts[0])
    responses = [parts[0].response, *(part.response.rename(columns=lines.add(part)) for part in parts[1:])]
    drugs = _drugs(parts)
    response = pd.concat(responses, sort=True).set_axis(drugs.index)
    _check_for_copies(drugs, response, np.repeat(range(len(parts)), [len(part.drugs) for part in parts]))
    features, notes = _drug_features(parts, drugs)
    tissues = lines.table.tissue[response.columns[response.notna().any()]]
    units = drugs["measure"].unique()
    dataset = Dataset.build(
        name="",
        title="",
        measure=units[0] if len(units) == 1 else SCREEN_SD,
        response=response,
        drugs=drugs,
        lines=lines.table[["name", "tissue"]],
        drug_features=features,
        line_features=lines.features,
        tissues=_fitted_tissues(parts, tissues),
        simulated=parts[0].simulated,
        own_subtypes=lines.table.subtype,
    )
    return Pool(dataset, parts, [*(part.caveat for part in parts if part.caveat), *lines.notes, *notes])


def _check_parts(parts: Sequence[Dataset]) -> None:
    for first, second in itertools.combinations(parts, 2):
        if first.simulated != second.simulated:
            simulated, real = (first, second) if first.simulated else (second, first)
            raise UserError(
                f"“{simulated.name}” is simulated and “{real.name}” is real, so they cannot be pooled."
            )
        if first.fingerprint == second.fingerprint:
            raise UserError(
                f"“{first.name}” and “{second.name}” are the same screen, which would count as its own confirmation."
            )


def _drugs(parts: Sequence[Dataset]) -> pd.DataFrame:
    tables: list[pd.DataFrame] = []
    for number, part in enumerate(parts, 1):
        table = part.drugs.assign(screen=part.screens, measure=part.measures).loc[part.response.index]
        # The name of one that is not stored is random, and would change the fingerprint.
        prefix = f"screen{number}" if ":" in part.name else part.name
        if not part.is_pool:
            table.index = f"{prefix}:" + table.index
        while any(table.index.isin(earlier.index).any() for earlier in tables):
            table.index = f"{prefix}:" + table.index
        while (taken := table.screen.isin({title for earlier in tables for title in earlier.screen})).any():
            table["screen"] = table.screen.mask(taken, table.screen + f" ({prefix})")
        tables.append(table)
    drugs = pd.concat(tables)
    return drugs.assign(compound=compounds_of(drugs, drugs.screen))


def _check_for_copies(drugs: pd.DataFrame, response: pd.DataFrame, part_of: np.ndarray) -> None:
    """A screen may come twice under different names, as in a pool and alone, or in another unit."""
    values = response.to_numpy()
    for compound, rows in drugs.groupby("compound", sort=False).indices.items():
        for first, second in itertools.combinations(rows, 2):
            if part_of[first] != part_of[second] and are_copies(values[first], values[second]):
                raise UserError(
                    f"{drugs.screen.iloc[first]} and {drugs.screen.iloc[second]} have the same measurements of "
                    f"{compound}. A screen can be in a pool only once, or it would count as its own confirmation."
                )


def are_copies(first: np.ndarray, second: np.ndarray) -> bool:
    both = ~np.isnan(first + second)
    if min(len(np.unique(first[both])), len(np.unique(second[both]))) < _FEWEST_DISTINCT_VALUES:
        return False
    return bool(np.corrcoef(first[both], second[both])[0, 1] > _COPY_CORRELATION)


def _drug_features(
    parts: Sequence[Dataset], drugs: pd.DataFrame
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    targets, notes = _targets(parts, drugs)
    features = {TARGETS: targets}
    for kind in dict.fromkeys(kind for part in parts for kind in part.drug_features if kind != TARGETS):
        tables = [
            part.drug_features[kind].loc[part.response.index] for part in parts if kind in part.drug_features
        ]
        if len(tables) == len(parts) and len({frozenset(table.columns) for table in tables}) == 1:
            features[kind] = pd.concat(tables).set_axis(drugs.index)
        else:
            notes.append(f"The drug features “{kind}” are left out, as not every data set has the same ones.")
    return features, notes


def _targets(parts: Sequence[Dataset], drugs: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    names: dict[str, str] = {}
    tables = []
    for part in parts:
        table = part.targets.loc[part.response.index]
        pooled_names = [names.setdefault(target_key(target), target) for target in table.columns]
        tables.append(table.T.groupby(np.array(pooled_names), sort=False).max().T)
    targets = pd.concat(tables).fillna(0).set_axis(drugs.index).astype("float32")
    of_compound = targets.groupby(drugs["compound"]).transform("max")
    lent = ~targets.any(axis=1) & of_compound.any(axis=1)
    targets.loc[lent] = of_compound.loc[lent]
    repeated = int((drugs.groupby("compound").screen.nunique() > 1).sum())
    notes = [f"In more than one screen: {counted(repeated, 'compound')}."]
    if lent.any():
        notes.append(
            f"With no target of their own, so given those of the same compound: {counted(lent.sum(), 'drug')} "
            f"({some(drugs['name'][lent])})."
        )
    return targets, notes


def _fitted_tissues(parts: Sequence[Dataset], tissues: pd.Series) -> list[str]:
    """Those that are large enough, unless a part could have fitted one alone and none does."""
    fitted = {tissue for part in parts for tissue in part.tissues}
    declined = {
        tissue for part in parts for tissue in _large(part.lines.tissue[part.measured_lines])
    } - fitted
    return sorted(_large(tissues) - declined)


def _large(tissues: pd.Series) -> set[str]:
    return {
        str(tissue) for tissue, size in tissues.value_counts().items() if tissue and size >= SMALLEST_COHORT
    }
