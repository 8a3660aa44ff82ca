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


def check(amount: int, limit: int, what: str, unit: str) -> None:
    if amount > limit:
        raise UserError(f"{what} has more than {limit:,} {unit}, which is the limit.")
