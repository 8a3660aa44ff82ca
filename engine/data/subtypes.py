"""The subtypes of GDSC's lines, from its list of lines."""

import functools
from pathlib import Path

import pandas as pd

from macau_explorer.engine.data import downloads
from macau_explorer.engine.errors import UserError

# The COSMIC ids of GDSC's lines lie in this range, so other ids are told apart without a download.
_COSMIC_IDS = range(683_665, 1_789_884)


def is_cosmic_id(line: str) -> bool:
    return line.isdecimal() and int(line) in _COSMIC_IDS


def from_gdsc(lines: pd.Index) -> pd.Series:
    """The subtype of each of these line ids, or "" for one that GDSC does not list."""
    if not any(map(is_cosmic_id, lines)):
        return pd.Series("", lines, dtype=str)
    try:
        copy = downloads.GDSC_LINES.fetch()
    except UserError as error:
        raise UserError(f"The subtypes of these lines come from GDSC's list of lines. {error}") from error
    return _listed(copy).reindex(lines, fill_value="")


@functools.lru_cache(maxsize=1)
def _listed(_copy: Path) -> pd.Series:
    master = downloads.GDSC_LINES.read_r()["MASTER_LIST"]
    subtypes = pd.Series(
        master["gdsc_desc_2"].to_numpy(str), master["CosmicID"].astype(int).astype(str).array
    )
    return subtypes.str.replace(" ", "_")
