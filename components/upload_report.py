"""An import's report, and the lists with which the user corrects it."""

import json
from collections.abc import Container, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, html
from dash.development.base_component import Component

from macau_explorer.components.elements import note
from macau_explorer.engine.data import progeny
from macau_explorer.engine.importing import options as roles
from macau_explorer.engine.importing.measures import MEASURES
from macau_explorer.engine.importing.options import ALL_SHEETS, Options
from macau_explorer.engine.importing.report import (
    TOPICS,
    Coverage,
    FileReading,
    Finding,
    Matching,
    Offers,
    Report,
    role_label,
)
from macau_explorer.engine.importing.wells.viability import READINGS

# The options that are set for each file, under “Change how it is read”.
_FILE_OPTIONS = ("rows", "columns", "sheets")
# Marks the two lists of a match by hand, for assets/upload.js.
_PAIR = "pair"
_NAMES_UNFOLDED = 16
_NAMES_SHOWN = 300
_QUESTIONS_SHOWN = 40
_OPTIONS_SHOWN = 200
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


def measure_list(options: Options, offers: Offers | None = None) -> Component:
    """Once the file is read, a measure that contradicts it says so, and to choose that one is to overrule it."""
    offers = offers or Offers()
    choices = [
        ({"measure": name, "overrule": True}, f"{measure.label}, though {offers.stated}")
        if name in offers.disputed or (options.overrule and name == options.measure and offers.stated)
        else ({"measure": name}, measure.label)
        for name, measure in (MEASURES | READINGS).items()
    ]
    current = next((value for value, _ in choices if value["measure"] == options.measure), None)
    unanswered = bool(current and "overrule" in current and not options.overrule)
    if unanswered:
        choices.insert(0, ({}, "As the file says"))
    otherwise = "Choose" if unanswered else "As the file says"
    return _select(
        ["measure"],
        "Measure",
        choices,
        None if unanswered else current,
        otherwise,
        340 if offers.disputed else 190,
    )


def general_choices(options: Options, files: Container[str], report: Report) -> Component:
    chosen = options.model_dump(mode="json", exclude_unset=True)
    general = [measure_list(options, report.offers)] if roles.RESPONSE in files else []
    if roles.COMBINATIONS in files:
        ends = {"higher": "Higher scores", "lower": "Lower scores"}
        general.append(_list(chosen, ["synergy"], "More synergistic", ends, "As the header says"))
    if "replicates" in report.remedies or options.replicates is not None:
        answers = {True: "Replicates", False: "Not replicates"}
        general.append(_list(chosen, ["replicates"], "The repeats are", answers, "Choose"))
    conditions = {header: [value] for header, value in options.where.items()} | report.offers.conditions
    for header, values in conditions.items():
        labels = {value: value or "Empty" for value in values}
        general.append(_list(chosen, ["where", header], f"Rows whose {header} is", labels, "Choose"))
    if roles.RESPONSE in files or roles.COMBINATIONS in files:
        uses = {True: "Look them up in GDSC", False: "Do not use GDSC"}
        general.append(_list(chosen, ["gdsc"], "Lines", uses, "GDSC only if needed", width=200))
        lenders = {True: "For all that have none", False: "Do not use the atlas"}
        general.append(
            _list(
                chosen, ["known_targets"], "Targets from the atlas", lenders, "For unlisted drugs", width=210
            )
        )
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
    headers = [header for file in report.files for header in file.header if header]
    general.append(_several("ignore", "Columns to ignore", headers, options.ignore))
    if report.offers.unreadable or options.missing:
        texts = report.offers.unreadable[:_NAMES_SHOWN]
        general.append(_several("missing", "Texts that mean missing", texts, options.missing))
    return html.Div(general, className="controls")


