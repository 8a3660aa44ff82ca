"""The drugs that one line, or a group of lines, is unusually sensitive or resistant to."""

from collections.abc import Sequence

import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.compound_tables import compound_columns
from macau_explorer.components.page import Panel
from macau_explorer.engine.biomarkers.profiles import standing_out
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.text import sentences

METHODS = (
    "Each drug's responses were centred and scaled over the lines that it is compared with, freed of the lines' "
    "general sensitivity, and averaged over screens. Drugs were ranked by that mean over its standard error."
)
_SHOWN = 15


def standing_out_panels(
    dataset: Dataset, lines: Sequence[str], *, within_subtype: bool = False
) -> list[Panel | None]:
    ranked = standing_out(dataset, lines, within_subtype=within_subtype)
    others = "the rest of its subtype" if within_subtype else "all lines"
    note = sentences(
        f"Beside {others}, with general sensitivity removed. The best-measured come first.",
        claims.small_screen_caveat(dataset),
    )
    ends = {"sensitive": ranked[ranked["value"] > 0], "resistant": ranked[ranked["value"] < 0][::-1]}
    return [_panel(dataset, end, rows, note) if len(rows) else None for end, rows in ends.items()]


def _panel(dataset: Dataset, end: str, ranked: pd.DataFrame, note: str) -> Panel:
    rows = pd.DataFrame({f"More {end} by [SD]": ranked["value"].abs(), "Values": ranked["measurements"]})
    return Panel(
        key=end,
        title=f"Unusually {end} to",
        note=note,
        table=compound_columns(dataset, rows.head(_SHOWN)),
        numbers=lambda: compound_columns(dataset, rows),
        rows=len(rows),
        span=6,
    )
