"""A table of single-drug responses, long or wide, as one observation to a row."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import layouts, limits, measures, rosters
from macau_explorer.engine.importing.measures import MEASURES
from macau_explorer.engine.importing.options import COMBINATIONS, RESPONSE
from macau_explorer.engine.importing.rosters import DRUG, LINE, Roster
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.wells.layouts import are_wells, read_wells


@dataclass(frozen=True)
class Responses:
    """`observations` has drug, line and value; for wells, dose and viability in place of value.

    `targets` and `tissues` are the file's own columns, by id.
    """

    observations: pd.DataFrame
    measure: str
    drugs: Roster
    lines: Roster
    targets: pd.Series | None
    tissues: pd.Series | None


def read_responses(inputs: Inputs, known_drugs: Iterable[str]) -> Responses:
    """`known_drugs` are the names in the other files, which show which way up a wide table is."""
    sheet = Sheet(inputs, RESPONSE)
    if all(sheet.find(layouts.ALIASES[COMBINATIONS][role]) for role in ("drug_a", "drug_b")) and (
        len(sheet.spare(numeric=False)) > 1 or sheet.find(layouts.ALIASES[COMBINATIONS]["score"])
    ):
        raise OptionError(
            f"{sheet.name} has two drugs to a row. Import it as a combination screen",
            Option("combinations"),
            ".",
        )
    if are_wells(sheet, inputs.options.measure):
        return _from_wells(sheet, inputs)
    if sheet.has(*DRUG.roles) and sheet.has(*LINE.roles):
        measure = _choose_values(sheet, inputs.options.measure)
        notes, values = sheet.records([sheet.roles["value"]])
        if sheet.has("unit") and MEASURES[measure].concentration:
            values = measures.in_micromolar(values[:, 0], notes["unit"], sheet.name)[:, None]
            measure = "ic50_um"
        (drug_ids, drugs), (line_ids, lines) = rosters.enrol(notes, DRUG), rosters.enrol(notes, LINE)
        sheet.require_names((drug_ids != "") & (line_ids != ""), values)
        observations = pd.DataFrame(
            {"drug": pd.Categorical(drug_ids), "line": pd.Categorical(line_ids), "value": values[:, 0]}
        ).dropna()
        drugs_in_rows = lines_in_rows = True
        sheet.reading.layout = sheet.reading.layout or "Long table"
    else:
        _refuse_if_long(sheet)
        matrix, notes = sheet.matrix()
        sheet.note_unused()
        limits.check(matrix.size, limits.RESPONSES, sheet.name, "pairs of drug and line")
        drugs_in_rows = _drugs_in_rows(sheet, matrix, known_drugs)
        lines_in_rows = not drugs_in_rows
        matrix = matrix if drugs_in_rows else matrix.T
        drug_ids, drugs = rosters.enrol_axis(matrix.index, notes if drugs_in_rows else None, DRUG)
        line_ids, lines = rosters.enrol_axis(matrix.columns, notes if lines_in_rows else None, LINE)
        rows, columns = np.nonzero(matrix.notna().to_numpy())
        observations = pd.DataFrame(
            {
                "drug": pd.Categorical(drug_ids)[rows],
                "line": pd.Categorical(line_ids)[columns],
                "value": matrix.to_numpy()[rows, columns],
            }
        )
        sheet.reading.layout = sheet.reading.layout or "Wide table"
        measure = inputs.options.measure or sheet.layout.measure or _ask_for_measure(sheet)
    if observations.empty:
        raise UserError(f"{sheet.name} has no responses: every value is missing.")
    report = inputs.report
    observations["value"] = measures.convert(
        observations.value, observations.drug, MEASURES[measure], sheet.name, report
    )
    report_cells(sheet, inputs)
    return Responses(
        observations.dropna(),
        MEASURES[measure].stored,
        drugs,
        lines,
        targets=by_id(notes, "targets", drug_ids) if drugs_in_rows else None,
        tissues=by_id(notes, "tissue", line_ids) if lines_in_rows else None,
    )


def _from_wells(sheet: Sheet, inputs: Inputs) -> Responses:
    wells, notes = read_wells(sheet, inputs)
    report_cells(sheet, inputs)
    drugs, lines = (rosters.enrol(notes, side)[1] for side in (DRUG, LINE))
    targets, tissues = by_id(notes, "targets", wells["drug"]), by_id(notes, "tissue", wells["line"])
    return Responses(wells, MEASURES["auc"].stored, drugs, lines, targets, tissues)


def report_cells(sheet: Sheet, inputs: Inputs) -> None:
    tally = inputs.report.tally
    tally(
        "Responses", "censored", "Censored values, such as >10, taken at their bound", sheet.numbers.censored
    )
    tally(
        "Responses",
        "missing",
        "Values marked as missing, such as nd, n/a or Inf",
        sheet.numbers.marked_missing,
    )


def as_matrix(
    observations: pd.DataFrame, drugs: pd.Index, line_ids: Mapping[str, str]
) -> tuple[pd.DataFrame, int]:
    """The mean responses as drugs x lines, under the lines' final ids, and the number of repeated pairs."""
    lines = pd.Index(sorted(set(line_ids.values())), dtype=str)
    limits.check(len(drugs) * len(lines), limits.RESPONSES, "The screen", "pairs of drug and line")
    drug, line = observations.drug.cat, observations.line.cat
    rows = drugs.get_indexer(drug.categories)[drug.codes]
    columns = lines.get_indexer(line.categories.map(lambda given: line_ids.get(given, "")))[line.codes]
    kept = (rows >= 0) & (columns >= 0)
    places, shape = (rows * len(lines) + columns)[kept], (len(drugs), len(lines))
    counts = np.bincount(places, minlength=math.prod(shape)).reshape(shape)
    sums = np.bincount(places, observations.value.to_numpy()[kept], counts.size).reshape(shape)
    means = np.divide(sums, counts, out=np.full(shape, np.nan), where=counts > 0)
    return pd.DataFrame(means, drugs, lines, copy=False).loc[:, counts.any(axis=0)], int((counts > 1).sum())


