"""The heatmap: which active pathway goes with sensitivity to drugs against which target."""

from typing import Literal, Self

import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, claims, controls, fit_controls, wording
from macau_explorer.components.belief_card import belief_card
from macau_explorer.components.elements import button_link, message, note
from macau_explorer.components.figures.heatmap import heatmap
from macau_explorer.components.links import link
from macau_explorer.components.marks import marks
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.significance import null_notice, permutation_controls, permutation_methods
from macau_explorer.components.views import About, FitView, recommended_options
from macau_explorer.components.weight_card import weight_card
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.selection import (
    TOP_TARGETS,
    clustered,
    highest_cell,
    strongest,
    top_targets,
)
from macau_explorer.engine.biomarkers.support import Support, by_correlation
from macau_explorer.engine.data import atlas, gdsc
from macau_explorer.engine.data.dataset import PATHWAYS
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.fit import Fit, read_fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.text import sentences
from macau_explorer.engine.trust.significance import Significance

_MOST_ROWS, _MOST_COLUMNS = 300, 30
_RECOMMENDED = {"rows": "evidence", "effect": "total"}
_ROWS = {"evidence": "By evidence", "top": f"Top {TOP_TARGETS}", "all": "All", "chosen": "Chosen"}
_EFFECT_LABELS = {**wording.EFFECTS, "own": "Own part"}
_EXPLANATIONS = {
    "direct": "Direct effects hold the other {} fixed.",
    "total": "Total effects include what the other {} add by varying with it.",
    "own": (
        "Shown here is only how this tissue departs from what all tissues share. The model shrinks these "
        "strongly, so read them for their sign. Across tissues has the differences themselves."
    ),
}


class HeatmapView(FitView):
    rows: Literal["evidence", "top", "all", "chosen"] = "top"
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
        fit_controls.dataset_control(
            view,
            keeping=["effect", "order", *(["rows", "model", "within"] if view.rows == "evidence" else [])],
        ),
        fit_controls.tissue_control(view),
        controls.choice(view, "rows", "Targets", _ROWS),
        chosen,
        controls.choice(view, "effect", "Effect", effects),
        fit_controls.model_control(view),
        _other_way(view),
        fit_controls.advanced_controls(
            view,
            controls.choice(view, "order", "Order", {"clustered": "Clustered", "name": "By name"}),
            *permutation_controls(view),
        ),
    ]


def _other_way(view: HeatmapView) -> Component:
    """From the recommended view to the papers', and from any other to the recommended one. The cell stays."""
    cell = {"target": view.target or None, "pathway": view.pathway or None}
    cell |= view.model_dump(include={"line_features", "drug_features"}, exclude_defaults=True)
    if view.rows == "evidence":
        is_atlas = view.dataset == atlas.NAME and library.DATASETS.is_built_in(atlas.NAME)
        papers = link("heatmap", dataset=gdsc.NAME if is_atlas else view.dataset, tissue=view.tissue, **cell)
        return button_link("As in the papers", papers)
    options = recommended_options(None if view.dataset == gdsc.NAME else view.dataset) | {
        "tissue": view.tissue
    }
    if view.line_features != PATHWAYS:
        # Other kinds are too many to fit in all tissues together.
        options["model"] = None
    return button_link("Recommended view", link("heatmap", **options, **_RECOMMENDED, **cell))


def _content(view: HeatmapView) -> list[Block]:
    choices.check_narrowing(view, PAGE.path)
    choices.check_targets(view, "target", "targets")
    fit = read_fit(view)
    choices.check_pathways(view, fit, "pathway")
    if view.rows == "chosen" and not view.targets:
        return [message("Choose targets", "Add one or more under “Chosen targets” to see their rows.")]
    effect = fit.effect(view.effect)
    test = None if view.effect == "own" else view.permutation_task().find(fit)
    support = Support.of(view, view.effect, effect.weight)
    shown = _shown(view, effect.weight, support)
    strength = support.rank if view.rows == "evidence" else effect.weight.abs()
    cell = highest_cell(strength.reindex_like(shown), view.target, view.pathway)
    assert cell is not None
    side = [
        html.Div(weight_card(view, fit, support, test, view.effect, *cell), id="weight-card"),
        belief_card(view, fit, view.effect, support, test),
    ]
    return [
        null_notice(view),
        _panel(view, fit, support, test, shown, cell),
        html.Div(side, className="stack beside span-4"),
    ]


