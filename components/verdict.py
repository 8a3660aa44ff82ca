"""Whether a heatmap's model predicts held-out lines better than chance, in plain words."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button_link, note, notice, signed
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.views import FitView, recommended_options
from macau_explorer.engine.trust.validation.held_out import CONTROLS
from macau_explorer.engine.trust.validation.results import Validation, find_validation
from macau_explorer.engine.trust.validation.tasks import ValidationTask


def _standard_tasks(view: FitView) -> list[ValidationTask]:
    """New lines, and new drugs on new lines. The folds are fixed, so that a cohort has one verdict."""
    return [ValidationTask(spec=view.fit_spec(), setting=setting) for setting in (1, 4)]


def gives_verdict(view: FitView, task: ValidationTask) -> bool:
    return task.id in {standard.id for standard in _standard_tasks(view)}


def verdict(view: FitView, *, linked: bool = True) -> Component:
    tasks = _standard_tasks(view)
    lines, both = map(find_validation, tasks)
    details = html.A("See the validation", href=link("validation", view.shared())) if linked else None
    if lines is None:
        parts = [
            notice(
                html.Strong("Not yet checked. "),
                "Validation tests the model on lines that it has not seen. ",
                details,
            )
        ]
    else:
        parts = [_judgement(lines, details)]
        parts.append(_next_step(view, is_sound=lines.beats_controls()))
    if both:
        parts.append(
            note(
                f"For new drugs on new lines, r = {signed(both.like_for_like())}: "
                f"{'beyond' if both.beats_controls() else 'within'} chance."
            )
        )
    return html.Div([*parts, None if lines and both else job_box(tasks, "Validate")], className="stack tight")


def _next_step(view: FitView, *, is_sound: bool) -> Component:
    if is_sound:
        return actions(
            button_link(
                "Choose lines to test",
                link("target", view.shared(), target=getattr(view, "target", "") or None),
            )
        )
    wider = FitView(**recommended_options(view.dataset) | {"tissue": view.tissue})
    is_other = wider.model != view.model and view.tissue in view.data().tissues
    return actions(
        button_link("Fit the tissues together", link("validation", wider)) if is_other else None,
        button_link("See what the measurements show", link("findings", view.shared())),
    )


def _judgement(validation: Validation, details: Component | None) -> Component:
    beats, controls = validation.beats_controls(), validation.controls()
    return notice(
        html.Strong("Predicts beyond chance. " if beats else "Does not predict beyond chance. "),
        f"Held out, it tells which line suits which drug with r = {signed(validation.like_for_like())}; "
        f"{CONTROLS} shuffled controls score {signed(controls.min())} to {signed(controls.max())}. ",
        details,
        tone="good" if beats else "caution",
    )
