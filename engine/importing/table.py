"""Rows and columns of text under a header, from a text file or from the sheets of a workbook."""

import csv
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells, limits, text
from macau_explorer.engine.importing.options import Source
from macau_explorer.engine.importing.wells.doses import heads_doses
from macau_explorer.engine.importing.workbook import Rows

Row = tuple[int, list[str]]

_SAMPLE_ROWS = 60
# SE and SEM are left out, since SEM is a cell line.
_SUMMARY = re.compile(
    r"\s*((grand |sub)?totals?|sum|(geo(metric)? ?)?mean|average|avg|median"
    r"|s\.?d\.?|st(an)?d(ard)?\.? ?(dev(iation)?)?|stdev)"
    r"( (ic|ec|gi)50| auc)?( ?\(\w+\))?\s*:?\s*",
    re.IGNORECASE,
)
_MOST_REMARKS = 100


class NoTable(UserError):
    pass


class Table:
    """The header, a sample of the rows under it, and all of them on demand.

    `is_heading` knows the names of columns, which tells a header from the notes above it. As rows are read,
    `remarks` gathers those of one cell, such as footnotes, and `block_titles` those that head a repeat of the header.
    """

    def __init__(
        self, source: Source, rows: Rows, is_heading: Callable[[str], bool], sheet: str = ""
    ) -> None:
        self.source, self.sheet, self._cells = source, sheet, rows
        self.summaries: dict[str, None] = {}
        self.remarks: dict[str, None] = {sheet: None}
        self.block_titles: dict[str, None] = {}
        with closing(self._filled_rows()) as filled:
            top = list(itertools.islice(filled, _SAMPLE_ROWS))
        self._header_line, self._raw_header = self._find_header(top, is_heading)
        self.above = [row for line, row in top if line < self._header_line]
        self.header = [cells.label(cell) for cell in self._raw_header]
        self.sample = [row for _, row in self._body(iter(top))]
        if not self.sample:
            raise NoTable(f"{source.name} has a header, but no rows under it.")

    def rows(self) -> Iterator[Row]:
        """Each row with its line number, at least as wide as the header."""
        with closing(self._filled_rows()) as rows:
            yield from self._body(rows)

    def place(self, line: int, column: int | None = None) -> str:
        where = f"{self.source.name}, {'row' if self.sheet else 'line'} {line}"
        return where if column is None else f"{where}, column “{self.header[column] or column + 1}”"

    def _body(self, rows: Iterator[Row]) -> Iterator[Row]:
        width, padded, remark = len(self.header), 0, ""
        for line, row in rows:
            if line <= self._header_line:
                continue
            if row == self._raw_header:
                self.block_titles |= {remark: None} if remark else {}
                continue
            remark = "" if any(map(str.strip, itertools.islice(row, 1, None))) else cells.label(row[0])
            if remark and len(self.remarks) < _MOST_REMARKS:
                self.remarks[remark] = None
            if _SUMMARY.fullmatch(row[0]):
                self.summaries[row[0]] = None
                continue
            # A row of one cell is a footnote, or a name with nothing known about it.
            if 1 < len(row) < width or any(cell.strip() for cell in row[width:]):
                raise UserError(
                    f"{self.place(line)} has {len(row)} cells, and the header has {width}. Look for a cell "
                    "that is missing, a column with no name, or a separator in text that is not in quotes."
                )
            if len(row) == 1:
                row, padded = row + [""] * (width - 1), padded + 1
                limits.check_filled(padded, padded, width, "rows of one cell", "columns")
            yield line, row

    def _filled_rows(self) -> Generator[Row]:
        with closing(self._cells()) as rows:
            for line, row in rows:
                if line > limits.ROWS or len(row) > limits.COLUMNS:
                    limits.check(line, limits.ROWS, self.source.name, "rows")
                    limits.check(len(row), limits.COLUMNS, self.source.name, "columns")
                if any(map(str.strip, row)):
                    yield line, row

    def _find_header(self, top: list[Row], is_heading: Callable[[str], bool]) -> Row:
        filled = [sum(map(bool, map(str.strip, row))) for _, row in top]
        if not top:
            raise NoTable(f"{self.source.name} is empty.")
        if max(filled) < 2:
            raise NoTable(
                f"{self.source.name} is not a table: it needs two columns or more, with commas, semicolons "
                "or tabs between them."
            )
        if self.source.from_frame:
            return top[0]
        # A row with two known headings is the header. Otherwise it is the first row of the usual width.
        headed = [
            (line, row) for line, row in top[:15] if sum(map(is_heading, row[:50])) > 1 or heads_doses(row)
        ]
        line, row = headed[0] if headed else _first_full_row(top, filled, is_heading)
        below = next((other for number, other in top if number > line), [])
        # R writes no heading over its row numbers.
        if headed and len(below) == len(row) + 1 and below[0] == "1" and below[-1].strip():
            row = ["", *row]
        # Cells under a blank heading at the end may be there or not.
        used = max(
            len(other) - next(n for n, cell in enumerate(other[::-1]) if cell.strip()) for _, other in top
        )
        return line, row[:used]


