"""Validation: whether the model predicts what it has not seen, and better than what."""

import numpy as np
import pandas as pd
from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import actions, button_link, card, facts, note, notice
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.figures.traces import traces
from macau_explorer.components.graph import LOW_IS_SENSITIVE
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.model_choice import RIDGE_METHODS, ridge_label
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.verdict import gives_verdict, verdict
from macau_explorer.components.views import About, FitView
from macau_explorer.engine.fitting import schedule
from macau_explorer.engine.fitting.cohort import check_fittable, fittable
from macau_explorer.engine.fitting.fit import CONVERGED_BELOW, read_fit
from macau_explorer.engine.fitting.models import JOINT
from macau_explorer.engine.fitting.screens import common_unit
from macau_explorer.engine.fitting.spec import EVERYTHING, FitSpec
from macau_explorer.engine.trust.validation.folds import SETTINGS
from macau_explorer.engine.trust.validation.held_out import CONTROLS
from macau_explorer.engine.trust.validation.results import Validation, compared_tasks, find_validation
from macau_explorer.engine.trust.validation.tasks import BaselineTask, FoldOptions, FoldsTask, ValidationTask

_METHODS = {
    "macau": "Macau", "shuffled": "Macau, lines shuffled", "means": "Drug and line means", "ridge": "Ridge",
    "elastic_net": "Elastic net", "random_forest": "Random forest", "gradient_boosting": "Gradient boosting",
    "kernel_ridge": "Kernel ridge",
}  # fmt: skip
_SCORE_ENDS = ("worse", "predicts better")
_HEADERS = {
    "method": "Method",
    "interaction_r": "Interaction r",
    "interaction_sd": "SD of interaction r",
    "pooled_r": "Pooled r",
    "pooled_sd": "SD of pooled r",
}
_MEANINGS = {
    1: "Lines are held out, and predicted from their features alone.",
    2: "Drugs are held out, and predicted from their targets alone.",
    3: "A share of the measurements is held out, and filled in from the rest.",
    4: "Drugs and lines are both held out: the hardest test.",
}
_SWEEPS_DRAWN = 200


class ValidationView(FoldOptions, FitView):
    def task(self, spec: FitSpec | None = None) -> ValidationTask:
        return ValidationTask(
            spec=(spec or self).fit_spec(), **self.model_dump(include=set(FoldOptions.model_fields))
        )

    def about(self) -> About:
        held_out = f"{self.holdout:.0%} of entries" if self.setting == 3 else SETTINGS[self.setting]
        return super().about() | {"Held out": f"{held_out}, {self.folds} folds, {self.repeats} repeats"}


def _controls(view: ValidationView) -> list[Component | None]:
    return [
        fit_controls.dataset_control(view),
        fit_controls.tissue_control(view),
        controls.select(
            view,
            "setting",
            "Predict",
            {str(number): f"{number}. {name}" for number, name in SETTINGS.items()},
            width=240,
        ),
        controls.number(view, "folds", "Folds", width=80),
        controls.number(view, "repeats", "Repeats", width=80),
        controls.number(view, "holdout", "Share held out", step=0.05, width=110)
        if view.setting == 3
        else None,
        fit_controls.model_control(view),
        fit_controls.advanced_controls(view, everything=True),
    ]


def _content(view: ValidationView) -> list[Block]:
    choices.check_narrowing(view, PAGE.path)
    check_fittable(view)
    task = view.task()
    found = [each for each in map(find_validation, compared_tasks(task, baselines=True)) if each]
    if all(isinstance(each.task, BaselineTask) for each in found):
        # Other views share these baselines, which say little alone.
        found = []
    judged = card(
        f"{view.cohort_label()}: the verdict{' on pathways alone' if view.uses_everything else ''}",
        verdict(view.shared(), linked=False),
        note(
            "This is the heatmap's verdict too. It always rests on new lines in the standard folds, against "
            f"{CONTROLS} controls in which the lines' profiles are shuffled."
        ),
        _next_steps(view),
    )
    chosen: list[Block] = []
    if found:
        chosen = [_methods_panel(view, found), _points_panel(view, found[-1 if view.uses_everything else 0])]
    elif view.uses_everything or not gives_verdict(view, task):
        offer = job_box([_leading_task(view)], "Validate with these settings")
        chosen = [card(SETTINGS[view.setting], note(_MEANINGS[view.setting]), offer)]
    if view.uses_everything:
        # The verdict is about the heatmap, and so not what was asked for.
        return [*chosen, _tissues_panel(view), judged]
    return [judged, *chosen, _tissues_panel(view), _chains_panel(view)]


def _leading_task(view: ValidationView, spec: FitSpec | None = None) -> FoldsTask:
    """With all features the kernel ridge comes first, as it is the one that predicts, and many times quicker."""
    return view.task(spec).ridge() if view.uses_everything else view.task(spec)


