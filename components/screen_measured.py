"""What a screen measured, and how its known drugs agree with the reference."""

import functools

import numpy as np
import pandas as pd
from dash.development.base_component import Component
from scipy.cluster import hierarchy

from macau_explorer.components.elements import actions, button_link, card, note, signed
from macau_explorer.components.figures.heatmap import heatmap
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.screen_view import ScreenView
from macau_explorer.engine.curves import table as curves
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.reference.agreement import Match, agreement, by_drug
from macau_explorer.engine.reference.overlap import FEWEST_LINES, Overlap
from macau_explorer.engine.reference.profiles import standardised
from macau_explorer.engine.text import counted, sentences

_MOST_DRUGS, _MOST_LINES = 40, 60
_LEAST_HEIGHT, _TALLEST_ROW = 220, 36
_TONES = {Match.AGREES: "good", Match.DISAGREES: "caution"}


def matrix(view: ScreenView) -> Panel:
    dataset = view.data()
    shown = _arranged(dataset)
    drugs, lines = shown.index, shown.columns
    measured = dataset.response.loc[drugs, lines].to_numpy(float)
    units = dataset.measures[drugs].to_numpy(str)[:, None]
    is_cut = shown.shape != (len(dataset.response), len(dataset.measured_lines))
    figure = heatmap(
        shown.rename(index=dataset.drug_labels, columns=dataset.line_labels),
        scale_title="SD of the drug",
        limit=2.5,
        digits=1,
        details=np.where(np.isnan(measured), "", np.char.add(np.char.mod("%.3g ", measured), units)),
        clicks=([{"drug": drug, "like": ""} for drug in drugs], [{} for _ in lines]),
        row_height=20,
    )
    # The heatmap's least height would make towers of a few drugs.
    figure["layout"]["height"] -= max(_LEAST_HEIGHT - _TALLEST_ROW * len(drugs), 0)
    return Panel(
        key="measured",
        title="What was measured",
        note=sentences(
            "Each drug is scaled by itself, and like drugs and lines are side by side. Blank cells were not measured.",
            f"These are the {counted(len(drugs), 'drug')} and {counted(len(lines), 'line')} with the most "
            "measurements; the CSV has all." if is_cut else "",
        ),
        figure=figure,
        numbers=lambda: _long(dataset),
        reveals="panel-like",
        footer=_to_curves(view) if dataset.curves else None,
    )  # fmt: skip


def _to_curves(view: ScreenView) -> Component:
    """The area of a poor fit is stored like any other, and everything on the page rests on it."""
    poor = int((curves.stored(view.data(), curves.FITS)["flag"] == curves.POOR).sum())
    label = f"Check its curves ({counted(poor, 'poor fit')})" if poor else "Check its curves"
    return actions(button_link(label, link("curves", dataset=view.dataset, flagged=bool(poor) or None)))


@functools.lru_cache(maxsize=4)
def _arranged(dataset: Dataset) -> pd.DataFrame:
    response = dataset.response[dataset.measured_lines]
    scaled = pd.DataFrame(standardised(-response.to_numpy(float)), response.index, response.columns)
    scaled = scaled.loc[scaled.count(axis=1).nlargest(_MOST_DRUGS).index]
    scaled = scaled[scaled.count().nlargest(_MOST_LINES).index]
    filled = scaled.fillna(0).to_numpy()
    return scaled.iloc[_clustered(filled), _clustered(filled.T)]


def _clustered(rows: np.ndarray) -> np.ndarray:
    if len(rows) < 3:
        return np.arange(len(rows))
    return np.asarray(hierarchy.leaves_list(hierarchy.linkage(rows, "average", optimal_ordering=True)))


def _long(dataset: Dataset) -> pd.DataFrame:
    values = dataset.response.stack().dropna()
    drugs, lines = (values.index.get_level_values(level) for level in (0, 1))
    return pd.DataFrame(
        {
            "Drug": dataset.drug_labels[drugs].array,
            "Line": dataset.line_labels[lines].array,
            "Response": values.array,
            "Unit": dataset.measures[drugs].array,
        }
    )


def known_drugs(view: ScreenView) -> Block:
    shared = view.overlap()
    title = "Do the known drugs behave as they should?"
    if (table := _agreement_table(shared)).empty:
        why = (
            f"was measured in {shared.reference.title} on {FEWEST_LINES} of the same lines"
            if len(shared.compounds)
            else f"is in {shared.reference.title}, by name or synonym"
        )
        return card(
            title, note(f"None of these drugs {why}. One or two known drugs in a screen check the assay.")
        )
    ids = dict(zip(table["Drug"], table.index, strict=True))
    return Panel(
        key="agreement",
        title=title,
        note=sentences(
            f"r is the correlation with the same compound in {shared.reference.title}, on the same lines.",
            "A drug that disagrees deserves a look at its stock, doses and labels. One that kills no line has little "
            "to agree on, and stays unclear.",
        ),
        table=table.reset_index(drop=True),
        links={"Drug": lambda row: view.to_drug(ids[row["Drug"]])},
        tones={"Verdict": {match.capitalize(): tone for match, tone in _TONES.items()}},
        reveals="panel-like",
    )


@functools.lru_cache(maxsize=4)
def _agreement_table(shared: Overlap) -> pd.DataFrame:
    drugs, pairs = (
        by_drug(shared),
        agreement(shared).groupby(["drug", "screen"], sort=False)["r"].mean().reset_index(),
    )
    texts = pd.Series(
        [f"{pair.screen} {signed(pair.r)}" for pair in pairs.itertuples()], pairs["drug"], dtype=str
    )
    return pd.DataFrame(
        {
            "Drug": shared.dataset.drug_labels[drugs.index],
            "Verdict": drugs["match"].str.capitalize(),
            "r": drugs["r"],
            "Lines": drugs["lines"],
            "In each screen": texts.groupby(level=0).agg(" · ".join),
            "r between those screens": drugs["usual"],
        },
        drugs.index,
    )
