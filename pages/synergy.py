"""Synergy: target pairs ranked by functional similarity, and the drugs to test them with."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import card, message, note
from macau_explorer.components.grid import ROWS_SHOWN
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.pair_panels import map_panel, profiles_panel, tissues_panel
from macau_explorer.components.significance import null_notice, offer_test, permutation_controls
from macau_explorer.components.views import About, FitView
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import read_fits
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
        fit_controls.advanced_controls(
            view, *permutation_controls(view, nulls=False), cohort=not view.average
        ),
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
    best = pairs.best(1)
    pair = (
        (view.first, view.second)
        if view.first and view.second
        else tuple(fits[0].targets[[best.first[0], best.second[0]]])
    )
    return [
        null_notice(view),
        map_panel(everything, pair, where) if view.show == "map" else _ranking(view, pairs, where),
        profiles_panel(view, everything, pair),
        tissues_panel(view, pair),
    ]


def _ranking(view: SynergyView, pairs: Pairs, where: str) -> Block:
    passing = pairs.where(abs(pairs.similarity) >= view.threshold)
    if not len(passing):
        strongest = abs(pairs.similarity).max()
        return card(
            "No pair passes the threshold",
            note(
                f"The strongest of {len(pairs):,} pairs has |r| = {strongest:.2f}. Lower the threshold to see it."
            ),
        )
    listing = passing.drug_pairs if view.show == "drugs" else passing.table
    table = listing(ROWS_SHOWN)

    def to_pair(row: Mapping[str, Any]) -> str:
        return link("synergy", view, first=row["Target A"], second=row["Target B"])

    summary = [f"{len(passing):,} of {len(pairs):,} target pairs reach |r| ≥ {view.threshold}."]
    if len(passing) > ROWS_SHOWN:
        summary.append(f"The table is made from the first {ROWS_SHOWN} of those, and the CSV from all.")
    if table["low"].notna().all():
        clear = (table["low"] * table["high"] > 0).sum()
        summary.append(f"The interval excludes zero in {clear} of the {len(table)} rows.")
    return Panel(
        key="pairs",
        title=f"{'Drug' if view.show == 'drugs' else 'Target'} pairs to test: {where}",
        note=(
            "Similar targets (r near +1) may hit one mechanism twice; opposite ones (near −1) may close "
            "each other's escape route. Each pair is listed with drugs that hit one target and spare the "
            "other, the most selective first."
        ),
        table=table.rename(columns=_HEADERS),
        numbers=lambda: listing().rename(columns=_HEADERS),
        links={"Target A": to_pair, "Target B": to_pair},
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
    reminder = (
        "The ranking is a way to choose experiments, not evidence of synergy. A similarity is that of the two mean "
        "profiles; its interval allows for their uncertainty, and so can lie nearer to zero than the value itself."
    )
    if view.average:
        return note(reminder)
    fit = pairs.fits[0]
    if (test := view.permutation_task().find(fit)) is None:
        return offer_test(view, f"{reminder} Many pairs pass by chance; a permutation test says how many.")
    counts = pairs.passing_by_chance(test.null_sample, view.threshold)
    low, high = np.quantile(counts, [0.025, 0.975])
    shuffled = "lines shuffled within subtype" if view.null == "lines" else "scores shuffled"
    return note(
        f"With the {shuffled}, {counts.mean():,.0f} would pass by chance (95% of {len(counts)} "
        f"shuffles: {low:,.0f} to {high:,.0f}). {reminder}"
    )


PAGE = Page(
    path="synergy",
    title="Synergy",
    section="Combine",
    summary="Which two targets should be hit together next?",
    view=SynergyView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view, each_tissue=view.average)} {wording.SIMILARITY_METHODS}"
    ),
)
