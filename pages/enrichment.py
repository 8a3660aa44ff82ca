"""Enrichment: whether functional similarity goes with measured synergy."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.combination_links import measured_pairs
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    message,
    note,
    notice,
    signed,
)
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SYNERGISTIC
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link, links_from
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.synergy_verdicts import figures
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.synergy.delta_pa import model_for
from macau_explorer.engine.synergy.enrichment import enrichment, look_alikes, relation
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.verdicts import RankingCheck
from macau_explorer.engine.text import some

_MOST_NAMED = 4


class EnrichmentView(FitView):
    screen: str = ""
    average: bool = False
    targets: tuple[str, ...] = Field(default=(), max_length=500)

    def completed(self) -> Self:
        return self.changed(screen=self.screen or next(iter(library.screens_beside(self.data())), ""))

    def sources(self) -> list[Source]:
        offered = library.offers(self.screen, self.data())
        return [self.data(), library.COMBINATIONS.load(self.screen)] if offered else [self.data()]

    def about(self) -> About:
        return super().about() | {
            "Screen": library.screens_beside(self.data()).get(self.screen, ""),
            "Similarity in": "Mean of tissues" if self.average else "",
            "Only targets": ", ".join(self.targets),
        }


def _controls(view: EnrichmentView) -> list[Component | None]:
    screens = library.screens_beside(view.data())
    shared = measured_in(view, view.screen).targets.columns if view.screen in screens else []
    several = len(view.data().tissues) > 1
    return [
        fit_controls.dataset_control(view),
        fit_controls.tissue_control(view),
        controls.select(
            view,
            "screen",
            "Combination screen",
            screens,
            resets=["targets"],
            width=240,
        ),
        controls.choice(view, "average", "Similarity in", {False: "This tissue", True: "Mean of tissues"})
        if several
        else None,
        fit_controls.model_control(view),
        fit_controls.advanced_controls(
            view,
            controls.multi_select(
                view, "targets", "Only these targets", shared, placeholder="All that are shared", width=420
            ),
            features=False,
        ),
    ]


def _content(view: EnrichmentView) -> list[Block]:
    choices.check_screen(view)
    if not view.screen:
        return [
            message(
                "No combination screen yet",
                "Import one to compare similarity with measured synergy.",
                button_link("Go to Data", link("data", kind="combinations")),
            )
        ]
    if not view.average:
        choices.check_narrowing(view, PAGE.path)
    measured = measured_in(view, view.screen)
    everywhere = fittable(view.each_tissue())
    fits = read_fits(everywhere if view.average else [view])
    pairs, title = enrichment(fits, measured, view.targets), f"{measured.screen.title}: {view.cohort_label()}"
    if pairs.empty:
        return [card(title, *_why_empty(view, fits, measured)), _by_tissue(view, everywhere, fits)]
    names, measure = pairs["target_a"] + " + " + pairs["target_b"], f"Top 3 mean [{measured.screen.measure}]"
    table = pairs.set_axis(["Target A", "Target B", "Similarity (r)", measure, "Measurements"], axis=1)
    points = table.assign(
        name=names,
        x=pairs["similarity"].abs(),
        y=pairs["synergy"],
        group=(pairs["similarity"] > 0).map({True: "Similar (r > 0)", False: "Opposite (r < 0)"}),
    )
    others = look_alikes(fits, measured, pairs, view.targets)
    to_formula = links_from("stratify", view.shared(), screen=view.screen)
    if len(others):
        table["Cannot be told from"] = _labels(others).groupby(level=0).agg("; ".join)

    def to_lines(pair: Mapping[str, Any]) -> str:
        return to_formula(targets=(pair["Target A"], pair["Target B"]))

    return [
        _verdict(view, RankingCheck.of(pairs)),
        _disagreeing(view, pairs, others),
        Panel(
            key="enrichment",
            title=title,
            note="Each point is a target pair. Click it for the paper's formula.",
            figure=scatter(
                [Plot(f"{measured.synergy.notna().any().sum()} lines", points, link=to_lines)],
                x_title="|functional similarity| → more alike, or more opposite",
                y_title=measure,
                y_ends=HIGH_IS_SYNERGISTIC,
            ),
            numbers=lambda: table,
            footer=note(
                "Pairs share targets and combinations, so p is optimistic. A pair that was measured "
                "more often has higher top scores."
            ),
            span=7,
        ),
        _by_tissue(view, everywhere, fits),
        Panel(
            key="pairs", title="Target pairs", table=table, links={"Target A": to_lines, "Target B": to_lines}
        ),
    ]


def _why_empty(view: EnrichmentView, fits: list[Fit], measured: Measured) -> list[Component]:
    if view.targets and len(unfiltered := enrichment(fits, measured)):
        kept = "has" if len(view.targets) == 1 else "is made of"
        return [
            note(f"None of the {len(unfiltered):,} target pairs measured here {kept} {some(view.targets)}."),
            actions(button_link("Show all targets", link("enrichment", view, targets=None), primary=True)),
        ]
    reason = (
        "It has no line of this cohort."
        if measured.synergy.empty
        else f"None of its combinations tests two targets that {view.data().title} supports."
    )
    return [note(f"{reason} The table shows where it has measurements.")]


def _verdict(view: EnrichmentView, check: RankingCheck) -> Component:
    found, supported = check.relation, check.supports
    if found.problem:
        verdict = "This screen cannot tell here."
    elif supported:
        verdict = "Very similar or very opposite pairs are more synergistic here."
    else:
        verdict = "Very similar or very opposite pairs are not clearly more synergistic here."
    return notice(
        html.Strong(f"{verdict} "),
        found.problem
        or f"{figures(found, 'pair')}. They are made of {check.targets} targets, by which the verdict goes.",
        actions(
            measured_pairs(view, primary=True, screen=view.screen),
            button_link(
                "Rank pairs by similarity", link("synergy", view.shared(), average=view.average or None)
            )
            if supported
            else None,
        ),
        tone="good" if supported else "caution",
    )


def _labels(pairs: pd.DataFrame) -> pd.Series:
    rows = pairs[["target_a", "target_b", "similarity"]].to_numpy()
    return pd.Series([f"{first} + {second} ({signed(value)})" for first, second, value in rows], pairs.index)


def _disagreeing(view: EnrichmentView, pairs: pd.DataFrame, others: pd.DataFrame) -> Component | None:
    """The pairs that are counted under another, although the two have different mechanisms."""
    counted, left_out = (table.reset_index(drop=True) for table in (pairs.loc[others.index], others))
    differs = [
        model_for(a) != model_for(b)
        for a, b in zip(counted["similarity"], left_out["similarity"], strict=True)
    ]
    if not any(differs):
        return None
    furthest = (counted["similarity"] - left_out["similarity"]).abs()[differs].nlargest(_MOST_NAMED).index
    counted, left_out = counted.loc[furthest], left_out.loc[furthest]
    items = [
        html.Li(
            [
                f"{stands} is counted, and cannot be told from ",
                html.A(label, href=link("enrichment", view, targets=(row.target_a, row.target_b))),
            ]
        )
        for stands, label, row in zip(_labels(counted), _labels(left_out), left_out.itertuples(), strict=True)
    ]
    return notice(
        "Targets that have the same drugs in this screen count once, under the first of them, though their "
        "similarities can differ widely. The table of pairs names them all.",
        html.Ul(items),
    )


def _by_tissue(view: EnrichmentView, everywhere: list[FitSpec], averaged: list[Fit]) -> Block:
    lines = {spec: measured_in(spec, view.screen).synergy.notna().any().sum() for spec in everywhere}
    specs = [spec for spec in everywhere if lines[spec]]
    if not specs:
        return card("By tissue", note("This screen has no line of a tissue that can be fitted."), span=5)
    try:
        fits = [averaged] * len(specs) if view.average else [[fit] for fit in read_fits(specs)]
    except Pending as pending:
        return card("By tissue", job_box(pending.tasks, "Fit these tissues"), span=5)
    rows, tissues = [], {}
    for spec, group in zip(specs, fits, strict=True):
        found = relation(enrichment(group, measured_in(spec, view.screen), view.targets)).as_row()
        label = f"{spec.cohort_label()} ({lines[spec]})"
        tissues[label] = spec.tissue
        rows.append(
            {
                "Tissue": label,
                "Pairs": found["n"],
                "Pearson r": found["Pearson r"],
                "p": found["p"],
            }
        )
    return Panel(
        key="tissues",
        title="By tissue",
        note="With the number of lines measured. A correlation needs three pairs.",
        table=pd.DataFrame(rows),
        probabilities=["p"],
        links={"Tissue": lambda row: link("enrichment", view, tissue=tissues[row["Tissue"]], merge=None)},
        reveals="panel-enrichment",
        about={"Cohort": wording.every_tissue(view)},
        span=5,
    )


PAGE = Page(
    path="enrichment",
    title="Enrichment",
    summary="Where combinations were measured, did similarity point to the synergistic ones?",
    view=EnrichmentView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view, each_tissue=view.average)} {wording.SIMILARITY_METHODS} For each "
        "target pair, the mean of the three highest measured synergy scores was correlated with the "
        "absolute similarity."
    ),
)
