"""The page of a drug or a target, in its three parts."""

from macau_explorer.components import claims
from macau_explorer.components.elements import button_link, message
from macau_explorer.components.links import link
from macau_explorer.components.order_sheet import ordered_lines
from macau_explorer.components.page import Block
from macau_explorer.components.subject import biomarker_panels, contrast_panels, response_panels
from macau_explorer.components.subject.answers import answers_card
from macau_explorer.components.subject.order_panel import order_panel
from macau_explorer.components.subject.view import SubjectView, check_question
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.evidence.subjects import has_findings
from macau_explorer.engine.text import sentences

_OWN_TEST = (
    "Responses to {drugs} were centred within subtype, scaled, freed of the lines' general sensitivity, and averaged "
    "over screens. They were regressed on each pathway and mutation within subtypes, with Benjamini and Hochberg's "
    "q-values over the features of each kind."
)
_CONTRAST = (
    "A pathway and a mutation were then fitted together by weighted least squares within subtypes, and their "
    "predictions scored by leaving out each line in turn. Lines to order were ranked as the order sheet's note "
    "says: by that fit, by a kernel ridge on all features of the lines, or by the measured response. Those whose "
    "measured response lay in the matching third of the cohort were preferred."
)
_PROFILES = (
    "Measured sensitivity is each drug's response in standard deviations over all lines, with its sign reversed, "
    "averaged within and then over screens. Drugs were compared by Pearson's r over the lines that they share, "
    "after removing subtype means and general sensitivity."
)


def subject_content(view: SubjectView) -> list[Block]:
    question = view.question()
    subject = question.subject
    if measured.scaled(view.data(), subject).empty:
        return [
            message(
                "Nothing to compare",
                f"No two lines differ in their response to {claims.subject_label(subject)}.",
            )
        ]
    if view.show == "similar":
        return response_panels.screens_and_alike(view, subject)
    check_question(view, question)
    return (
        response_panels.by_tissue(view, question) if view.show == "tissues" else _biomarkers(view, question)
    )


def _biomarkers(view: SubjectView, question: Question) -> list[Block]:
    if question.pathways.empty:
        responses = button_link(
            "See its responses", link(question.subject.kind, view, show="tissues"), primary=True
        )
        text = (
            "Too few of the measured lines have pathway scores and share a subtype, so nothing can be tested."
        )
        return [message("Too few lines", text, responses)]
    sheet = order_panel(view, question)
    ordered = ordered_lines(sheet).tolist() if sheet else []
    return [
        answers_card(view, question, sheet),
        biomarker_panels.biomarkers_panel(view, question),
        sheet,
        contrast_panels.lines_panel(view, question, ordered),
        contrast_panels.held_fixed_panel(question),
        contrast_panels.held_out_panel(question),
        biomarker_panels.pathways_panel(view, question),
        biomarker_panels.screens_panel(question),
    ]


def subject_methods(view: SubjectView) -> str:
    dataset, subject = view.data(), view.subject()
    own = sentences(
        _OWN_TEST.format(drugs=claims.subject_label(subject)), claims.small_screen_caveat(dataset)
    )
    test = claims.methods(dataset) if has_findings(view.cohort(), subject) else own
    return {
        "biomarkers": sentences(test, _CONTRAST),
        "tissues": sentences(_PROFILES, test),
        "similar": _PROFILES,
    }[view.show]
