"""What the evidence test says, in words."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, Dataset
from macau_explorer.engine.data.drivers import known_genes
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.grades import STRONG_BELOW, Grade
from macau_explorer.engine.evidence.sensitivity import FEWEST_DRUGS, small_screens
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.evidence.subjects import Subject
from macau_explorer.engine.text import sentences, some

MEANINGS = {
    Grade.STRONG: f"q < {STRONG_BELOW}. It holds without its best compound, and in two screens if two can test it.",
    Grade.MODERATE: f"q < {FOUND_BELOW}, and it holds without its best compound.",
    Grade.ACROSS: "Found across tissues. This tissue leans the same way, but does not show it by itself.",
    Grade.ONE_COMPOUND: f"q < {FOUND_BELOW}, but not without one compound, so it may not be about the target.",
    Grade.SHADOWED: "The drugs that it shares with a stronger target account for it.",
    Grade.SUBTYPE: "It shows between subtypes, and not within them.",
    Grade.NONE: "Among so many pairs, this could be chance. That does not rule an effect out.",
}
TONES = {Grade.STRONG: "good", Grade.MODERATE: "info", Grade.ONE_COMPOUND: "caution"}
# By the text of a table's cell.
CELL_TONES = {grade.capitalize(): tone for grade, tone in TONES.items()}
_METHODS = (
    "Evidence was tested on the measurements. Each drug's responses were centred within subtype, scaled, and "
    "freed of the lines' general sensitivity. Their mean over a target's drugs was regressed on each feature within "
    "subtypes. Targets were tested again without the drugs of stronger ones, and q-values are Benjamini and "
    "Hochberg's over the cohort's pairs, weighted towards alterations of a target's own gene."
)


def methods(dataset: Dataset) -> str:
    return sentences(_METHODS, small_screen_caveat(dataset))


def small_screen_caveat(dataset: Dataset) -> str:
    if not (small := small_screens(dataset)):
        return ""
    return (
        f"With fewer than {FEWEST_DRUGS} drugs, general sensitivity could not be removed from {some(small)}, so an "
        "effect there may not be specific to its target."
    )


def badge(grade: str) -> Component:
    return html.Span(grade.capitalize(), className=f"badge {TONES.get(Grade(grade), '')}")


def feature_label(kind: str, feature: str) -> str:
    """As people say it: `TP53_mut` is "mutant TP53"."""
    if kind == SUBTYPES:
        return feature.replace("_", " ")
    change, name, genes = alteration(feature)
    if kind != MUTATIONS or not change:
        return feature
    return (
        f"mutant {name}" if change == "mutation" else f"{change} of {some(genes or [f'segment {name}'], 4)}"
    )


def short_label(mutation: str, *, spelt_out: bool = False) -> str:
    """For an axis or a list: `TP53_mut` is "TP53", or "TP53 mutation" if `spelt_out`."""
    change, name, genes = alteration(mutation)
    if change in ("gain", "loss"):
        genes = tuple(known_genes(mutation)) or genes
        return f"{'/'.join(genes[:3]) or name}{'/…' if len(genes) > 3 else ''} {change}"
    return f"{name} {change}".strip() if spelt_out else name


def lines_with(kind: str, feature: str) -> str:
    """The subject of a sentence."""
    label = feature_label(kind, feature)
    if kind == SUBTYPES:
        return f"{label[0].upper()}{label[1:]} lines"
    return "Lines with " + {PATHWAYS: f"high {label} activity", MUTATIONS: label}.get(kind, f"high {label}")


def drugs_against(targets: Sequence[str]) -> str:
    """It suits a class of drugs, such as Antimetabolite, as well as a protein."""
    return f"{'/'.join(targets[:3])}{'/…' if len(targets) > 3 else ''} drugs"


def claim(kind: str, feature: str, targets: Sequence[str], effect: float, *, verb: str = "are") -> str:
    """Without its full stop."""
    return claim_about(kind, feature, drugs_against(targets), effect, verb)


def claim_about(kind: str, feature: str, drugs: str, effect: float, verb: str) -> str:
    direction = "more sensitive" if effect > 0 else "more resistant"
    others = " than the rest of their tissue" if kind == SUBTYPES else ""
    return f"{lines_with(kind, feature)} {verb} {direction} to {drugs}{others}"


def verb_for(grade: str) -> str:
    """How firmly a claim of this grade is put."""
    if grade in (Grade.ACROSS, Grade.SHADOWED):
        return "may be"
    return "are not shown to be" if grade in (Grade.NONE, Grade.SUBTYPE) else "are"


def subject_label(subject: Subject) -> str:
    return subject.name if subject.kind == "drug" else drugs_against([subject.name])


def effect_unit(*, is_binary: bool) -> str:
    return "SD of response" if is_binary else "SD of response per SD"
