"""The order sheet of a drug or a target."""

from dataclasses import replace

import pandas as pd
from dash import html

from macau_explorer.components import claims, controls
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Panel
from macau_explorer.components.subject.contrast_panels import asked_about
from macau_explorer.components.subject.view import SubjectView
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.subjects import Subject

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
    sheet = order_sheet(
        dataset,
        ranking,
        columns.join(measured_columns(dataset, question.subject, scaled)),
        note=f"{note} {WAYS}",
        each=view.each,
        measured=scaled,
        mutations=[question.mutation],
        footer=html.Div(
            controls.number(view, "each", "Lines from each end", width=150), className="controls"
        ),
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


def _prediction_note(view: SubjectView, question: Question, predictor: Question) -> str:
    features = " and ".join(
        filter(None, [f"{question.pathway} activity", claims.short_label(question.mutation, spelt_out=True)])
    )
    share = predictor.contrast.explained.at["both" if question.mutation else "pathway", "value"]
    where = "" if predictor is question else ", with the slopes of all tissues"
    return (
        f"Ranked by {features}{where}. That predicts {max(share, 0):.0%} of the variance in held-out lines. Lines "
        "whose measured response is in the matching third come first, so the sheet gives a clear contrast, and no "
        "fresh test of the biomarker."
    )