def _shown(view: HeatmapView, weights: pd.DataFrame, support: Support) -> pd.DataFrame:
    by_evidence = view.rows == "evidence"
    columns = support.leading_columns(_MOST_COLUMNS) if by_evidence else strongest(weights.T, _MOST_COLUMNS)
    weights = weights[columns.union(list(filter(None, [view.pathway])), sort=False)]
    shown = weights.loc[_rows(view, weights, support).union(list(filter(None, [view.target])), sort=False)]
    if view.order == "name":
        return shown.loc[sorted(shown.index, key=str.casefold), sorted(shown.columns, key=str.casefold)]
    together = by_correlation(view, shown.columns.sort_values()) if by_evidence else clustered(shown.T)
    return shown.loc[clustered(shown), together]


def _rows(view: HeatmapView, weights: pd.DataFrame, support: Support) -> pd.Index:
    if view.rows == "chosen":
        return pd.Index(view.targets)
    if view.rows == "all":
        return strongest(weights, _MOST_ROWS)
    if view.rows == "evidence" and len(rows := support.leading_rows(view, TOP_TARGETS)):
        return rows
    return top_targets(weights)


def _panel(
    view: HeatmapView,
    fit: Fit,
    support: Support,
    test: Significance | None,
    shown: pd.DataFrame,
    cell: tuple[str, str],
) -> Panel:
    unit, noun, effect = wording.weight_unit(view), wording.feature_noun(view), fit.effect(view.effect)
    matrices = {f"{wording.EFFECTS[view.effect]} weight [{unit}]": effect.weight}
    # The intervals of own parts are shrunk too far to hold the truth.
    if view.effect != "own":
        matrices |= {f"95% low [{unit}]": effect.low, f"95% high [{unit}]": effect.high}
    if test:
        matrices |= {
            f"p ({view.null} null)": test.p(view.effect),
            f"q ({view.null} null)": test.q(view.effect),
        }
    slope = "Difference from other tissues" if view.effect == "own" else "Slope"
    matrices |= {f"{slope} (evidence test) [SD]": support.slope, "± 95% (evidence test)": support.margin}
    matrices |= {"p (evidence test)": support.p, "q (evidence test)": support.q}
    cells = pd.MultiIndex.from_product([shown.index, shown.columns], names=["Target", noun])
    marked = marks(view, view.effect, support, test)
    symbols = marked.symbols(shown)
    figure = heatmap(
        shown,
        scale_title=f"{wording.EFFECTS[view.effect]} effect, {unit}",
        caption=marked.legend + (" Pale: no evidence." if view.rows == "evidence" else ""),
        marks=symbols,
        pale=symbols == "" if view.rows == "evidence" else None,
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
            {header: matrix.reindex_like(shown).to_numpy().ravel() for header, matrix in matrices.items()},
            cells,
        ).reset_index(),
        footer=note(_coverage(view, fit, shown)),
        span=8,
    )


def _coverage(view: HeatmapView, fit: Fit, shown: pd.DataFrame) -> str:
    text = f"{len(select_lines(view))} cell lines; {len(shown)} of {len(fit.targets):,} supported {view.drug_features}."
    if shown.shape[1] < len(fit.pathways):
        text += f" The {shown.shape[1]} strongest of {len(fit.pathways):,} columns are shown."
    left_out = view.data().features("line", view.line_features).columns.difference(fit.pathways)
    if len(left_out):
        named = ", ".join(left_out) if len(left_out) <= 5 else f"{len(left_out):,} {view.line_features}"
        text += f" Left out as constant or too rare here: {named}."
    return text


PAGE = Page(
    path="heatmap",
    title="Heatmap",
    summary="Which active pathway makes cells sensitive to drugs against which target?",
    view=HeatmapView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view, effect=view.effect)} {claims.methods(view.data())} {permutation_methods(view)}"
    ),
    recommended=_RECOMMENDED,
)
