"""Which of a line's mutations people want to see first."""

import functools
from collections.abc import Sequence

import pandas as pd

from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import MUTATIONS, Dataset

# Genes that cell lines are commonly chosen by. The list is model-labelled, and only sets an order.
_WELL_KNOWN = """
KRAS NRAS HRAS BRAF EGFR ERBB2 ALK MET FLT3 KIT BCR EWSR1 PIK3CA PTEN TP53 RB1 STK11 KEAP1 NF1 APC CTNNB1 BRCA1
BRCA2 IDH1 CDKN2A SMAD4 VHL
""".split()  # noqa: SIM905
_COPY_NUMBER = {
    "gain": (
        "ERBB2",
        "EGFR",
        "MET",
        "MYC",
        "MYCN",
        "KRAS",
        "CCND1",
        "CCNE1",
        "CDK4",
        "MDM2",
        "FGFR1",
        "FGFR2",
    ),
    "loss": ("CDKN2A", "PTEN", "RB1", "SMAD4", "STK11"),
}
# A mutation nearly defines a subtype if the subtype has this share of its carriers, and is half made of them.
_MOSTLY = 0.8
_ORDER = {gene: place for place, gene in enumerate(_WELL_KNOWN)}


def known_genes(feature: str) -> list[str]:
    """Of a copy-number segment's genes, those that are well known for this change."""
    change, _, genes = alteration(feature)
    return [gene for gene in _COPY_NUMBER.get(change, ()) if gene in genes]


def typical_subtype(dataset: Dataset, mutation: str) -> str:
    """The subtype that this mutation nearly defines, as BCR-ABL does CML, or ""."""
    return _typical_subtypes(dataset).get(mutation, "")


def marker_of(dataset: Dataset, subtype: str) -> str:
    """A mutation that nearly defines this subtype, or ""."""
    return next((mutation for mutation, own in _typical_subtypes(dataset).items() if own == subtype), "")


@functools.lru_cache(maxsize=4)
def _typical_subtypes(dataset: Dataset) -> dict[str, str]:
    carried = dataset.line_features.get(MUTATIONS, pd.DataFrame()) == 1
    groups = carried.groupby(dataset.subtypes.reindex(carried.index))
    counts = groups.sum()
    defines = (counts >= _MOSTLY * carried.sum()) & (groups.mean() >= 0.5) & (counts > 2)
    return {str(name): str(marks.idxmax()) for name, marks in defines.loc[:, defines.any()].items()}


def alterations_of(dataset: Dataset, lines: Sequence[str], first: Sequence[str] = ()) -> pd.Series:
    """By line id, the features that it carries: those in `first`, well-known changes, other mutations, then the rest.

    Lines that were not sequenced are left out.
    """
    table = dataset.line_features.get(MUTATIONS, pd.DataFrame())

    def place(feature: str) -> tuple[bool, bool, int]:
        change, _, genes = alteration(feature)
        known = min((_ORDER.get(gene, len(_ORDER)) for gene in genes), default=len(_ORDER) + 1)
        if change in _COPY_NUMBER:
            return feature not in first, not known_genes(feature), len(_ORDER) - 1
        return feature not in first, False, known

    sequenced = table.loc[table.index.intersection(lines)].dropna(how="all")
    carried = sequenced.loc[:, (sequenced == 1).any()]
    names = pd.Index(sorted(carried.columns, key=place))
    return pd.Series([names[row == 1].tolist() for row in carried[names].to_numpy()], sequenced.index, object)
