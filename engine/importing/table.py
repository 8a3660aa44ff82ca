"""Any file of rows and columns, streamed as text: CSV, TSV, either of them gzipped, or a workbook."""

import csv
import itertools
import re
import statistics
import zipfile
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager

from python_calamine import CalamineError, CalamineWorkbook

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells, limits, text
from macau_explorer.engine.importing.options import Source
from macau_explorer.engine.importing.wells.doses import heads_doses

Row = tuple[int, list[str]]

_SAMPLE_ROWS = 60
# The first bytes of an xlsx file, and of the older xls.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SUMMARY = re.compile(r"\s*((grand |sub)?totals?|sum|mean|average|median)\s*:?\s*", re.IGNORECASE)


class Table:
    """The header, a sample of the rows under it, and all of them on demand.

    `is_heading` knows the names of columns, which tells a header from the notes above it.
    """

    def __init__(
        self,
        source: Source,
        *,
        sheet: str | None = None,
        is_heading: Callable[[str], bool] = lambda _: False,
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.source = source
        self.sheet, self.sheets = "", list[str]()
        self.summaries: dict[str, None] = {}
        self._progress = progress
        with self._explained():
            limits.check(source.path.stat().st_size, limits.FILE_BYTES, source.name, "bytes")
            with source.path.open("rb") as file:
                is_workbook = file.read(4) in _WORKBOOKS
            self._cells = self._open_workbook(sheet) if is_workbook else self._open_text()
        with closing(self._filled_rows()) as rows:
            top = list(itertools.islice(rows, _SAMPLE_ROWS))
        self._header_line, self._raw_header = self._find_header(top, is_heading)
        self.above = [row for line, row in top if line < self._header_line]
        self.header = [cells.label(cell) for cell in self._raw_header]
        self.sample = [row for _, row in self._body(iter(top))]
        if not self.sample:
            raise UserError(f"{source.name} has a header, but no rows under it.")

    def rows(self) -> Iterator[Row]:
        """Each row with its line number, at least as wide as the header."""
        with closing(self._filled_rows()) as rows:
            yield from self._body(rows)

    def place(self, line: int, column: int | None = None) -> str:
        where = f"{self.source.name}, {'row' if self.sheet else 'line'} {line}"
        return where if column is None else f"{where}, column “{self.header[column] or column + 1}”"

    def _body(self, rows: Iterator[Row]) -> Iterator[Row]:
        width = len(self.header)
        for line, row in rows:
            if line <= self._header_line or row == self._raw_header:
                continue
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
                row += [""] * (width - 1)
            yield line, row

    def _filled_rows(self) -> Generator[Row]:
        with self._explained(), closing(self._cells()) as rows:
            for line, row in rows:
                if line > limits.ROWS or len(row) > limits.COLUMNS:
                    limits.check(line, limits.ROWS, self.source.name, "rows")
                    limits.check(len(row), limits.COLUMNS, self.source.name, "columns")
                if any(map(str.strip, row)):
                    yield line, row

    def _find_header(self, top: list[Row], is_heading: Callable[[str], bool]) -> Row:
        filled = [sum(map(bool, map(str.strip, row))) for _, row in top]
        if not top:
            raise UserError(f"{self.source.name} is empty.")
        if max(filled) < 2:
            raise UserError(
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
        # Cells under a blank heading at the end may be there or not.
        while not row[-1].strip() and not any("".join(other[len(row) - 1 :]).strip() for _, other in top):
            row = row[:-1]
        return line, row

    def _open_text(self) -> Callable[[], Generator[Row]]:
        encoding = text.encoding_of(self.source)
        with closing(text.lines(self.source, encoding, self._progress)) as lines:
            top = list(itertools.islice(filter(str.strip, lines), _SAMPLE_ROWS // 2))
        separators = "," if self.source.from_frame else "\t;,|"
        separator = max(separators, key=lambda candidate: _regularity(top, candidate))

        def rows() -> Generator[Row]:
            with closing(text.lines(self.source, encoding, self._progress)) as lines:
                reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
                line = 0
                try:
                    for row in reader:
                        line = reader.line_num
                        yield line, row
                except csv.Error as error:
                    raise UserError(
                        f"{self.place(line + 1)} cannot be read ({error}). Look for a stray quotation mark."
                    ) from error

        return rows

    def _open_workbook(self, chosen: str | None) -> Callable[[], Generator[Row]]:
        if zipfile.is_zipfile(self.source.path):
            with zipfile.ZipFile(self.source.path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(unpacked, limits.UNPACKED_WORKBOOK_BYTES, f"{self.source.name}, unpacked,", "bytes")
        with (
            self.source.path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            self.sheets = book.sheet_names
            if chosen and chosen not in self.sheets:
                raise UserError(
                    f"{self.source.name} has no sheet “{chosen}”. It has: {', '.join(self.sheets)}."
                )
            names = [chosen] if chosen else self.sheets
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            sheet = next((sheet for sheet in sheets if sheet.width > 1), None)
        if sheet is None:
            raise UserError(f"{self.source.name} has no sheet with a table in it.")
        self.sheet = sheet.name
        return lambda: ((line, list(map(_as_text, row))) for line, row in enumerate(sheet.iter_rows(), 1))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        name = self.source.name
        try:
            yield
        except (CalamineError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{name} is not a workbook that can be read ({error}). Unpack it if it is an archive, "
                "or save it again as xlsx or CSV with no password."
            ) from error
        except OSError as error:
            raise UserError(f"{name} cannot be read: {error.strerror}.") from error


def _first_full_row(top: list[Row], filled: list[int], is_heading: Callable[[str], bool]) -> Row:
    """`filled` counts the cells of each row that are not blank."""
    usual = statistics.median_high(count for count in filled if count > 1)
    for position, (line, row) in enumerate(top):
        # pandas saves a single column under a blank corner.
        if filled[position] < 2 and not (len(row) == 2 and is_heading(row[1])):
            continue
        below = top[min(position + 1, len(top) - 1)][1]
        # R writes no heading over its row names.
        if len(below) - 1 == len(row) == filled[position] and cells.is_value(below[1]):
            return line, ["", *row]
        # The corner cell of a matrix may be blank.
        width = filled[position] if row[0].strip() else filled[position] + 1
        if width >= usual:
            return line, row
    return top[-1]


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines a separator cuts into the same number of cells."""
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _as_text(cell: object) -> str:
    # Excel stores the line 697 as the number 697.0.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
