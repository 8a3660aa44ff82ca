"""Opening a file in its role, and choosing among a workbook's sheets."""

import re
from collections.abc import Callable
from contextlib import suppress

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, layouts, limits, options, workbook
from macau_explorer.engine.importing.options import ALL_SHEETS, Source
from macau_explorer.engine.importing.report import FileReading, Report
from macau_explorer.engine.importing.table import NoTable, Stack, Table, text_rows
from macau_explorer.engine.text import some

# What the sheet for each role tends to be called.
_SHEET_NAMES = {
    options.RESPONSE: "responses?",
    options.COMBINATIONS: "combinations?|combos?|synergy(scores?)?",
    options.TARGETS: "(drug)?targets?",
    options.DRUGS: "drugs|compounds|drug(names|list)",
    options.LINES: "(cell)?lines|tissues?",
    options.EXPERIMENTS: "experiments",
    options.PATHWAYS: "pathways?(scores?)?|progeny(scores?)?",
    options.EXPRESSION: "(gene)?expression",
    options.WEIGHTS: "(gene)?weights",
    "": "readme|notes?|legend|info(rmation)?|about|description|methods?",
}
_LISTS = (options.TARGETS, options.DRUGS, options.LINES, options.EXPERIMENTS)


def open_table(
    source: Source,
    reading: FileReading,
    chosen: str | None,
    report: Report,
    progress: Callable[[float], None],
) -> Table:
    """`chosen` is the user's choice of sheet."""
    try:
        limits.check(source.path.stat().st_size, limits.FILE_BYTES, source.name, "bytes")
        if not workbook.is_workbook(source):
            return Table(source, text_rows(source, progress), layouts.is_heading)
        book = workbook.Workbook(source)
        if len(book.sheets) > 1:
            reading.sheet_choices = book.sheets
        table, used = _from_workbook(book, source, reading.role, chosen)
    except OSError as error:
        raise UserError(f"{source.name} cannot be read: {error.strerror}.") from error
    if len(book.sheets) > 1:
        reading.sheet = "”, “".join(used)
        unused = (
            f"{name} (hidden)" if name in book.hidden else name for name in book.sheets if name not in used
        )
        report.tally("Files", "other sheets", f"Sheets of {source.name} not used as {reading.role}", unused)
    return table


def _from_workbook(
    book: workbook.Workbook, source: Source, role: str, chosen: str | None
) -> tuple[Table, list[str]]:
    if chosen and chosen not in (*book.sheets, ALL_SHEETS):
        raise UserError(f"{source.name} has no sheet “{chosen}”. It has: {some(book.sheets, 30)}.")
    visible = [name for name in book.sheets if name not in book.hidden]
    named = [name for name in visible if _role_of(name) == role] if not chosen else []
    names = [chosen] if chosen and chosen != ALL_SHEETS else named or visible
    tables = {}
    for name, rows in book.load(names).items():
        # A sheet that holds no table is passed over, unless there is no other.
        with suppress(*[NoTable] * (len(names) > 1)):
            tables[name] = Table(source, rows, layouts.is_heading, name)
    if not tables:
        raise UserError(f"{source.name} has no visible sheet with a table in it.")
    fits = {name: _fit(table, role) for name, table in tables.items()}
    best = [name for name in tables if fits[name] == max(fits.values())]
    if len(best) == 1:
        return tables[best[0]], best
    if chosen == ALL_SHEETS:
        return Stack([tables[name] for name in best]), best
    raise OptionError(
        f"{source.name} has several sheets that could be the {role.rpartition(':')[2]}: {some(best, 12)}. "
        "Choose one, or all of them together",
        Option("sheet", (best[0], ALL_SHEETS), keys=(role,)),
        ".",
    )


def _role_of(sheet: str) -> str | None:
    return next((role for role, names in _SHEET_NAMES.items() if re.fullmatch(names, key(sheet))), None)


def _fit(table: Table, role: str) -> tuple[bool, ...]:
    """The reasons to take a sheet for this role, the strongest first."""
    headings = {key(heading) for heading in table.header}
    has_numbers = any(cells.is_number(cell) for row in table.sample for cell in row)
    telling = {options.TARGETS: "targets", options.LINES: "tissue", options.DRUGS: "drug_id"}.get(role)
    wanted = layouts.ALIASES[role][telling].split() if telling else []
    return (
        layouts.recognise(role, table.header) is not layouts.PLAIN,
        role in _LISTS or has_numbers,
        not headings.isdisjoint(map(key, wanted)),
        _role_of(table.sheet) in (role, None),
    )
