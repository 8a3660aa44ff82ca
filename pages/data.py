"""A lab's own files: add them, read the report, correct it, confirm. Pooling, and what is in the library."""

import json
from typing import Any, Self

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component
from pydantic import Field, ValidationError

from macau_explorer.components import controls, library_listing, upload_report
from macau_explorer.components.elements import actions, button, card, note, notice
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.upload_slots import SLOTS, download_link, files_for, slots
from macau_explorer.components.views import View
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError, explain
from macau_explorer.engine.importing import kept, uploads
from macau_explorer.engine.importing.options import Options
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.task import ImportTask
from macau_explorer.engine.text import some

_PATH = "data"
_KINDS = {"screen": "A drug screen", "combinations": "A combination screen", "samples": "Samples to score"}
_INTRODUCTIONS = {
    "screen": "Responses are enough for lines that GDSC has. Others need pathway scores or expression.",
    "combinations": "Measured synergy, to test the predicted pairs against and to stratify lines by.",
    "samples": "Patients or organoids, scored with PROGENy, to rank them or to predict their responses.",
}


class DataView(View):
    """`upload` leads to an upload for each kind. `attempt` is 0 until the files are to be read.

    `options` are the corrections, as JSON.
    """

    kind: uploads.Kind = "screen"
    upload: uploads.Id | None = None
    options: str = Field("", max_length=100_000)
    attempt: int = Field(0, ge=0, le=999)
    imported: str = Field("", max_length=60)
    delete: str = Field("", max_length=60)
    pool: tuple[str, ...] = Field((), max_length=library.MOST_POOLED)

    def completed(self) -> Self:
        """Files that were read before come back with their corrections."""
        if not self.upload or self.attempt or self.options:
            return self
        options = uploads.history(uploads.of_kind(self.upload, self.kind)).options
        return (
            self.changed(options=options.model_dump_json(exclude_defaults=True), attempt=1)
            if options
            else self
        )


def _content(view: DataView) -> list[Block]:
    items, visit = library.items(), view.upload or uploads.new_id()
    upload = uploads.of_kind(visit, view.kind)
    files = files_for(view.kind, uploads.files(upload))
    shown, _ = SLOTS[view.kind]
    # The first slot is for the main file, which is enough to start reading.
    ready = shown[0].role in files
    try:
        options = Options.model_validate_json(view.options or "{}")
    except ValidationError as error:
        raise UserError(explain(error)) from error
    steps: list[Any] = []
    if ready and not view.attempt:
        if view.kind == "screen":
            steps.append(upload_report.measure_list(options))
        steps.append(button("Read the files", "readFiles", primary=True, attempt="1"))
    if files:
        steps.append(html.Div(button("Start again", "discardUpload", id=upload), className="aside"))
    redoes = uploads.history(upload).redoes
    marks: dict[str, Any] = {"data-visit": visit}
    adding = card(
        f"1. The files of {redoes}" if redoes else "1. Add the files",
        note(
            _INTRODUCTIONS[view.kind],
            *_wells_example(view),
            html.Br(),
            "Choose or drop CSV, TSV, gzip or xlsx files. They stay on this server until the import is deleted.",
        ),
        html.Div(slots(view.kind, upload, files), **marks),
        html.Div(steps, className="controls") if steps else None,
    )
    welcome = [library_listing.welcome(item) for item in items if item.name == view.imported]
    checking = _checking(view, upload, files, options) if ready and view.attempt else []
    listing = library_listing.listing(items, view.delete, lambda name: link(_PATH, view, delete=name))
    return [*welcome, *_waiting(view, visit), adding, *checking, _pooling(view), listing]


def _wells_example(view: DataView) -> list[Any]:
    example = download_link("example", "examples/wells.csv", "Example of wells")
    return [" Wells are fitted with curves (", example, ")."] if view.kind == "screen" else []


