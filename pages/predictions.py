"""Predictions: responses that were not measured, with their intervals."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import button_link, message, notice
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.graph import LOW_IS_SENSITIVE
from macau_explorer.components.grid import ROWS_SHOWN
from macau_explorer.components.links import link
from macau_explorer.components.model_choice import PAPERS_MODEL, RIDGE_METHODS, choice_notice, ridge_label
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.screens import common_unit
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.prediction.choice import (
    ENTRIES,
    FOLDS,
    NEW_DRUGS,
    NEW_LINES,
    Choice,
    choose,
    described_by,
)
from macau_explorer.engine.prediction.predictor import Predictor, predicting_spec
from macau_explorer.engine.text import sentences

_ROWS_DRAWN = 20
_SUBJECTS = {
    "line": "Drugs for a line",
    "drug": "A new drug",
    "unmeasured": "Unmeasured",
    "samples": "New samples",
}
_SETTINGS = {"line": ENTRIES, "drug": NEW_DRUGS, "unmeasured": ENTRIES, "samples": NEW_LINES}
_MODELS = {"best": "Best validated", "papers": "The papers'"}
_INTERVALS = "Intervals are for a new measurement: they include its noise."


class PredictionsView(FitView):
    subject: Literal["line", "drug", "unmeasured", "samples"] = "line"
    line: str = ""
    targets: tuple[str, ...] = Field(default=(), max_length=50)
    samples: str = ""
    sample: str = ""
    using: Literal["papers", "best"] = "papers"
    each: int = Field(3, ge=1, le=50)

    def cohort(self) -> FitSpec:
        """The model and the strata of the other pages do not apply to predictions."""
        return (
            described_by(self, _SETTINGS[self.subject])
            if self.using == "best"
            else predicting_spec(self).plain()
        )

    def choice(self) -> Choice | None:
        """None for the papers' model. Raises store.Pending."""
        return choose(self, _SETTINGS[self.subject]) if self.using == "best" else None

    def line_names(self) -> pd.Series:
        return self.data().line_labels[select_lines(self.cohort())].sort_values()

    def completed(self) -> Self:
        if self.subject != "samples" or self.samples:
            return self
        return self.changed(samples=next(iter(library.SAMPLES.names()), ""))

    def sources(self) -> list[Source]:
        scored = self.subject == "samples" and self.samples
        return [self.data(), library.SAMPLES.load(self.samples)] if scored else [self.data()]

    def about(self) -> About:
        about = FitView.about(self.shared(model="tissue", within="tissue"))
        return about | {"Model": _MODELS["best"]} if self.using == "best" else about


def _controls(view: PredictionsView) -> list[Component | None]:
    own: list[Component | None] = []
    if view.subject == "line":
        names = view.line_names()
        own = [controls.select(view, "line", "Line", names.to_dict(), value=next(iter(names.index), None))]
    elif view.subject == "drug":
        known = fit_controls.target_options(view)
        own = [controls.multi_select(view, "targets", "Its targets", known, placeholder="One or more")]
    elif view.subject == "samples" and (scored := library.SAMPLES.names()):
        own = [controls.select(view, "samples", "Scored samples", scored, resets=["sample"])]
        if view.samples in scored:
            own.append(
                controls.select(
                    view,
                    "sample",
                    "Sample",
                    library.SAMPLES.load(view.samples).scores.index,
                    placeholder="All",
                )
            )
    return [
        fit_controls.dataset_control(view, keeping=["using"]),
        fit_controls.tissue_control(view),
        controls.choice(view, "subject", "Predict", _SUBJECTS),
        *own,
        controls.choice(view, "using", "Model", _MODELS),
        fit_controls.advanced_controls(view, strata=False, features=view.using == "papers"),
    ]


