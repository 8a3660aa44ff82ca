"""The forms that a table of wells takes, each read as one well to a row.

long              drug, line, dose, value; or a column of values for each replicate
doses in columns  drug, line, and a column headed by each dose
doses in rows     drug, dose, and a column for each line; or line, dose, and a column for each drug

A table that names no drug is of one, or of one to a sheet.
As in Prism, a heading that is repeated or left blank marks a further replicate.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePath

import numpy as np
import pandas as pd

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, repeats, rosters
from macau_explorer.engine.importing.rosters import DRUG, LINE
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.wells import doses, viability
from macau_explorer.engine.importing.wells.viability import READINGS

# These are matched against the keys of headers.
_SUMMARY = re.compile(r".*((ic|ec|gi)50|auc|aac|area|dss).*")
_PLATE = re.compile(r"(assay)?(plate|barcode)(id|name|no|number|barcode)?")
_REPLICATE = re.compile(
    r"(bio|biological|tech|technical)?(rep|replicate|repeat|experiment|run|batch)(id|no|number)?|date"
)
_DOSE_UNIT = re.compile(r"(dose|conc|concentration)units?")
_VALUE = re.compile(r"(value|response|readout|reading|result|y)\d*|(rep|replicate|r)?\d+")
_NO_CELLS = re.compile(r"blank|empty|medi(a|um)(only)?|nocells?|background")

# Prism marks replicates so.
_SUBCOLUMN = re.compile(r":Y\d+$")
_FEWEST_DOSE_COLUMNS = 3


def are_wells(sheet: Sheet, measure: str | None) -> bool:
    """Whether the table is said to be wells, or would have values at several doses taken for one response."""
    if measure in READINGS or sheet.has("dose"):
        return True
    values = [sheet.roles["value"]] if sheet.has("value") else range(len(sheet.header))
    if any(_SUMMARY.fullmatch(key(sheet.header[position])) for position in values):
        return False
    if (column := _dose_column(sheet)) is None:
        return sheet.has(*DRUG.roles) and not sheet.has("value") and bool(_dose_headings(sheet))
    naming = [sheet.roles[role] for role in (*DRUG.roles, *LINE.roles) if sheet.has(role)]
    first_doses: dict[tuple[str, ...], str] = {}
    return any(
        first_doses.setdefault(tuple(row[position] for position in naming), row[column]) != row[column]
        for _, row in sheet.table.rows()
    )


def read_wells(sheet: Sheet, inputs: Inputs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The wells, as drug, line, dose and viability, and beside each the text of its columns that have a role."""
    notes, values, measure = _long_form(sheet, inputs)
    filled = np.isfinite(values)
    notes, values = notes[filled], values[filled]
    if notes.empty:
        raise UserError(f"{sheet.name} has no wells: every value is missing.")
    drug_names = notes[[role for role in DRUG.roles if role in notes]]
    is_vehicle, is_empty = (_named(drug_names, pattern) for pattern in (doses.VEHICLES, _NO_CELLS))
    inputs.report.tally("Responses", "no cells", "Wells without cells, left out", int(is_empty.sum()))
    # The dose of a vehicle is often its own, such as 0.1%.
    notes.loc[is_vehicle, [*drug_names, "dose"]] = [*[""] * drug_names.shape[1], "vehicle"]
    notes, values = notes[~is_empty], values[~is_empty]

    wells = pd.DataFrame({"dose": _doses(sheet, inputs, notes), "value": values})
    for role in ("plate", "replicate"):
        wells[role] = notes[role].array if role in notes else ""
    for side in (DRUG, LINE):
        wells[side.noun] = rosters.enrol(notes, side)[0].array
    named = (wells["line"] != "") & ((wells["drug"] != "") | (wells["dose"] == 0))
    sheet.require_names(named.set_axis(notes.index), values[:, None])
    # Wells at one dose are replicates, unless a column such as the time or a second drug tells them apart.
    treated = wells[["drug", "line", "dose"]].assign(row=notes.index)[wells["dose"] > 0]
    repeats.check_repeats(sheet, treated.drop_duplicates().set_index("row"), sheet.unread())
    fractions = viability.as_fractions(wells, measure, sheet.name, inputs.report)
    return wells[["drug", "line", "dose"]].assign(viability=fractions), notes


