"""A ranking's held-out skill in words, for pages and commands alike."""

import math
from typing import NamedTuple

from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.synergy.predicted import held_out
from macau_explorer.engine.synergy.predicted.held_out import BASELINES, METHODS, MODEL
from macau_explorer.engine.synergy.predicted.skill import OF_PAIRS, Skill, Skills

_WEAK_BELOW = 0.25
NAMES = {
    MODEL: "the model",
    held_out.DRUG_MEANS: "the drugs’ means",
    held_out.PAIR_MEANS: "the pair’s means",
    held_out.DELTA_PA: "Delta PA",
}
_HELD_OUT = {
    held_out.NEW_PAIRS: "With whole target pairs held out",
    held_out.NEW_CELLS: "With half of a pair’s lines held out",
    held_out.NEW_LINES: "With whole lines held out",
    held_out.NEW_BOTH: "With both the pair and the lines held out",
}


class Verdict(NamedTuple):
    headline: str
    reason: str
    is_good: bool = False


def verdict(
    skills: Skills, ranked: str, setting: str, method: str = MODEL, tissue: str = PAN_CANCER
) -> Verdict:
    """On the whole screen, and then on the tissue's lines alone. `ranked` is OF_PAIRS or OF_LINES."""
    skill, what = (
        skills[PAN_CANCER, ranked, setting, method],
        "pairs" if ranked == OF_PAIRS else "a pair’s lines",
    )
    if math.isnan(skill.r):
        return Verdict("Not checked.", f"The screen is too small to tell how well {what} can be ranked.")

    def naive(where: str) -> dict[str, float]:
        rivals = (rival for rival in METHODS[setting] if rival in BASELINES and rival != method)
        return {rival: skills[where, ranked, setting, rival].r for rival in rivals}

    def figures(where: str) -> str:
        r, low, high, _ = skills[where, ranked, setting, method]
        beside = [f"{other:+.2f} by {NAMES[rival]}" for rival, other in naive(where).items()]
        against = f", against {' and '.join(beside)}" if beside else ""
        return f"r = {r:+.2f} ({low:+.2f} to {high:+.2f}){against}.".replace("-", "−")

    reason = f"{_HELD_OUT[setting]}, ranking {what} by {NAMES[method]} gives {figures(PAN_CANCER)}"
    here = skills.get((tissue, ranked, setting, method), Skill())
    if tissue != PAN_CANCER:
        alone = "it cannot be checked." if math.isnan(here.r) else figures(tissue)
        reason += f" In {tissue_label(tissue)} alone, {alone}"
    if skill.low <= 0:
        return Verdict("No better than chance.", reason)
    if not here.low > 0:
        return Verdict("Better than chance overall, but not shown in this tissue.", reason)
    if skill.r <= max(naive(PAN_CANCER).values(), default=0):
        return Verdict("Better than chance, but not than simple means.", reason)
    if skill.r < _WEAK_BELOW:
        return Verdict("Better than chance, but weak.", reason)
    return Verdict("Better than chance.", reason, is_good=True)
