"""Numeric tables about drugs or lines, either way up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import limits, rosters
from macau_explorer.engine.importing.rosters import Roster, Side
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.text import some


@dataclass(frozen=True)
class FeatureTable:
    """The numbers that a file gives about drugs or lines. `values` has a row for each entry of `roster`."""

    file: str
    values: pd.DataFrame
    roster: Roster


class FeatureFile:
    """A matrix as it stands in its file, before it is known which axis has the drugs or lines."""

    def __init__(self, inputs: Inputs, sheet: Sheet, side: Side, dtype: type = np.float32) -> None:
        self._sheet, self._side, self._report = sheet, side, inputs.report
        self.matrix, self.notes = sheet.matrix(dtype=dtype)
        sheet.note_unused()
        if np.isinf(self.matrix.to_numpy()).any():
            raise UserError(f"{sheet.name} has numbers beyond 1e38, which cannot be fitted.")

    def orient(
        self, screened: Roster, choices: Mapping[str, str], features: str = "features"
    ) -> FeatureTable:
        side, sheet = self._side, self._sheet
        axes = [
            rosters.enrol_axis(self.matrix.index, self.notes, side),
            rosters.enrol_axis(self.matrix.columns, None, side),
        ]
        as_rows, as_columns = (
            len(screened) - len(rosters.link(screened, rosters.as_table(roster), side, choices).unmatched)
            for _, roster in axes
        )
        hint = True if sheet.has(*side.roles) else None
        upright = sheet.rows_are(f"{side.noun}s", features, as_rows=as_rows, as_columns=as_columns, hint=hint)
        ids, roster = axes[0] if upright else axes[1]
        values = (self.matrix if upright else self.matrix.T).set_axis(pd.Index(ids.array))
        limits.check_name(max(values.columns, key=len, default=""), f"A feature in {sheet.name}")
        values = one_row_each(values.set_axis(_told_apart(values.columns), axis=1), sheet.name)
        return FeatureTable(sheet.name, values, roster)


def one_row_each(values: pd.DataFrame, file: str) -> pd.DataFrame:
    """Keep one row for each name, and refuse rows of one name that disagree."""
    if values.index.is_unique:
        return values
    numbers, first = values.to_numpy(), dict[str, int]()
    differing = {
        name: None
        for position, name in enumerate(values.index)
        if not np.array_equal(numbers[first.setdefault(name, position)], numbers[position], equal_nan=True)
    }
    if differing:
        raise UserError(
            f"{file} lists {some(differing)} more than once, with different values. Keep one of each."
        )
    return values.iloc[list(first.values())]


def rows_for(values: pd.DataFrame, rows: Mapping[str, str]) -> pd.DataFrame:
    """The row that each id was matched to, labelled with that id. Rows and columns are sorted."""
    ids, columns = sorted(rows), values.columns.argsort()
    numbers = values.to_numpy()[np.ix_(values.index.get_indexer([rows[i] for i in ids]), columns)]
    return pd.DataFrame(numbers, index=pd.Index(ids, dtype=str), columns=values.columns[columns], copy=False)


def _told_apart(names: pd.Index) -> pd.Index:
    """Number the columns that share a name, since the columns of one table are never merged."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return pd.Index(distinct, dtype=str)
