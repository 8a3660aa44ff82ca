"""Every job that is waiting, running or recently finished."""

import time
from typing import Any

from dash import Dash, Input, Output, dcc, html
from dash.development.base_component import Component

from macau_explorer.components.elements import card, note
from macau_explorer.components.jobs import cancel_button, progress_bar, start_button, time_left
from macau_explorer.components.page import Block, Page
from macau_explorer.components.views import View
from macau_explorer.engine.jobs import table


def _content(_view: View) -> list[Block]:
    return [
        html.Div(_cards(), id="job-list", className="stack span-12"),
        dcc.Interval("job-list-tick", interval=1500),
    ]


def _cards() -> list[Component]:
    return [
        card(
            "Under way", _listing(table.active(), "Nothing is running. Pages start the fits that they need.")
        ),
        card("Finished", _listing(table.finished(), "No job has finished yet.")),
    ]


def _listing(jobs: list[table.Job], empty: str) -> Component:
    if not jobs:
        return note(empty)
    head = html.Thead(html.Tr([html.Th(header) for header in ("Job", "State", "Asked for", "Action")]))
    return html.Table([head, html.Tbody([_row(job) for job in jobs])], className="listing")


def _row(job: table.Job) -> Component:
    # The link came from a browser: "./" keeps it on this server, whatever it says.
    title = html.A(job.title, href=f"./{job.link}") if job.link else job.title
    state: list[Any] = [html.Span(job.state.capitalize(), className=f"badge {job.state}")]
    if job.state == "running":
        state += [
            f" {job.progress:.0%}, {time_left(job.seconds_left)}",
            progress_bar(job.progress, job.title),
        ]
    if job.state == "failed":
        state.append(note(job.error))
    action = None
    if job.active:
        action = cancel_button([job])
    elif job.state != "done":
        action = start_button("Retry", [job.task], link=job.link)
    return html.Tr(
        [html.Td(cell) for cell in (title, state, _ago(time.time() - job.submitted), action)], key=job.id
    )


def _ago(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"


def _callbacks(app: Dash) -> None:
    app.callback(
        Output("job-list", "children"),
        Input("job-list-tick", "n_intervals"),
        running=[(Output("job-list-tick", "disabled"), True, False)],
        prevent_initial_call=True,
    )(lambda _tick: _cards())


PAGE = Page(
    path="jobs",
    title="Jobs",
    summary="Jobs go on when you close the tab, and their results are kept for everyone on this server.",
    view=View,
    content=_content,
    callbacks=_callbacks,
)
