"""Synergy: the second paper's target pairs, ranked by functional similarity, and the drugs to test them with."""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import card, message, note
from macau_explorer.components.grid import ROWS_SHOWN
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import links_from
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.pair_panels import map_panel, profiles_panel, tissues_panel
from macau_explorer.components.synergy_verdicts import ranking_verdict
from macau_explorer.components.views import About, FitView
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import read_fits
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.synergy.chance import SHUFFLES, passing_by_chance
from macau_explorer.engine.synergy.delta_pa import model_for
from macau_explorer.engine.synergy.similarity import THRESHOLD, Pairs, eligible_pairs
from macau_explorer.engine.text import counted, sentences

_HEADERS = {
    "target_a": "Target A", "target_b": "Target B", "similarity": "Similarity (r)", "low": "95% low",
    "high": "95% high", "mechanism": "Mechanism", "drugs_a": "Drugs for A", "drugs_b": "Drugs for B",
    "drug_a": "Drug A", "drug_b": "Drug B",
}  # fmt: skip


class SynergyView(FitView):
    threshold: float = Field(default=THRESHOLD, ge=0, le=1)
    target: str = ""
    max_targets: int | None = Field(default=None, ge=1, le=1000)
    average: bool = False
    show: Literal["targets", "drugs", "map"] = "targets"
    first: str = ""
    second: str = ""

    def about(self) -> About:
        mean = {"Cohort": f"{wording.every_tissue(self)}, averaged"} if self.average else {}
        return super().about() | mean


def _controls(view: SynergyView) -> list[Component | None]:
    targets = fit_controls.target_options(view)
    several = len(view.data().tissues) > 1
    breadth = {str(count): f"Up to {counted(count, 'target')}" for count in (1, 2, 3, 5, 10)}
    return [
        fit_controls.dataset_control(view),
        None if view.average else fit_controls.tissue_control(view),
        controls.choice(view, "average", "Similarity in", {False: "This tissue", True: "Mean of tissues"})
        if several
        else None,
        controls.select(
            view,
            "target",
            "Pairs with",
            targets,
            placeholder="Any target",
            resets=["first", "second"],
            width=150,
        ),
        controls.number(view, "threshold", "Threshold |r|", step=0.05, width=100),
        controls.select(
            view, "max_targets", "Use drugs with", breadth, placeholder="Any number of targets", width=200
        ),
        controls.choice(
            view, "show", "Show", {"targets": "Target pairs", "drugs": "Drug pairs", "map": "Map"}
        ),
        fit_controls.model_control(view),
        fit_controls.advanced_controls(view, cohort=not view.average),
    ]


def _content(view: SynergyView) -> list[Block]:
    if not view.average:
        choices.check_narrowing(view, PAGE.path)
    choices.check_targets(view, "target", "first", "second")
    fits = read_fits(fittable(view.each_tissue()) if view.average else [view])
    everything = pairs = eligible_pairs(fits, max_targets=view.max_targets)
    if view.target:
        position = fits[0].targets.get_loc(view.target)
        pairs = pairs.where((pairs.first == position) | (pairs.second == position))
    if not len(pairs):
        return [
            message(
                "No pair can be tested",
                "A pair needs, for each target, a drug that does not hit the other. Allow drugs with "
                "more targets, or choose another target.",
            )
        ]
    where = f"mean over {wording.tissues_label(view)}" if view.average else view.cohort_label()
    passing = pairs.where(abs(pairs.similarity) >= view.threshold)
    listed = _listing(view, passing, ROWS_SHOWN) if len(passing) else pd.DataFrame()
    leading = (listed if len(listed) else pairs.table(1)).iloc[0]
    pair = (
        (view.first, view.second)
        if view.first and view.second
        else (leading["target_a"], leading["target_b"])
    )
    if view.show == "map":
        overview: Block = map_panel(everything, pair, where)
    elif len(listed):
        overview = _ranking(view, pairs, passing, listed, where)
    else:
        overview = _none_passes(pairs, passing)
    return [
        ranking_verdict(view, fits, average=view.average),
        overview,
        profiles_panel(view, everything, pair),
        tissues_panel(view, pair),
    ]


