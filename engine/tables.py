"""Tables as files for people."""

import codecs
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

_FORMULA_START = r"^('*[=+\-@\t\r])"
_BLOCK_ROWS = 20_000


def to_csv(table: pd.DataFrame, *, digits: int | None = 6) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe before it."""
    guarded = table.copy()
    for position, kind in enumerate(guarded.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            guarded.isetitem(position, _guard(guarded.iloc[:, position].astype(str)))
    guarded.columns = _guard(guarded.columns.astype(str))
    return str(
        guarded.to_csv(index=False, float_format=f"%.{digits}g" if digits else None, lineterminator="\n")
    )


def csv_blocks(table: pd.DataFrame, *, digits: int | None = 6) -> Iterator[bytes]:
    """The CSV as a file for spreadsheets, a part at a time, so that a long table is never text all at once."""
    # Without the byte-order mark, Excel garbles the µ of the units.
    yield codecs.BOM_UTF8
    yield from map(str.encode, text_blocks(table, digits))


def exact_csv(table: pd.DataFrame) -> Iterator[str]:
    """The table with its index and every digit, a part at a time."""
    index = table.index.to_frame(index=False).set_axis([name or "" for name in table.index.names], axis=1)
    labelled = pd.concat([index, table.reset_index(drop=True)], axis=1)
    if table.index.nlevels > 1 or not all(kind.kind in "fiu" for kind in table.dtypes):
        yield from text_blocks(labelled, None)
        return
    # Row by row and through Arrow, since pandas takes a minute over a transcriptome.
    yield to_csv(labelled.iloc[:0])
    for name, row in zip(_guard(table.index.astype(str)).fillna(""), table.to_numpy(), strict=True):
        numbers = pa.array(row, from_pandas=True).cast(pa.string()).fill_null("")
        quoted = name.replace('"', '""')
        yield f'"{quoted}",{",".join(numbers.to_pylist())}\n'


def text_blocks(table: pd.DataFrame, digits: int | None) -> Iterator[str]:
    """`to_csv`, a part at a time."""
    yield (header := to_csv(table.iloc[:0]))
    for start in range(0, len(table), _BLOCK_ROWS):
        yield to_csv(table.iloc[start : start + _BLOCK_ROWS], digits=digits).removeprefix(header)


def _guard(text: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return text.str.replace(_FORMULA_START, r"'\1", regex=True)
