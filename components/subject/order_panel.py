"""The order sheet of a drug or a target."""

from dataclasses import replace

import pandas as pd
from dash import html

from macau_explorer.components import choices, claims, controls
from macau_explorer.components.elements import signed
from macau_explorer.components.jobs import job_box
from macau_explorer.components.model_choice import ridge_label
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Panel
from macau_explorer.components.subject.contrast_panels import asked_about
from macau_explorer.components.subject.view import SubjectView
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import Dataset, subtype_label
from macau_explorer.engine.evidence.subjects import Subject
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.prediction.choice import every_line_task
from macau_explorer.engine.prediction.line_ranking import Contest, better_ranking, held_out_sensitivity
from macau_explorer.engine.text import sentences

WAYS = "A higher prediction or rank is more sensitive, and so is a lower IC50 or AUC."


def order_panel(view: SubjectView, question: Question) -> Panel | None:
    dataset, activity = view.data(), question.contrast.lines["pathway"]
    scaled = measured.scaled(dataset, question.subject).reindex(activity.index)
    predicted, note = _prediction(question, scaled)
    columns = measured_columns(dataset, question.subject, scaled)
    columns.insert(1, f"{question.pathway} [SD]", activity)
    if predicted is not None:
        columns.insert(1, "Predicted [SD]", predicted)
    subtypes = dataset.subtypes[activity.index]
    offered = {name: subtype_label(name) for name in sorted(set(subtypes) - {""})}
    choices.check_offered(view, "subtype", offered, lambda name: f"No line here has the subtype “{name}”.")
    settings = [
        controls.number(view, "each", "Lines from each end", width=150),
        controls.select(view, "subtype", "Order only from", offered, placeholder="Any subtype", width=260)
        if len(offered) > 1 or view.subtype
        else None,
    ]
    can_try_model = not (view.pathway or view.against) and store.find(every_line_task(view.dataset)) is None
    ranking = scaled if predicted is None else predicted
    sheet = order_sheet(
        dataset,
        ranking[subtypes == view.subtype] if view.subtype else ranking,
        columns,
        note=sentences(view.subtype and f"Only {offered[view.subtype]} lines.", note, WAYS),
        each=view.each,
        measured=scaled,
        mutations=[question.mutation],
        footer=[
            html.Div(settings, className="controls"),
            job_box([every_line_task(view.dataset)], "Try ranking by all that is known of the lines")
            if can_try_model
            else None,
        ],
    )
    if sheet is None and view.subtype:
        raise choices.StaleChoice(f"Too few {offered[view.subtype]} lines can be ranked.", {"subtype": None})
    return sheet and replace(sheet, about=asked_about(question) | {"Subtype": subtype_label(view.subtype)})


def _prediction(question: Question, scaled: pd.Series) -> tuple[pd.Series | None, str]:
    """For the lines of `scaled`, with a note on where it comes from. None leaves the ranking to the measurements."""
    predictor = question.predictor
    own = predictor.contrast.predicted.reindex(scaled.index) if predictor else None
    if not (question.asked_pathway or question.asked_mutation):
        modelled = held_out_sensitivity(question.spec.data(), list(question.subject.drugs))
        rival = None if own is None else own["held_out"]
        if modelled is not None and (contest := better_ranking(modelled, rival, scaled)):
            return contest.ranking.reindex(scaled.index), _ridge_note(
                every_line_task(question.spec.dataset).spec, question, contest
            )
    if own is None or predictor is None:
        return (
            None,
            "No pathway or mutation predicts much here, so these are the ends of the measured response.",
        )
    return own["fitted"], _prediction_note(question, predictor)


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


def _prediction_note(question: Question, predictor: Question) -> str:
    share = predictor.contrast.share
    where = "" if predictor is question else ", with the slopes of all tissues"
    return (
        f"Ranked by {_features(question)}{where}. That predicts {max(share, 0):.0%} of the variance in "
        "held-out lines. Lines whose measured response is in the matching third come first, so the sheet gives a "
        "clear contrast, and no fresh test of the biomarker."
    )
