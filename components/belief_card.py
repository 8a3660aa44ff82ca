"""How far a whole heatmap can be believed: evidence, prediction, permutations and convergence."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import card, note
from macau_explorer.components.links import link
from macau_explorer.components.significance import offer_test
from macau_explorer.components.verdict import verdict
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.support import Support
from macau_explorer.engine.fitting.fit import CONVERGED_BELOW, Fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.trust.significance import Q_THRESHOLD, Significance

_MOSTLY = 0.9


def belief_card(
    view: FitView, fit: Fit, effect: EffectName, support: Support, test: Significance | None
) -> Component:
    tested, found, agreeing = (
        int(table.sum().sum()) for table in (support.q.notna(), support.found, support.agrees)
    )
    more = f", and {agreeing:,} more agree with a find across tissues. " if agreeing else ". "
    parts: list[Any] = [
        html.P(
            [
                f"The measurements bear out {found:,} of the {tested:,} weights that can be tested{more}",
                html.A("See the findings", href=link("findings", view.shared())),
            ]
        ),
        verdict(view),
    ]
    if effect != "own":
        parts += [html.H3("Permutation test"), _permutations(view, effect, test)]
    rhat = fit.effect(effect).rhat
    mixed = (rhat < CONVERGED_BELOW).mean()
    advice = "" if mixed >= _MOSTLY else " Choose more sweeps under More options."
    convergence = note(
        f"The {view.chains} chains agree on {int(100 * mixed)}% of weights (R-hat < "
        f"{CONVERGED_BELOW}; the largest is {rhat.max():.2f}).{advice}"
    )
    return card("Can I believe it?", *parts, html.H3("Convergence"), convergence)


def _permutations(view: FitView, effect: EffectName, test: Significance | None) -> Component:
    if test is None:
        return offer_test(view, "Refits the model to shuffled data, to confirm the weights themselves.")
    q = test.q(effect).to_numpy()
    return html.P(f"{int((q < Q_THRESHOLD).sum()):,} of {q.size:,} cells have q < {Q_THRESHOLD}.")
