"""Panels on measured combinations: their ranking, the screens' agreement, markers, and one pair's lines."""

import numpy as np
import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.combination_links import predicted_link, untested_link
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    facts,
    interval,
    note,
    probability,
    signed,
)
from macau_explorer.components.entity_links import entity_link, linker
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SYNERGISTIC
from macau_explorer.components.grid import ROWS_SHOWN
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link, links_from
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.views import FitView
from macau_explorer.engine.data.combination_screens import naming_note
from macau_explorer.engine.data.dataset import PATHWAYS, tissue_label
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.synergy import markers
from macau_explorer.engine.synergy.selection import Selection
from macau_explorer.engine.synergy.stand_ins import FEWEST_COMBINATIONS
from macau_explorer.engine.text import counted, sentences

_ELSEWHERE = "Percentile in other screens"
_NEAREST = 5
_MARKERS_SHOWN = 100


def ranking_panel(view: FitView, selection: Selection, subject: str) -> Panel:
    screen, table = selection.measured.screen, _pair_rows(selection, selection.pair_table(ROWS_SHOWN))
    names = dict(zip(table["Pair"], table.index, strict=True))
    to_pair = links_from("combinations", view, pair=None, feature=None)
    clear, untested = (selection.pairs["low"] > 0).sum(), untested_link(view, selection)
    return Panel(
        key="pairs",
        title=f"Measured pairs{subject}: {view.cohort_label()}, {screen.title}",
        note=sentences(
            f"The interval lies above zero for {clear:,} of {counted(len(selection.pairs), 'pair')}."
            if clear
            else "None of these pairs is clearly synergistic: no interval lies above zero.",
            "Higher is more synergistic. A pair with few lines, or with lines that disagree, is drawn towards the "
            "screen's average, and the order is by the low end of the interval.",
            "In another screen, the percentile 100 is the most synergistic pair."
            if _ELSEWHERE in table
            else "",
            naming_note(screen),
            "Click a pair for its lines.",
        ),
        table=table,
        prose={"Pair": 56, "Highest in": 40, _ELSEWHERE: 46},
        rows=len(selection.pairs),
        numbers=lambda: _pair_numbers(selection),
        links={"Pair": lambda row: to_pair(pair=names[row["Pair"]])},
        reveals="panel-lines",
        footer=actions(button_link("Predict the pairs that were not measured", untested))
        if untested
        else None,
    )


def screens_panel(view: FitView, selection: Selection) -> Panel | None:
    found = selection.screen_table()
    if len(found) < 2:
        return None
    headers = {
        "title": "Screen", "measure": "Score", "pairs": "Pairs", "lines": "Lines",
        "same_drugs": "Pairs of the same drugs",
        "same_drugs_spearman": "Spearman r, same drugs", "same_targets": "Pairs with the same targets",
        "same_targets_spearman": "Spearman r, same targets",
    }  # fmt: skip
    names = dict(zip(found["title"], found.index, strict=True))
    return Panel(
        key="screens",
        title=f"Agreement of {selection.measured.screen.title} with the other screens",
        note=(
            "Scores of different screens are never pooled. Each r compares two rankings, over all the pairs that "
            "they share in this cohort: near 0, a pair that leads in one is no likelier to lead in the other. Click "
            "a screen for its own ranking."
        ),
        table=found.dropna(axis=1, how="all").rename(columns=headers),
        links={
            "Screen": lambda row: link(
                "combinations", view, screen=names[row["Screen"]], pair=None, feature=None
            )
        },
        reveals="panel-pairs",
    )


