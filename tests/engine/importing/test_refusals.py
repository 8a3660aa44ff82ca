"""A refusal carries the option that would settle it, and each interface names that option in its own way."""

import sys

import pytest
from plotly.io.json import to_json_plotly

from macau_explorer import cli
from macau_explorer.components.upload_report import choices_by_file
from macau_explorer.engine.errors import Option, OptionError
from macau_explorer.engine.importing import uploads
from macau_explorer.engine.importing.options import Options
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.task import ImportTask
from macau_explorer.engine.jobs import runner
from tests.lab import CLEAN, LONG, text_of

UNHEADED = LONG.rename(columns={"drug": "Substance"})


@pytest.mark.parametrize(
    ("option", "keyword", "flag"),
    [
        (Option("targets"), "targets=...", "--targets"),
        (Option("measure", ("auc", "aac")), 'measure="auc" or measure="aac"', "--measure auc|aac"),
        (
            Option("rows", ("drugs", "lines"), keys=("response",)),
            'rows={"response": "drugs"} or rows={"response": "lines"}',
            "--rows response=drugs, or lines",
        ),
    ],
)
def test_an_option_is_spelt_for_python_and_for_the_command_line(option, keyword, flag):
    assert (option.as_keyword(), option.as_flag()) == (keyword, flag)


def test_python_callers_are_told_the_keyword(lab):
    with pytest.raises(OptionError) as refused:
        lab.screen({"response": UNHEADED})
    assert 'Choose one (column={"response.drug": "HEADER"}), or call it “drug”.' in str(refused.value)


def test_the_command_line_prints_the_flag(lab, monkeypatch):
    files = ["--response", str(lab.file(UNHEADED)), "--pathways", str(lab.file(CLEAN["pathways"]))]
    monkeypatch.setattr(sys, "argv", ["macau-explorer", "import", "ours", *files])
    with pytest.raises(SystemExit, match=r"Choose one \(--column response\.drug=HEADER\), or call it “drug”"):
        cli.run()


@pytest.mark.parametrize(
    ("response", "ending", "unfolded"),
    [
        (text_of(UNHEADED), "Choose one, or call it “drug”.", 1),
        (text_of(LONG.rename(columns={"value": "auc"})) + "a,b,about (--3)\n", "leave the cell empty.", 1),
        (text_of(LONG), "Choose the measure.", 0),
    ],
    ids=["column", "number", "measure"],
)
def test_the_page_unfolds_a_files_lists_when_they_could_help(lab, response, ending, unfolded):
    upload = uploads.new_id()
    for role, content in (CLEAN | {"response": response}).items():
        path = lab.file(content)
        with path.open("rb") as body:
            uploads.receive(upload, role, path.name, body, path.stat().st_size)
    task = ImportTask(upload=upload, files=uploads.files(upload))
    runner.run(task)
    assert task.report().problem.endswith(ending)
    assert to_json_plotly(choices_by_file(task.report(), Options())).count('"open":true') == unfolded


def test_a_report_from_before_remedies_still_opens():
    report = Report.model_validate_json('{"files": [], "problem": "Choose the measure."}')
    assert (report.problem, report.remedies) == ("Choose the measure.", [])
