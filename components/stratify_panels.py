"""The results of a Delta PA formula: its weights, its ranking, and how it fares against measurements."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import wording
from macau_explorer.components.elements import actions, button_link, card, note, signed
from macau_explorer.components.figures.bars import bars
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SENSITIVE, HIGH_IS_SYNERGISTIC
from macau_explorer.components.links import link
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.synergy_verdicts import figures
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.selection import strongest
from macau_explorer.engine.correlation import Correlation
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.synergy.delta_pa import GROUP_THRESHOLD, Formula
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.stratification import (
    Derivation,
    StratifySpec,
    against_measured,
    chosen_combinations,
    rank,
    sample_scores,
)
from macau_explorer.engine.synergy.threshold_tuning import FEWEST_LINES, tune
from macau_explorer.engine.synergy.verdicts import check_formula
from macau_explorer.engine.text import sentences

_MOST_BARS = 20


def weights_panel(view: StratifySpec, derived: Derivation) -> Panel:
    summed = derived.weights.sum()
    summed = summed[strongest(summed.to_frame(), _MOST_BARS)].sort_values(ascending=False)
    roles = np.select(
        [summed.index.isin(derived.formula.sensitive), summed.index.isin(derived.formula.resistant)],
        ["sensitive", "resistant"],
        "",
    )
    unit = wording.weight_unit(view)
    return Panel(
        key="weights",
        title=f"{' + '.join(derived.weights.index)}: summed weights",
        note="A group is the pathway at one end, and up to two more within its threshold of it.",
        figure=bars(summed, roles=roles, title=unit, ends=HIGH_IS_SENSITIVE),
        numbers=lambda: pd.DataFrame(
            {
                wording.feature_noun(view): summed.index,
                f"Summed weight [{unit}]": summed.to_numpy(),
                "Group": roles,
            }
        ),
        span=5,
    )


def ranking_panel(
    view: StratifySpec,
    formula: Formula,
    controls: Sequence[Component | None],
    *,
    supported: bool,
    scored_by: Measured | None,
) -> Block:
    toolbar = html.Div(list(controls), className="controls")
    try:
        ranked = rank(view, formula, scored_by=scored_by)
    except UserError as error:
        return card("Ranking", note(str(error)), toolbar, span=6)
    if ranked["delta_pa"].nunique() < 2:
        reason = (
            "No line is left to rank."
            if ranked.empty
            else "The formula gives every line the same value, so there is no ranking."
        )
        return card("Ranking", note(reason), toolbar, span=6)
    if view.samples:
        scaled = sentences(
            wording.samples_note(view, library.SAMPLES.load(view.samples)),
            sample_scores(view, formula).note(),
        )
    elif scored_by is not None:
        scaled = f"These are the lines of {scored_by.screen.title}, with its own pathway scores."
    else:
        scaled = f"Scores are z-scored within each {view.within} of the cohort."
    advice = "Test those at the top first." if supported else "No measurement supports this order."
    headers = {"name": "Sample" if view.samples else "Line", "delta_pa": "Delta PA"}
    headers |= {pathway: f"{pathway} (z)" for pathway in (*formula.sensitive, *formula.resistant)}
    return Panel(
        key="ranking",
        about={"Formula": str(formula), "Samples": view.samples, "Lines with": view.carrying},
        title=f"{view.samples or 'Lines'} ranked by Delta PA",
        note=(
            f"{advice} A higher Delta PA predicts more synergy than in the others, but not that there is any. "
            f"{scaled}"
        ),
        table=ranked.astype(dict.fromkeys(formula.terms, int)).rename(columns=headers),
        footer=[_carriers(ranked, formula), toolbar],
        span=6,
    )


def measured_panel(
    view: StratifySpec,
    formula: Formula,
    check: Correlation,
    controls: Sequence[Component | None],
    *,
    own_scores: bool,
) -> Block:
    title, toolbar = "Observed against predicted", html.Div(list(controls), className="controls")
    if check.problem:
        return card(title, note(check.problem), toolbar, span=6)
    measured = measured_in(view, view.screen)
    lines = against_measured(view, formula, measured, own_scores=own_scores)
    measure, otherwise = f"Observed [{measured.screen.measure}]", ""
    if measured.pathways is not None:
        other = check_formula(view, formula, measured, own_scores=not own_scores)
        source = (
            "the data set's pathway scores"
            if own_scores
            else "the screen's own pathway scores, as in the paper"
        )
        otherwise = "" if other.problem else f"With {source}, {figures(other, 'line')}."
    plot = Plot(measured.screen.title, lines.rename(columns={"delta_pa": "x", "observed": "y"}))
    return Panel(
        key="measured",
        about={"Formula": str(formula), "Screen": measured.screen.title, "Lines with": view.carrying},
        title=title,
        note=sentences("Each line's mean over the combinations included.", otherwise),
        figure=scatter(
            [plot], x_title="Delta PA → more synergy predicted", y_title=measure, y_ends=HIGH_IS_SYNERGISTIC
        ),
        numbers=lambda: lines.rename(columns={"name": "Line", "delta_pa": "Delta PA", "observed": measure}),
        footer=[_carriers(lines, formula), toolbar],
        span=6,
    )


def order_panel(
    view: StratifySpec, formula: Formula, *, supported: bool, scored_by: Measured | None
) -> Panel | None:
    """The ranking's two ends. Measurements help to choose among them only if they support the formula."""
    try:
        ranking = None if view.samples else rank(view, formula, scored_by=scored_by)["delta_pa"]
    except UserError:
        # The ranking's own card says why.
        return None
    if ranking is None or ranking.nunique() < 2:
        return None
    columns, observed, lines = ranking.to_frame("Delta PA"), None, None
    if view.screen:
        measured = measured_in(view, view.screen)
        # So does the card of the check.
        with suppress(UserError):
            observed = measured.observed(chosen_combinations(view, measured), at_least=view.at_least)
            columns[f"Measured [{measured.screen.measure}]"], lines = observed, measured.lines
    return order_sheet(
        view.data(),
        ranking,
        columns,
        note="The lines at both ends of Delta PA."
        if supported
        else "These lines would put the formula to the test. No measurement says that it is right about them.",
        ends=("More synergy", "Less synergy"),
        measured=observed if supported else None,
        mutations=formula.terms,
        lines=lines,
    )