def markers_panel(view: FitView, selection: Selection) -> Block:
    title = "Pathways and mutations that go with synergy"
    try:
        tested = selection.marker_table()
    except Pending as pending:
        return card(title, job_box(pending.tasks, "Test them", automatic=True))
    found = tested[tested["found"]]
    everywhere = link("combinations", view, tissue="all", merge=None, mutation=None, wild_type=None)
    wider = (
        None
        if view.tissue == "all" or len(found)
        else actions(button_link("Test in all tissues", everywhere))
    )
    if tested.empty:
        return card(
            title, note("Too few of these lines share a subtype and have features to be tested."), wider
        )
    listed = found if len(found) else tested.head(_NEAREST)
    shown = listed.head(_MARKERS_SHOWN)
    table = _marker_rows(selection, shown)
    to_pair = links_from("combinations", view, pair=None, feature=None)
    to_group = links_from("combinations", view, pair=None, feature=None, drug=None, target=None)
    choices = [
        to_pair(pair=row.subject, feature=row.feature)
        if row.level == markers.PAIR
        else to_group(**{row.level: row.subject})
        for row in shown.itertuples()
    ]
    opens = dict(zip(zip(table["Synergy of"], table["Feature"], strict=True), choices, strict=True))
    to_feature = linker(view, "feature")
    features = dict(zip(table["Feature"], shown["feature"], strict=True))
    verdict = (
        f"{counted(len(found), 'find')} at q < {FOUND_BELOW}."
        if len(found)
        else f"Nothing is found at q < {FOUND_BELOW}. These come nearest, and are unproven."
    )
    return Panel(
        key="markers",
        title=title,
        note=(
            f"{verdict} Lines are compared within their subtype, beyond their synergy with pairs in general. An "
            "effect is for one standard deviation of a pathway, or for having the mutation; above zero is more synergy."
        ),
        table=table,
        rows=len(listed),
        numbers=lambda: _marker_rows(selection, listed),
        probabilities=["p", "q"],
        links={
            "Synergy of": lambda row: opens[row["Synergy of"], row["Feature"]],
            "Feature": lambda row: to_feature(features[row["Feature"]]),
        },
        reveals="panel-lines",
        footer=wider,
    )


def lines_panel(view: FitView, selection: Selection, pair: str) -> Panel:
    measured, row = selection.measured, selection.pairs.loc[pair]
    scores, drugs = (
        measured.synergy.loc[pair].dropna().sort_values(ascending=False),
        row[["drug_a", "drug_b"]].tolist(),
    )
    lines = measured.lines.loc[scores.index]
    table = pd.DataFrame(
        {
            "Line": lines["name"],
            "Tissue": lines["tissue"].map(tissue_label),
            f"Measured [{measured.screen.measure}]": scores,
        }
    )
    figures = {"Estimate": signed(row["synergy"])}
    if pd.notna(row["low"]):
        figures["95% interval"] = interval(row["low"], row["high"])
    figures["Plain mean"] = signed(row["mean"])
    compounds = view.data().drugs["compound"].drop_duplicates()
    pages = [
        button_link(f"About {drug}", entity_link(view, "drug", known))
        for drug in drugs
        for known in compounds.index[compounds == measured.compounds[drug]]
    ]
    learnt = len(measured.drugs) >= FEWEST_COMBINATIONS
    return Panel(
        key="lines",
        title=f"{' + '.join(drugs)}: {counted(len(table), 'line')}",
        about={"Pair": " + ".join(drugs)},
        note="Each is a single measurement. The lines to test also draw on how related pairs did in each line.",
        table=table,
        footer=[
            facts(figures),
            actions(
                button_link("Lines to test", predicted_link(view, selection.screen, drugs), primary=True)
                if learnt
                else None,
                *pages,
            ),
        ],
        span=5,
    )


