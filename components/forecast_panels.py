"""A combination screen's predicted pairs, and one pair's lines, each under its held-out verdict."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import notice
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Block, Panel, RowLink
from macau_explorer.components.views import FitView
from macau_explorer.engine.data.combination_screens import naming_note
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.synergy.predicted.forecast import Forecast
from macau_explorer.engine.synergy.predicted.held_out import DELTA_PA, METHODS, MODEL, NEW_PAIRS
from macau_explorer.engine.synergy.predicted.line_choice import LineChoice
from macau_explorer.engine.synergy.predicted.skill import OF_LINES, OF_PAIRS, Skill, Skills
from macau_explorer.engine.synergy.predicted.verdicts import NAMES, Verdict, verdict
from macau_explorer.engine.text import counted, few, sentences

HERE, ELSEWHERE, UNTESTED = "Measured", "In other lines", "Untested"
_TONES = {HERE: "good", ELSEWHERE: "info", UNTESTED: "caution"}
_ENDS = ("less synergy", "more synergy")
_PAIRS_SHOWN, _PAIRS_DRAWN = 200, 12
_SKILL_NOTE = (
    "Correlation with held-out scores, after each line’s mean is removed, with its 95% interval. Chance is 0."
)


def pair_blocks(
    view: FitView, forecast: Forecast, ranking: pd.DataFrame, note: str, to_lines: RowLink
) -> list[Block]:
    """`to_lines` is given the columns Drug A and Drug B."""
    shown = _pair_table(forecast, ranking.head(_PAIRS_SHOWN))
    top, drugs = ranking.head(_PAIRS_DRAWN), ["Drug A", "Drug B"]
    labels = top["drug_a"] + " + " + top["drug_b"] + np.where(top["lines_measured"], " (measured)", "")
    return [
        _verdict(verdict(forecast.skills, OF_PAIRS, NEW_PAIRS, tissue=view.tissue)),
        Panel(
            key="pairs",
            title=f"Pairs by predicted synergy: {view.cohort_label()}",
            note=sentences(
                note, naming_note(forecast.task.combinations()), "Click a pair for the lines to test it in."
            ),
            table=shown,
            rows=len(ranking),
            numbers=lambda: _pair_table(forecast, ranking),
            tones={"Status": _TONES},
            links=dict.fromkeys(drugs, to_lines),
            prose={"Targets": 30},
        ),
        Panel(
            key="top",
            title=f"The first {len(top)}",
            note="With 95% intervals. Those that overlap are not told apart.",
            figure=intervals(
                {"Predicted": top.rename(columns={"predicted": "value"}).set_index(labels)},
                title=f"Predicted mean [{_measure(forecast)}]",
                ends=_ENDS,
                links=list(map(to_lines, shown.head(_PAIRS_DRAWN)[drugs].to_dict("records"))),
            ),
            numbers=lambda: shown.head(_PAIRS_DRAWN),
            span=7,
        ),
        _skill_panel(view, forecast.skills, OF_PAIRS, NEW_PAIRS, METHODS[NEW_PAIRS]),
    ]


def line_blocks(view: FitView, forecast: Forecast, choice: LineChoice, pair: str) -> list[Block]:
    ranked, measure = choice.table, _measure(forecast)
    known = forecast.task.measured().lines
    names = view.data().line_labels.reindex(ranked.index).fillna(known["name"])
    columns = ranked[["predicted", "low", "high", "measured"]].set_axis(
        [f"{'Predicted' if choice.method == MODEL else 'Model'} [{measure}]", "Low", "High", "Measured"],
        axis=1,
    )
    if choice.method != MODEL:
        columns.insert(0, choice.method, ranked["score"])
    if ranked["measured"].isna().all():
        columns = columns.drop(columns="Measured")
    table = pd.concat([names.rename("Line"), columns], axis=1)
    if view.tissue == PAN_CANCER or view.merge:
        tissues = pd.Series(forecast.described.tissues, forecast.lines)[ranked.index]
        table.insert(1, "Tissue", tissues.map(tissue_label))
    found = verdict(choice.skills, OF_LINES, choice.setting, choice.method, view.tissue)
    measured = ranked["measured"].count()
    return [
        _verdict(found, _why(choice)),
        Panel(
            key="lines",
            title=f"Lines for {pair}",
            note=sentences(
                f"Ranked by {NAMES[choice.method]}.",
                f"The pair was measured in {measured} of these {len(ranked)}, and the model has seen those scores."
                if measured
                else "None is measured.",
                "Low to high is a 95% interval for one measurement.",
            ),
            table=table.reset_index(drop=True),
            span=7,
        ),
        _skill_panel(view, choice.skills, OF_LINES, choice.setting, choice.rivals),
        order_sheet(
            view.data(),
            ranked["score"],
            columns,
            note=sentences(
                f"Test {pair} in these, from both ends of the ranking by {NAMES[choice.method]}.",
                naming_note(forecast.task.combinations()),
                "" if found.is_good else f"Its verdict: {found.headline.lower()}",
            ),
            ends=("More synergy", "Less synergy"),
            measured=ranked["measured"] if measured else None,
            lines=known,
        ),
    ]


def _why(choice: LineChoice) -> str:
    """Why it is this method that ranks the lines."""
    if np.isnan(choice.skills[PAN_CANCER, OF_LINES, choice.setting, choice.method].r):
        return f"The lines are ranked by {NAMES[choice.method]}."
    if better := [NAMES[rival] for rival in choice.rivals[: choice.rivals.index(choice.method)]]:
        return f"On this screen it comes after {' and '.join(better)}, which cannot rank these lines for this pair."
    return f"Of {counted(len(choice.rivals), 'method')}, this validates best on the screen, so it ranks the lines."


def _verdict(found: Verdict, more: str = "") -> Component:
    text = sentences(found.reason, more)
    return notice(html.Strong(f"{found.headline} "), text, tone="good" if found.is_good else "caution")


def _skill_panel(
    view: FitView, skills: Skills, ranked: str, setting: str, methods: Sequence[str]
) -> Panel | None:
    parts = {"Whole screen": PAN_CANCER}
    if view.tissue != PAN_CANCER:
        parts[tissue_label(view.tissue)] = view.tissue
    series = {}
    for label, tissue in parts.items():
        rows = [skills.get((tissue, ranked, setting, method), Skill()) for method in methods]
        if (table := pd.DataFrame(rows, methods).rename(columns={"r": "value"}))["value"].notna().any():
            series[label] = table
    if not series:
        return None
    numbers = pd.concat(series, names=["Lines", "Method"]).reset_index()
    return Panel(
        key=f"{ranked}-check",
        title="Ranking held-out pairs" if ranked == OF_PAIRS else "Ranking a pair’s held-out lines",
        note=sentences(
            _SKILL_NOTE,
            "Delta PA counts only for the pairs that it has a formula for. The best has the highest low end."
            if DELTA_PA in methods
            else "“Drug means” adds up what each of the two drugs did with other partners.",
        ),
        figure=intervals(series, title="Held-out r", ends=None),
        numbers=lambda: numbers.set_axis(["Lines", "Method", "r", "Low", "High", "Pairs"], axis=1),
        span=5,
    )


def _pair_table(forecast: Forecast, ranking: pd.DataFrame) -> pd.DataFrame:
    drugs = pd.concat([ranking["drug_a"], ranking["drug_b"]]).unique()
    hit = forecast.task.measured().all_targets.loc[drugs]
    names = hit.columns.to_numpy(object)
    targets = {
        drug: few(list(names[row]), 2) or "?" for drug, row in zip(drugs, hit.to_numpy(bool), strict=True)
    }
    return pd.DataFrame(
        {
            "Drug A": ranking["drug_a"],
            "Drug B": ranking["drug_b"],
            "Targets": ranking["drug_a"].map(targets) + " + " + ranking["drug_b"].map(targets),
            f"Predicted mean [{_measure(forecast)}]": ranking["predicted"],
            "Low": ranking["low"],
            "High": ranking["high"],
            "Status": np.select(
                [ranking["lines_measured"] > 0, ranking["is_tested"]], [HERE, ELSEWHERE], UNTESTED
            ),
            "Lines measured": ranking["lines_measured"],
            "Measured mean": ranking["measured"],
        }
    )


def _measure(forecast: Forecast) -> str:
    return forecast.task.combinations().measure
