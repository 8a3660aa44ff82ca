"""Labels of tissues and subtypes as ids: one spelling each, and GDSC's id where GDSC has the tissue."""

import re

import pandas as pd

from macau_explorer.engine.data import gdsc
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells, limits
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.text import some

# What DepMap, CCLE and others call GDSC's tissues. Model-labelled.
_OTHER_NAMES = {
    "aero_dig_tract": "Head and Neck, upper aerodigestive tract, upper aerodigestive, esophagus, oesophagus",
    "biliary_tract": "biliary tract, bile duct",
    "Bladder": "Bladder/Urinary Tract, urinary tract",
    "brain": "central nervous system, CNS/Brain, nervous system, neuroblastoma, Peripheral Nervous System, "
    "autonomic ganglia",
    "colon": "bowel, colorectal, large intestine",
    "leukemia": "leukaemia, myeloid",
    "lung_NSCLC": "NSCLC",
    "lung_SCLC": "SCLC",
    "ovary": "Ovary/Fallopian Tube, ovarian",
    "stomach": "gastric",
    "vulva": "Vulva/Vagina",
}
_SAME_AS_GDSC = {
    **{key(name): tissue for tissue in gdsc.TISSUES for name in (tissue, tissue_label(tissue))},
    **{key(name): tissue for tissue, names in _OTHER_NAMES.items() for name in names.split(", ")},
}
# Lineages that GDSC divides, and the tissue that each of DepMap's diseases in them is there.
_DIVIDED = {"esophagusstomach", "lymphoid", "haematopoieticandlymphoidtissue"}
_DISEASES = {
    "lung": {"non-small": "lung_NSCLC", "small cell|neuroendocrine": "lung_SCLC"},
    "esophagusstomach": {"stomach|gastric(?! adeno)": "stomach", "esophageal": "aero_dig_tract"},
    "lymphoid": {"myeloma": "myeloma", "leukemia": "leukemia", "lymphoma|mature": "lymphoma"},
}
# These words choose cohorts, so no tissue can go by them.
_RESERVED = (PAN_CANCER, "each")
_SIGN = re.compile(r"\+|[-−](?!\w)")


def tissue_ids(labels: pd.Series, file: str, report: Report) -> pd.Series:
    """The tissue id of each line that has one. `labels` may list a line more than once."""
    spellings = dict(_SAME_AS_GDSC)
    ids = {}
    for label in _known(labels):
        limits.check_name(label, f"A tissue in {file}")
        ids[label] = spellings.setdefault(key(label), label.upper() if label in _RESERVED else label)
    renamed = (f"{label} → {tissue}" for label, tissue in ids.items() if key(label) != key(tissue))
    report.tally("Tissues", "tissues renamed", "Given the name that GDSC's tissue has here", renamed)
    return _one_each(labels, ids, file, "tissue")


def narrowed(lineages: pd.Series, diseases: pd.Series, subtypes: pd.Series | str) -> list[str]:
    """Each lineage, or GDSC's tissue within it where the disease says which."""
    return [
        next((t for word, t in _DISEASES.get(key(lineage), {}).items() if re.search(word, disease)), lineage)
        for lineage, disease in zip(lineages, (diseases + " " + subtypes).str.casefold(), strict=True)
    ]


def is_broad(tissue: str, *, lineage: bool) -> bool:
    """Whether GDSC's tissue says more. A lab that writes "lung" means one cohort, and a public list does not."""
    return key(tissue) in _DIVIDED or (lineage and key(tissue) in ("lung", "uterus", "pleura"))


def subtype_ids(labels: pd.Series, file: str) -> pd.Series:
    """The subtype of each line that has one. Signs count, since ER+ is not ER-."""
    spellings: dict[tuple[str, ...], str] = {}
    ids = {
        label: spellings.setdefault((key(label), *_SIGN.findall(label)), label) for label in _known(labels)
    }
    return _one_each(labels, ids, file, "subtype")


def with_sizes(sizes: pd.Series) -> list[str]:
    return [f"{tissue_label(str(tissue))} ({size})" for tissue, size in sizes.sort_index().items()]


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