def feature_panel(view: FitView, selection: Selection, pair: str, feature: str) -> Panel | None:
    """By default the pair's best find, or else its best pathway. None until the pair has been tested."""
    measured = selection.measured
    try:
        tested = markers.read_markers(selection.spec, selection.screen)
    except Pending:
        return None
    own = tested[(tested["subject"] == pair) & (tested["level"] == markers.PAIR)]
    if own.empty:
        return None
    row = own.iloc[
        np.lexsort([own["kind"] != PATHWAYS, own["q"] >= FOUND_BELOW, own["feature"] != feature])[0]
    ]
    values = markers.features(selection.spec, measured, row["kind"])[row["feature"]]
    points = pd.DataFrame(
        {"name": measured.lines["name"], "x": values, "y": measured.synergy.loc[pair]}
    ).dropna()
    name, drugs = claims.feature_label(row["kind"], row["feature"]), " + ".join(measured.drugs.loc[pair])
    x_title = f"{name} → more active" if row["kind"] == PATHWAYS else f"{name} (1 has it)"
    y_title = f"Measured [{measured.screen.measure}]"
    effect = f"{signed(row['effect'])} ({interval(row['low'], row['high'])})"
    caption = f"Within subtypes, effect {effect}, q = {probability(row['q'])}"
    return Panel(
        key="feature",
        title=f"{drugs} against {name}",
        about={"Pair": drugs, "Feature": row["feature"]},
        note=sentences(
            "This marker is found."
            if row["q"] < FOUND_BELOW
            else "Unproven: this is the best of many tests, some of which look as good by chance.",
            "The dots and their line are as measured, with differences between subtypes left in.",
        ),
        figure=scatter(
            [Plot(counted(len(points), "line"), points, caption=caption)],
            x_title=x_title,
            y_title=y_title,
            y_ends=HIGH_IS_SYNERGISTIC,
        ),
        numbers=lambda: points.set_axis(["Line", name, y_title], axis=1),
        span=7,
    )


def _pair_rows(selection: Selection, pairs: pd.DataFrame) -> pd.DataFrame:
    first, second = (pairs[f"targets_{side}"].replace("", "no target known") for side in "ab")
    table = pd.DataFrame(
        {
            "Pair": pairs["drug_a"] + " + " + pairs["drug_b"] + "\n" + first + " + " + second,
            "Lines": pairs["lines"],
            f"Estimate [{selection.measured.screen.measure}]": pairs["synergy"],
            "95% low": pairs["low"],
            "95% high": pairs["high"],
            "Highest in": pairs["best_lines"],
        }
    )
    elsewhere = [
        [
            f"{title}: {percentile:.0f} ({matched})" if pd.notna(percentile) else ""
            for percentile, matched in pairs[[f"percentile_{name}", f"matched_{name}"]].to_numpy()
        ]
        for name, title in selection.titles().items()
    ]
    if any(map(any, elsewhere)):
        table[_ELSEWHERE] = ["; ".join(filter(None, cells)) for cells in zip(*elsewhere, strict=True)]
    return table


def _pair_numbers(selection: Selection) -> pd.DataFrame:
    """Every row, and in columns of their own what the page runs together or leaves out."""
    pairs = selection.pair_table()
    headers = {
        "drug_a": "Drug A", "drug_b": "Drug B", "mean": f"Plain mean [{selection.measured.screen.measure}]",
        "percentile": "Percentile",
        **{f"percentile_{name}": f"Percentile in {title}" for name, title in selection.titles().items()},
    }  # fmt: skip
    table = _pair_rows(selection, pairs).join(pairs[list(headers)].rename(columns=headers))
    return table.assign(Pair=table["Pair"].str.replace("\n", " · "))


def _marker_rows(selection: Selection, rows: pd.DataFrame) -> pd.DataFrame:
    drugs = selection.measured.drugs.reindex(rows["subject"]).set_axis(rows.index)
    subjects = rows["subject"].case_when(
        [
            (rows["level"] == markers.PAIR, drugs["drug_a"] + " + " + drugs["drug_b"]),
            (rows["level"] == markers.DRUG, "All pairs with " + rows["subject"]),
            (rows["level"] == markers.TARGET, "All pairs that hit " + rows["subject"]),
        ]
    )
    headers = {
        "lines": "Lines", "effect": f"Effect [{selection.measured.screen.measure}]", "low": "95% low",
        "high": "95% high", "p": "p", "q": "q",
    }  # fmt: skip
    named = {
        "Synergy of": subjects,
        "Feature": list(map(claims.feature_label, rows["kind"], rows["feature"])),
    }
    return pd.DataFrame(named).join(rows[list(headers)].rename(columns=headers))
