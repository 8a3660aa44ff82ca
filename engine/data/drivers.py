"""Which of a line's mutations people want to see first."""

from collections.abc import Sequence

import pandas as pd

from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import MUTATIONS, Dataset

# Genes that cell lines are commonly chosen by. The list is model-labelled, and only sets an order.
_WELL_KNOWN = """
KRAS NRAS HRAS BRAF EGFR ERBB2 ALK MET FLT3 KIT BCR EWSR1 PIK3CA PTEN TP53 RB1 STK11 KEAP1 NF1 APC CTNNB1 BRCA1
BRCA2 IDH1 CDKN2A SMAD4 VHL
""".split()  # noqa: SIM905
_ORDER = {gene: place for place, gene in enumerate(_WELL_KNOWN)}


def alterations_of(dataset: Dataset, lines: Sequence[str], first: Sequence[str] = ()) -> pd.Series:
    """By line id, the features that it carries: those in `first`, well-known mutations, others, then copy number.

    Lines that were not sequenced are left out.
    """
    table = dataset.line_features.get(MUTATIONS, pd.DataFrame())

    def place(feature: str) -> tuple[bool, bool, int]:
        change, _, genes = alteration(feature)
        known = min((_ORDER.get(gene, len(_ORDER)) for gene in genes), default=len(_ORDER) + 1)
        return feature not in first, change in ("gain", "loss"), known

    sequenced = table.loc[table.index.intersection(lines)].dropna(how="all")
    carried = sequenced.loc[:, (sequenced == 1).any()]
    names = pd.Index(sorted(carried.columns, key=place))
    return pd.Series([names[row == 1].tolist() for row in carried[names].to_numpy()], sequenced.index, object)
