"""The answers to a researcher's four questions about a drug or a target."""

from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import claims
from macau_explorer.components.elements import actions, answer_list, button_link, card, estimate, probability
from macau_explorer.components.entity_links import named
from macau_explorer.components.links import download_link, link
from macau_explorer.components.order_sheet import ordered_lines
from macau_explorer.components.page import Panel
from macau_explorer.components.subject.view import SubjectView, feature_controls
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.subjects import has_findings
from macau_explorer.engine.text import sentences


def answers_card(view: SubjectView, question: Question, sheet: Panel | None) -> Component:
    mutation = claims.short_label(question.mutation) if question.mutation else "genotype"
    is_supported = question.grade(PATHWAYS, question.pathway) != Grade.NONE
    asked = {
        "Which pathway?": _pathway(view, question),
        f"More than {mutation}?": _genotype(view, question, is_supported=is_supported),
        "Does a second screen agree?": _screens(question) if is_supported else "",
        "Which lines to order?": sheet and _lines(sheet),
    }
    return card(
        f"{view.cohort_label()}: what predicts response?",
        answer_list(asked),
        actions(*_next_steps(view, question, sheet)),
        html.Div(feature_controls(view, question), className="pickers"),
        span=6,
    )


def _claim(view: SubjectView, question: Question, kind: str, feature: str, effect: float) -> list[Any]:
    grade = question.grade(kind, feature)
    said = claims.claim_about(
        kind, feature, claims.subject_label(question.subject), effect, claims.verb_for(grade)
    )
    before, label, after = said.partition(claims.feature_label(kind, feature))
    return [before, named(view, "feature", feature, label), f"{after}. ", claims.badge(grade), " "]


def _pathway(view: SubjectView, question: Question) -> list[Any]:
    row, grade = question.pathways.loc[question.pathway], question.grade(PATHWAYS, question.pathway)
    size = f"The slope is {estimate(row)} SD of response per SD, with p {probability(row['p'])}."
    if grade == Grade.NONE and not view.pathway:
        return [f"None stands out from chance. The nearest is {question.pathway}. {size}"]
    meaning = claims.MEANINGS[grade] if grade not in (Grade.STRONG, Grade.MODERATE) else ""
    return [*_claim(view, question, PATHWAYS, question.pathway, row["value"]), sentences(size, meaning)]


def _genotype(view: SubjectView, question: Question, *, is_supported: bool) -> Any:
    if MUTATIONS not in view.data().line_features:
        return "Unknown: this data set has no mutations."
    if not question.mutation:
        return "No mutation goes with response here. Choose one below to hold it fixed."
    slopes, mutation = question.contrast.slopes, claims.short_label(question.mutation)
    if not {"pathway_held", "mutation"} <= set(slopes.index):
        return f"Unknown: too few of the measured lines differ in {mutation}."
    if not is_supported:
        return _claim(view, question, MUTATIONS, question.mutation, slopes.at["mutation", "value"])
    way, wider = question.pathways.at[question.pathway, "value"], question.across_tissues
    held = slopes.loc["pathway_held"]
    held_wider = wider.contrast.slopes.reindex(["pathway_held"]).iloc[0] if wider else held
    verdict = "Yes." if _shows(held, way) else "Not shown."
    elsewhere = f"Over all tissues it is, at {estimate(held_wider)}." if _shows(held_wider, way) else ""
    adds = question.contrast.explained["value"].clip(lower=0)
    return sentences(
        verdict if _shows(held, way) or not elsewhere else "Not shown in this tissue.",
        f"With {mutation} held fixed, the slope is {estimate(held)}.",
        "" if _shows(held, way) else elsewhere,
        f"In held-out lines, {question.pathway} predicts {adds['pathway_adds']:.0%} of the variance beyond "
        f"{mutation}, and {mutation} {adds['mutation_adds']:.0%} beyond {question.pathway}.",
    )


def _shows(slope: pd.Series, way: float) -> bool:
    """Whether its whole interval lies on the side of `way`."""
    return bool(slope["low"] * way > 0 and slope["high"] * way > 0)


def _screens(question: Question) -> str:
    tested, showing, against = question.screens[["screens", "screens_for", "screens_against"]]
    if tested < 2:
        return f"Unknown: only {next(iter(question.association.by_screen.index), 'one screen')} tests it."
    verdict = "No." if against else "Yes." if showing >= 2 else "Not shown."
    wider = question.across_tissues.screens if question.across_tissues and verdict == "Not shown." else None
    return sentences(
        verdict,
        f"{showing} of {tested} screens {'shows' if showing == 1 else 'show'} it.",
        f"The opposite is shown by {against}." if against else "",
        "" if wider is None else f"Over all tissues, {wider['screens_for']} of {wider['screens']} do.",
        "Screens share lines, so this checks the assay.",
    )


def _lines(sheet: Panel) -> str:
    ends = ordered_lines(sheet).groupby(level=0, sort=False)
    return sentences(*(f"{end}: {', '.join(lines)}." for end, lines in ends))


def _next_steps(view: SubjectView, question: Question, sheet: Panel | None) -> list[Component | None]:
    subject, pathway = question.subject, question.pathway
    path, has_lead = subject.kind, question.predictor is not None
    own = {"drug": subject.drugs[0]} if subject.kind == "drug" else {"target": subject.name}
    return [
        html.A(
            "Download the order sheet",
            href=download_link(path, view, sheet.key),
            download="",
            className="button primary",
        )
        if sheet
        else None,
        None
        if has_lead or view.tissue == PAN_CANCER
        else button_link("Look in all tissues", link(path, view, tissue=PAN_CANCER)),
        button_link("Evidence", link("evidence", view.shared(line_features=PATHWAYS), pathway=pathway, **own))
        if has_findings(question.spec, subject)
        else None,
        button_link(
            "Raw responses", link("scatter", view.shared(line_features=PATHWAYS), pathway=pathway, **own)
        ),
    ]
