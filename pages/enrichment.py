"""Enrichment: whether functional similarity goes with measured synergy."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import button_link, card, message, note, probability, signed
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.correlation import Correlation, correlate
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.synergy.enrichment import enrichment
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.trust.significance import P_THRESHOLD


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
    pairs, title = _pairs(view, view, fits), f"{measured.screen.title}: {view.cohort_label()}"
    if pairs.empty:
        reason = (
            "It has no line of this cohort."
            if measured.synergy.empty
            else f"None of its combinations tests two targets that {view.data().title} supports."
        )
        return [
            card(title, note(f"{reason} The table shows where it has measurements.")),
            _by_tissue(view, everywhere, fits),
        ]
    names, measure = pairs["target_a"] + " + " + pairs["target_b"], f"Top 3 mean [{measured.screen.measure}]"
    table = pairs.set_axis(["Target A", "Target B", "Similarity (r)", measure, "Measurements"], axis=1)
    points = table.assign(
        name=names,
        x=pairs["similarity"].abs(),
        y=pairs["synergy"],
        group=(pairs["similarity"] > 0).map({True: "Similar (r > 0)", False: "Opposite (r < 0)"}),
    )
    shared = view.shared()

    def to_lines(pair: Mapping[str, Any]) -> str:
        return link("stratify", shared, targets=(pair["Target A"], pair["Target B"]), screen=view.screen)

    return [
        Panel(
            key="enrichment",
            title=title,
            note=(
                f"{_reading(correlate(points['x'], points['y']))} Each point is a target pair; click it to "
                "choose its lines."
            ),
            figure=scatter(
                [Plot(f"{measured.synergy.notna().any().sum()} lines", points, link=to_lines)],
                x_title="|functional similarity|",
                y_title=measure,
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


def _pairs(view: EnrichmentView, cohort: FitSpec, fits: list[Fit]) -> pd.DataFrame:
    pairs = enrichment(fits, measured_in(cohort, view.screen))
    return pairs[pairs[["target_a", "target_b"]].isin(view.targets).all(axis=1)] if view.targets else pairs


def _reading(found: Correlation) -> str:
    if found.problem:
        return found.problem
    figures = f"(r = {signed(found.pearson)}, p = {probability(found.p)}, {found.n} pairs)"
    if found.p >= P_THRESHOLD:
        return f"There is no clear relation between similarity and measured synergy here {figures}."
    return (
        f"Very similar or very opposite pairs are {'more' if found.pearson > 0 else 'less'} synergistic "
        f"here {figures}."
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
        pairs = _pairs(view, spec, group)
        found = correlate(pairs["similarity"].abs(), pairs["synergy"]).as_row()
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
    section="Combine",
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
