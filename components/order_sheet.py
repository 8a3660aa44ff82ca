"""The lines to order for an experiment, from both ends of any ranking."""

from collections.abc import Sequence

import pandas as pd

from macau_explorer.components.line_tables import line_facts
from macau_explorer.components.page import Panel
from macau_explorer.engine.biomarkers.ordering import both_ends
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.data.subtypes import is_cosmic_id
from macau_explorer.engine.text import counted, few, sentences

_MUTATIONS_SHOWN = 4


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
    unnamed = [line for line in ranking.index if dataset.line_labels.get(line) == line and is_cosmic_id(line)]
    chosen = both_ends(ranking.drop(unnamed), each, measured)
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
        table=_narrowed(table),
        numbers=lambda: table,
        prose={header: 24 for header in ("Line", "Tissue", "Key mutations") if header in table},
        tones={"Expected": {ends[0]: "sensitive", ends[1]: "resistant"}},
        footer=footer,
    )


def _narrowed(table: pd.DataFrame) -> pd.DataFrame:
    """To fit the page, a line's id and its subtype go under its name and its tissue, and few mutations are named."""
    shown = table.copy()
    for lead, aside, prefix in (("Line", "COSMIC id", "COSMIC "), ("Tissue", "Subtype", "")):
        if lead in shown and aside in shown:
            shown[lead] += "\n" + prefix + shown.pop(aside)
    if "Key mutations" in shown:
        shown["Key mutations"] = [
            few(listed.split(", "), _MUTATIONS_SHOWN) for listed in shown["Key mutations"]
        ]
    return shown.reset_index(drop=True)


def ordered_lines(sheet: Panel) -> pd.Series:
    """The names of a sheet's lines, by the end that each is expected at."""
    assert sheet.numbers is not None
    return sheet.numbers().set_index("Expected")["Line"]
