"""The questions that a sceptic asks of a target and a feature, each with its answer."""

import numpy as np
from dash.development.base_component import Component

from macau_explorer.components import claims
from macau_explorer.components.elements import answer_list, interval, probability, signed
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, tissue_label
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.checks import SHOWS
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.pairs import Pair
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.text import counted, sentences, some

_ONE_PAIR = ", though that does not allow for searching all pairs, as Across tissues does."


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
    asked["Which target?"] = _target(pair, checked)
    return answer_list(asked)


def _across(pair: Pair) -> str:
    if len(tissues := pair.by_tissue) < 2:
        return ""
    differing = tissues[tissues["q"] < FOUND_BELOW]
    if pair.spec.tissue == PAN_CANCER:
        way, effect = np.sign(pair.summary["effect"]), abs(pair.summary["effect"])
        is_stronger = differing["value"] * way > effect
        parts = [
            f"{word} in {some(map(tissue_label, differing.index[chosen]))}"
            for word, chosen in (("stronger", is_stronger), ("weaker", ~is_stronger))
            if chosen.any()
        ]
        return sentences(
            f"{(tissues['value'] * way > 0).sum()} of {len(tissues)} lean this way.",
            f"It looks {' and '.join(parts)}{_ONE_PAIR}"
            if parts
            else "None is shown to differ from the rest.",
        )
    if not pair.across_tissues:
        return ""
    wider = pair.across_tissues.summary
    verdict = "Found" if pair.across_tissues.is_found else "Not found"
    if pair.across_tissues.is_found and wider["effect"] * pair.summary["effect"] < 0:
        verdict = "Found, the other way"
    comparison = "This tissue is not shown to differ from the rest."
    if pair.spec.tissue in differing.index:
        comparison = f"This tissue looks different from the rest{_ONE_PAIR}"
    return sentences(
        f"{verdict}: {signed(wider['effect'])} ({interval(wider['low'], wider['high'])}), q {probability(wider['q'])}.",
        "" if pair.spec.merge or pair.spec.mutation else comparison,
    )


def _subtype(pair: Pair) -> str:
    if pair.summary["grade"] != Grade.SUBTYPE:
        return ""
    subtypes = pair.spec.data().subtypes[pair.association.lines.index]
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


def _target(pair: Pair, checked: Pair) -> str:
    shadowed, is_claimed = checked.shadowed, pair.summary["grade"] == Grade.SHADOWED or pair.is_weakened
    others = [target for target in pair.targets if target != pair.target]
    return sentences(
        f"{some(others)} has exactly the same drugs." if len(others) == 1 else "",
        f"{some(others)} have exactly the same drugs." if len(others) > 1 else "",
        f"Through shared drugs, it cannot be told from {some(shadowed)}." if shadowed else "",
        f"{some(pair.claimant)} shows it more strongly. The q is of what is left without the drugs that they share."
        if is_claimed
        else "",
    )