class Stack(Table):
    """Several sheets as one table, with every column that any of them has, and one that names the sheet."""

    def __init__(self, parts: list[Table]) -> None:
        self._parts, self.source, self.sheet, self.summaries = parts, parts[0].source, parts[0].sheet, {}
        self.above = [row for part in parts for row in part.above]
        self.remarks, self.block_titles = {}, {}
        # A heading may repeat, so each goes with its number among its namesakes.
        own = [
            [(name, part.header[:at].count(name)) for at, name in enumerate(part.header)] for part in parts
        ]
        columns = {column: at for at, column in enumerate(dict.fromkeys(itertools.chain(*own)))}
        self._places = [[columns[column] for column in part] for part in own]
        self.header = [*(name for name, _ in columns), "Sheet"]
        self.sample = [self._placed(n, row) for n, part in enumerate(parts) for row in part.sample]

    def rows(self) -> Iterator[Row]:
        for number, part in enumerate(self._parts):
            yield from ((number * limits.ROWS + line, self._placed(number, row)) for line, row in part.rows())
            self.summaries |= part.summaries
            self.remarks |= part.remarks
            self.block_titles |= part.block_titles

    def place(self, line: int, column: int | None = None) -> str:
        number, line = divmod(line, limits.ROWS)
        return super().place(line, column).replace(", row", f", sheet “{self._parts[number].sheet}”, row", 1)

    def _placed(self, number: int, row: list[str]) -> list[str]:
        placed = [""] * (len(self.header) - 1)
        for at, cell in zip(self._places[number], row, strict=False):
            placed[at] = cell
        name = self._parts[number].sheet
        return [*placed, f"Sheet {name}" if cells.is_value(name) else name]


def text_rows(source: Source, progress: Callable[[float], None]) -> Rows:
    encoding = text.encoding_of(source)
    with closing(text.lines(source, encoding, progress)) as lines:
        top = list(itertools.islice(filter(str.strip, lines), _SAMPLE_ROWS // 2))
    separator = max("," if source.from_frame else "\t;,|", key=lambda candidate: _regularity(top, candidate))
    # R's default. Names have spaces too, so any other separator goes first.
    if not source.from_frame and 2 * _regularity(top, separator) < len(top) <= 2 * _regularity(top, " "):
        separator = " "

    def rows() -> Generator[Row]:
        with closing(text.lines(source, encoding, progress)) as lines:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            line = 0
            try:
                for row in reader:
                    line = reader.line_num
                    yield line, row
            except csv.Error as error:
                raise UserError(
                    f"{source.name}, line {line + 1} cannot be read ({error}). Look for a stray quotation mark."
                ) from error

    return rows


def _first_full_row(top: list[Row], filled: list[int], is_heading: Callable[[str], bool]) -> Row:
    """`filled` counts the cells of each row that are not blank."""
    usual = statistics.median_high(count for count in filled if count > 1)
    for position, (line, row) in enumerate(top):
        # pandas saves a single column under a blank corner.
        if filled[position] < 2 and not (len(row) == 2 and is_heading(row[1])):
            continue
        below = top[min(position + 1, len(top) - 1)][1]
        if _groups_headings(row, below, is_heading):
            continue
        # R writes no heading over its row names.
        if len(below) - 1 == len(row) == filled[position] and cells.is_value(below[1]):
            return line, ["", *row]
        # The corner cell of a matrix may be blank.
        width = filled[position] if row[0].strip() else filled[position] + 1
        if width >= usual or _is_merged(row, usual):
            return line, row
    return top[-1]


def _groups_headings(row: list[str], below: list[str], is_heading: Callable[[str], bool]) -> bool:
    """Whether a row only sorts the headings under it into groups, as tissues do lines."""
    are_names = len(set(below)) == len(below) and not any(map(cells.is_value, below))
    return is_heading(below[0]) and are_names and len(set(row[1:])) < len(row[1:])


def _is_merged(row: list[str], usual: int) -> bool:
    """Whether headings stand at even steps over the usual width, as when each was merged over its replicates."""
    places = [at for at, cell in enumerate(row) if cell.strip() and at]
    steps = {after - before for before, after in itertools.pairwise([*places, len(row)])}
    return len(places) > 2 and len(steps) == 1 and len(places) * min(steps) + 1 >= usual


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines a separator cuts into the same number of cells."""
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)
