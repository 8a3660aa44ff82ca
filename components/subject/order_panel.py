"""The order sheet of a drug or a target."""

from dataclasses import replace

import pandas as pd
from dash import html

from macau_explorer.components import claims, controls
from macau_explorer.components.elements import signed
from macau_explorer.components.jobs import job_box
from macau_explorer.components.model_choice import ridge_label
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Panel
from macau_explorer.components.subject.contrast_panels import asked_about
from macau_explorer.components.subject.view import SubjectView
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.subjects import Subject
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.prediction.choice import every_line_task
from macau_explorer.engine.prediction.line_ranking import Contest, better_ranking, held_out_sensitivity

WAYS = "A higher prediction or rank is more sensitive, and so is a lower IC50 or AUC."


def order_panel(view: SubjectView, question: Question) -> Panel | None:
    dataset, lines = view.data(), question.contrast.lines
    scaled = measured.scaled(dataset, question.subject).reindex(lines.index)
    columns = pd.DataFrame({f"{question.pathway} [SD]": lines["pathway"]})
    ranking, note = (
        scaled,
        "No biomarker predicts response here, so these are the ends of the measured response.",
    )
    if question.predictor:
        ranking = question.predictor.contrast.predicted.reindex(lines.index)
        columns["Predicted [SD]"], note = (
            ranking,
            _prediction_note(view, question, question.predictor),
        )
    offer = None
    if not (question.asked_pathway or question.asked_mutation):
        task = every_line_task(view.dataset)
        predicted = held_out_sensitivity(dataset, list(question.subject.drugs))
        if predicted is None:
            offer = job_box([task], "Try ranking by all that is known of the lines")
        elif contest := better_ranking(predicted, ranking if question.predictor else None, scaled):
            ranking, note = contest.ranking, _ridge_note(task.spec, question, contest)
            columns["Predicted sensitivity [SD]"] = ranking
    sheet = order_sheet(
        dataset,
        ranking,
        columns.join(measured_columns(dataset, question.subject, scaled)),
        note=f"{note} {WAYS}",
        each=view.each,
        measured=scaled,
        mutations=[question.mutation],
        footer=[
            html.Div(controls.number(view, "each", "Lines from each end", width=150), className="controls"),
            offer,
        ],
    )
    return sheet and replace(sheet, about=asked_about(question))


def measured_columns(dataset: Dataset, subject: Subject, scaled: pd.Series) -> pd.DataFrame:
    """`scaled` is that of the cohort's lines. A target's drugs have no one unit, so it has only the rank."""
    share = 100 * (scaled.rank() - 1) / max(scaled.count() - 1, 1)
    columns = share.round().astype("Int64").to_frame("Measured rank [%]")
    if subject.kind == "target":
        return columns
    units = dataset.measures.groupby(dataset.screens).first()
    own = measured.by_screen(dataset, subject)
    return columns.join(
        own.rename(
            columns=lambda screen: (
                f"{screen} [{units[screen]}]" if dataset.is_pool else f"Measured [{units[screen]}]"
            )
        )
    )


def _ridge_note(spec: FitSpec, question: Question, contest: Contest) -> str:
    rival = (
        "" if contest.rival_r is None else f", against {signed(contest.rival_r)} for {_features(question)}"
    )
    return (
        f"Ranked by {ridge_label(spec)}. In {contest.lines:,} held-out lines it foresees the measured response with "
        f"r = {signed(contest.r)}{rival}. Lines whose measured response is in the matching third come first. To "
        "rank by one biomarker instead, choose it above."
    )


def _features(question: Question) -> str:
    mutation = claims.short_label(question.mutation, spelt_out=True)
    return " and ".join(filter(None, [f"{question.pathway} activity", mutation]))


def _prediction_note(view: SubjectView, question: Question, predictor: Question) -> str:
    share = predictor.contrast.explained.at["both" if question.mutation else "pathway", "value"]
    where = "" if predictor is question else ", with the slopes of all tissues"
    return (
        f"Ranked by {_features(question)}{where}. That predicts {max(share, 0):.0%} of the variance in "
        "held-out lines. Lines whose measured response is in the matching third come first, so the sheet gives a "
        "clear contrast, and no fresh test of the biomarker."
    )