def tuning_panel(view: StratifySpec, screen: str) -> Block:
    title, measured = "Thresholds tuned by leaving one target pair out", measured_in(view, screen)
    tuning = tune(view.fit_spec(), measured)
    best = tuning.best(without=chosen_combinations(view, measured))
    if best is None or tuning.held_out.empty:
        return card(
            title,
            note(
                "Tuning needs other target pairs with a determined model, each measured in "
                f"{FEWEST_LINES} lines or more."
            ),
        )
    table = tuning.held_out
    headers = [
        "Target A",
        "Target B",
        "Sensitive threshold",
        "Resistant threshold",
        f"r at {GROUP_THRESHOLD}",
        "r when tuned",
    ]
    adopt = link(
        "stratify",
        view,
        sensitive_threshold=best[0],
        resistant_threshold=best[1],
        sensitive=None,
        resistant=None,
    )
    return Panel(
        key="tuning",
        about={"Pair": "", "Screen": measured.screen.title},
        title=title,
        note=(
            "Each pair is scored with the thresholds that do best on the pairs that share no combination "
            f"with it. Over {len(table)} pairs the mean r is {signed(table['default_r'].mean())} at the "
            f"default and {signed(table['tuned_r'].mean())} when tuned."
        ),
        table=table.set_axis(headers, axis=1),
        footer=actions(button_link(f"Use {best[0]} and {best[1]} for this pair", adopt, primary=True)),
    )


def _carriers(lines: pd.DataFrame, formula: Formula) -> Component | None:
    counts = [f"{term}: {lines[term].sum():.0f} of {len(lines)} lines" for term in formula.terms]
    return note(f"Carriers of {'; '.join(counts)}.") if counts else None
