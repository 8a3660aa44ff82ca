"""The sheets of a workbook as rows of text, in memory that follows their content."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import limits
from macau_explorer.engine.importing.options import Source

Rows = Callable[[], Generator[tuple[int, list[str]]]]

# The first bytes of an xlsx file, and of the older xls.
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})\d""")
_ROW = re.compile(rb""" r=["'](\d+)["']""")
_SCANNED_BYTES = 4 * 2**20
_FREE_CELLS = 1_000_000
_CELLS_PER_VALUE = 10


def is_workbook(source: Source) -> bool:
    with source.path.open("rb") as file:
        return file.read(4) in _SIGNATURES


class Workbook:
    """`sheets` are the names of all that hold cells, and `hidden` those of them that the user cannot see."""

    def __init__(self, source: Source) -> None:
        self._source = source
        with self._explained():
            self._is_sparse = zipfile.is_zipfile(source.path) and _has_a_sparse_sheet(source)
            with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in listed]
        self.hidden = [sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible]

    def load(self, names: list[str]) -> dict[str, Rows]:
        """Calamine is many times faster, but holds a sheet's whole rectangle, which one stray cell makes vast."""
        with self._explained(), self._source.path.open("rb") as file:
            if self._is_sparse:
                import openpyxl

                # It warns of each feature that it would not save.
                with (
                    warnings.catch_warnings(action="ignore"),
                    closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as streamed,
                ):
                    return {name: _filled_rows(streamed[name]) for name in names}
            with CalamineWorkbook.from_filelike(file) as book:
                return {
                    name: _all_rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names
                }

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError, KeyError, ValueError) as error:
            raise UserError(
                f"{self._source.name} is not a workbook that can be read ({error}). Unpack it if it is an archive, "
                "or save it again as xlsx or CSV with no password."
            ) from error


def _has_a_sparse_sheet(source: Source) -> bool:
    with zipfile.ZipFile(source.path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(unpacked, limits.UNPACKED_WORKBOOK_BYTES, f"{source.name}, unpacked,", "bytes")
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as xml:
                    filled, height, width = _extent(xml)
                if height * width > max(_FREE_CELLS, _CELLS_PER_VALUE * filled):
                    return True
    return False


def _extent(xml: IO[bytes]) -> tuple[int, int, int]:
    """The cells, rows and columns of a sheet, by the cells' own addresses. Its stated size is often wrong."""
    filled, height, columns, rest = 0, 0, set[bytes](), b""
    while piece := xml.read(_SCANNED_BYTES):
        found = _COLUMN.findall(rest + piece)
        filled += len(found)
        columns.update(found)
        height = max([height, *map(int, _ROW.findall(rest + piece))])
        rest = piece[-20:]
    numbers = (sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in columns)
    return filled, height, max(numbers, default=0)


def _all_rows(sheet: CalamineSheet) -> Rows:
    # Calamine cannot iterate over an empty sheet.
    return lambda: (
        (line, list(map(_as_text, row)))
        for line, row in enumerate(sheet.iter_rows() if sheet.width else (), 1)
    )


def _filled_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()
    kept: dict[int, dict[int, str]] = {}
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if row:
            filled = {
                at: _as_text(cell) for at, cell in enumerate(row) if cell is not None and str(cell).strip()
            }
            kept |= {line: filled} if filled else {}
    columns = sorted({at for filled in kept.values() for at in filled})
    limits.check_filled(sum(map(len, kept.values())), len(kept), len(columns), "rows", "columns")
    return lambda: ((line, [filled.get(at, "") for at in columns]) for line, filled in kept.items())


def _as_text(cell: object) -> str:
    # Excel stores the line 697 as the number 697.0.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
