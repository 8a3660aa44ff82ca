"""The largest input that is accepted. The largest public file, DepMap's expression, is about 500 MB."""

from macau_explorer.engine.errors import UserError

FILE_BYTES = 2_000_000_000
UNPACKED_BYTES = 3_000_000_000
# A workbook cannot be streamed: its sheet is held in memory whole.
UNPACKED_WORKBOOK_BYTES = 1_000_000_000
LINE_CHARACTERS = 20_000_000
ROWS = 5_000_000
COLUMNS = 250_000
KEPT_VALUES = 250_000_000
RESPONSES = 50_000_000
NAME_CHARACTERS = 300
# A matrix is held whole. Past this size, it must be filled enough to be worth its memory.
FREE_CELLS = 4_000_000
CELLS_PER_VALUE = 1000


def check(amount: int, limit: int, what: str, unit: str) -> None:
    if amount > limit:
        raise UserError(f"{what} has more than {limit:,} {unit}, which is the limit.")


def check_name(name: str, what: str) -> None:
    """Names are stored at the width of the longest."""
    if len(name) > NAME_CHARACTERS:
        raise UserError(
            f"{what} has a name of {len(name):,} characters (“{name[:40]}…”), and the limit is "
            f"{NAME_CHARACTERS}. Look for a missing separator or a stray quotation mark."
        )


def check_filled(values: int, height: int, width: int, rows: str, columns: str) -> None:
    if height * width > max(FREE_CELLS, CELLS_PER_VALUE * values):
        raise UserError(
            f"{values:,} values are spread over {height:,} {rows} and {width:,} {columns}. A table of over "
            f"{FREE_CELLS:,} cells needs a value in one of {CELLS_PER_VALUE:,}. Check that the right columns name them."
        )
