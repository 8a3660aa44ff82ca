"""A matrix of responses: which way up it is, which columns are responses, and which of them are replicates."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import limits, measures, repeats, rosters
from macau_explorer.engine.importing.rosters import DRUG, LINE, Side
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.value_columns import names_only_a_measure
from macau_explorer.engine.text import some

_NO_RESPONSE = re.compile(
    r"((geo(metric)?)?mean|average|avg|median)((ic|ec|gi)50|auc)?([nuμ]m)?|total|sum|sd|sem|std|stdev"
    r"|mw|pubchem(c?id)?|no|nr|number|index|passage(no|number)?|age|doublingtime.*|(seeding)?density.*"
)
_CONDITION = re.compile(
    r"(time(point)?|hours?|days?|(top|max)?(dose|conc(entration)?))(h|hr|[un]m|μm)?|rep(licate)?"
)
_SPREAD = re.compile(r"(.+?)[ _.(]+(sd|se|sem|std|stdev|stderr|error|cv|n)\)?", re.IGNORECASE)
# As in "Erlotinib IC50 (nM)" and "Erlotinib (nM)".
_MEASURE_AFTER = re.compile(
    r"(?<=\w)[ _:(]+(-?(p|ln|log\d*)[ _(]*)?((ic|ec|gi|gr)50|auc|aac)(?![a-z\d]).*"
    r"|(?<=\w)(?: ?[(\[]|[_,] ?)(?-i:[pnuµμm]M)[)\]]?$",
    re.IGNORECASE,
)

Known = Callable[[], pd.DataFrame]


@dataclass(frozen=True)
class Wide:
    """`values` is drugs x lines. `notes` are the texts beside the file's rows, and `header` tells the measure.

    `measure_labels` are the names, as they were written, that had a measure or a unit after them.
    """

    values: pd.DataFrame
    notes: pd.DataFrame
    drugs_in_rows: bool
    header: str
    measure_labels: list[str]


def read_wide(inputs: Inputs, sheet: Sheet, known_drugs: Iterable[str], known_lines: Known | None) -> Wide:
    _refuse_if_long(sheet)
    _name_merged_columns(sheet, inputs.options.replicates)
    conditions = _set_aside_other_columns(sheet)
    matrix, notes = sheet.matrix()
    # A column that numbers replicates or names conditions explains why names repeat.
    if not conditions:
        _refuse_if_long(sheet, matrix.index)
    sheet.note_unused()
    limits.check(matrix.size, limits.RESPONSES, sheet.name, "pairs of drug and line")
    named_rows = [name for name in matrix.index[matrix.notna().any(axis=1)] if _MEASURE_AFTER.search(name)]
    labels = [*filter(_MEASURE_AFTER.search, matrix.columns), *named_rows]
    header = _measure_header(sheet, [*matrix.columns, *named_rows], labels)
    matrix.index, matrix.columns = (
        pd.Index([_MEASURE_AFTER.sub("", name) for name in axis], dtype=str) for axis in matrix.axes
    )

    known = {DRUG: rosters.as_table(rosters.plain(known_drugs))}
    known[LINE] = known_lines() if known_lines else rosters.as_table({})
    stems = [_likely_names(axis) for axis in matrix.axes]
    as_rows, as_columns = (
        _share(drugs, DRUG, known[DRUG]) + _share(lines, LINE, known[LINE])
        for drugs, lines in (stems, stems[::-1])
    )
    hint = sheet.has(*DRUG.roles) if sheet.has(*DRUG.roles, *LINE.roles) else None
    drugs_in_rows = sheet.rows_are("drugs", "lines", as_rows=as_rows, as_columns=as_columns, hint=hint)
    down, across = (DRUG, LINE) if drugs_in_rows else (LINE, DRUG)

    matrix.columns = _without_replicates(matrix.columns, across, known[across], inputs)
    if not sheet.has(*down.id_roles):
        matrix.index = _without_replicates(matrix.index, down, known[down], inputs)
        if down.noun in notes:
            notes = notes.assign(**{down.noun: matrix.index.array})
    rows = pd.DataFrame({"id": rosters.enrol_axis(matrix.index, notes, down)[0].array}, index=notes.index)
    text = [position for position in sheet.spare(numeric=False) if position != sheet.roles["name"]]
    if rows["id"].duplicated().any():
        # Rows of one name that fill in each other's gaps are not averaged.
        overlaps = matrix.notna().groupby(rows["id"].to_numpy()).sum().max(axis=1) > 1
        repeats.check_repeats(sheet, rows[rows["id"].map(overlaps)], [*conditions, *text])
        if overlaps.any():
            repeats.check_blocks(sheet, sheet.table.block_titles, inputs.options.replicates)
    if len(set(sheet.headings().values())) < len(sheet.headings()):
        repeats.check_blocks(sheet, _titles_side_by_side(sheet), inputs.options.replicates)
    return Wide(matrix if drugs_in_rows else matrix.T, notes, drugs_in_rows, header, labels)


def _titles_side_by_side(sheet: Sheet) -> list[str]:
    """The titles that differ over columns of one name."""
    found: dict[tuple[int, str], set[str]] = defaultdict(set)
    for number, row in enumerate(sheet.table.above):
        title = ""
        for position, name in sheet.headings().items():
            # A title stands over the first column of its block.
            title = "".join(row[position : position + 1]).strip() or title
            found[number, name].add(title)
    return sorted({title for titles in found.values() if len(titles) > 1 for title in titles if title})


def _refuse_if_long(sheet: Sheet, names: Collection[str] = ()) -> None:
    """A table with few columns of numbers, and names that repeat, is a long one whose headers are unknown."""
    headings = [name for name in sheet.headings().values() if not repeats.is_bookkeeping(name)]
    # "Mean IC50" beside several drugs sums them up.
    if sum(not _NO_RESPONSE.fullmatch(key(name)) for name in headings) > 1:
        headings = [name for name in headings if not _NO_RESPONSE.fullmatch(key(name))]
    few = (len(headings) == 1 and sheet.unused_text()) or (
        0 < len(headings) < 8 and 0 < 2 * len(set(names)) <= len(names)
    )
    if len(sheet.header) > 2 and (few or any(map(names_only_a_measure, headings))):
        missing = "line" if sheet.has(*DRUG.roles) else "drug"
        raise sheet.lacks(missing, f"the {missing}s")


def _name_merged_columns(sheet: Sheet, replicates: bool | None) -> None:
    """A heading that was merged over its replicates stands over the first of them alone."""
    first = min(sheet.headings(), default=len(sheet.header))
    unnamed = [position for position in sheet.unnamed() if position > first]
    if unnamed and replicates is None:
        raise _ask(
            f"{sheet.name} has {len(unnamed):,} columns with no heading. Are they replicates of those before"
        )
    if replicates:
        for position in unnamed:
            sheet.name_column(position, next(filter(None, sheet.header[position::-1])))


def _set_aside_other_columns(sheet: Sheet) -> list[int]:
    """Returns those of them that may be conditions."""
    headings = sheet.headings()
    present = set(headings.values())
    conditions = [position for position, name in headings.items() if _CONDITION.fullmatch(key(name))]
    statistics = [
        position
        for position, name in headings.items()
        if _NO_RESPONSE.fullmatch(key(name)) or ((spread := _SPREAD.fullmatch(name)) and spread[1] in present)
    ]
    # With no mean to go with, and several columns beside it, SEM is the leukaemia line.
    if [headings[position] for position in statistics] == ["SEM"] and len(headings) > 2:
        statistics = []
    sheet.set_aside([*conditions, *statistics], "neither drugs nor lines")
    return conditions


def _measure_header(sheet: Sheet, headings: list[str], labels: list[str]) -> str:
    """The corner cell, or a heading, if it tells the measure."""
    corner = sheet.header[sheet.roles["name"]]
    telling = {said: text for text in [*headings, corner] if (said := measures.stated(text))}
    if len(telling) > 1:
        telling.pop(measures.Measure(), None)
    units = {unit: text for text in [*labels, corner] if (unit := measures.unit_of_values(text))}
    if mixed := next((texts for texts in (telling, units) if len(texts) > 1), None):
        raise UserError(
            f"{sheet.name} has values in different measures or units: {some(mixed.values())}. Give them one, or "
            "use the columns drug, line, value and unit."
        )
    return next(iter(telling.values()), "")


def _likely_names(axis: pd.Index) -> pd.Index:
    return pd.Index(
        [*axis, *(repeats.numbered_stems(list(axis)) or repeats.marked_stems(axis))], dtype=str
    ).unique()


def _share(labels: pd.Index, side: Side, known: pd.DataFrame) -> float:
    if known.empty or labels.empty:
        return 0
    _, roster = rosters.enrol_axis(labels, None, side)
    return 1 - len(rosters.link(roster, known, side, {}).unmatched) / max(len(roster), 1)


def _without_replicates(axis: pd.Index, side: Side, known: pd.DataFrame, inputs: Inputs) -> pd.Index:
    wanted = inputs.options.replicates
    if wanted is False:
        return axis
    stems, numbered = repeats.marked_stems(axis), repeats.numbered_stems(list(axis))
    if numbered and all(numbered) and stems == list(axis):
        # Colon_1 and Colon_2 may be two organoids.
        whole, short = (_share(pd.Index(labels, dtype=str), side, known) for labels in (axis, numbered))
        if not wanted and whole <= 0.5 and short <= 0.5:
            raise _ask(f"Are {some(axis, 3)} replicates of one {side.noun}")
        stems = numbered if wanted or whole <= 0.5 else stems
    merged = (f"{name} → {stem}" for name, stem in zip(axis, stems, strict=True) if name != stem)
    inputs.report.tally("Responses", "replicates", f"Taken as replicates of one {side.noun}", merged)
    return pd.Index(stems, dtype=str)


def _ask(question: str) -> OptionError:
    return OptionError(f"{question}? Say whether they are", Option("replicates", (True, False)), ".")
