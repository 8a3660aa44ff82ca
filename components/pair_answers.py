"""The questions that a sceptic asks of a target and a feature, each with its answer."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import claims
from macau_explorer.components.elements import interval, probability, signed
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, tissue_label
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.checks import SHOWS
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.pairs import Pair
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.text import counted, sentences, some


def answers(pair: Pair) -> Component:
    """A tissue that only agrees with a find across tissues is too small for the checks, which are then of that find."""
    wider = pair.across_tissues if pair.summary["grade"] == Grade.ACROSS else None
    checked, scope = (wider, "Over all tissues: ") if wider else (pair, "")
    asked = {"Across tissues?": _across(pair), "Only a subtype?": _subtype(pair)}
    if checked.is_found:
        checks = {
            "In each screen?": _screens(checked),
            "One compound's doing?": _compounds(checked),
            "More than genotype?": _genotype(checked),
        }
        asked |= {
            question: scope + answer[0].lower() + answer[1:] if scope else answer
            for question, answer in checks.items()
            if answer
        }
    asked["Which target?"] = _target(checked)
    return html.Dl(
        [html.Div([html.Dt(question), html.Dd(answer)]) for question, answer in asked.items() if answer],
        className="answers",
    )


def _across(pair: Pair) -> str:
    if len(tissues := pair.by_tissue) < 2:
        return ""
    differing = [tissue_label(tissue) for tissue in tissues.index[tissues["q"] < FOUND_BELOW]]
    if pair.spec.tissue == PAN_CANCER:
        alike = int((tissues["value"] * pair.summary["effect"] > 0).sum())
        return sentences(
            f"{alike} of {len(tissues)} lean this way.",
            f"Apart from the rest, if only this pair is asked about: {some(differing)}."
            if differing
            else "None is shown to differ from the rest.",
        )
    if not pair.across_tissues:
        return ""
    wider = pair.across_tissues.summary
    verdict = "Found" if pair.across_tissues.is_found else "Not found"
    if pair.across_tissues.is_found and wider["effect"] * pair.summary["effect"] < 0:
        verdict = "Found, the other way"
    differs = "differs" if pair.spec.cohort_label() in differing else "is not shown to differ"
    return sentences(
        f"{verdict}: {signed(wider['effect'])} ({interval(wider['low'], wider['high'])}), q {probability(wider['q'])}.",
        f"This tissue {differs} from the rest."
        if pair.spec.cohort_label() == tissue_label(pair.spec.tissue)
        else "",
    )


def _subtype(pair: Pair) -> str:
    if pair.summary["grade"] != Grade.SUBTYPE:
        return ""
    subtypes = pair.spec.data().subtypes[pair.lines.index]
    means = (
        pair.evidence.study.features[pair.feature].groupby(subtypes[subtypes.duplicated(keep=False)]).mean()
    )
    high, low = (name.replace("_", " ") or "the others" for name in (means.idxmax(), means.idxmin()))
    return f"Yes. It is highest in {high} and lowest in {low}, and subtypes differ in much else."


def _screens(pair: Pair) -> str:
    tested, showing, against = pair.screens[["screens", "screens_for", "screens_against"]]
    if tested < 2:
        return "Only one screen tests it."
    return sentences(
        f"Shown by {showing} of {tested}.", f"The opposite is shown by {against}." if against else ""
    )


def _compounds(pair: Pair) -> str:
    name, count = pair.compounds["key_compound"], counted(pair.compounds["compounds"], "compound")
    if pair.compounds["z_without_it"] >= SHOWS:
        return f"No. Of {count}, {name} helps most, and it holds without that one."
    return f"It may be. Of {count}, it does not hold without {name}."


def _genotype(pair: Pair) -> str:
    if pair.spec.line_features == MUTATIONS or MUTATIONS not in pair.spec.data().line_features:
        return ""
    mutations, holds = pair.genotype
    if not mutations and pair.spec.line_features == SUBTYPES:
        return "Unknown. A mutation that defines the subtype cannot be told from it."
    if not mutations:
        return "No mutation is found for this target."
    named = some(claims.feature_label(MUTATIONS, name) for name in mutations)
    return (
        f"Yes. It holds when {named} is allowed for."
        if holds
        else f"Not shown. It fades when {named} is allowed for."
    )


def _target(pair: Pair) -> str:
    others = [target for target in pair.targets if target != pair.target]
    return sentences(
        f"{some(others)} has exactly the same drugs." if len(others) == 1 else "",
        f"{some(others)} have exactly the same drugs." if len(others) > 1 else "",
        f"Through shared drugs, it cannot be told from {some(pair.shadowed)}." if pair.shadowed else "",
        f"It cannot be told from {some(pair.claimant)}, which shows it more strongly."
        if pair.summary["grade"] == Grade.SHADOWED
        else "",
    )