def _listing(view: SynergyView, passing: Pairs, count: int | None = None) -> pd.DataFrame:
    table = (
        passing.drug_pairs(count, threshold=view.threshold) if view.show == "drugs" else passing.table(count)
    )
    return table.assign(mechanism=[wording.MECHANISMS[model_for(value)] for value in table["similarity"]])


def _headed(listed: pd.DataFrame) -> pd.DataFrame:
    return listed[[column for column in listed if column in _HEADERS]].rename(columns=_HEADERS)


def _none_passes(pairs: Pairs, passing: Pairs) -> Component:
    reason = (
        "Some target pairs do, but the other targets of their drugs take those under it."
        if len(passing)
        else f"The strongest of {len(pairs):,} pairs has |r| = {abs(pairs.similarity).max():.2f}."
    )
    return card("No pair passes the threshold", note(f"{reason} Lower the threshold to see more."))


def _ranking(view: SynergyView, pairs: Pairs, passing: Pairs, table: pd.DataFrame, where: str) -> Panel:
    by_drug = view.show == "drugs"
    drugs = {(row.drug_a, row.drug_b): (row.id_a, row.id_b) for row in table.itertuples()} if by_drug else {}
    to_formula, to_profiles = (
        links_from("stratify", view.shared()),
        links_from("synergy", view, first=None, second=None),
    )

    def to_lines(row: Mapping[str, Any]) -> str:
        return to_formula(drugs=drugs[row["Drug A"], row["Drug B"]])

    def to_pair(row: Mapping[str, Any]) -> str:
        return to_profiles(first=row["Target A"], second=row["Target B"])

    summary = [f"{len(passing):,} of {len(pairs):,} target pairs reach |r| ≥ {view.threshold}."]
    if len(passing) > ROWS_SHOWN:
        summary.append(f"The table is made from the first {ROWS_SHOWN} of those, and the CSV from all.")
    if table["low"].notna().all():
        clear = (table["low"] * table["high"] > 0).sum()
        summary.append(f"The interval excludes zero in {clear} of the {len(table)} rows.")
    return Panel(
        key="pairs",
        title=f"{'Drug' if by_drug else 'Target'} pairs by similarity: {where}",
        note=sentences(
            "The method of Yang et al. (2020), with the most certain pairs first. Similar targets (r near +1) may "
            "hit one mechanism twice; opposite ones (near −1) may close each other's escape route.",
            "Here r is that of the two drugs, with all of their targets. Click a mechanism for its formula."
            if by_drug
            else "Each pair is listed with drugs that hit one target and spare the other, the most selective first.",
        ),
        table=_headed(table),
        numbers=lambda: _headed(_listing(view, passing)),
        links={"Target A": to_pair, "Target B": to_pair} | ({"Mechanism": to_lines} if by_drug else {}),
        reveals="panel-profiles",
        about={"Pairs": _listed(view)},
        footer=html.Div(
            [
                html.P(sentences(*summary)),
                _chance(view, pairs),
            ]
        ),
    )


def _listed(view: SynergyView) -> str:
    limits = [f"of {view.show}", f"r beyond {view.threshold}"]
    if view.target:
        limits.append(f"with {view.target}")
    if view.max_targets:
        limits.append(f"drugs with up to {view.max_targets} targets")
    return ", ".join(limits)


def _chance(view: SynergyView, pairs: Pairs) -> Component:
    try:
        counts = passing_by_chance(pairs, view.threshold)
    except Pending as pending:
        reason = (
            "Many pairs pass by chance. Fits of shuffled lines, each as precise as this one, say how many."
        )
        return html.Div([note(reason), job_box(pending.tasks, "Count the passes by chance")])
    as_many = (counts >= (abs(pairs.similarity) >= view.threshold).sum()).sum()
    return note(
        html.Strong(
            "As many pairs can pass by chance. " if as_many else "More pairs pass than chance gives. "
        ),
        f"With the lines shuffled within subtype, {counts.mean():,.0f} would pass by chance ({counts.min():,} to "
        f"{counts.max():,} in {SHUFFLES} fits as precise as this one, of which {as_many} had as many or more).",
    )


PAGE = Page(
    path="synergy",
    title="Synergy",
    summary="The second paper's method: which two targets respond to the same pathways, or to opposite ones?",
    view=SynergyView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view, each_tissue=view.average)} {wording.SIMILARITY_METHODS}"
    ),
)
