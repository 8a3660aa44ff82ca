"""Across tissues: which effects hold everywhere, and which belong to one tissue."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls, tissue_differences, wording
from macau_explorer.components.elements import actions, button_link, card, decimals, message, note
from macau_explorer.components.figures.heatmap import heatmap
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.jobs import waiting_card
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import About, FitView
from macau_explorer.engine.biomarkers.differing import MOST_COMPARISONS, antagonism_q, comparisons
from macau_explorer.engine.biomarkers.tissues import PAIRS_SHOWN, AcrossTissues, Ranking
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.differences import differences
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.jobs.store import Pending

_RANKINGS = {
    "highest": ("Highest", "the highest mean"),
    "divergent": ("Divergent", "the most variance"),
    "conserved": ("Conserved", "the least variance"),
}


class TissuesView(FitView):
    ranking: Ranking = "highest"
    effect: Literal["direct", "total"] = "direct"
    target: str = ""
    pathway: str = ""

    def about(self) -> About:
        return super().about() | {
            "Cohort": wording.every_tissue(self),
            "Effect": wording.EFFECTS[self.effect],
        }

    def link_to_pair(self, row: Mapping[str, Any]) -> str:
        return link("tissues", self, target=row["Target"], pathway=row[wording.feature_noun(self)])


def _controls(view: TissuesView) -> list[Component | None]:
    dataset = view.data()
    targets = fit_controls.target_options(view)
    pathways = dataset.features("line", view.line_features).columns
    return [
        fit_controls.dataset_control(view, keeping=["effect", "ranking"]),
        controls.choice(view, "ranking", "Pairs", {name: label for name, (label, _) in _RANKINGS.items()}),
        controls.choice(view, "effect", "Effect", {"direct": "Direct", "total": "Total"}),
        fit_controls.model_control(view),
        controls.select(view, "target", "Target", targets, placeholder="Leading", width=140),
        controls.select(
            view, "pathway", wording.feature_noun(view), pathways, placeholder="Leading", width=120
        ),
        fit_controls.advanced_controls(view, cohort=False),
    ]


def _content(view: TissuesView) -> list[Block]:
    if len(fittable(view.each_tissue())) < 2:
        return [
            message(
                "There is only one cohort",
                "This page needs two or more tissues that are large enough to fit.",
            )
        ]
    choices.check_targets(view, "target")
    tested = differences(view, view.effect) if comparisons(view) <= MOST_COMPARISONS else None
    lead = tissue_differences.differences_panel(view, view.effect, tested)
    try:
        fits = _fits(view)
    except Pending as pending:
        return [lead, waiting_card(pending.tasks)]
    across = AcrossTissues.of(fits, view.effect)
    for fit in fits:
        choices.check_pathways(view, fit, "pathway")
    labels = {fit.spec.tissue: wording.sized_label(fit.spec) for fit in fits}
    ranked = across.ranked(view.ranking)
    pair = across.leading(view.target, view.pathway) if view.target or view.pathway else ranked.index[0]
    return [
        lead,
        _ranking_panel(view, across, ranked, labels),
        _pair_panel(view, across, pair, labels, tested),
        _antagonistic_panel(view, across, labels, tested),
    ]


def _fits(view: TissuesView) -> list[Fit]:
    specs = fittable(view.each_tissue())
    return read_fits(specs) if len(specs) > 1 else []


def _ranking_panel(
    view: TissuesView, across: AcrossTissues, ranked: pd.DataFrame, labels: dict[str, str]
) -> Panel:
    weights, margins = (table.loc[ranked.index].to_numpy() for table in (across.weights, across.margins))
    shown = ranked.rename(columns=labels).set_axis(
        [f"{target} · {pathway}" for target, pathway in ranked.index]
    )
    digits = decimals(abs(weights).max())
    figure = heatmap(
        shown,
        scale_title="z-score within tissue",
        digits=1,
        details=np.char.add(
            np.char.mod(f"weight %+.{digits}f", weights), np.char.mod(f" ± %.{digits}f", margins)
        ),
        clicks=(
            [{"target": target, "pathway": pathway} for target, pathway in ranked.index],
            [{}] * len(labels),
        ),
    )
    name, rule = _RANKINGS[view.ranking]
    return Panel(
        key="ranking",
        title=f"{name} pairs across tissues",
        note=f"Of the pairs in some tissue's top 5%, up to {PAIRS_SHOWN} with {rule} over tissues. "
        f"{view.model.tissues_note}",
        figure=figure,
        reveals="panel-pair",
        about={"Pairs": name},
        numbers=lambda: (
            ranked.rename(columns=lambda tissue: f"{labels[tissue]}, z-score")
            .rename_axis(["Target", wording.feature_noun(view)])
            .reset_index()
        ),
        span=8,
    )


def _pair_panel(
    view: TissuesView,
    across: AcrossTissues,
    pair: tuple[str, str],
    labels: dict[str, str],
    tested: pd.DataFrame | None,
) -> Panel:
    rows = across.of_pair(pair).rename(index=labels)
    unit = wording.weight_unit(view)
    links = [
        link(
            "heatmap",
            view.shared(tissue=tissue, merge=()),
            target=pair[0],
            pathway=pair[1],
            effect=view.effect,
        )
        for tissue in across.of_pair(pair).index
    ]
    evidence = tissue_differences.evidence_link(view, view.effect, PAN_CANCER, *pair)
    return Panel(
        key="pair",
        about={"Pair": " and ".join(pair)},
        title=f"{pair[0]} and {pair[1]}",
        note=(
            "Weights with 95% intervals. Click a row of the heatmap to change the "
            f"pair, or a point to open its tissue. {tissue_differences.pair_verdict(tested, pair)}"
        ),
        figure=intervals({"Weight": rows}, title=unit, ends=HIGH_IS_SENSITIVE, links=links),
        numbers=lambda: wording.estimates(rows, "Weight", unit, "Tissue (lines)"),
        footer=actions(button_link("See the evidence", evidence)),
        span=4,
    )


def _antagonistic_panel(
    view: TissuesView, across: AcrossTissues, labels: dict[str, str], tested: pd.DataFrame | None
) -> Block:
    pairs, unit = across.antagonistic(), wording.weight_unit(view)
    if pairs.empty:
        return card("Antagonistic pairs", note("No pair has large and opposite weights in two tissues."))
    table = {
        "Target": pairs.index.get_level_values(0),
        wording.feature_noun(view): pairs.index.get_level_values(1),
    }
    for end in ("sensitive", "resistant"):
        table[f"{end.capitalize()} in (lines)"] = pairs[f"{end}_tissue"].map(labels).to_numpy()
        table[f"Weight, {end} [{unit}]"] = pairs[f"{end}_weight"].to_numpy()
        table[f"± 95%, {end}"] = pairs[f"{end}_margin"].to_numpy()
    q = np.full(len(pairs), np.nan) if tested is None else antagonism_q(tested, pairs)
    table["Evidence test"] = np.select(
        [q < FOUND_BELOW, np.isnan(q)], ["supported", "not tested"], "not supported"
    )
    table["q"] = q
    return Panel(
        key="antagonistic",
        title="Antagonistic pairs",
        note=(
            f"About equal and opposite weights in two tissues, by the paper's rule. In {pairs['clear'].sum()} of "
            f"these {len(pairs)}, both intervals exclude zero. The evidence test supports "
            f"{(q < FOUND_BELOW).sum() or 'none'} of them: that needs one of the two tissues to differ from the "
            f"others, in the direction of its weight, at q < {FOUND_BELOW}."
        ),
        table=pd.DataFrame(table),
        probabilities=["q"],
        links={"Target": view.link_to_pair},
        reveals="panel-pair",
    )


PAGE = Page(
    path="tissues",
    title="Across tissues",
    summary="Which effects hold everywhere, and which belong to one tissue?",
    view=TissuesView,
    controls=_controls,
    content=_content,
    recommended={"effect": "total"},
    awaited=_fits,
    methods=lambda view: (
        f"{wording.fit_methods(view, each_tissue=True, effect=view.effect)} Weights were z-scored "
        f"within each tissue for ranking. {tissue_differences.METHODS}"
    ),
)
