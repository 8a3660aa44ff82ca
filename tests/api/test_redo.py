"""Redoing an import from the files that are kept with it."""

import zipfile

import pandas as pd
import pytest

import macau_explorer as mx
from macau_explorer.cli import commands
from macau_explorer.engine import library
from macau_explorer.engine.importing import uploads
from macau_explorer.engine.importing.exporting import example
from tests.lab import CLEAN, LONG, WIDE, Lab

PRIVATE = "Jane Roe"


@pytest.fixture
def mistaken(tmp_path):
    """Natural logs that were read as pIC50s, from files that are gone since."""
    tables = CLEAN | {"response": LONG.assign(donor=PRIVATE)}
    lab = Lab(tmp_path)
    paths = {role: lab.file(table) for role, table in tables.items()}
    mx.import_screen("ours", **paths, measure="log10_ic50_um", match_line={"SKIN-001": ""}, progress=False)
    for path in paths.values():
        path.unlink()
    return "ours"


def holders(home):
    return [path for path in home.rglob("*") if path.is_file() and PRIVATE.encode() in path.read_bytes()]


def test_a_redo_is_a_new_version_with_the_earlier_corrections(mistaken):
    wrong = mx.load("ours").response
    commands(["import", "ours", "--redo", "ours", "--measure", "ln_ic50_um"], standalone_mode=False)
    right = mx.load("ours-v2").response
    pd.testing.assert_frame_equal(right, WIDE.loc[right.index, right.columns], check_names=False)
    assert set(WIDE) - set(right) == {"SKIN-001"}
    pd.testing.assert_frame_equal(mx.load("ours").response, wrong)
    assert library.DATASETS.describe("ours-v2").redoes == "ours"

    mx.delete("ours-v2")
    afresh = mx.import_screen("ours", redo="ours", afresh=True, measure="ln_ic50_um", progress=False).data
    assert (afresh.name, afresh.response.shape) == ("ours-v3", WIDE.shape)


def test_a_replaced_file_does_not_inherit_the_measure(mistaken):
    with pytest.raises(mx.UserError, match="does not say what its values are"):
        mx.import_screen("other", redo="ours", response=WIDE, progress=False)
    mx.import_screen("other", redo="ours", response=WIDE, measure="ln_ic50_um", progress=False)
    assert mx.import_screen(redo="other", progress=False).data.fingerprint == mx.load("other").fingerprint


def test_samples_are_redone_and_an_option_can_return_to_its_default(tmp_path):
    lab = Lab(tmp_path)
    files = {role: lab.file(example(role)[1]) for role in ("expression", "weights")}
    first = mx.score("patients", **files, min_coverage=0.5, progress=False)
    pd.testing.assert_frame_equal(
        mx.score("patients", redo="patients", min_coverage=0.2, progress=False), first
    )
    with pytest.raises(mx.UserError, match="use score"):
        mx.import_screen("other", redo="patients-v2", progress=False)
    with pytest.raises(mx.UserError, match="no files to read again"):
        mx.import_screen("other", redo="demo", progress=False)


def test_a_damaged_file_is_refused_and_the_screen_still_opens(mistaken, home):
    [kept] = holders(home)
    kept.write_bytes(kept.read_bytes().replace(b"1", b"2"))
    with pytest.raises(mx.UserError, match=f"{kept.name} of the data set “ours” is missing or damaged"):
        mx.import_screen("other", redo="ours", progress=False)
    assert len(mx.load("ours").response) == len(WIDE)


def test_the_files_are_in_no_export_or_pool_and_go_with_their_data_set(mistaken, home, tmp_path):
    mx.export("ours", out=tmp_path / "ours.zip")
    with zipfile.ZipFile(tmp_path / "ours.zip") as archive:
        assert not any(PRIVATE.encode() in archive.read(name) for name in archive.namelist())
    mx.import_screen("more", **CLEAN | {"response": WIDE**2}, measure="auc", progress=False)
    mx.pool("both", "ours", "more", progress=False)
    uploads.start_redo(uploads.new_id(), "ours")
    assert sorted(path.relative_to(home).parts[0] for path in holders(home)) == ["datasets", "uploads"]
    mx.delete("ours")
    assert holders(home) == []
