"""The answers to a researcher's questions about a drug or a target."""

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
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, subtype_label
from macau_explorer.engine.data.drivers import marker_of, typical_subtype
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.evidence.subjects import has_findings
from macau_explorer.engine.text import sentences


def answers_card(view: SubjectView, question: Question, sheet: Panel | None) -> Component:
    """The kind of feature that tells the most comes first."""
    by_kind = {
        PATHWAYS: ("Which pathway?", _pathway(view, question)),
        MUTATIONS: ("Which mutation?", _mutation(view, question)),
        SUBTYPES: ("Which subtype?", _subtype(view, question)),
    }
    asked: dict[str, Any] = dict(by_kind[kind] for kind in question.kinds_by_strength) | {
        f"More than {claims.short_label(question.mutation, spelt_out=True)}?": _beyond_mutation(question),
        "Does a second screen agree?": _screens(question),
        "Which lines to order?": sheet and _lines(sheet),
    }
    return card(
        f"{view.cohort_label()}: what predicts response?",
        answer_list(asked),
        actions(*_next_steps(view, question, sheet)),
        html.Div(feature_controls(view, question), className="pickers"),
        span=6,
    )


def _claim(view: SubjectView, question: Question, kind: str, row: pd.Series) -> list[Any]:
    feature, unit = str(row.name), claims.effect_unit(is_binary=kind == MUTATIONS)
    grade = question.grade(kind, feature)
    said = claims.claim_about(
        kind, feature, claims.subject_label(question.subject), row[("value")], claims.verb_for(grade)
    )
    before, label, after = said.partition(claims.feature_label(kind, feature))
    size = f" The effect is {estimate(row)} {unit}, with p {probability(row['p'])}. "
    meaning = claims.MEANINGS[grade] if grade not in (Grade.STRONG, Grade.MODERATE) else ""
    return [before, named(view, "feature", feature, label), f"{after}. ", claims.badge(grade), size, meaning]


def _pathway(view: SubjectView, question: Question) -> Any:
    row = question.pathways.loc[question.pathway]
    if question.is_supported(PATHWAYS) or view.pathway:
        return _claim(view, question, PATHWAYS, row)
    return f"None stands out from chance. {question.pathway} has the smallest p, {probability(row['p'])}."


def _mutation(view: SubjectView, question: Question) -> Any:
    if MUTATIONS not in view.data().line_features:
        return "Unknown: this data set has no mutations."
    if not question.mutation:
        return "None stands out from chance, among lines of one subtype."
    label = claims.short_label(question.mutation, spelt_out=True)
    if subtype := not question.is_supported(MUTATIONS) and typical_subtype(view.data(), question.mutation):
        return f"Unknown: {label} nearly defines {subtype_label(subtype)}, so it cannot be told from that subtype."
    if (row := question.estimate(MUTATIONS)) is None:
        return f"Unknown: too few of the measured lines differ in {label}."
    return _claim(view, question, MUTATIONS, row)


def _subtype(view: SubjectView, question: Question) -> str:
    if (row := question.estimate(SUBTYPES)) is None:
        return ""
    marker = marker_of(view.data(), question.subtype)
    return sentences(
        claims.claim_about(
            SUBTYPES, question.subtype, claims.subject_label(question.subject), row["value"], "are"
        )
        + f", by {estimate(row)} SD, with p {probability(row['p'])}.",
        marker
        and (
            f"{claims.short_label(marker, spelt_out=True)} nearly defines that subtype, and cannot be told "
            "from it."
        ),
    )


def _beyond_mutation(question: Question) -> str:
    if not (question.is_supported(PATHWAYS) and "pathway_held" in question.contrast.slopes.index):
        return ""
    pathway, mutation = f"{question.pathway} activity", claims.short_label(question.mutation, spelt_out=True)
    way, held = question.pathways.at[question.pathway, "value"], question.contrast.slopes.loc["pathway_held"]
    verdict, elsewhere = "Yes." if _shows(held, way) else "Not shown.", ""
    if not _shows(held, way) and (wider := question.across_tissues):
        across = wider.contrast.slopes.reindex(["pathway_held"]).iloc[0]
        if _shows(across, way):
            verdict, elsewhere = "Not shown in this tissue.", f"Over all tissues it is {estimate(across)}."
    adds = question.contrast.explained["value"].clip(lower=0)
    return sentences(
        verdict,
        f"With {mutation} held fixed, the effect of {pathway} is {estimate(held)}.",
        elsewhere,
        f"In held-out lines it predicts {adds['pathway_adds']:.0%} of the variance beyond {mutation}, which in turn "
        f"adds {adds['mutation_adds']:.0%}.",
    )


def _shows(slope: pd.Series, way: float) -> bool:
    """Whether its whole interval lies on the side of `way`."""
    return bool(slope["low"] * way > 0 and slope["high"] * way > 0)


def _screens(question: Question) -> str:
    labels = {
        PATHWAYS: f"{question.pathway} activity",
        MUTATIONS: claims.short_label(question.mutation, spelt_out=True),
        SUBTYPES: subtype_label(question.subtype),
    }
    counts = {
        labels[kind]: question.screens(kind)
        for kind in question.kinds_by_strength
        if question.is_supported(kind)
    }
    if not counts:
        return ""
    if max(row["screens"] for row in counts.values()) < 2:
        return "Unknown: only one screen can test it."
    return sentences(
        *(f"{label}: {_agreement(row)}." for label, row in counts.items()),
        "A screen counts at one-sided p < 0.05. Screens share lines, so this checks the assay.",
    )


def _agreement(counts: pd.Series) -> str:
    tested, showing, against = counts[["screens", "screens_for", "screens_against"]]
    if against:
        return f"no, the opposite in {against} of {tested}"
    return f"{'yes' if showing >= 2 else 'not shown'}, {showing} of {tested}"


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
        button_link("Measured combinations", link("combinations", view.shared(line_features=PATHWAYS), **own))
        if library.screens_beside(view.data())
        else None,
        button_link(
            "Raw responses", link("scatter", view.shared(line_features=PATHWAYS), pathway=pathway, **own)
        ),
    ]
