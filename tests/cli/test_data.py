"""The commands, and that what is exported imports again by the command that its README gives."""

import csv
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from macau_explorer.cli import commands
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import exporting
from macau_explorer.engine.library import formats
from tests.lab import CLEAN, LINES, LISTS, PATHWAYS, WIDE, Lab, weights_of


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Lab(tmp_path)


def run(*arguments, typed=None):
    return CliRunner().invoke(commands, list(map(str, arguments)), input=typed, catch_exceptions=False)


def flags(lab, files):
    return [part for role, table in files.items() for part in (f"--{role}", lab.file(table))]


def example(lab, *roles):
    return flags(lab, {role: lab.file(*exporting.example(role)[::-1]) for role in roles})


def copy_of(name, lab, monkeypatch):
    run("export", name, "--out", "exported")
    monkeypatch.chdir(lab.folder / "exported")
    assert (
        run(*shlex.split((lab.folder / "exported/README.txt").read_text().splitlines()[-1])[1:]).exit_code
        == 0
    )
    return f"{name}-copy"


def test_a_dry_run_reports_to_standard_error_and_stores_nothing(lab):
    files = CLEAN | {"response": WIDE.assign(BREAST000=1.0).T}
    result = run("import", "ours", *flags(lab, files), "--measure", "ln_ic50_um", "--dry-run")
    assert result.stdout == ""
    for said in (
        "lines in rows",
        "Read as ln IC50 (µM)",
        "--match-line 'BREAST000=BREAST-000'",
        "12 drugs on 34 lines",
    ):
        assert said in result.stderr
    assert library.DATASETS.imported() == []


def test_import_list_and_delete(lab):
    run(
        "import",
        "ours",
        *flags(lab, CLEAN),
        "--measure",
        "ln_ic50_um",
        "--title",
        "Our screen",
        "--match-line",
        "SKIN-000=",
    )
    assert library.DATASETS.load("ours").title == "Our screen"
    assert "12 drugs on 33 lines" in run("datasets").stdout.splitlines()[-1]
    assert run("delete", "ours", typed="n\n").exit_code == 1
    assert library.DATASETS.is_stored("ours")
    run("delete", "ours", typed="y\n")
    assert not library.DATASETS.is_stored("ours")


def test_a_missing_file_is_named(lab):
    with pytest.raises(UserError, match=r"nowhere\.csv cannot be read"):
        run("import", "ours", "--response", "nowhere.csv")


def test_the_examples_import_offline(lab, demo):
    run("import", "screen", *example(lab, "response", "targets", "pathways", "lines"))
    data = library.DATASETS.load("screen")
    assert data.simulated
    np.testing.assert_allclose(data.response[demo.dataset.response.columns], demo.dataset.response, rtol=1e-3)
    run("import", "pairs", *example(lab, "combinations", "targets", "lines"))
    assert library.COMBINATIONS.imported() == ["pairs"]
    run("score", "patients", *example(lab, "expression", "weights"), "--out", "scores.csv")
    assert pd.read_csv("scores.csv", index_col=0).corrwith(demo.dataset.pathways).min() > 0.95


def test_gdsc_exported_and_imported_gives_the_same_weights(lab, gdsc, monkeypatch):
    copy = copy_of("gdsc", lab, monkeypatch)
    assert library.DATASETS.load(copy).tissues == gdsc.tissues
    assert library.DATASETS.load(copy).drugs["compound"].to_dict() == gdsc.drugs["compound"].to_dict()
    for tissue, features in (("liver", "pathways"), ("all", "pathways"), ("skin", "mutations")):
        ours, theirs = (weights_of(name, tissue, line_features=features) for name in (copy, "gdsc"))
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, check_like=True)


def test_awkward_names_stay_text_through_an_export(lab, monkeypatch):
    new = {
        "SIM-0001": "=1+1",
        "SIM-0002": "<a href=x>; NA",
        "SIM-0003": "NA",
        "BREAST-000": "../x",
        "skin": "@eye",
    }
    files = {
        "response": (WIDE + 20) / 40,
        "targets": LISTS.replace("ALK", "-ALK"),
        "pathways": PATHWAYS,
        "lines": LINES,
    }
    files = {role: table.rename(index=new, columns=new).replace(new) for role, table in files.items()}
    original = lab.screen(
        files | {"drug:binding": files["response"].iloc[:, :3]}, measure="aac", name="ours"
    ).data
    assert {"=1+1", "NA", "<a href=x>; NA"} <= set(original.response.index)
    assert library.DATASETS.load(copy_of("ours", lab, monkeypatch)).fingerprint == original.fingerprint
    written = [
        cell
        for path in (lab.folder / "exported").glob("*.csv")
        for row in csv.reader(path.read_text("utf-8-sig").splitlines())
        for cell in row
    ]
    assert {"'=1+1", "'@eye", "'-ALK"} <= set(written)
    assert not any(cell.startswith(("=", "@", "-A")) for cell in written)


def test_a_combination_screen_survives_an_export(lab, monkeypatch):
    run("import", "pairs", *example(lab, "combinations", "targets", "lines", "pathways"))
    copy, original = (
        formats.read_combinations(library.COMBINATIONS.root / name)
        for name in (copy_of("pairs", lab, monkeypatch), "pairs")
    )
    for part in ("scores", "targets", "lines", "pathways"):
        pd.testing.assert_frame_equal(getattr(copy, part), getattr(original, part))


def test_an_export_overwrites_nothing(lab):
    mine = lab.file("mine", "response.csv")
    with pytest.raises(UserError, match="is there already"):
        run("export", "demo", "--out", mine.parent)
