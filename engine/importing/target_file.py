"""A file of targets: lists beside the drugs' names, or a numeric table."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError
from macau_explorer.engine.importing import layouts, rosters, targets
from macau_explorer.engine.importing.features import FeatureFile
from macau_explorer.engine.importing.options import TARGETS
from macau_explorer.engine.importing.rosters import DRUG, Roster
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.text import some

_FEW_COLUMNS = 3
# What a catalogue of drugs has in numbers. None of it is a target.
_PROPERTY = re.compile(
    r"(mw|mol(ecular)?(weight|wt|mass)|mass|pubchem|cas(no|number|$)|chembl|c?logp|purity|solubility|stock|price"
    r"|(top|max|min)?(dose|conc)|cat(alog(ue)?)?(no|number)|lot$|plate$|phase$).*"
)


@dataclass(frozen=True)
class TargetLists:
    file: str
    lists: targets.Lists
    roster: Roster


def read_targets(inputs: Inputs) -> TargetLists | FeatureFile:
    sheet = Sheet(inputs, TARGETS)
    if not (sheet.has("targets") and sheet.has(*DRUG.roles)) and _is_matrix(sheet):
        return _read_matrix(inputs, sheet)
    for role, any_of, what in (("drug", DRUG.roles, "the drugs"), ("targets", ["targets"], "the targets")):
        if not sheet.has(*any_of):
            text = sheet.spare(numeric=False)
            if len(sheet.header) > 2 or not text:
                raise sheet.lacks(role, what)
            sheet.assign(role, text[0])
    sheet.reading.layout = sheet.reading.layout or "Lists of targets"
    notes, _ = sheet.records()
    sheet.note_unread()
    ids, roster = rosters.enrol(notes, DRUG)
    texts = written_targets(notes, ids)
    assert texts is not None
    return TargetLists(sheet.name, targets.listed(texts, inputs.report), roster)


def written_targets(notes: pd.DataFrame, ids: pd.Series) -> pd.Series | None:
    """The texts that each drug has in any of the columns of targets."""
    roles = [role for role in notes if role.startswith(layouts.TARGETS_ROLE)]
    return pd.concat([rosters.by_id(notes, role, ids) for role in roles]) if roles else None


def _is_matrix(sheet: Sheet) -> bool:
    # A column of text may be lists of targets under an unknown header, with a few columns of doses beside it.
    return len(sheet.headings()) > (_FEW_COLUMNS if sheet.unused_text() else 0)


def _read_matrix(inputs: Inputs, sheet: Sheet) -> FeatureFile:
    sheet.reading.layout = "Numeric table"
    file = FeatureFile(inputs, sheet, DRUG)
    values = file.matrix.to_numpy()
    graded = file.matrix.columns[~((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)]
    doubtful = [name for name in graded if _PROPERTY.fullmatch(key(name))]
    if doubtful or (len(graded) and sheet.unused_text()):
        raise OptionError(
            f"{sheet.name} looks like a list of drugs, not a numeric table of targets: it has the columns "
            f"{some([*doubtful, *sheet.unused_text()], 8)}. Choose the column that has the targets",
            sheet.column_option("targets"),
            " or, if the other columns are targets, ignore these",
            Option("ignore"),
            ".",
        )
    return file
