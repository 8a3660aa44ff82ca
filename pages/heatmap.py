"""The heatmap: which active pathway goes with sensitivity to drugs against which target."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import card, message, note
from macau_explorer.components.figures.heatmap import heatmap
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.significance import (
    LEGEND,
    marks,
    null_notice,
    offer_test,
    permutation_controls,
    permutation_methods,
)
from macau_explorer.components.verdict import verdict
from macau_explorer.components.views import About, FitView
from macau_explorer.components.weight_card import weight_card
from macau_explorer.engine.biomarkers.selection import TOP_TARGETS, clustered, strongest, top_targets
from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.fit import CONVERGED_BELOW, Effect, Fit, read_fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.text import sentences
from macau_explorer.engine.trust.significance import Q_THRESHOLD, Significance

_MOST_ROWS, _MOST_COLUMNS = 300, 30
_MOSTLY = 0.9
_EFFECT_LABELS = {**wording.EFFECTS, "own": "Own part"}
_EXPLANATIONS = {
    "direct": "Direct effects hold the other {} fixed.",
    "total": "Total effects include what the other {} add by varying with it.",
    "own": (
        "Shown here is only how this tissue departs from what all tissues share. Read these for their sign "
        "and q: the model shrinks them, and their intervals, strongly."
    ),
}


class HeatmapView(FitView):
    rows: Literal["top", "all", "chosen"] = "top"
    targets: tuple[str, ...] = Field((), max_length=_MOST_ROWS)
    effect: EffectName = "direct"
    order: Literal["clustered", "name"] = "clustered"
    target: str = ""
    pathway: str = ""

    def completed(self) -> Self:
        # Choosing another model, or all tissues, can leave no own part to show.
        view = self if self.effect in self.model.effects(self.tissue) else self.changed(effect=None)
        # The selected target has a row, so it is among the chosen ones, where it can be removed.
        if view.rows == "chosen" and view.target and view.target not in view.targets:
            return view.changed(targets=(*view.targets, view.target)[-_MOST_ROWS:])
        return view

    def about(self) -> About:
        return super().about() | {"Effect": wording.EFFECTS[self.effect], "Test": self.test_label()}


def _controls(view: HeatmapView) -> list[Component | None]:
    effects = {effect: _EFFECT_LABELS[effect] for effect in view.model.effects(view.tissue)}
    chosen = None
    if view.rows == "chosen":
        known = view.data().supported_features(view.drug_features)
        chosen = controls.multi_select(
            view, "targets", "Chosen targets", known, placeholder="Add a target", resets=["target"]
        )
    return [
        fit_controls.dataset_control(view, keeping=["effect", "order"]),
        fit_controls.tissue_control(view),
        controls.choice(
            view, "rows", "Targets", {"top": f"Top {TOP_TARGETS}", "all": "All", "chosen": "Chosen"}
        ),
        chosen,
        controls.choice(view, "effect", "Effect", effects),
        fit_controls.model_control(view),
        fit_controls.advanced_controls(
            view,
            controls.choice(view, "order", "Order", {"clustered": "Clustered", "name": "By name"}),
            *permutation_controls(view),
        ),
    ]


def _content(view: HeatmapView) -> list[Block]:
    choices.check_narrowing(view, PAGE.path)
    choices.check_targets(view, "target", "targets")
    fit = read_fit(view)
    choices.check_pathways(view, fit, "pathway")
    if view.rows == "chosen" and not view.targets:
        return [message("Choose targets", "Add one or more under “Chosen targets” to see their rows.")]
    effect = fit.effect(view.effect)
    test = None if view.effect == "own" else view.permutation_task().find(fit)
    shown = _shown(view, effect.weight)
    cell = _selected(view, shown)
    side = [
        html.Div(weight_card(view, fit, test, view.effect, *cell), id="weight-card"),
        _evidence(view, fit, effect, test),
    ]
    return [
        null_notice(view),
        _panel(view, fit, effect, test, shown, cell),
        html.Div(side, className="stack beside span-4"),
    ]


def _shown(view: HeatmapView, weights: pd.DataFrame) -> pd.DataFrame:
    columns = strongest(weights.T, _MOST_COLUMNS).union(list(filter(None, [view.pathway])), sort=False)
    weights = weights[columns]
    if view.rows == "top":
        rows = top_targets(weights)
    else:
        rows = strongest(weights, _MOST_ROWS) if view.rows == "all" else pd.Index(view.targets)
    shown = weights.loc[rows.union(list(filter(None, [view.target])), sort=False)]
    if view.order == "clustered":
        return shown.loc[clustered(shown), clustered(shown.T)]
    return shown.loc[sorted(shown.index, key=str.casefold), sorted(shown.columns, key=str.casefold)]


def _selected(view: HeatmapView, shown: pd.DataFrame) -> tuple[str, str]:
    """The link's cell, or else the strongest in sight."""
    candidates = shown.loc[
        [view.target] if view.target else shown.index, [view.pathway] if view.pathway else shown.columns
    ]
    row, column = np.unravel_index(abs(candidates.to_numpy()).argmax(), candidates.shape)
    return candidates.index[row], candidates.columns[column]