def _next_steps(view: ValidationView) -> Component:
    shared, every = view.shared(), link(PAGE.path, view, line_features=EVERYTHING)
    is_whole = len(view.data().tissues) > 1 and not (view.merge or view.mutation)
    return actions(
        button_link("Predict with the best model", link("predictions", shared, using="best"), primary=True),
        button_link("Fit the tissues together", link(PAGE.path, view, model=JOINT.name))
        if is_whole and view.model != JOINT
        else None,
        None if view.uses_everything else button_link("Use everything known about the lines", every),
        button_link("See what the measurements show", link("findings", shared)),
    )


def _standing(view: ValidationView) -> Component | None:
    """Why a validation that was chosen here gives no verdict of its own."""
    if view.setting in (2, 3):
        return notice(
            "Here the model has seen every line's other responses, which can stand in for its features, so "
            "this setting says nothing about the heatmap."
        )
    if view.uses_everything:
        return notice(
            f"This is {ridge_label(view)}. Macau is given the same, and the other baselines pathways alone. "
            "The heatmap and its verdict stay about pathways."
        )
    if not gives_verdict(view, view.task()):
        return notice(
            "Other folds give other scores, most of all in a small cohort. They do not change the verdict."
        )
    return None


def _methods_panel(view: ValidationView, found: list[Validation]) -> Panel:
    task, done = view.task(), {validation.task.id for validation in found}
    baselines = [each for each in (task.baselines(), task.ridge()) if each.id not in done]
    scores = pd.DataFrame([score for each in found for score in each.scores()]).replace({"method": _METHODS})
    coverages = [share for each in found if (share := each.coverage()) is not None]
    by_method = scores.set_index("method")
    series = {
        label: _spread(by_method, name)
        for name, label in (("interaction", "Interaction r"), ("pooled", "Pooled r (the paper's)"))
    }
    return Panel(
        key="methods",
        title=f"{view.cohort_label()}, {SETTINGS[view.setting].lower()}: methods side by side",
        note=(
            f"{_MEANINGS[view.setting]} Pooled r can be high from drug potency alone, even with the lines "
            "shuffled. Interaction r asks whether the model knows which line suits which drug. Bars are ± "
            f"1 SD over the {task.fold_count()} folds, or over the controls."
            + "".join(
                f" The kernel ridge's 95% intervals held {share:.0%} of the values." for share in coverages
            )
        ),
        figure=intervals(series, title="Pearson r, observed against predicted", ends=_SCORE_ENDS),
        table=scores[list(_HEADERS)].rename(columns=_HEADERS),
        footer=[
            _standing(view),
            None if task.id in done else job_box([task], "Add Macau on the same folds"),
            job_box(baselines, "Add baselines on the same folds") if baselines else None,
        ],
    )


def _points_panel(view: ValidationView, validation: Validation) -> Panel:
    dataset, points = view.data(), validation.points()
    unit = common_unit(dataset)
    drugs, lines = (
        dataset.drug_labels[points["drug"]].to_numpy(),
        dataset.line_labels[points["line"]].to_numpy(),
    )
    plots = [
        Plot(
            title,
            pd.DataFrame(
                {
                    "name": drugs + " on " + lines,
                    "x": points[f"predicted{suffix}"],
                    "y": points[f"observed{suffix}"],
                }
            ),
        )
        for title, suffix in (("Responses", ""), ("Without drug and line means", "_interaction"))
    ]
    headers = [
        f"{kind}{part} [{unit}]" for part in ("", " without means") for kind in ("Observed", "Predicted")
    ]
    return Panel(
        key="points",
        title=f"Observed against predicted: {_METHODS[validation.scores()[0].method]}",
        note=(
            "A random sample of the held-out measurements, so r differs from the scores above. The "
            "right-hand plot shows which line suits which drug, which is what a heatmap claims to explain."
        ),
        figure=scatter(
            plots,
            x_title=f"Predicted {unit}",
            y_title=f"Observed {unit}",
            x_ends=LOW_IS_SENSITIVE,
            y_ends=LOW_IS_SENSITIVE,
        ),
        numbers=lambda: points.iloc[:, :4].set_axis(headers, axis=1).assign(Drug=drugs, Line=lines),
    )


