"""One cell of a heatmap, in words."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import controls, wording
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    decimals,
    facts,
    interval,
    note,
    notice,
    probability,
    signed,
)
from macau_explorer.components.links import link
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.drugs import caveats, drugs_of, measured_drugs
from macau_explorer.engine.fitting.fit import Z_95, Fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.text import counted
from macau_explorer.engine.trust.literature import search_term
from macau_explorer.engine.trust.pubmed import search_url
from macau_explorer.engine.trust.significance import Q_THRESHOLD, Significance

_DRUGS_LISTED = 16


def weight_card(
    view: FitView, fit: Fit, test: Significance | None, effect_name: EffectName, target: str, pathway: str
) -> Component:
    """`view` has the fields target and pathway, which the card's two lists set."""
    spec, effect = view.shared(), fit.effect(effect_name)
    weight, margin = effect.weight.at[target, pathway], Z_95 * effect.sd.at[target, pathway]
    digits = decimals(abs(weight) + margin)
    figures = {
        "Weight": signed(weight, digits),
        "95% interval": interval(weight - margin, weight + margin, digits),
    }
    if test:
        figures["p"] = probability(test.p(effect_name).at[target, pathway])
    figures["q"] = probability(test.q(effect_name).at[target, pathway]) if test else "not tested"
    doubt = "" if abs(weight) > margin else "the interval includes zero"
    if test and test.q(effect_name).at[target, pathway] >= Q_THRESHOLD:
        doubt = "among so many cells it could be chance"
    labels = spec.data().drug_labels[drugs_of(spec, target)][measured_drugs(spec)]
    drugs = [
        html.A(label, href=link("scatter", spec, drug=drug, pathway=pathway), className="chip")
        for drug, label in labels.head(_DRUGS_LISTED).items()
    ]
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
    return card(
        f"{target} and {pathway}",
        html.P(
            _sentence(spec, effect_name, target, pathway, weight, doubt),
            className="lead",
        ),
        facts(figures),
        *(notice(caveat, tone="caution") for caveat in caveats(spec, target)),
        note(f"Estimated from {counted(len(labels), 'drug')}:") if drugs else None,
        html.Div(drugs, className="chips"),
        actions(
            button_link("Scatterplots", link("scatter", spec, target=target, pathway=pathway), primary=True),
            button_link("Other tissues", elsewhere) if len(spec.data().tissues) > 1 else None,
            html.A(
                "PubMed ↗",
                href=search_url(search_term(spec, target, pathway)),
                target="_blank",
                rel="noreferrer",
                className="button",
            ),
        ),
        html.Div(pickers, className="pickers"),
    )


def _sentence(spec: FitSpec, effect: EffectName, target: str, pathway: str, weight: float, doubt: str) -> str:
    direction = "more sensitive" if weight > 0 else "more resistant"
    context = {
        "direct": f"with the other {spec.line_features} held fixed",
        "total": f"counting the {spec.line_features} that vary with it",
        "own": "beyond what all tissues share",
    }[effect]
    claim = f"to drugs against {target} than to other drugs, {context}"
    lines = f"Lines with {wording.activity(spec, pathway)}"
    return (
        f"{lines} may be {direction} {claim}, but {doubt}." if doubt else f"{lines} are {direction} {claim}."
    )