def _panel(
    view: HeatmapView,
    fit: Fit,
    effect: Effect,
    test: Significance | None,
    shown: pd.DataFrame,
    cell: tuple[str, str],
) -> Panel:
    unit, noun = wording.weight_unit(view), wording.feature_noun(view)
    matrices = {
        f"{wording.EFFECTS[view.effect]} weight [{unit}]": effect.weight,
        f"95% low [{unit}]": effect.low,
        f"95% high [{unit}]": effect.high,
    }
    if test:
        matrices |= {
            f"p ({view.null} null)": test.p(view.effect),
            f"q ({view.null} null)": test.q(view.effect),
        }
    cut = {header: matrix.loc[shown.index, shown.columns].to_numpy() for header, matrix in matrices.items()}
    cells = pd.MultiIndex.from_product([shown.index, shown.columns], names=["Target", noun])
    figure = heatmap(
        shown,
        scale_title=f"{wording.EFFECTS[view.effect]} effect, {unit}",
        caption=_legend(view) if test else "",
        marks=marks(*list(cut.values())[-2:]) if test else None,
        selected=(shown.index.get_loc(cell[0]), shown.columns.get_loc(cell[1])),
        clicks=([{"target": name} for name in shown.index], [{"pathway": name} for name in shown.columns]),
    )
    return Panel(
        key="weights",
        title=f"{view.cohort_label()}: {view.drug_features} by {view.line_features}",
        note=sentences(
            "Positive (red) marks sensitivity to drugs against the target, negative (blue) resistance.",
            _EXPLANATIONS[view.effect].format(view.line_features),
            view.model.note(view.tissue),
            "Click a cell to read it.",
        ),
        figure=figure,
        reveals="weight-card",
        numbers=lambda: pd.DataFrame(
            {header: values.ravel() for header, values in cut.items()}, cells
        ).reset_index(),
        footer=note(_coverage(view, fit, shown)),
        span=8,
    )


def _legend(view: HeatmapView) -> str:
    return f"{LEGEND} Published null: not calibrated." if view.null == "published" else LEGEND


def _coverage(view: HeatmapView, fit: Fit, shown: pd.DataFrame) -> str:
    text = f"{len(select_lines(view))} cell lines; {len(shown)} of {len(fit.targets):,} supported {view.drug_features}."
    if shown.shape[1] < len(fit.pathways):
        text += f" The {shown.shape[1]} strongest of {len(fit.pathways):,} columns are shown."
    left_out = view.data().features("line", view.line_features).columns.difference(fit.pathways)
    if len(left_out):
        named = ", ".join(left_out) if len(left_out) <= 5 else f"{len(left_out):,} {view.line_features}"
        text += f" Left out as constant or too rare here: {named}."
    return text


def _evidence(view: HeatmapView, fit: Fit, effect: Effect, test: Significance | None) -> Component:
    parts: list[Any] = [verdict(view), html.H3("Permutation test")]
    if test is None:
        parts.append(
            offer_test(
                view,
                "Refits the model with the lines shuffled, to mark the cells that chance does not explain.",
            )
        )
    else:
        firm = int((test.q(view.effect).to_numpy() < Q_THRESHOLD).sum())
        parts.append(html.P(f"{firm:,} of {effect.weight.size:,} cells have q < {Q_THRESHOLD}."))
        if (
            firm < 10
            and view.effect == "direct"
            and view.tissue != PAN_CANCER
            and view.line_features == PATHWAYS
        ):
            total = html.A("total effects", href=link("heatmap", view, effect="total"))
            wider = html.A("all tissues", href=link("heatmap", view, tissue=PAN_CANCER, merge=None))
            parts.append(
                note(
                    "One tissue seldom holds many firm direct effects. More show in ",
                    total,
                    " and in ",
                    wider,
                    ".",
                )
            )
    mixed = (effect.rhat < CONVERGED_BELOW).mean()
    advice = "" if mixed >= _MOSTLY else " Choose more sweeps under More options."
    parts += [
        html.H3("Convergence"),
        note(
            f"The {view.chains} chains agree on {int(100 * mixed)}% of weights (R-hat < "
            f"{CONVERGED_BELOW}; the largest is {effect.rhat.max():.2f}).{advice}"
        ),
    ]
    return card("Can I believe it?", *parts)


PAGE = Page(
    path="heatmap",
    title="Heatmap",
    section="Explore",
    summary="Which active pathway makes cells sensitive to drugs against which target?",
    view=HeatmapView,
    controls=_controls,
    content=_content,
    methods=lambda view: f"{wording.fit_methods(view, effect=view.effect)} {permutation_methods(view)}",
)
