"""The lines to order for an experiment, from both ends of any ranking."""

from collections.abc import Sequence

import pandas as pd

from macau_explorer.components.line_tables import ALL_MUTATIONS, line_facts
from macau_explorer.components.page import Panel
from macau_explorer.engine.biomarkers.ordering import both_ends
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.data.subtypes import is_cosmic_id
from macau_explorer.engine.text import counted, sentences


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
    # The public lists give a few lines no name, so nobody could order them.
    unnamed = filter(is_cosmic_id, ranking.index[dataset.line_labels.reindex(ranking.index) == ranking.index])
    chosen = both_ends(ranking.drop(list(unnamed)), each, measured)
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
    # To fit the page. The CSV has them.
    unshown = [ALL_MUTATIONS, *(["Tissue"] if "Subtype" in table and table["Subtype"].all() else [])]
    return Panel(
        key="order",
        title=f"Order sheet: {counted(len(table), 'line')}",
        note=sentences(note, doubts),
        table=table.drop(columns=unshown, errors="ignore").reset_index(drop=True),
        numbers=lambda: table,
        prose={header: 24 for header in ("Subtype", "Key mutations") if header in table},
        tones={"Expected": {ends[0]: "sensitive", ends[1]: "resistant"}},
        footer=footer,
    )


def ordered_lines(sheet: Panel) -> pd.Series:
    """The names of a sheet's lines, by the end that each is expected at."""
    assert sheet.table is not None
    return sheet.table.set_index("Expected")["Line"]