def by_id(notes: pd.DataFrame, role: str, ids: pd.Series) -> pd.Series | None:
    """The distinct texts that a column has for each id."""
    if role not in notes:
        return None
    pairs = pd.DataFrame({"id": ids.array, role: notes[role].array}).drop_duplicates()
    return pairs[pairs["id"] != ""].set_index("id")[role]


def _choose_values(sheet: Sheet, measure: str | None) -> str:
    """Settle a long table's column of values and their measure, each from the other where possible."""
    headed = {
        name: found[0]
        for name, known in MEASURES.items()
        if (found := sheet.find(f"{known.headers} {sheet.layout.values.get(name, '')}"))
    }
    if sheet.has("value"):
        settled = (name for name, position in headed.items() if position == sheet.roles["value"])
        return measure or next(settled, None) or _ask_for_measure(sheet)
    unspecific = sheet.find(measures.UNSPECIFIC_HEADERS)
    only = next(iter(headed)) if len(headed) == 1 and not unspecific else None
    measure = measure or sheet.layout.measure or only
    if measure in headed:
        sheet.assign("value", headed[measure])
        return measure
    candidates = unspecific if unspecific or headed else sheet.spare(numeric=True)
    if only:
        raise OptionError(
            f"The column “{sheet.header[headed[only]]}” of {sheet.name} says {only}, not {measure}. Change the "
            "measure or, if the header is wrong, choose the column yourself",
            sheet.column_option("value"),
            ".",
        )
    if len(candidates) != 1:
        raise sheet.lacks("value", "the responses")
    if (doses := sheet.find(measures.DOSE_HEADERS)) and "50" not in sheet.header[candidates[0]]:
        raise OptionError(
            f"With its column “{sheet.header[doses[0]]}”, {sheet.name} looks like readings at single doses. Fit "
            "the curves first or, if it does have IC50s or AUCs, choose their column",
            sheet.column_option("value"),
            ".",
        )
    sheet.assign("value", candidates[0])
    return measure or _ask_for_measure(sheet)


def _ask_for_measure(sheet: Sheet) -> NoReturn:
    raise OptionError(
        f"{sheet.name} does not say what its values are. Choose the measure",
        Option("measure", tuple(MEASURES)),
        ".",
    )


def _refuse_if_long(sheet: Sheet) -> None:
    """A table with few columns of numbers, and names that repeat, is a long one whose headers are unknown."""
    names = [row[sheet.row_names()] for row in sheet.table.sample]
    numbers = len(sheet.headings())
    if len(sheet.header) > 2 and (numbers == 1 or (1 < numbers < 8 and len(set(names)) <= len(names) / 2)):
        missing = "line" if sheet.has(*DRUG.roles) else "drug"
        raise sheet.lacks(missing, f"the {missing}s")


def _drugs_in_rows(sheet: Sheet, matrix: pd.DataFrame, known_drugs: Iterable[str]) -> bool:
    known = rosters.as_table(rosters.plain(known_drugs))
    as_rows, as_columns = (
        len(DRUG.match(axis, known).matched) / max(axis.nunique(), 1) for axis in matrix.axes
    )
    hint = sheet.has(*DRUG.roles) if sheet.has(*DRUG.roles, *LINE.roles) else None
    return sheet.rows_are("drugs", "lines", as_rows=as_rows, as_columns=as_columns, hint=hint)