def _long_form(sheet: Sheet, inputs: Inputs) -> tuple[pd.DataFrame, np.ndarray, str]:
    """The texts and the value of each well, by line number, and the measure."""
    measure = inputs.options.measure
    if (column := _dose_column(sheet)) is not None:
        sheet.assign("dose", column)
    for role, pattern in (("plate", _PLATE), ("replicate", _REPLICATE), ("unit", _DOSE_UNIT)):
        if found := _spare(sheet, pattern.fullmatch):
            sheet.assign(role, found[0])
    if not sheet.has(*DRUG.roles, *LINE.roles) and (sheets := sheet.find("Sheet")):
        sheet.assign("drug", sheets[0])
    heads, headings = _headings(sheet, measure)
    form = {"": "one dose to a row", "dose": "doses in columns"}.get(heads, "doses in rows")
    sheet.reading.layout = f"Wells, {form}"
    chosen = measure or viability.settled_by([*headings.values(), *map(" ".join, _titles(sheet))]) or ""
    if chosen not in READINGS:
        raise OptionError(
            f"{sheet.name} has values at several doses of a drug, so they are wells, and curves will be fitted to "
            "them. Choose what was measured in a well",
            Option("measure", tuple(READINGS)),
            ".",
        )
    inputs.report.say(
        "Responses", "measure", f"Read as {READINGS[chosen].label.removeprefix('Wells: ')} in wells."
    )

    notes, values = sheet.records(list(headings))
    sheet.note_unread()
    notes = notes.iloc[np.repeat(np.arange(len(notes)), len(headings))]
    if heads:
        notes = notes.assign(**{heads: np.tile(list(headings.values()), len(values))})
    if not sheet.has(*DRUG.roles) and heads != "drug":
        _refuse_if_several_drugs(sheet)
        notes = notes.assign(drug=(drug := _only_drug(sheet)))
        inputs.report.say(
            "Drugs", "one drug", f"No column names a drug, so it is called “{drug}”.", warning=True
        )
    return notes, values.ravel(), chosen


def _headings(sheet: Sheet, measure: str | None) -> tuple[str, dict[int, str]]:
    """The columns of values with their headings, and what those name: "dose", "line", "drug" or nothing."""
    has_lines = sheet.has(*LINE.roles)
    if not sheet.has("dose"):
        if not (headings := _dose_headings(sheet)):
            raise sheet.lacks("dose", "the doses") if has_lines else sheet.lacks("line", "the lines")
        return "dose", headings
    free = [p for p in sheet.spare(numeric=True) if not _is_about_the_well(sheet.header[p])]
    keys = [key(sheet.header[position]) for position in free]
    # A line may be called 697, and a column of vehicle may stand among the drugs.
    are_values = any(
        _holds_values(name) for name in keys if not (name.isdecimal() or doses.VEHICLES.fullmatch(name))
    )
    if has_lines and (sheet.has(*DRUG.roles, "value") or are_values):
        return "", _value_headings(sheet, free, measure)
    if are_values or not free:
        raise (
            sheet.lacks("value", "the values of the wells") if has_lines else sheet.lacks("line", "the lines")
        )
    headings = _with_blank_ones(sheet, free)
    names = repeats.marked_stems(_SUBCOLUMN.sub("", text) for text in headings.values())
    return "drug" if has_lines else "line", dict(
        zip(headings, repeats.numbered_stems(names) or names, strict=True)
    )


def _doses(sheet: Sheet, inputs: Inputs, notes: pd.DataFrame) -> np.ndarray:
    header = sheet.header[sheet.roles["dose"]] if sheet.has("dose") else ""
    scale = doses.scale_of(header, _titles(sheet), sheet.name)
    place = sheet.table.place if sheet.has("dose") else lambda _: f"{sheet.name}, in the header"
    micromolar, units = doses.in_micromolar(
        notes["dose"], notes.get("unit"), scale, decimal=inputs.options.decimal, place=place
    )
    if np.isnan(micromolar).any():
        raise UserError(
            f"{place(notes.index[np.isnan(micromolar)][0])} has a value but no dose. Vehicle is 0."
        )
    if not (given := micromolar[micromolar > 0]).size:
        raise UserError(f"{sheet.name} has only vehicle wells.")
    unit = f"in {' and '.join(units)}, as the file says" if units else "in µM, since the file names no unit"
    text = (
        f"Doses are {'logs, ' if scale.base else ''}{unit}: from {given.min():.3g} to {given.max():.3g} µM."
    )
    inputs.report.say("Responses", "doses", text)
    return micromolar


