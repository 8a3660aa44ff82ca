"""Panels on the functional similarity of targets: the map of all, and one pair in detail."""

import numpy as np
import pandas as pd
from dash.development.base_component import Component

from macau_explorer.components import wording
from macau_explorer.components.combination_links import lines_to_test
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    facts,
    interval,
    note,
    notice,
    signed,
)
from macau_explorer.components.entity_links import entity_link
from macau_explorer.components.figures.heatmap import heatmap
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.selection import clustered, strongest
from macau_explorer.engine.biomarkers.tissues import mean_effect
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.synergy.delta_pa import model_for
from macau_explorer.engine.synergy.similarity import Pairs, pair_similarity, similarity_matrix

_MOST_MAPPED, _MOST_PROFILED = 150, 20


def map_panel(pairs: Pairs, pair: tuple[str, ...], where: str) -> Panel:
    matrix, mapped = similarity_matrix(pairs.fits), strongest(pairs.fits[0].weights, _MOST_MAPPED)
    order = clustered(matrix.loc[mapped, mapped])
    at = np.ix_(*[matrix.index.get_indexer(order)] * 2)
    shown = pd.DataFrame(np.where(pairs.candidates.eligible[at], matrix.to_numpy()[at], np.nan), order, order)
    figure = heatmap(
        shown,
        scale_title="functional similarity (r)",
        ends=("opposite", "similar"),
        limit=1,
        selected=(order.get_loc(pair[0]), order.get_loc(pair[1])) if set(pair) <= set(order) else None,
        clicks=([{"first": name} for name in order], [{"second": name} for name in order]),
        row_height=23 if len(order) <= 35 else 9,
    )
    cut = (
        f" Shown are the {len(order)} of {len(matrix):,} targets with the largest weights."
        if len(order) < len(matrix)
        else ""
    )
    return Panel(
        key="map",
        title=f"Similarity of all targets: {where}",
        note=f"Blank cells are pairs that no two drugs can test apart. Click a cell to see its pair below.{cut}",
        figure=figure,
        reveals="panel-profiles",
        numbers=lambda: shown.add_suffix(" (r)", axis=1).rename_axis("Target").reset_index(),
    )


def profiles_panel(view: FitView, pairs: Pairs, pair: tuple[str, ...]) -> Panel:
    fits, unit = pairs.fits, wording.weight_unit(view)
    series = {target: mean_effect(fits, target) for target in pair}
    summed = sum(rows[["value"]] for rows in series.values())
    order = series[pair[0]]["value"][strongest(summed, _MOST_PROFILED)].sort_values(ascending=False).index
    series = {target: rows.loc[order] for target, rows in series.items()}
    similarity, low, high = pair_similarity(fits, *pair)
    figures = {"Similarity": signed(similarity)} | (
        {"95% interval": interval(low, high)} if np.isfinite(low) else {}
    )
    drugs, remark = _selective_drugs(pairs, pair, similarity)
    learnt = lines_to_test(view, [pair[:1], pair[1:]])
    formula = button_link(
        "The paper's formula for this pair",
        link("stratify", view.shared(), targets=pair),
        primary=learnt is None,
    )
    about = [button_link(f"About {target}", entity_link(view, "target", target)) for target in pair]
    if len(fits) > 1 and (own := [fit for fit in fits if fit.spec.tissue == view.tissue]):
        figures[f"In {own[0].spec.cohort_label()}, for the formula"] = signed(pair_similarity(own, *pair)[0])
    return Panel(
        key="profiles",
        about={"Effect": "Direct", "Pair": " + ".join(pair)},
        title=f"{pair[0]} and {pair[1]}: profiles",
        note="Direct weights with 95% intervals.",
        figure=intervals(series, title=unit, ends=HIGH_IS_SENSITIVE),
        numbers=lambda: wording.estimates(
            pd.concat(series), "Weight", unit, "Target", wording.feature_noun(view)
        ),
        footer=[facts(figures | drugs), remark, actions(learnt, formula, *about)],
        span=6,
    )


def _selective_drugs(
    pairs: Pairs, pair: tuple[str, ...], similarity: float
) -> tuple[dict[str, str], Component | None]:
    """Their names and their own similarity, and what is to be said about them."""
    candidates, targets = pairs.candidates, pairs.fits[0].targets
    first, second = targets.get_indexer(pair)
    drugs = candidates.drugs(first, sparing=second)[:1] + candidates.drugs(second, sparing=first)[:1]
    if len(drugs) < 2:
        return {}, note("No two of these drugs can test this pair apart, so its similarity is trivial.")
    own = pair_similarity(pairs.fits, *(targets[candidates.hit[drug]] for drug in drugs))[0]
    named = {"Most selective drugs": f"{' + '.join(candidates.names[drugs])} ({signed(own)})"}
    if model_for(own) == model_for(similarity):
        return named, None
    return named, notice(
        f"These drugs have other targets too, with which their similarity is {signed(own)}. They do not test the "
        "mechanism of this pair.",
        tone="caution",
    )


def tissues_panel(view: FitView, pair: tuple[str, ...]) -> Block:
    if len(view.data().tissues) < 2:
        return None
    title = f"{pair[0]} and {pair[1]}: in every tissue"
    try:
        fits = read_fits(fittable(view.fit_spec(mutation="").each_tissue()))
    except Pending as pending:
        return card(
            title,
            note("This needs the fit of every tissue."),
            job_box(pending.tasks, "Fit all tissues"),
            span=6,
        )
    cohorts: dict[str, list[Fit]] = {wording.sized_label(fit.spec): [fit] for fit in fits}
    rows = pd.DataFrame(
        [pair_similarity(group, *pair) for group in cohorts.values()], list(cohorts), ["value", "low", "high"]
    )
    rows = rows.sort_values("value", ascending=False)
    rows.loc["Mean of tissues"] = pair_similarity(fits, *pair)
    return Panel(
        key="tissues",
        about={"Cohort": "Every tissue", "Pair": " + ".join(pair)},
        title=title,
        note="Functional similarity with 95% intervals, which are wide: it is a correlation over a few pathways.",
        figure=intervals({"Similarity": rows}, title="Functional similarity (r)", ends=("opposite", "alike")),
        numbers=lambda: wording.estimates(rows, "Similarity", "r", "Tissue (lines)"),
        span=6,
    )
