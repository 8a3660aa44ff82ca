"""Starting, following and cancelling jobs from any page."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update, set_props
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button, card, labelled, note
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import queue, store, table
from macau_explorer.engine.jobs.task import Task
from macau_explorer.engine.tasks import parse_task

_POLL_MILLISECONDS = 300


def waiting_card(tasks: Sequence[Task]) -> Component:
    """Stands in for a view whose results are missing."""
    # Drawn before the jobs are read: if one stops in between, the box still follows it and redraws the page.
    box = job_box(tasks, "Compute it", automatic=True)
    jobs = [table.get(task.id) for task in tasks]
    if any(job and job.state in ("failed", "cancelled") for job in jobs):
        return card("Not computed", box)
    if all(job and job.active for job in jobs) or queue.starts_by_itself(tasks):
        title, text = "Computing", "This is computed once and then kept. It goes on if you leave the page."
    else:
        title = "Not computed yet"
        text = (
            f"This view would take the server {_duration(queue.expected_seconds(tasks))}, so a link does not "
            "start it. Once computed it is kept, and it goes on if you leave the page."
        )
    return card(title, note(text), box)


def job_box(tasks: Sequence[Task], label: str, *, automatic: bool = False) -> Component:
    """A button that starts the tasks, or their progress. The page is redrawn when all are done.

    An automatic box needs no click, unless its work is long, or its job has failed or was cancelled.
    """
    key = secrets.token_hex(6)
    status, active = _status(tasks, label, automatic and queue.starts_by_itself(tasks))
    followed = {"tasks": [task.dump() for task in tasks], "label": label} if active else None
    return html.Div(
        [html.Div(status, id={"job-status": key}), dcc.Store({"job-tasks": key}, data=followed)],
        className="job",
    )


def job_clock() -> Component:
    """Ticks while the page has a box to follow; jobs.js starts and stops it."""
    return dcc.Interval("job-tick", interval=_POLL_MILLISECONDS, disabled=True)


def start_button(label: str, dumped: Sequence[dict[str, Any]], **data: str) -> Component:
    return button(label, "startJobs", primary=True, tasks=json.dumps(dumped), **data)


def cancel_button(jobs: Sequence[table.Job]) -> Component:
    return button("Cancel", "cancelJobs", jobs=" ".join(job.id for job in jobs))


def progress_bar(share: float, label: str) -> Component:
    return html.Progress(value=f"{share:.3f}", max="1", **labelled(label))


def time_left(seconds: float | None) -> str:
    return "starting" if seconds is None else f"{_duration(seconds)} left"


def register_callbacks(app: Dash) -> None:
    app.callback(
        Output("jobs-queued", "data"), Input("jobs-wanted", "data"),
        background=True, interval=150, prevent_initial_call=True,
    )(_submit)  # fmt: skip

    @app.callback(Input("jobs-unwanted", "data"), prevent_initial_call=True)
    def cancel(job_ids: list[str]) -> None:
        for job_id in job_ids:
            table.cancel(job_id)
        redraw()

    boxes = {"job-tasks": ALL}
    app.clientside_callback(
        ClientsideFunction("macau", "jobsDrawn"), Input("drawn", "data"), State(boxes, "data")
    )

    @app.callback(
        Output({"job-status": ALL}, "children"),
        Input("job-tick", "n_intervals"),
        State(boxes, "data"),
        # Without the pause, each tick on a slow link would discard the answer to the one before.
        running=[(Output("job-tick", "max_intervals"), 0, -1)],
        prevent_initial_call=True,
    )
    def follow(_tick: int, followed: list[dict[str, Any] | None]) -> list[Any]:
        statuses = [_followed_status(box) if box else no_update for box in followed]
        if None not in statuses:
            return statuses
        set_props("job-tick", {"disabled": True})
        redraw()
        return [no_update] * len(followed)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(round(seconds), 1)} s"
    return f"about {round(seconds / 60)} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"


def _followed_status(box: dict[str, Any]) -> list[Any] | None:
    """None once there is nothing left to follow."""
    try:
        status, active = _status(list(map(parse_task, box["tasks"])), box["label"], False)
    except UserError:
        return None
    return status if active else None


def redraw() -> None:
    """From within a callback, have the page drawn again."""
    set_props("redraw", {"data": secrets.token_hex(4)})


def _submit(wanted: list[dict[str, Any]]) -> dict[str, Any]:
    """Runs in a process that the next request kills, so it only queues."""
    try:
        for request in wanted:
            for dumped in request["tasks"]:
                queue.submit(parse_task(dumped), link=str(request["link"]))
    except UserError as error:
        return {"count": len(wanted), "error": str(error)}
    return {"count": len(wanted)}


def _status(tasks: Sequence[Task], label: str, automatic: bool) -> tuple[list[Any], bool]:
    """What to show, and whether to keep following."""
    jobs = {task.id: table.get(task.id) for task in tasks}
    # Read after the jobs, so that one that ends in between counts as done.
    missing = [task for task in tasks if not store.has(task)]
    known = [job for task in missing if (job := jobs[task.id]) and job.state != "done"]
    active = [job for job in known if job.active]
    dumped = [task.dump() for task in missing]
    if failed := next((job for job in known if job.state == "failed"), None):
        reason = html.P([html.Strong("This job failed. "), failed.error], role="alert")
        return [reason, actions(start_button("Try again", dumped))], False
    if len(active) < len(known):
        return [html.P("This job was cancelled."), actions(start_button("Start again", dumped))], False
    unclaimed = len(active) < len(missing) or not all(job.awaited for job in active)
    if missing and not automatic and len(active) < len(missing):
        return [actions(start_button(label, dumped))], False
    share = (len(tasks) - len(missing) + sum(job.progress for job in active)) / len(tasks)
    running = next((job for job in active if job.state == "running"), None)
    state = time_left(running.seconds_left) if running else "waiting for its turn" if active else "starting"
    counted = f" ({len(tasks) - len(missing)} of {len(tasks)} done)" if len(tasks) > 1 else ""
    title = running.title if running else (missing or tasks)[0].title()
    status = [
        progress_bar(share, title),
        html.Div(
            [html.Span(f"{title}{counted}: {state}"), cancel_button(active) if active else None],
            className="job-line",
        ),
        # Pressed by jobs.js as soon as it is drawn.
        html.Div(start_button(label, dumped, automatic="true"), hidden=True)
        if automatic and unclaimed
        else None,
    ]
    # A box whose tasks ended while it was being drawn is followed once more, to redraw the page.
    return status, bool(active) or (automatic and not missing)