def choices_by_file(report: Report, options: Options) -> list[Component | None]:
    chosen = options.model_dump(mode="json", exclude_unset=True)
    misread = not {"rows", "column", "sheet"}.isdisjoint(report.remedies)
    # Reading stops at the file that has the problem.
    readings = [_reading(file, chosen, unfold=misread and file is report.files[-1]) for file in report.files]
    return [_questions(report, chosen), _by_hand(report.offers.matching), *readings]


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
    asked: dict[tuple[str, str], dict[str, str]] = {
        (question.side, question.name): question.candidates
        for question in report.questions[:_QUESTIONS_SHOWN]
    }
    offers = {side: report.offers.matching.get(side, Matching()) for side in ("line", "drug")}
    for side, offer in offers.items():
        for name, answer in chosen.get(f"{side}_matches", {}).items():
            asked.setdefault((side, name), {answer: offer.known.get(answer, answer)} if answer else {})
    if not asked:
        return None
    lists = [
        _list(
            chosen,
            [f"{side}_matches", name],
            f"The {side} {offers[side].names.get(name, name)} is",
            {**candidates, "": "To be left out"},
            "Undecided",
            width=240,
        )
        for (side, name), candidates in sorted(asked.items())
    ]
    waiting = len(report.questions) - _QUESTIONS_SHOWN
    remark = (
        "A name that fits several, or whose id has another name elsewhere, stays unmatched until you choose."
    )
    if waiting > 0:
        remark += f" Another {waiting:,} follow once they are settled."
    return html.Div(
        [html.H3("Names to settle"), note(remark), html.Div(lists, className="controls")], className="reading"
    )


def _by_hand(matching: Mapping[str, Matching]) -> Component | None:
    """For each side, a list of the screen's names and one of what they may be. A choice in both is a match."""
    pairs = []
    for side, offer in sorted(matching.items(), reverse=True):
        lost = set(offer.unmatched)
        names = [
            (name, f"{label}, unmatched" if name in lost else label) for name, label in offer.names.items()
        ]
        known = [("", "To be left out"), *sorted(offer.known.items(), key=lambda item: item[1].casefold())]
        hint = f"{len(lost):,} unmatched" if lost else "All are matched"
        both = [
            _select([_PAIR, side, "name"], f"The screen's {side}", names, None, hint, 240),
            _select([_PAIR, side, "match"], f"is the {side}", known, None, "Type to search", 280),
        ]
        pairs.append(html.Div(both, className="controls"))
    if not pairs:
        return None
    return html.Div([html.H3("Match by hand"), *pairs], className="reading")


def _reading(file: FileReading, chosen: Mapping[str, Any], *, unfold: bool) -> Component:
    lists = []
    if file.sheet_choices:
        sheets = {name: name for name in file.sheet_choices} | {ALL_SHEETS: "All of them together"}
        lists.append(_list(chosen, ["sheets", file.role], "Sheet", sheets, file.sheet or "Choose"))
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
    return _select(path, label, list(choices.items()), current, otherwise, width)


def _several(option: str, label: str, choices: Sequence[str], current: Sequence[str]) -> Component:
    """A list of texts, which may be typed too, since a wide file has more headers than can be offered."""
    return dmc.TagsInput(
        id={"correction": json.dumps([option]), "drawn": json.dumps(current)},
        label=label,
        data=list(dict.fromkeys([*current, *choices])),
        value=list(current),
        placeholder="" if current else "None",
        splitChars=[],
        acceptValueOnBlur=False,
        limit=_OPTIONS_SHOWN,
        w=260,
        comboboxProps={"keepMounted": False, "shadow": "md"},
    )


def _select(
    path: list[str], label: str, choices: Sequence[tuple[Any, str]], current: Any, otherwise: str, width: int
) -> Component:
    drawn = "" if current is None else json.dumps(current)
    return dmc.Select(
        id={"correction": json.dumps(path), "drawn": drawn},
        label=label,
        data=[{"value": json.dumps(value), "label": text} for value, text in choices],
        value=drawn or None,
        placeholder=otherwise,
        clearable=True,
        clearButtonProps={"aria-label": f"Clear {label}"},
        searchable=len(choices) > 8,
        limit=_OPTIONS_SHOWN,
        w=width,
        comboboxProps={"keepMounted": False, "shadow": "md"},
    )
