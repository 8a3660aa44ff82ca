"""The lines to order for an experiment, from both ends of any ranking."""

from collections.abc import Sequence

import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.page import Panel
from macau_explorer.engine.biomarkers.ordering import both_ends
from macau_explorer.engine.data.dataset import MUTATIONS, Dataset, subtype_label, tissue_label
from macau_explorer.engine.data.drivers import alterations_of
from macau_explorer.engine.data.subtypes import is_cosmic_id
from macau_explorer.engine.text import counted, few, sentences

_MUTATIONS_NAMED = 5


def order_sheet(
    dataset: Dataset,
    ranking: pd.Series,
    columns: pd.DataFrame,
    *,
    note: str,
    ends: tuple[str, str] = ("Sensitive", "Resistant"),
    each: int = 3,
    measured: pd.Series | None = None,
    mutations: Sequence[str] = (),
    lines: pd.DataFrame | None = None,
    footer: object = None,
) -> Panel | None:
    """All tables are by line id. None if there are too few lines to have two ends.

    ranking    its highest lines are expected at the first of `ends`
    columns    what the sheet says of a line's predicted and measured response; its headers carry the units
    measured   higher towards the first end; lines whose measurement agrees with the ranking are preferred
    mutations  those that the experiment is about, which are named first
    lines      the name and tissue of any lines that the data set lacks
    """
    chosen = both_ends(ranking, each, measured)
    if chosen.empty:
        return None
    about = line_facts(dataset, chosen.index, mutations, lines)
    expected = chosen["is_high"].map({True: ends[0], False: ends[1]})
    table = pd.concat(
        [about.pop("Line"), expected.rename("Expected"), columns.reindex(chosen.index), about], axis=1
    )
    doubts = ""
    if measured is not None and (unsure := chosen.index[chosen["borne_out"] != 1]).size:
        doubts = f"No measurement bears this out for {', '.join(table['Line'][unsure])}."
    return Panel(
        key="order",
        title=f"Order sheet: {counted(len(table), 'line')}",
        note=sentences(note, doubts),
        table=table.reset_index(drop=True),
        prose={header: 24 for header in ("Subtype", "Key mutations") if header in table},
        tones={"Expected": {ends[0]: "sensitive", ends[1]: "resistant"}},
        footer=footer,
    )


def line_facts(
    dataset: Dataset, ids: pd.Index, mutations: Sequence[str] = (), lines: pd.DataFrame | None = None
) -> pd.DataFrame:
    """By line id, the columns that tell a person which line it is. Those that would be empty are left out."""
    names, tissues = dataset.line_labels.reindex(ids), dataset.lines.tissue.reindex(ids)
    if lines is not None:
        names, tissues = names.fillna(lines["name"]), tissues.fillna(lines["tissue"])
    carried = alterations_of(dataset, ids, mutations).map(
        lambda features: _key_mutations(features, mutations)
    )
    table = pd.DataFrame(
        {
            "Line": names.fillna(ids.to_series()),
            "Tissue": tissues.fillna("").map(lambda tissue: tissue and tissue_label(tissue)),
            "Subtype": dataset.subtypes.reindex(ids, fill_value="").map(subtype_label),
            "Key mutations": carried.reindex(ids, fill_value="Not sequenced" if len(carried) else ""),
            "COSMIC id" if all(map(is_cosmic_id, ids)) else "Id": ids,
        },
        ids,
    )
    return table.loc[:, (table != "").any()]


def _key_mutations(carried: Sequence[str], first: Sequence[str]) -> str:
    """Of the many copy-number changes, only those that the experiment is about."""
    named = [
        claims.feature_label(MUTATIONS, feature).removeprefix("mutant ")
        for feature in carried
        if feature in first or not feature.startswith(("gain:", "loss:"))
    ]
    return few(named, _MUTATIONS_NAMED) or "None listed"