def _content(view: PredictionsView) -> list[Block]:
    choices.check_narrowing(view, PAGE.path)
    if view.subject == "line":
        choices.check_line(view, [view.cohort()])
    if view.subject == "drug" and not view.targets:
        return [
            message("Describe the drug", "Choose its targets above, to rank the lines by predicted response.")
        ]
    if view.subject == "samples" and not view.samples:
        return [
            message(
                "No scored samples yet",
                "Score the expression of patients or organoids first.",
                button_link("Go to Data", link("data", kind="samples")),
            )
        ]
    show = {"line": _for_line, "drug": _for_drug, "unmeasured": _unmeasured, "samples": _for_samples}[
        view.subject
    ]
    if choice := view.choice():
        return [choice_notice(choice), *show(view, choice.predictor())]
    papers = notice(
        html.Strong(f"Predicted by {PAPERS_MODEL}, "),
        "which fits each tissue alone. ",
        html.A("Use the model that does best on held-out data", href=link(PAGE.path, view, using="best")),
    )
    return [papers, *show(view, Predictor.read(view.cohort()))]


def _for_line(view: PredictionsView, predictor: Predictor) -> list[Block]:
    dataset, line = view.data(), view.line or view.line_names().index[0]
    predicted = predictor.for_line(line)
    relative = predicted.sub(predictor.typical(), axis=0).sort_values("predicted")
    table, unit = _by_drug(predictor, predicted.loc[relative.index]), common_unit(dataset)
    table.insert(1, f"Against the cohort's mean [{unit}]", relative["predicted"].to_numpy())
    table[f"Measured [{wording.own_unit(dataset)}]"] = dataset.response.loc[relative.index, line].to_numpy()
    name = dataset.line_labels[line]
    note = (
        f"Ranked by how much more sensitive {name} is than the cohort's average line, since potent drugs "
        "would lead for every line."
    )
    top = relative.head(_ROWS_DRAWN).rename(index=dataset.drug_labels)
    return _figure_and_table(
        f"Drugs for {name}", note, top, f"{unit} minus the cohort's mean", table, {"Line": name}
    )


def _for_drug(view: PredictionsView, predictor: Predictor) -> list[Block]:
    names, unit = view.data().line_labels, common_unit(view.data())
    predicted = predictor.for_new_drug(view.targets).sort_values("predicted")
    note = (
        "The most sensitive lines first. A new drug's potency is unknown, so intervals are wide; it shifts "
        "all lines alike, and the order is surer."
    )
    title = f"Lines for a new drug against {' and '.join(view.targets)}"
    table = _headed(predicted, unit, Line=names[predicted.index])
    about = {"Targets": " + ".join(view.targets)}
    sheet = order_sheet(
        view.data(),
        -predicted["predicted"],
        _headed(predicted, unit).set_axis(predicted.index),
        note="Both ends of the ranking. If the drug acts through these targets, the first lines respond most.",
        each=view.each,
        footer=html.Div(
            controls.number(view, "each", "Lines from each end", width=150), className="controls"
        ),
    )
    top = predicted.head(_ROWS_DRAWN).rename(index=names)
    return [*_figure_and_table(title, note, top, unit, table, about), sheet and replace(sheet, about=about)]


def _unmeasured(view: PredictionsView, predictor: Predictor) -> list[Block]:
    dataset, missing = view.data(), int(predictor.missing().sum())
    if not missing:
        return [message("Nothing is missing", "Every drug was measured on every line of this cohort.")]

    def table(count: int | None = None) -> pd.DataFrame:
        predicted = predictor.unmeasured(count)
        headed = _by_drug(predictor, predicted)
        headed.insert(1, "Line", _level(predicted, "line", dataset.line_labels))
        return headed

    title = f"Unmeasured entries: {view.cohort_label()}"
    return [
        _long_panel(
            title, f"The most sensitive first. {_INTERVALS}", table, missing, {"Entries": "Unmeasured"}
        )
    ]


