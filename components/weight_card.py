"""One cell of a heatmap, in words."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import claims, controls, wording
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    decimals,
    facts,
    interval,
    note,
    notice,
    outside_link,
    probability,
    signed,
)
from macau_explorer.components.entity_links import entity_link, pair_names
from macau_explorer.components.links import link
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.drugs import caveats, drugs_of, measured_drugs
from macau_explorer.engine.biomarkers.support import Support, opposing
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.pairs import Pair, find_pair
from macau_explorer.engine.fitting.fit import Z_95, Fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.text import counted
from macau_explorer.engine.trust.literature import search_term
from macau_explorer.engine.trust.pubmed import search_url
from macau_explorer.engine.trust.significance import Significance

_DRUGS_LISTED = 12
_DOUBTS = {
    Grade.ACROSS: "that is shown only across tissues",
    Grade.SHADOWED: "the drugs that it shares with a stronger target account for it",
    Grade.SUBTYPE: "that is only a difference between subtypes",
    Grade.NONE: "among so many cells it could be chance",
}


def weight_card(
    view: FitView,
    fit: Fit,
    support: Support,
    test: Significance | None,
    effect_name: EffectName,
    target: str,
    pathway: str,
) -> Component:
    """`view` has the fields target and pathway, which the card's two lists set."""
    spec, effect, at = view.shared(), fit.effect(effect_name), (target, pathway)
    weight, margin = effect.weight.at[at], Z_95 * effect.sd.at[at]
    digits = decimals(abs(weight) + margin)
    figures = {"Fitted weight": signed(weight, digits)}
    if effect_name != "own":
        figures["Its 95% interval"] = interval(weight - margin, weight + margin, digits)
    elif pd.notna(support.slope.at[at]):
        figures["Measured difference [SD]"] = f"{signed(support.slope.at[at])} ± {support.margin.at[at]:.2f}"
    figures["Evidence q"] = "not tested" if pd.isna(support.q.at[at]) else probability(support.q.at[at])
    if test:
        figures["Permutation p"] = probability(test.p(effect_name).at[at])
        figures["Permutation q"] = probability(test.q(effect_name).at[at])
    pair = None if effect_name == "own" else find_pair(spec, effect_name, *at)
    doubt = "" if support.found.at[at] else _doubt(pair, weight, is_tested=pd.notna(support.q.at[at]))
    cautions = caveats(spec, target)
    if effect_name == "direct" and (other := opposing(spec, effect.weight.loc[target], pathway)):
        cautions.insert(
            0,
            f"{pathway} and {other[0]} vary together (r = {signed(other[1])}), and their direct weights merely "
            "oppose each other. Read the total effect.",
        )
    labels = spec.data().drug_labels[drugs_of(spec, target)][measured_drugs(spec)]
    # A pool has most compounds several times, and they share a page.
    chips = spec.data().drugs["name"][labels.index] if spec.data().is_pool else labels
    drugs = [
        html.A(label, href=entity_link(view, "drug", drug), className="chip")
        for drug, label in chips[~chips.str.casefold().duplicated()].head(_DRUGS_LISTED).items()
    ]
    compounds = spec.data().drugs.compound[labels.index].nunique()
    repeats = f" ({counted(compounds, 'compound')})" if compounds < len(labels) else ""
    pickers = [
        controls.select(
            view,
            "target",
            "Target",
            sorted(fit.targets, key=str.casefold),
            value=target,
            keeps={"pathway": pathway},
        ),
        controls.select(
            view, "pathway", wording.feature_noun(spec), fit.pathways, value=pathway, keeps={"target": target}
        ),
    ]
    elsewhere = link(
        "tissues", spec, target=target, pathway=pathway, effect="total" if effect_name == "total" else None
    )
    evidence = link(
        "evidence", spec, target=target, pathway=pathway, effect=None if effect_name == "total" else "direct"
    )
    return card(
        pair_names(view, spec.line_features, target, pathway),
        html.P(_sentence(spec, effect_name, target, pathway, weight, doubt), className="lead"),
        note(claims.badge(pair.summary["grade"])) if pair and pair.summary["effect"] * weight > 0 else None,
        facts(figures),
        *(notice(caveat, tone="caution") for caveat in cautions),
        note(f"Estimated from {counted(len(labels), 'drug')}{repeats}:") if drugs else None,
        html.Div(drugs, className="chips"),
        actions(
            button_link("Evidence", evidence, primary=True) if pd.notna(support.q.at[at]) else None,
            button_link("Scatterplots", link("scatter", spec, target=target, pathway=pathway)),
            button_link("Other tissues", elsewhere) if len(spec.data().tissues) > 1 else None,
            outside_link("PubMed", search_url(search_term(spec, target, pathway))),
        ),
        html.Div(pickers, className="pickers"),
    )


def _doubt(pair: Pair | None, weight: float, *, is_tested: bool) -> str:
    """Why a weight that is not found should be doubted."""
    if not is_tested:
        return "there are too few compounds or lines to test it"
    if pair and pair.summary["effect"] * weight < 0:
        return "the measurements themselves lean the other way"
    return _DOUBTS[pair.summary["grade"] if pair else Grade.NONE]


def _sentence(spec: FitSpec, effect: EffectName, target: str, pathway: str, weight: float, doubt: str) -> str:
    context = {
        "direct": f"with the other {spec.line_features} held fixed",
        "total": f"counting the {spec.line_features} that vary with it",
        "own": "beyond what all tissues share",
    }[effect]
    claim = claims.claim(spec.line_features, pathway, [target], weight, verb="may be" if doubt else "are")
    return f"{claim} than to other drugs, {context}" + (f", but {doubt}." if doubt else ".")