def _tissues_panel(view: ValidationView) -> Block:
    if len(view.data().tissues) < 2:
        return None
    if view.uses_everything:
        return _ridge_tissues_panel(view)
    tasks = [view.task(spec) for spec in fittable(view.each_tissue())]
    validations = [validation for task in tasks if (validation := find_validation(task))]
    rest = (
        job_box(list({task.id: task for task in tasks}.values()), "Validate every tissue")
        if len(validations) < len(tasks)
        else None
    )
    if not validations:
        return card("Every tissue", note("Each tissue's score beside its shuffled controls."), rest, span=6)
    validations.sort(key=lambda validation: -validation.like_for_like())
    labels = [wording.sized_label(validation.task.spec) for validation in validations]
    scores = pd.DataFrame([validation.scores()[0] for validation in validations], labels)
    ranges = [validation.controls() for validation in validations]
    shuffled = pd.DataFrame(
        [[values.mean(), values.min(), values.max()] for values in ranges], labels, ["value", "low", "high"]
    )
    numbers = (
        scores[list(_HEADERS)[1:]]
        .rename(columns=_HEADERS)
        .join(shuffled.set_axis(["Controls' mean r", "Controls' lowest r", "Controls' highest r"], axis=1))
    )
    return Panel(
        key="tissues",
        title="Every tissue",
        about={"Cohort": wording.every_tissue(view)},
        note=(
            f"{sum(validation.beats_controls() for validation in validations)} of {len(validations)} beat "
            f"all {CONTROLS} of their shuffled controls, with the settings above."
        ),
        figure=intervals(
            {"Macau (± 1 SD over folds)": _spread(scores, "interaction"), "Controls (range)": shuffled},
            title="Interaction r",
            ends=_SCORE_ENDS,
            links=[
                link("validation", view, tissue=validation.task.spec.tissue, merge=None)
                for validation in validations
            ],
        ),
        numbers=lambda: numbers.rename_axis("Tissue (lines)").reset_index(),
        footer=rest,
        span=6,
    )


def _ridge_tissues_panel(view: ValidationView) -> Block:
    """One validation of the joint cohort scores every tissue, and that of a single tissue has nothing to add."""
    specs = fittable(view.each_tissue()) if view.model.fits_tissues_together else []
    validations = [found for spec in specs if (found := find_validation(_leading_task(view, spec)))]
    if not validations:
        return None
    labels = [wording.sized_label(validation.task.spec) for validation in validations]
    scores = pd.DataFrame([validation.scores()[0] for validation in validations], labels)
    scores = scores.assign(tissue=[spec.tissue for spec in specs]).sort_values(
        "interaction_r", ascending=False
    )
    return Panel(
        key="tissues",
        title="Every tissue",
        about={"Cohort": wording.every_tissue(view)},
        note="The kernel ridge's scores, ± 1 SD over the folds.",
        figure=intervals(
            {"Kernel ridge": _spread(scores, "interaction")},
            title="Interaction r",
            ends=_SCORE_ENDS,
            links=[link(PAGE.path, view, tissue=tissue) for tissue in scores["tissue"]],
        ),
        numbers=lambda: (
            scores[list(_HEADERS)[1:]].rename(columns=_HEADERS).reset_index(names="Tissue (lines)")
        ),
    )


def _chains_panel(view: ValidationView) -> Panel:
    fit = read_fit(view)
    rhat, history = fit.effect().rhat, fit.arrays["training_rmse"]
    sweeps = np.arange(0, len(history), max(len(history) // _SWEEPS_DRAWN, 1))
    title = f"Training error [{common_unit(view.data())}]"
    chains = [f"Chain {number + 1}: {title}" for number in range(history.shape[1])]
    return Panel(
        key="chains",
        about={"Held out": ""},
        title="Chain diagnostics",
        note=(
            f"{history.shape[1]} of the heatmap's {view.chains} chains. After burn-in they should wander in "
            "one band, and R-hat should be near 1."
        ),
        figure=traces(sweeps + 1, history[sweeps], burn_in=schedule.for_fit(view).burn_in, title=title),
        numbers=lambda: pd.DataFrame(
            history[sweeps], pd.Index(sweeps + 1, name="Sweep"), chains
        ).reset_index(),
        footer=facts(
            {
                "Median R-hat": f"{np.median(rhat):.3f}",
                "Largest": f"{rhat.max():.3f}",
                f"Weights above {CONVERGED_BELOW}": f"{(rhat >= CONVERGED_BELOW).sum():,} of {rhat.size:,}",
            }
        ),
        span=6,
    )


def _spread(scores: pd.DataFrame, name: str) -> pd.DataFrame:
    value, deviation = scores[f"{name}_r"], scores[f"{name}_sd"]
    return pd.DataFrame({"value": value, "low": value - deviation, "high": value + deviation})


def _everything_methods(view: ValidationView) -> str:
    if not view.uses_everything:
        return ""
    return (
        f"For validation it was given the same data as {ridge_label(view)}, each kind of feature with its own "
        f"learnt shrinkage. {RIDGE_METHODS} "
    )


PAGE = Page(
    path="validation",
    title="Validation",
    summary="Does the model predict measurements that it has not seen?",
    view=ValidationView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view.plain())} {_everything_methods(view)}It was cross-validated on "
        f"{SETTINGS[view.setting].lower()} in "
        f"{view.task().fold_count()} folds ({view.repeats} repeats), with a compound's copies held out together. "
        "Interaction r is the correlation of observed and predicted values after removing drug and "
        f"line means in each held-out block and {view.within}, compared with {CONTROLS} fits with lines "
        "shuffled within those."
    ),
)