def _waiting(view: DataView, visit: str) -> list[Component]:
    """The imports of other kinds that were begun and not finished."""
    notices = []
    for kind in uploads.KINDS.values():
        if kind != view.kind and (files := uploads.files(uploads.of_kind(visit, kind))):
            back = html.A("Go back to it", href=link(_PATH, kind=kind, upload=visit))
            names = some(file.name for file in files.values())
            notices.append(notice(f"Another import is waiting, with {names}. ", back))
    return notices


def _checking(
    view: DataView, upload: str, files: dict[str, uploads.File], options: Options
) -> list[Component]:
    task = ImportTask(upload=upload, files=files, options=options, attempt=view.attempt)
    title = "2. Check what was understood"
    if (report := task.report()) is None:
        return [card(title, job_box([task], "Read the files", automatic=True))]
    general = upload_report.general_choices(options, files, report)
    by_file = upload_report.choices_by_file(report, options)
    if report.problem:
        verdict = notice(html.Strong("This cannot be imported yet. "), report.problem, tone="error")
        again = actions(button("Read the files again", "readFiles", attempt=str(view.attempt + 1)))
        return [card(title, verdict, general, *by_file, again)]
    verdict = notice(
        html.Strong("Ready to import: "), f"{report.summary}. Nothing is stored yet.", tone="good"
    )
    return [
        card(title, verdict, general, upload_report.findings(report), *by_file),
        _confirming(task, report),
    ]


def _confirming(task: ImportTask, report: Report) -> Component:
    redoes = uploads.history(task.upload).redoes
    fields = [
        *_naming("import", "my-screen", kept_for=task.upload, name=redoes and kept.next_version(redoes)),
        button("Import", "confirmImport", primary=True, task=task.model_dump_json()),
    ]
    undecided = f" {len(report.questions):,} ambiguous names above are undecided." if report.questions else ""
    return card(
        "3. Name it and import",
        note("A name has letters, digits, - and _. What is stored under it never changes.", undecided),
        html.Div(fields, className="controls"),
    )


def _naming(form: str, example: str, *, kept_for: str, name: str = "") -> list[Component]:
    # Kept through the redraws that corrections cause.
    typed: dict[str, Any] = {"persistence": kept_for, "persistence_type": "memory"}
    return [
        dmc.TextInput(
            id=f"{form}-name", label="Name, for links", value=name, placeholder=example, w=220, **typed
        ),
        dmc.TextInput(
            id=f"{form}-title",
            label="Title, for pages",
            value="",
            placeholder="The same as its name",
            w=300,
            **typed,
        ),
    ]


def _pooling(view: DataView) -> Component:
    titles = {item.name: item.title for item in library.datasets()}
    chooser = controls.multi_select(
        view,
        "pool",
        "Data sets",
        titles,
        placeholder="Choose two or more",
        width="min(420px, 100%)",
        most=library.MOST_POOLED,
    )
    return card(
        "Pool data sets",
        note(
            "Stack screens so that they can confirm each other. Lines, compounds and targets are matched, and each "
            "drug keeps its screen and unit. Where they disagree, the one chosen earlier prevails."
        ),
        html.Div(chooser, className="controls"),
        *(_pool_preview(view.pool) if len(view.pool) > 1 else []),
    )


def _pool_preview(names: tuple[str, ...]) -> list[Component]:
    try:
        pooled = library.pool_of(names)
    except UserError as error:
        return [notice(html.Strong("These cannot be pooled. "), str(error), tone="error")]
    confirm = button("Pool", "confirmPool", primary=True, datasets=json.dumps(names))
    return [
        notice(html.Strong("Ready to pool: "), f"{pooled.summary}. Nothing is stored yet.", tone="good"),
        library_listing.decisions(pooled.notes),
        html.Div([*_naming("pool", "my-pool", kept_for="pool"), confirm], className="controls"),
    ]


PAGE = Page(
    path=_PATH,
    title="Data",
    summary="Bring your own screen. Any is set beside the atlas, and one of 15 lines or more is also fitted.",
    view=DataView,
    controls=lambda view: [
        controls.choice(view, "kind", "Import", _KINDS, resets=["options", "attempt", "imported"])
    ],
    content=_content,
    callbacks=upload_report.register_callbacks,
)
