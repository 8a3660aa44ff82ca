"""An import's report, and the lists with which the user corrects it."""

import json
from collections.abc import Container, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, html
from dash.development.base_component import Component

from macau_explorer.components.elements import note
from macau_explorer.engine.data import progeny
from macau_explorer.engine.importing import options as roles
from macau_explorer.engine.importing.measures import MEASURES
from macau_explorer.engine.importing.options import Options
from macau_explorer.engine.importing.report import TOPICS, Coverage, FileReading, Finding, Report, role_label
from macau_explorer.engine.importing.wells.viability import READINGS

# The options that are set for each file, under “Change how it is read”.
_FILE_OPTIONS = ("rows", "columns", "sheets")
_NAMES_UNFOLDED = 16
_NAMES_SHOWN = 300
_QUESTIONS_SHOWN = 40
_SCALES = {"log": "Logarithms", "linear": "Linear (TPM, FPKM)", "counts": "Raw counts"}


def findings(report: Report) -> Component:
    topics = []
    for topic in TOPICS:
        lines = [_finding(finding) for finding in report.about(topic)]
        if topic == "Pathways" and report.coverage:
            lines.append(_coverage(report.coverage))
        if lines:
            topics.append(html.Div([html.H3(topic), *lines], className="topic"))
    return html.Div(topics, className="topics")


def measure_list(options: Options) -> Component:
    measures = {name: measure.label for name, measure in (MEASURES | READINGS).items()}
    return _list({"measure": options.measure}, ["measure"], "Measure", measures, "As the header says")


def general_choices(options: Options, files: Container[str]) -> Component:
    chosen = options.model_dump(mode="json", exclude_unset=True)
    general = [measure_list(options)] if roles.RESPONSE in files else []
    if roles.RESPONSE in files or roles.COMBINATIONS in files:
        uses = {True: "Look them up in GDSC", False: "Do not use GDSC"}
        general.append(_list(chosen, ["gdsc"], "Lines", uses, "GDSC only if needed"))
    if roles.EXPRESSION in files:
        if roles.WEIGHTS not in files:
            models = {name: title.removeprefix("PROGENy's ") for name, title in progeny.MODELS.items()}
            general.append(_list(chosen, ["model"], "PROGENy", models, models["11"], width=240))
        floors = {share: f"{share:.0%}" for share in (0.1, 0.2, 0.3, 0.5, 0.8)}
        general += [
            _list(chosen, ["scale"], "Expression scale", _SCALES, "Automatic"),
            _list(chosen, ["min_coverage"], "Genes a pathway needs", floors, f"{Options().min_coverage:.0%}"),
        ]
        if roles.RESPONSE in files:
            general.append(
                _list(chosen, ["keep_expression"], "Transcriptome", {True: "Keep as features"}, "Not kept")
            )
    marks = {"point": "Point, as in 1.5", "comma": "Comma, as in 1,5"}
    general.append(_list(chosen, ["decimal"], "Decimal mark", marks, "Automatic"))
    return html.Div(general, className="controls")


def choices_by_file(report: Report, options: Options) -> list[Component | None]:
    chosen = options.model_dump(mode="json", exclude_unset=True)
    misread = not {"rows", "column"}.isdisjoint(report.remedies)
    # Reading stops at the file that has the problem.
    readings = [_reading(file, chosen, unfold=misread and file is report.files[-1]) for file in report.files]
    return [_questions(report, chosen), *readings]


def register_callbacks(app: Dash) -> None:
    app.clientside_callback(
        ClientsideFunction("macau", "importCorrected"),
        Input({"correction": ALL, "drawn": ALL}, "value"),
        prevent_initial_call=True,
    )


def _finding(finding: Finding) -> Component:
    style = "remark warning" if finding.warning else "remark"
    text: list[Any] = (
        [finding.text] if finding.count is None else [f"{finding.text}: ", html.B(f"{finding.count:,}")]
    )
    if not finding.names:
        return html.P(text, className=style)
    shown = finding.names[:_NAMES_SHOWN]
    more = (finding.count or 0) - len(shown)
    chips = [html.Span(name, className="chip") for name in shown]
    if more > 0:
        chips.append(html.Span(f"and {more:,} more"))
    unfolded: dict[str, Any] = {"open": True} if len(shown) <= _NAMES_UNFOLDED else {}
    return html.Details([html.Summary(text), html.Div(chips, className="chips")], className=style, **unfolded)