def _for_samples(view: PredictionsView, predictor: Predictor) -> list[Block]:
    dataset, scored = view.data(), library.SAMPLES.load(view.samples)
    choices.check_offered(
        view, "sample", scored.scores.index, lambda name: f"{scored.title} has no sample called “{name}”."
    )
    scores = scored.scores.loc[[view.sample]] if view.sample else scored.scores

    def table(count: int | None = None) -> pd.DataFrame:
        predicted = predictor.for_samples(scores, count)
        headed = _by_drug(predictor, predicted)
        headed.insert(0, "Sample", _level(predicted, "sample", scores.index.to_series()))
        headed.insert(
            2, f"Against the cohort's mean [{common_unit(dataset)}]", predicted["relative"].to_numpy()
        )
        return headed

    note = sentences(
        wording.samples_note(view, scored),
        predictor.completed(scores).note(),
        f"They are taken to vary as the lines of {view.cohort_label()} do, which a model of cell lines cannot check.",
        _INTERVALS,
    )
    title, rows = f"Predicted responses of {scored.title}", len(scores) * len(predictor.drugs)
    return [_long_panel(title, note, table, rows, {"Samples": scored.title, "Sample": view.sample})]


def _long_panel(title: str, note: str, table: Callable[..., pd.DataFrame], rows: int, about: About) -> Panel:
    """`table` gives as many rows as it is asked for, and all of them by default."""
    return Panel(
        key="predictions",
        title=title,
        note=note,
        table=table(ROWS_SHOWN),
        numbers=table,
        rows=rows,
        about=about,
    )


def _level(table: pd.DataFrame, name: str, labels: pd.Series) -> pd.Series:
    """A level of the index, by its labels. As categories, since there can be millions of rows."""
    if not isinstance(table.index, pd.MultiIndex):
        return labels[table.index]
    level = table.index.names.index(name)
    known = pd.Categorical(labels[table.index.levels[level]])
    return pd.Series(known.take(table.index.codes[level]))


def _by_drug(predictor: Predictor, predicted: pd.DataFrame) -> pd.DataFrame:
    """Each row in its drug's own unit."""
    dataset = predictor.spec.data()
    about = {"Drug": dataset.drug_labels} | wording.drug_sources(dataset)
    labels = {header: _level(predicted, "drug", values) for header, values in about.items()}
    return _headed(predictor.in_own_units(predicted), wording.own_unit(dataset), **labels)


def _headed(predicted: pd.DataFrame, unit: str, **labels: pd.Series) -> pd.DataFrame:
    headers = wording.estimate_headers("Predicted", unit)
    estimates = zip(headers, (predicted[name] for name in ("predicted", "low", "high")), strict=True)
    return pd.DataFrame({name: values.array for name, values in (*labels.items(), *estimates)}, copy=False)


def _figure_and_table(
    title: str, note: str, top: pd.DataFrame, unit: str, table: pd.DataFrame, about: About
) -> list[Block]:
    return [
        Panel(
            key="leading",
            title=title,
            note=f"{note} Lower is more sensitive. {_INTERVALS}",
            figure=intervals(
                {"Predicted": top.rename(columns={"predicted": "value"})}, title=unit, ends=LOW_IS_SENSITIVE
            ),
            numbers=lambda: top.set_axis(wording.estimate_headers("Predicted", unit), axis=1).reset_index(),
            about=about,
            span=5,
        ),
        Panel(key="predictions", title="The whole ranking", table=table, about=about, span=7),
    ]


def _methods(view: PredictionsView) -> str:
    choice = view.choice()
    if choice and choice.is_ridge:
        model = (
            f"Responses in {view.data().title} were predicted by {ridge_label(choice.spec)}. {RIDGE_METHODS}"
        )
    else:
        model = (
            f"{wording.fit_methods(view.cohort().plain(), keep_means=True)} Predictions are posterior means of that "
            "model, in which no means were removed, ± 1.96 standard deviations of the predictive distribution."
        )
    chosen = f"It was chosen over the other model, Macau or a kernel ridge, by {FOLDS}-fold cross-validation."
    return sentences(model, chosen if choice and len(choice.ranked) > 1 else "")


PAGE = Page(
    path="predictions",
    title="Predictions",
    summary="Responses that were not measured: missing entries, a new drug, or new samples.",
    view=PredictionsView,
    controls=_controls,
    content=_content,
    methods=_methods,
    recommended={"using": "best"},
)
