"""The evidence test's tables, from Python and the command line."""

import subprocess

import pandas as pd
import pytest

import macau_explorer as mx
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence.findings import read_findings
from tests.lab import stored
from tests.servers import APP

COLUMNS = ["tissue", "target", "feature", "effect", "p", "q", "grade", "low", "high"]


def test_every_cell_is_listed_with_no_job(home):
    table = mx.findings("demo", "each")
    assert (list(table), len(table)) == (COLUMNS, 5 * 30 * 11)
    cells = table.set_index(["tissue", "target", "feature"])
    breast, colon = (cells.loc[tissue, "ERBB2", "NFkB"] for tissue in ("breast", "colon"))
    assert colon["high"] < 0 < breast["low"] < breast["effect"] < breast["high"]
    assert (breast["grade"], table.attrs["simulated"]) == ("strong", True)
    assert not list(home.rglob("results/*/*"))


def test_the_command_writes_the_functions_table(tmp_path):
    arguments = "findings demo --tissue skin --merge colon --effect direct --out out.csv"
    subprocess.run([*APP, *arguments.split()], cwd=tmp_path, check=True)
    written = pd.read_csv(tmp_path / "out.csv")
    expected = mx.findings("demo", "skin", merge="colon", effect="direct")
    pd.testing.assert_frame_equal(written, expected, check_dtype=False, rtol=1e-4)
    assert set(written["tissue"]) == {"skin+colon"}
    assert not expected.equals(mx.findings("demo", "skin", merge="colon"))


def test_mutations_are_tested_one_at_a_time_and_it_says_so():
    direct, total = (
        mx.findings("demo", line_features="mutations", effect=name) for name in ("direct", "total")
    )
    pd.testing.assert_frame_equal(direct, total)
    assert ["one at a time" in " ".join(table.attrs["notes"]) for table in (direct, total)] == [True, False]


def test_subtypes_are_tested_where_a_tissue_has_several(gdsc):
    assert "neuroblastoma" in set(mx.findings("gdsc", "brain", line_features="subtypes")["feature"])
    nothing = mx.findings("gdsc", "breast", line_features="subtypes")
    assert (list(nothing), len(nothing)) == (COLUMNS, 0)
    assert "nothing was tested" in nothing.attrs["notes"][0]


def test_the_ranked_table_is_the_start_pages_and_can_be_narrowed():
    table = mx.findings("demo", ranked=True)
    assert list(table)[: len(COLUMNS)] == COLUMNS
    assert list(table["q"]) == list(read_findings("demo")["q"])
    narrowed = mx.findings("demo", "breast", line_features="pathways", ranked=True)
    assert (set(narrowed["tissue"]), set(narrowed["kind"])) == ({"breast"}, {"pathways"})
    assert ["ERBB2", "NFkB"] in narrowed[["target", "feature"]].to_numpy().tolist()


def test_a_screen_of_noise_still_has_the_ranked_columns():
    assert "shown_in" in mx.findings(stored(simulate(shared=0, own=0).dataset), ranked=True)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"effect": "own"}, "'total' or 'direct'"),
        ({"tissue": "brian"}, "no tissue “brian”"),
        ({"line_features": "colour"}, "no line features called"),
        ({"ranked": True, "effect": "direct"}, "The ranked findings are"),
        ({"ranked": True, "mutation": "KRAS_mut"}, "The ranked findings are"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(options, reason):
    with pytest.raises(mx.UserError, match=reason):
        mx.findings("demo", **options)
