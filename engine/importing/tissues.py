"""Labels of tissues and subtypes as ids: one spelling each, and GDSC's id where GDSC has the tissue."""

import re

import pandas as pd

from macau_explorer.engine.data import gdsc
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.text import some

_SAME_AS_GDSC = {
    **{key(name): tissue for tissue in gdsc.TISSUES for name in (tissue, tissue_label(tissue))},
    "bowel": "colon",
    "centralnervoussystem": "brain",
    "cnsbrain": "brain",
    "colorectal": "colon",
    "largeintestine": "colon",
    "leukaemia": "leukemia",
    "nervoussystem": "brain",
    "neuroblastoma": "brain",
    "nsclc": "lung_NSCLC",
    "sclc": "lung_SCLC",
}
# These words choose cohorts, so no tissue can go by them.
_RESERVED = (PAN_CANCER, "each")
_SIGN = re.compile(r"\+|[-−](?!\w)")


def tissue_ids(labels: pd.Series, file: str, report: Report) -> pd.Series:
    """The tissue id of each line that has one. `labels` may list a line more than once."""
    spellings = dict(_SAME_AS_GDSC)
    ids = {}
    for label in _known(labels):
        ids[label] = spellings.setdefault(key(label), label.upper() if label in _RESERVED else label)
    renamed = (f"{label} → {tissue}" for label, tissue in ids.items() if key(label) != key(tissue))
    report.tally("Tissues", "tissues renamed", "Given the name that GDSC's tissue has here", renamed)
    return _one_each(labels, ids, file, "tissue")


def subtype_ids(labels: pd.Series, file: str) -> pd.Series:
    """The subtype of each line that has one. Signs count, since ER+ is not ER-."""
    spellings: dict[tuple[str, ...], str] = {}
    ids = {
        label: spellings.setdefault((key(label), *_SIGN.findall(label)), label) for label in _known(labels)
    }
    return _one_each(labels, ids, file, "subtype")


def _known(labels: pd.Series) -> list[str]:
    return [
        label
        for label in sorted(set(labels))
        if not cells.is_missing(label) and label.casefold() != "unknown"
    ]


def _one_each(labels: pd.Series, ids: dict[str, str], file: str, noun: str) -> pd.Series:
    by_line = labels[labels.isin(list(ids))].map(ids).groupby(level=0)
    distinct = by_line.nunique()
    if (distinct > 1).any():
        raise UserError(f"{file} gives more than one {noun} for {some(distinct.index[distinct > 1])}.")
    return by_line.first()