def _coverage(entries: list[Coverage]) -> Component:
    cells: list[Component] = []
    for entry in entries[:_NAMES_SHOWN]:
        label: dict[str, Any] = {"aria-label": f"Genes of {entry.pathway} that were found"}
        cells += [
            html.Span(entry.pathway, className="" if entry.kept else "lost"),
            html.Progress(value=str(entry.found), max=str(entry.genes), **label),
            html.Span(f"{entry.found} of {entry.genes} genes"),
        ]
    return html.Div(cells, className="coverage")


def _questions(report: Report, chosen: Mapping[str, Any]) -> Component | None:
    """A name that was settled is ambiguous no more, but stays here so that the choice can be undone."""
    asked = {
        (question.side, question.name): question.candidates
        for question in report.questions[:_QUESTIONS_SHOWN]
    }
    for side in ("line", "drug"):
        for name, answer in chosen.get(f"{side}_matches", {}).items():
            asked.setdefault((side, name), {answer: answer} if answer else {})
    if not asked:
        return None
    lists = [
        _list(
            chosen,
            [f"{side}_matches", name],
            f"The {side} {name} is",
            {**candidates, "": "To be left out"},
            "Undecided",
            width=240,
        )
        for (side, name), candidates in sorted(asked.items())
    ]
    waiting = len(report.questions) - _QUESTIONS_SHOWN
    remark = "These could be more than one, so they stay unmatched until you choose."
    if waiting > 0:
        remark += f" Another {waiting:,} follow once they are settled."
    return html.Div(
        [html.H3("Ambiguous names"), note(remark), html.Div(lists, className="controls")], className="reading"
    )


def _reading(file: FileReading, chosen: Mapping[str, Any], *, unfold: bool) -> Component:
    lists = []
    if file.sheet_choices:
        sheets = {name: name for name in file.sheet_choices}
        lists.append(_list(chosen, ["sheets", file.role], "Sheet", sheets, file.sheet))
    if file.row_choices:
        rows = {name: name.capitalize() for name in file.row_choices}
        lists.append(
            _list(chosen, ["rows", file.role], "Its rows are", rows, file.rows.capitalize() or "Choose")
        )
    headers = {**{name: name for name in file.header if name}, "": "No such column"}
    lists += [
        _list(
            chosen,
            ["columns", file.role, role],
            f"{role_label(role)[0].upper()}{role_label(role)[1:]} column",
            headers,
            header or "None",
        )
        for role, header in file.columns.items()
    ]
    changed = any(chosen.get(name, {}).get(file.role) for name in _FILE_OPTIONS)
    unfolded: dict[str, Any] = {"open": True} if unfold or changed else {}
    change = html.Details(
        [html.Summary(f"Change how {file.name} is read"), html.Div(lists, className="controls")],
        className="more",
        **unfolded,
    )
    return html.Div(
        [html.P([html.B(file.name), f" {file.describe()}"]), html.Div(change) if lists else None],
        className="reading",
    )


def _list(
    chosen: Mapping[str, Any],
    path: list[str],
    label: str,
    choices: Mapping[Any, str],
    otherwise: str,
    *,
    width: int = 190,
) -> Component:
    """A list that sets the option at `path`. While nothing is chosen, it shows the text `otherwise`."""
    current: Any = chosen
    for name in path:
        current = current.get(name) if isinstance(current, Mapping) else None
    drawn = "" if current is None else json.dumps(current)
    return dmc.Select(
        id={"correction": json.dumps(path), "drawn": drawn},
        label=label,
        data=[{"value": json.dumps(value), "label": text} for value, text in choices.items()],
        value=drawn or None,
        placeholder=otherwise,
        clearable=True,
        clearButtonProps={"aria-label": f"Clear {label}"},
        searchable=len(choices) > 8,
        w=width,
        comboboxProps={"keepMounted": False, "shadow": "md"},
    )
