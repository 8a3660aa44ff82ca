import io

import numpy as np
import openpyxl
import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import workbook
from tests.lab import LINES, LISTS, LONG, PATHWAYS, WIDE, workbook_of


def test_a_hidden_sheet_is_passed_over_and_named(lab):
    book = workbook_of({"old": -WIDE, "final": WIDE}, hidden=["old"])
    imported = lab.screen({"response": book})
    np.testing.assert_array_equal(imported.data.response, WIDE)
    assert imported.finding("other sheets").names == ["old (hidden)"]
    np.testing.assert_array_equal(
        lab.screen({"response": book}, sheets={"response": "old"}).data.response, -WIDE
    )


@pytest.mark.parametrize("names", [("ln IC50", "Targets", "Cell lines"), ("Sheet1", "Sheet2", "Sheet3")])
def test_one_workbook_serves_several_roles(lab, names):
    book = workbook_of(dict(zip(names, (WIDE, LISTS, LINES), strict=True)) | {"Pathways": PATHWAYS})
    files = dict.fromkeys(("response", "targets", "lines", "pathways"), book)
    assert lab.screen(files).data.fingerprint == lab.screen().data.fingerprint


def test_the_responses_do_not_pass_for_their_own_targets(lab):
    with pytest.raises(UserError, match="would be the screen's lines"):
        lab.screen({"targets": WIDE})


@pytest.mark.parametrize(
    "plates",
    [(WIDE[:5], WIDE[5:]), (WIDE.iloc[:, :9], WIDE.iloc[:, 9:]), (LONG[:99], LONG[99:].iloc[:, ::-1])],
)
def test_several_plates_are_asked_about_and_stacked(lab, plates):
    files = {"response": workbook_of({"Plate 1": plates[0], "Plate 2": plates[1]})}
    with pytest.raises(UserError, match=r"several sheets .* Plate 1, Plate 2"):
        lab.screen(files)
    np.testing.assert_array_equal(lab.screen(files, sheets={"response": "*"}).data.response, WIDE)


def test_stacked_sheets_are_not_averaged_unasked(lab):
    with pytest.raises(UserError, match="“Sheet”: 24 h, 72 h"):
        lab.screen({"response": workbook_of({"24 h": WIDE, "72 h": WIDE - 1})}, sheets={"response": "*"})


@pytest.mark.parametrize("cell", ["A200000", "XFD1000"])
def test_a_stray_space_far_away_changes_nothing_and_is_not_held(lab, monkeypatch, cell):
    book, saved = openpyxl.load_workbook(io.BytesIO(workbook_of({"IC50": WIDE}))), io.BytesIO()
    book["IC50"][cell] = " "
    book.save(saved)
    monkeypatch.delattr(workbook, "_all_rows")
    np.testing.assert_array_equal(lab.screen({"response": saved.getvalue()}).data.response, WIDE)
