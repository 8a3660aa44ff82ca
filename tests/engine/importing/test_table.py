"""Files as people save them give the clean file's data set, or a message that names the cause."""

import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells, limits
from macau_explorer.engine.tables import to_csv
from tests.lab import CLEAN, LINES, LONG, WIDE, text_of


def workbook(table):
    saved = io.BytesIO()
    with pd.ExcelWriter(saved, engine="openpyxl") as book:
        pd.DataFrame({"Notes": ["By plate"]}).to_excel(book, sheet_name="Read me", index=False)
        table.to_excel(book, index=not isinstance(table.index, pd.RangeIndex), startrow=2, startcol=1)
    return saved.getvalue()


SAVED = {
    "semicolons and decimal commas": lambda table: text_of(table, sep=";", decimal=","),
    "tabs and CRLF": lambda table: text_of(table, sep="\t", lineterminator="\r\n"),
    "a title": lambda table: f"Screen of March, plates 1 to 4\nExported,today\n\n{text_of(table)}",
    "empty rows": lambda table: text_of(table).replace("\n", "\n\n,,\n", 3),
    "a byte-order mark": lambda table: text_of(table).encode("utf-8-sig"),
    "UTF-16": lambda table: text_of(table, sep="\t").encode("utf-16"),
    "stray spaces": lambda table: text_of(table, sep="\t").replace("\t", " \t\u00a0"),
    "a total": lambda table: text_of(table) + "TOTAL:,12\n",
    "gzip": lambda table: gzip.compress(text_of(table).encode()),
    "xz": lambda table: lzma.compress(text_of(table).encode()),
    "xlsx": workbook,
    "reversed": lambda table: table.iloc[::-1, ::-1],
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("response", [WIDE, LONG], ids=["wide", "long"])
def test_every_way_of_saving_gives_the_same_data(lab, save, response):
    saved = {role: save(table) for role, table in (CLEAN | {"response": response}).items()}
    assert lab.screen(saved).data.fingerprint == lab.screen().data.fingerprint


def test_another_letter_case_gives_the_same_weights(lab):
    shouted = lab.screen(
        {role: text_of(table).swapcase() for role, table in CLEAN.items() if role != "targets"}
    )
    np.testing.assert_array_equal(shouted.weights(), lab.screen().weights())


def test_r_writes_no_heading_over_row_names(lab):
    written = text_of(WIDE, sep="\t").removeprefix("drug\t")
    assert lab.screen({"response": written}).data.fingerprint == lab.screen().data.fingerprint


def test_a_windows_header_settles_the_unit(lab):
    table = LONG.assign(value=np.exp(LONG.value)).rename(columns={"value": "IC50 (µM)"})
    imported = lab.screen({"response": text_of(table).encode("cp1252")}, measure=None)
    np.testing.assert_allclose(imported.data.response, WIDE)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1.234", ">10", "≤ 0.01"], [1.234, 10, 0.01]),
        (["−1.5", "１２", "1 000", "2E-3"], [-1.5, 12, 1000, 0.002]),
        (["nd", "N/A", "Inf", "#DIV/0!", " "], [np.nan] * 5),
    ],
)
def test_numbers(column, values):
    np.testing.assert_array_equal(cells.Numbers(None).read(column, str), values)


def test_a_comma_that_could_be_either_is_asked_about():
    with pytest.raises(UserError, match=r"“1,234” could be 1\.234 or 1234"):
        cells.Numbers(None).read(["12", "1,234"], str)
    assert cells.Numbers("comma").read(["12", "1,234"], str).tolist() == [12, 1.234]


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from(["point", "comma"]),
)
def test_numbers_keep_every_digit(values, mark):
    written = [repr(value).replace(".", "," if mark == "comma" else ".") for value in values]
    assert cells.Numbers(mark).read([*written, "nd"], str)[:-1].tolist() == values


@given(st.text("'=+-@ab1", min_size=1))
def test_the_spreadsheet_guard_is_undone_exactly(name):
    assert cells.label(to_csv(pd.DataFrame({"name": [name]})).splitlines()[1]) == name


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ("", "is empty"),
        ("drug,line,value\n", "no rows"),
        (text_of(LONG) + "SIM-0001,SKIN-000,about 3\n", rf"line {len(LONG) + 2}, column “value”: “about 3”"),
        (text_of(LONG) + "SIM-0001,SKIN-000,3,5\n", "has 4 cells, and the header has 3"),
        (text_of(WIDE)[:-40], "cells, and the header has 35"),
        (text_of(LONG) + '"SIM-0001,SKIN-000,3\nSIM-0001,SKIN-001,3\n', "quotation mark"),
        (text_of(LONG) + ",SKIN-000,3\n", "cells are merged"),
        (gzip.compress(text_of(LONG).encode(), mtime=0)[:-200], "cut short"),
        (workbook(WIDE)[:-300], "not a workbook"),
        (np.random.default_rng(0).bytes(5000), "not text"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_refused_with_the_cause_and_leaves_nothing(lab, home, response, cause):
    with pytest.raises(UserError, match=cause):
        lab.screen({"response": response})
    assert library.DATASETS.imported() == []
    assert list(home.glob("scratch/*")) == []


@pytest.mark.parametrize(
    ("limit", "value", "response", "unit"),
    [
        ("FILE_BYTES", 5000, LONG, "5,000 bytes"),
        (
            "UNPACKED_BYTES",
            5000,
            gzip.compress(text_of(LONG).encode()),
            "unpacked, has more than 5,000 bytes",
        ),
        # The size at the end of a gzip file is only that of its last part.
        ("UNPACKED_BYTES", 5000, gzip.compress(text_of(LONG).encode()) + gzip.compress(b"\n"), "5,000 bytes"),
        ("UNPACKED_WORKBOOK_BYTES", 5000, workbook(WIDE), "5,000 bytes"),
        ("ROWS", 100, LONG, "100 rows"),
        ("COLUMNS", 20, WIDE, "20 columns"),
        ("KEPT_VALUES", 400, WIDE, "400 values"),
        ("RESPONSES", 100, LONG, "100 pairs"),
    ],
    ids=range(8),
)
def test_limits(lab, monkeypatch, limit, value, response, unit):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=unit):
        lab.screen({"response": response})


def test_a_single_column_under_a_blank_corner_keeps_its_header(lab):
    assert lab.screen({"lines": LINES.rename_axis(None)}).data.fingerprint == lab.screen().data.fingerprint