def _titles(sheet: Sheet) -> list[list[str]]:
    return [[cells.label(cell) for cell in row if cell.strip()] for row in sheet.table.above]


def _spare(sheet: Sheet, wanted: Callable[[str], object]) -> list[int]:
    """The named columns without a role whose header has such a key."""
    free = sorted([*sheet.spare(numeric=True), *sheet.spare(numeric=False)])
    return [position for position in free if wanted(key(sheet.header[position]))]


def _dose_column(sheet: Sheet) -> int | None:
    if sheet.has("dose"):
        return sheet.roles["dose"]
    found = _spare(sheet, doses.is_header)
    # A bare unit may be a line's name, so a header that speaks of doses goes first.
    return max(found, key=lambda position: len(key(sheet.header[position])) > 2, default=None)


def _dose_headings(sheet: Sheet) -> dict[int, str]:
    """Empty unless the table has its doses in columns."""
    headings = {position: sheet.header[position] for position in sheet.spare(numeric=True)}
    found = [text for text in headings.values() if doses.is_dose(text)]
    is_numbering = found == [str(number) for number in range(1, len(found) + 1)]
    if len(set(found)) < _FEWEST_DOSE_COLUMNS or is_numbering or not sheet.has(*LINE.roles):
        return {}
    # One that starts as a dose and is none is refused later, by name.
    return _with_blank_ones(
        sheet, (p for p, text in headings.items() if doses.is_dose(text) or text[0].isdigit())
    )


def _value_headings(sheet: Sheet, free: list[int], measure: str | None) -> dict[int, str]:
    if sheet.has("value"):
        return _with_blank_ones(sheet, [sheet.roles["value"]])
    keys = {position: key(sheet.header[position]) for position in free}
    own = READINGS[measure if measure in READINGS else "viability_percent"].columns
    found = (
        [p for p in free if re.search(own, keys[p])] or [p for p in free if _holds_values(keys[p])] or free
    )
    # Several columns are replicates if only a number tells their headers apart, and it is not a time.
    stems = {re.sub(r"\d+", "", keys[position]) for position in found}
    if len(stems) != 1 or (len(found) > 1 and repeats.is_condition(sheet.header[found[0]])):
        raise sheet.lacks("value", "the values of the wells")
    if len(found) == 1:
        sheet.assign("value", found[0])
    return _with_blank_ones(sheet, found)


def _with_blank_ones(sheet: Sheet, positions: Iterable[int]) -> dict[int, str]:
    """The headings of these columns, and of the columns without one that follow them."""
    headings = {position: sheet.header[position] for position in positions}
    for position, heading in enumerate(sheet.header):
        if (
            not heading
            and position - 1 in headings
            and all(cells.is_value(row[position]) for row in sheet.table.sample)
        ):
            headings[position] = headings[position - 1]
    return dict(sorted(headings.items()))


def _holds_values(name: str) -> bool:
    return bool(_VALUE.fullmatch(name)) or any(
        re.search(reading.columns, name) for reading in READINGS.values()
    )


def _is_about_the_well(header: str) -> bool:
    """Such as its position or an SD. "Rep 1" is a column of values, though."""
    is_numbered = header[-1].isdigit()
    return repeats.is_statistic(header) or (repeats.is_bookkeeping(header) and not is_numbered)


def _named(names: pd.DataFrame, pattern: re.Pattern[str]) -> np.ndarray:
    """Which rows have such a name in any column."""
    distinct = {name for column in names for name in names[column].unique()}
    return np.asarray(names.isin([name for name in distinct if pattern.fullmatch(key(name))]).any(axis=1))


def _refuse_if_several_drugs(sheet: Sheet) -> None:
    """A column of names under an unknown header may be the drugs."""
    texts = [
        position
        for position in sheet.spare(numeric=False)
        if not repeats.is_bookkeeping(sheet.header[position])
    ]
    if (sheet.texts(texts).nunique() > 1).any():
        raise sheet.lacks("drug", "the drugs")


def _only_drug(sheet: Sheet) -> str:
    is_own_name = sheet.table.sheet and not re.fullmatch(r"\D+ ?1", sheet.table.sheet)
    return sheet.table.sheet if is_own_name else PurePath(sheet.name.removesuffix(".gz")).stem.strip("“”")
