"""Tables with a row for each cell line."""

from collections.abc import Sequence

import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.page import Panel
from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import MUTATIONS, Dataset, subtype_label, tissue_label
from macau_explorer.engine.data.drivers import alterations_of, known_genes
from macau_explorer.engine.data.subtypes import is_cosmic_id
from macau_explorer.engine.text import few

ALL_MUTATIONS = "All mutations"
_KEY_MUTATIONS, _LINES_SHOWN = 4, 120


def lines_table(
    dataset: Dataset, key: str, title: str, columns: pd.DataFrame, mutations: Sequence[str] = ()
) -> Panel:
    """`columns` is by line id, in the order of the table. `mutations` are named first."""

    def table(lines: pd.Index) -> pd.DataFrame:
        about = line_facts(dataset, lines, mutations)
        return pd.concat([about.pop("Line"), columns.loc[lines], about], axis=1).reset_index(drop=True)

    return Panel(
        key=key,
        title=title,
        table=table(columns.index[:_LINES_SHOWN]).drop(columns=ALL_MUTATIONS, errors="ignore"),
        numbers=lambda: table(columns.index),
        rows=len(columns),
    )


def line_facts(
    dataset: Dataset, ids: pd.Index, mutations: Sequence[str] = (), lines: pd.DataFrame | None = None
) -> pd.DataFrame:
    """By line id, the columns that tell a person which line it is. Those that would be empty are left out."""
    names, tissues = dataset.line_labels.reindex(ids), dataset.lines.tissue.reindex(ids)
    if lines is not None:
        names, tissues = names.fillna(lines["name"]), tissues.fillna(lines["tissue"])
    carried = alterations_of(dataset, ids, mutations).map(lambda features: _named(features, mutations))
    unknown = "Not sequenced" if MUTATIONS in dataset.line_features else ""
    table = pd.DataFrame(
        {
            "Line": names.fillna(ids.to_series()),
            "Tissue": tissues.fillna("").map(lambda tissue: tissue and tissue_label(tissue)),
            "Subtype": dataset.subtypes.reindex(ids, fill_value="").map(subtype_label),
            "Key mutations": carried.map(lambda names: few(names, _KEY_MUTATIONS)).reindex(
                ids, fill_value=unknown
            ),
            "COSMIC id" if all(map(is_cosmic_id, ids)) else "Id": ids,
            ALL_MUTATIONS: carried.map(", ".join).reindex(ids, fill_value=unknown),
        },
        ids,
    )
    return table.loc[:, (table != "").any()]


def _named(carried: Sequence[str], first: Sequence[str]) -> list[str]:
    """Of the many copy-number changes, only the well-known ones and those that the experiment is about."""
    named = [
        claims.short_label(feature)
        for feature in carried
        if feature in first or known_genes(feature) or alteration(feature).change not in ("gain", "loss")
    ]
    return list(dict.fromkeys(named)) or ["None listed"]
