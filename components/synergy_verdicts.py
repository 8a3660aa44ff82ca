"""What measured synergy says about the second paper's ranking of pairs, and about one Delta PA formula."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.combination_links import lines_to_test, measured_pairs
from macau_explorer.components.elements import (
    actions,
    button_link,
    interval,
    notice,
    probability,
    signed,
)
from macau_explorer.components.links import link
from macau_explorer.components.views import FitView
from macau_explorer.engine import library
from macau_explorer.engine.correlation import Correlation
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.synergy.stratification import Derivation, StratifySpec
from macau_explorer.engine.synergy.threshold_tuning import track_record
from macau_explorer.engine.synergy.verdicts import check_ranking, supports
from macau_explorer.engine.text import counted, sentences

# Two unrelated profiles keep about 0.7 of their size when they are summed.
_CANCELS_BELOW = 0.5


def figures(found: Correlation, noun: str) -> str:
    return f"r = {signed(found.pearson)}, p = {probability(found.p)}, {counted(found.n, noun)}"


def ranking_verdict(view: FitView, fits: Sequence[Fit], *, average: bool) -> Component:
    cohort = view.shared(tissue="all", merge=()) if average else view.shared()
    checks, titles = check_ranking(cohort, fits), library.screens_beside(view.data())
    screens = [
        html.Li(
            html.A(
                f"{titles[name]}: {figures(check.relation, 'target pair')}",
                href=link("enrichment", cohort, screen=name, average=average or None),
            )
        )
        for name, check in checks.items()
    ]
    supporting = sum(check.supports for check in checks.values())
    supported = supporting > len(checks) / 2
    if supporting:
        share = f"{supporting} of {counted(len(checks), 'screen')}"
        verdict = f"Measured synergy supports this ranking in {'' if supported else 'only '}{share}. "
        advice = "Look for your pair among those that were measured."
    elif checks:
        verdict = "Measured synergy does not support this ranking. "
        advice = (
            "In no screen are very similar or very opposite targets clearly more synergistic. Pairs share targets, "
            "so a small p is not enough. Start from measured pairs."
        )
    else:
        verdict = "This ranking is unchecked. "
        advice = "No combination screen has three of these pairs in this cohort. Start from pairs measured in others."
        cohort = view.shared(tissue="all", merge=())
    return notice(
        html.Strong(verdict),
        advice,
        html.Ul(screens) if screens else None,
        actions(measured_pairs(cohort, primary=not supported)),
        tone="good" if supported else "caution",
    )


def formula_verdict(
    view: StratifySpec, shared: FitView, derived: Derivation, check: Correlation
) -> Component:
    """`shared` has the options that go to other pages."""
    supported = supports(check)
    if check.problem:
        verdict, finding = "This formula is unchecked. ", check.problem
    else:
        verdict = f"Measured synergy {'supports' if supported else 'does not support'} this formula. "
        title = measured_in(view, view.screen).screen.title
        finding = f"Against {title}, {figures(check, 'line')}."
    advice = "" if supported else "Do not choose lines by it, except to test it."
    doubts = [html.Li(text) for text in _doubts(view, derived, checked=not check.problem) if text]
    return notice(
        html.Strong(verdict),
        sentences(finding, advice),
        html.Ul(doubts) if doubts else None,
        next_steps(view, shared),
        tone="good" if supported else "caution",
    )


def next_steps(view: StratifySpec, shared: FitView) -> Component:
    sides = view.sides()
    learnt = lines_to_test(shared, sides, view.drug_ids())
    emptied = view.combinations == ()
    return actions(
        button_link("Include its combinations again", link("stratify", view, combinations=None))
        if emptied
        else None,
        learnt,
        measured_pairs(shared, primary=learnt is None, target=sides[0][0]),
    )


def _doubts(view: StratifySpec, derived: Derivation, *, checked: bool) -> list[str]:
    low, high = derived.interval
    by_rule = view.sensitive is None or view.resistant is None
    by_hand = view.sensitive or view.resistant or view.combinations or derived.formula.terms
    return [
        "Parts of it were chosen by hand. If the measurements were in sight, r and p flatter it."
        if by_hand and checked
        else "",
        f"The profiles largely cancel: their sum keeps {derived.left_after_summing:.0%} of their size, and the "
        "rule takes its pathways from what is left."
        if by_rule and derived.left_after_summing < _CANCELS_BELOW
        else "",
        f"The mechanism is uncertain: the similarity could be anything from {interval(low, high)}."
        if view.mechanism == "auto" and low < 0 < high
        else "",
        _record(view),
    ]


def _record(view: StratifySpec) -> str:
    if not view.screen or not len(
        r := track_record(view.fit_spec(), measured := measured_in(view, view.screen))
    ):
        return ""
    return (
        f"Over {counted(len(r), 'target pair')} of {measured.screen.title} in this cohort, the paper's rule "
        f"ranks lines with a mean r of {signed(r.mean())}."
    )
