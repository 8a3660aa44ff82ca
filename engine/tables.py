"""Tables as files for people."""

import codecs
from collections.abc import Iterator

import pandas as pd

_FORMULA_START = r"^('*[=+\-@\t\r])"
_BLOCK_ROWS = 20_000


def to_csv(table: pd.DataFrame, *, index: bool = False, digits: int | None = 6) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe before it."""
    guarded = (table.reset_index() if index else table).copy()
    for position, kind in enumerate(guarded.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            guarded.isetitem(position, _guard(guarded.iloc[:, position].astype(str)))
    guarded.columns = _guard(guarded.columns.astype(str))
    return str(guarded.to_csv(index=False, float_format=digits and f"%.{digits}g", lineterminator="\n"))


def csv_blocks(table: pd.DataFrame, *, digits: int | None = 6) -> Iterator[bytes]:
    """The CSV as a file for spreadsheets, a part at a time, so that a long table is never text all at once."""
    header = to_csv(table.iloc[:0])
    # Without the byte-order mark, Excel garbles the µ of the units.
    yield codecs.BOM_UTF8 + header.encode()
    for start in range(0, len(table), _BLOCK_ROWS):
        yield to_csv(table.iloc[start : start + _BLOCK_ROWS], digits=digits).removeprefix(header).encode()


def _guard(text: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return text.str.replace(_FORMULA_START, r"'\1", regex=True)
