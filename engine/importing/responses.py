"""A table of single-drug responses, long or wide, as one observation to a row."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import (
    experiments,
    layouts,
    limits,
    measures,
    repeats,
    rosters,
    value_columns,
)
from macau_explorer.engine.importing.measures import MEASURES, Measure
from macau_explorer.engine.importing.options import COMBINATIONS, EXPERIMENTS, RESPONSE
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.rosters import DRUG, LINE, Roster, by_id
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.target_file import written_targets
from macau_explorer.engine.importing.wells.layouts import are_wells, read_wells
from macau_explorer.engine.importing.wide import Known, read_wide

_EXAMPLES = 3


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


def read_responses(inputs: Inputs, known_drugs: Iterable[str], known_lines: Known | None = None) -> Responses:
    """The drugs and lines that are known from elsewhere show which way up a wide table is."""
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
    sheet.numbers.keeps_infinite = True
    if EXPERIMENTS in inputs.files and not sheet.has("experiment"):
        if not (found := sheet.find(layouts.ALIASES[EXPERIMENTS]["experiment"])) or sheet.has(*LINE.roles):
            raise UserError("A list of experiments is for responses that name those in place of lines.")
        sheet.assign("experiment", found[0])
    if (sheet.has(*DRUG.roles) and sheet.has("experiment", *LINE.roles)) or _is_one_drug(sheet):
        given, measure = _read_long(inputs, sheet)
    else:
        given, measure = _read_matrix(inputs, sheet, known_drugs, known_lines)
    observations, report = given.observations, inputs.report
    if not np.isfinite(observations.value).any():
        raise UserError(f"{sheet.name} has no responses: every value is missing.")
    stored = measures.convert(
        observations.value, observations.drug, measure, sheet.name, report, overrule=inputs.options.overrule
    )
    _show_examples(given, stored, report)
    report_cells(sheet, inputs)
    return replace(given, observations=observations.assign(value=stored).dropna())


def _is_one_drug(sheet: Sheet) -> bool:
    """Whether the table has nothing beside its lines but what was measured, as in line,IC50."""
    if sheet.has(*DRUG.roles) or not sheet.has(*LINE.roles):
        return False
    headers = [sheet.header[position] for position in sheet.unread()]
    measured = [
        header for header in headers if not (repeats.is_statistic(header) or repeats.is_bookkeeping(header))
    ]
    return bool(measured) and all(map(value_columns.names_only_a_measure, measured))


def _read_long(inputs: Inputs, sheet: Sheet) -> tuple[Responses, Measure]:
    sheet.reading.layout = sheet.reading.layout or "Long table"
    columns = value_columns.choose(sheet, inputs.options)
    header = sheet.header[columns[0]]
    # Asked before a long file is read.
    measure = None if sheet.has("unit") else value_columns.settle(sheet, inputs.options, header)
    notes, values = sheet.records(columns)
    sheet.note_unread()
    if measure is None:
        measure, values = value_columns.settle_with_units(
            sheet, inputs.options, header, values, notes["unit"]
        )
    value_columns.check_captions(sheet, inputs.options, measure, header, ())
    if sheet.has("experiment"):
        notes = experiments.with_their_lines(notes, sheet.name, inputs)
    if sheet.has("verified"):
        notes = experiments.with_unverified_apart(notes, inputs.report)
    if not sheet.has(*DRUG.roles):
        # Lines that repeat, with nothing to number them as replicates, may have had several drugs.
        numbering = sheet.texts([p for p in sheet.unread() if repeats.is_bookkeeping(sheet.header[p])])
        if notes.filter(LINE.roles).join(numbering).duplicated().any():
            raise sheet.lacks("drug", "the drugs")
        notes["drug"] = name = PurePath(sheet.name.strip("“”")).name.partition(".")[0] or "Drug"
        inputs.report.say(
            "Drugs", "one drug", f"No column names the drug, so it is called {name}, after its file."
        )
    drug_ids, drugs = rosters.enrol(notes, DRUG)
    line_ids, lines = rosters.enrol(notes, LINE, public=sheet.layout is not layouts.PLAIN)
    sheet.require_names((drug_ids != "") & (line_ids != ""), values)
    _note_merged(notes.get("drug"), drug_ids, drugs, inputs.report)
    pairs = pd.DataFrame({"drug": drug_ids.astype("category"), "line": line_ids.astype("category")})
    measured = pairs[~np.isnan(values).all(axis=1)]
    repeats.check_repeats(sheet, measured, sheet.unread())
    if sheet.table.block_titles and measured.duplicated().any():
        repeats.check_blocks(sheet, sheet.table.block_titles, inputs.options.replicates)
    rows, replicates = np.nonzero(~np.isnan(values))
    observations = pairs.iloc[rows].reset_index(drop=True).assign(value=values[rows, replicates])
    targets, tissues = written_targets(notes, drug_ids), by_id(notes, "tissue", line_ids)
    return Responses(observations, measure.stored, drugs, lines, targets, tissues), measure


def _read_matrix(
    inputs: Inputs, sheet: Sheet, known_drugs: Iterable[str], known_lines: Known | None
) -> tuple[Responses, Measure]:
    wide = read_wide(inputs, sheet, known_drugs, known_lines)
    sheet.reading.layout = sheet.reading.layout or "Wide table"
    values, notes = wide.values.to_numpy(), wide.notes
    if sheet.has("unit"):
        upright = values if wide.drugs_in_rows else values.T
        measure, upright = value_columns.settle_with_units(
            sheet, inputs.options, wide.header, upright, notes["unit"]
        )
        values = upright if wide.drugs_in_rows else upright.T
    else:
        measure = value_columns.settle(sheet, inputs.options, wide.header)
    value_columns.check_captions(sheet, inputs.options, measure, wide.header, wide.measure_labels)
    drug_ids, drugs = rosters.enrol_axis(wide.values.index, notes if wide.drugs_in_rows else None, DRUG)
    line_ids, lines = rosters.enrol_axis(wide.values.columns, None if wide.drugs_in_rows else notes, LINE)
    _note_merged(wide.values.index, drug_ids, drugs, inputs.report)
    rows, columns = np.nonzero(~np.isnan(values))
    observations = pd.DataFrame(
        {
            "drug": pd.Categorical(drug_ids)[rows],
            "line": pd.Categorical(line_ids)[columns],
            "value": values[rows, columns],
        }
    )
    targets = written_targets(notes, drug_ids) if wide.drugs_in_rows else None
    tissues = None if wide.drugs_in_rows else by_id(notes, "tissue", line_ids)
    return Responses(observations, measure.stored, drugs, lines, targets, tissues), measure


def _note_merged(written: pd.Series | pd.Index | None, ids: pd.Series, drugs: Roster, report: Report) -> None:
    if written is not None:
        pairs = pd.DataFrame({"name": written.array, "id": ids.array}).drop_duplicates()
        merged = (
            f"{name} → {drugs[i].name}" for name, i in pairs.to_numpy() if i and name not in drugs[i].labels
        )
        report.tally("Drugs", "drugs merged", "Other spellings or salts of one drug, merged", merged)


def _show_examples(given: Responses, stored: pd.Series, report: Report) -> None:
    shown = given.observations.assign(stored=stored).dropna()[:_EXAMPLES]
    examples = (
        f"{given.drugs[drug].name} on {given.lines[line].name}, {value:.6g} → {result:.4g}"
        for drug, line, value, result in shown.to_numpy()
        if drug and line
    )
    report.say("Responses", "examples", f"As read and as stored: {'; '.join(examples)}.")


def _from_wells(sheet: Sheet, inputs: Inputs) -> Responses:
    wells, notes = read_wells(sheet, inputs)
    report_cells(sheet, inputs)
    drugs, lines = (rosters.enrol(notes, side)[1] for side in (DRUG, LINE))
    targets, tissues = written_targets(notes, wells["drug"]), by_id(notes, "tissue", wells["line"])
    return Responses(wells, MEASURES["auc"].stored, drugs, lines, targets, tissues)


def report_cells(sheet: Sheet, inputs: Inputs) -> None:
    tally = inputs.report.tally
    tally(
        "Responses", "censored", "Censored values, such as >10, taken at their bound", sheet.numbers.censored
    )
    tally(
        "Responses",
        "qualified",
        "Values with a spread, a ~ or a *, taken without it",
        sheet.numbers.qualified,
    )
    tally(
        "Responses",
        "missing",
        "Values marked as missing, such as nd or n/a",
        sheet.numbers.marked_missing,
    )


def as_matrix(
    observations: pd.DataFrame, drugs: pd.Index, line_ids: Mapping[str, str]
) -> tuple[pd.DataFrame, int]:
    """The mean responses as drugs x lines, under the lines' final ids, and the number of repeated pairs."""
    lines = pd.Index(sorted(set(line_ids.values())), dtype=str)
    limits.check(len(drugs) * len(lines), limits.RESPONSES, "The screen", "pairs of drug and line")
    limits.check_filled(len(observations), len(drugs), len(lines), "drugs", "lines")
    drug, line = observations.drug.cat, observations.line.cat
    rows = drugs.get_indexer(drug.categories)[drug.codes]
    columns = lines.get_indexer(line.categories.map(lambda given: line_ids.get(given, "")))[line.codes]
    kept = (rows >= 0) & (columns >= 0)
    places, shape = (rows * len(lines) + columns)[kept], (len(drugs), len(lines))
    counts = np.bincount(places, minlength=math.prod(shape)).reshape(shape)
    sums = np.bincount(places, observations.value.to_numpy()[kept], counts.size).reshape(shape)
    means = np.divide(sums, counts, out=np.full(shape, np.nan), where=counts > 0)
    return pd.DataFrame(means, drugs, lines, copy=False).loc[:, counts.any(axis=0)], int((counts > 1).sum())
