"""Predicted pairs: what a combination screen says of the pairs and lines that it did not measure."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls
from macau_explorer.components.elements import button_link, card, message, note
from macau_explorer.components.forecast_panels import line_blocks, pair_blocks
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.synergy.predicted.forecast import Forecast, cohort_lines, drug_named, read_forecast
from macau_explorer.engine.synergy.predicted.line_choice import LineChoice, choose_lines, other_lines
from macau_explorer.engine.synergy.predicted.task import ForecastTask
from macau_explorer.engine.text import counted, sentences

_DRUGS = ("drug_a", "drug_b")


class PredictedPairsView(FitView):
    """One drug narrows the ranking to its partners, and two are a pair whose lines are ranked.

    With a drug and a target, the drug's partner must hit the target.
    """

    screen: str = ""
    drug_a: str = ""
    drug_b: str = ""
    target: str = ""
    untested: bool = False
    lines: Literal["screen", "other"] = "screen"

    @classmethod
    def opening(cls, dataset: str | None) -> dict[str, Any]:
        """All lines, since a screen may have none of the usual tissue."""
        return super().opening(dataset) | {"tissue": PAN_CANCER}

    def completed(self) -> Self:
        return self.changed(screen=self.screen or next(iter(library.screens_beside(self.data())), ""))

    def task(self) -> ForecastTask:
        return ForecastTask.of(self, self.screen)

    def sources(self) -> list[Source]:
        return [
            self.data(),
            *([self.task().combinations()] if library.offers(self.screen, self.data()) else []),
        ]

    def cohort_label(self) -> str:
        """The model of the single drugs has no say in which lines these are."""
        return self.fit_spec(model="tissue").cohort_label()

    def about(self) -> About:
        return {
            "Data set": self.data().title,
            "Screen": library.screens_beside(self.data()).get(self.screen, ""),
            "Cohort": self.cohort_label(),
            "Drugs": " + ".join(filter(None, [self.drug_a, self.drug_b])),
            "With target": self.target,
        }

    def has_pair(self) -> bool:
        return bool(self.drug_a and self.drug_b)


def _controls(view: PredictedPairsView) -> list[Component | None]:
    screens = library.screens_beside(view.data())
    row: list[Component | None] = [
        fit_controls.dataset_control(view),
        controls.select(view, "screen", "Learn from", screens, resets=[*_DRUGS, "target"], width=210),
    ]
    if view.screen not in screens:
        return row
    try:
        measured, scores = view.task().measured(), view.task().scores()
    except UserError:
        # The content says what is wrong, and another screen can still be chosen.
        return row
    sizes = measured.lines.tissue[scores.lines].value_counts().sort_index()
    offered = sizes[sizes.index.isin(view.data().lines.tissue) & (sizes.index != "")]
    tissues = {tissue: f"{tissue_label(str(tissue))} ({size})" for tissue, size in offered.items()}
    drugs = sorted(scores.drugs.tolist(), key=str.casefold)
    row += [
        controls.select(
            view,
            "tissue",
            "Tissue",
            {PAN_CANCER: f"All lines ({sizes.sum()})"} | tissues,
            resets=["merge"],
            width=160,
        ),
        controls.select(view, "drug_a", "Drug", drugs, placeholder="Any", width=170),
        controls.select(view, "drug_b", "With", drugs, placeholder="Any", width=170),
    ]
    if view.has_pair():
        row.append(
            controls.choice(view, "lines", "Lines", {"screen": "In the screen", "other": "Not in the screen"})
        )
    else:
        targets = sorted(_hits(view).columns.tolist(), key=str.casefold)
        row.append(controls.select(view, "target", "Target", targets, placeholder="Any", width=140))
        row.append(controls.choice(view, "untested", "Pairs", {False: "All", True: "Not measured"}))
    narrowing = (
        fit_controls.cohort_controls(view, merging=bool(view.merge)) if view.merge or view.mutation else []
    )
    return row + narrowing


def _content(view: PredictedPairsView) -> list[Block]:
    choices.check_screen(view)
    if not view.screen:
        return [
            message(
                "No combination screen yet",
                "Import one to predict the pairs and lines that it left out.",
                button_link("Go to Data", link("data", kind="combinations")),
            )
        ]
    view.task().check()
    _check_choices(view)
    forecast = read_forecast(view, view.screen)
    return _lines(view, forecast) if view.has_pair() else _pairs(view, forecast)


def _check_choices(view: PredictedPairsView) -> None:
    task = view.task()
    try:
        cohort_lines(view, view.screen)
    except UserError as error:
        whole = {"tissue": PAN_CANCER, "merge": None, "mutation": None, "wild_type": None}
        raise choices.StaleChoice(str(error), whole) from error
    for option in _DRUGS:
        try:
            _drugs(view, option)
        except UserError as error:
            raise choices.StaleChoice(str(error), {option: None}) from error
    if view.has_pair() and len(set(_drugs(view, *_DRUGS))) < 2:
        raise choices.StaleChoice("A pair is two different drugs.", {"drug_b": None})
    title = task.combinations().title
    choices.check_offered(
        view,
        "target",
        _hits(view).columns,
        lambda target: f"{title} has no target “{target}”.",
    )
    if (
        view.has_pair()
        and view.lines == "other"
        and (len(task.scores().lines) < 2 or other_lines(view, view.screen).empty)
    ):
        reason = f"{title} can predict no other line of {view.cohort_label()} in {view.data().title}."
        raise choices.StaleChoice(reason, {"lines": None})


def _hits(view: PredictedPairsView) -> pd.DataFrame:
    """The tested drugs x their targets, which are named as on Measured pairs."""
    hit = view.task().measured().all_targets.loc[view.task().scores().drugs]
    return hit.loc[:, hit.any()]


def _drugs(view: PredictedPairsView, *options: str) -> tuple[int, ...]:
    return tuple(drug_named(view.task(), name) for option in options if (name := getattr(view, option)))


def _pairs(view: PredictedPairsView, forecast: Forecast) -> list[Block]:
    lines, drugs = cohort_lines(view, view.screen), _drugs(view, *_DRUGS)
    hitting = tuple(np.flatnonzero(_hits(view)[view.target]).tolist()) if view.target else ()
    ranking = forecast.ranking(lines, drugs or hitting)
    if drugs and hitting:
        partners = forecast.scores.drugs[[drug for drug in hitting if drug not in drugs]]
        ranking = ranking[ranking["drug_a"].isin(partners) | ranking["drug_b"].isin(partners)]
    if view.untested:
        ranking = ranking[ranking["lines_measured"] == 0]
    if ranking.empty:
        everything = link(PAGE.path, view, untested=None, target=None)
        return [
            message(
                "No such pair",
                "None of the screen’s pairs fits these choices.",
                button_link("Show all", everything),
            )
        ]
    base = view.changed(drug_a=None, drug_b=None)

    def to_lines(row: Mapping[str, Any]) -> str:
        return link(PAGE.path, base, drug_a=row["Drug A"], drug_b=row["Drug B"])

    about = sentences(
        f"Each pair’s mean over the screen’s {counted(len(lines), 'line')} here, with a 95% interval.",
        "Pairs that were measured in any of them are left out."
        if view.untested
        else f"{np.count_nonzero(ranking['lines_measured']):,} of {counted(len(ranking), 'pair')} were measured here.",
        forecast.left_out(drugs or hitting),
    )
    return pair_blocks(view, forecast, ranking, about, to_lines)


def _lines(view: PredictedPairsView, forecast: Forecast) -> list[Block]:
    pair = " + ".join(forecast.scores.drugs[list(_drugs(view, *_DRUGS))])
    back = html.Div(
        html.A("← All pairs", href=link(PAGE.path, view, drug_a=None, drug_b=None, lines=None)),
        className="span-12",
    )
    try:
        return [back, *line_blocks(view, forecast, _line_choice(view), pair)]
    except Pending as pending:
        waiting = note(
            "The methods that could rank them are being compared on this screen. That is done once."
        )
        return [
            back,
            card(f"Lines for {pair}", waiting, job_box(pending.tasks, "Compare them", automatic=True)),
        ]


def _line_choice(view: PredictedPairsView) -> LineChoice:
    forecast = read_forecast(view, view.screen)
    return choose_lines(view, forecast, _drugs(view, *_DRUGS), new_lines=view.lines == "other")


def _methods(view: PredictedPairsView) -> str:
    return (
        f"Synergy scores of {view.about()['Screen']} were modelled by a Gaussian process over drug pairs and cell "
        "lines. Drugs were compared by identity, targets and single-drug response profiles, and lines by identity, "
        f"tissue, pathway activity, mutations and single-drug responses in {view.data().title}. The variances of "
        f"these terms were estimated by marginal likelihood, anew within each cross-validation fold. "
        "Intervals are 95% conformal intervals from the held-out errors. A pair's lines were ranked by whichever of "
        "this model, shrunken means and Delta PA had the highest lower confidence limit of held-out correlation."
    )


PAGE = Page(
    path="predicted-pairs",
    title="Predicted pairs",
    summary="Going by the combinations that were measured, which should be tried next, and in which lines?",
    view=PredictedPairsView,
    controls=_controls,
    content=_content,
    awaited=lambda view: view.has_pair() and _line_choice(view),
    methods=_methods,
)
