import io
import shutil
import zipfile

import pandas as pd
import pytest

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import tissue_label
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.data.subtypes import from_gdsc
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing.exporting import write_archive
from macau_explorer.engine.library import folders
from tests.conftest import ROOT
from tests.lab import LINES, LISTS, PATHWAYS, WIDE, Lab

A375 = "906793"


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def on_gdsc_lines(table, gdsc):
    ids = [A375, *gdsc.measured_lines.drop(A375)[:33]]
    names = dict(zip(WIDE.columns, ids, strict=True))
    return table.rename(index=names, columns=names)


def as_format_1(folder):
    about = folders.read_about(folder)
    del about["sha256"]
    folders.write_about(folder / folders.ABOUT, about | {"format": 1})
    (folder / "subtypes.parquet").unlink()


@pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")
def test_gdsc_has_the_subtypes_of_its_published_list_of_lines(gdsc, shared_data):
    listed = pd.read_excel(shared_data / "stock-files/Cell_Lines_Details.xlsx", engine="openpyxl", dtype=str)
    theirs = listed.set_index("COSMIC identifier").filter(regex=r"descriptor\s+2").squeeze().dropna()
    both = theirs.index.intersection(gdsc.lines.index)
    assert (theirs[both].str.replace(" ", "_") == gdsc.subtypes[both]).mean() > 0.95
    assert tissue_label(gdsc.subtypes[A375]) == "Melanoma"
    assert gdsc.strata[gdsc.lines.tissue == "brain"].nunique() == 3


def test_every_line_of_gdsc_is_recognised_alone(gdsc):
    known = gdsc.subtypes.index[gdsc.subtypes != ""]
    for line in (min(known, key=int), max(known, key=int)):
        assert from_gdsc(pd.Index([line]))[line] == gdsc.subtypes[line]


def test_a_column_wins_over_gdsc_and_is_reported(lab, gdsc):
    ours = pd.DataFrame({"line": [A375], "subtype": ["acral"]})
    imported = lab.only(
        {"response": on_gdsc_lines(WIDE, gdsc), "targets": LISTS, "lines": ours}, measure="ln_ic50_um"
    )
    expected = gdsc.subtypes[imported.data.lines.index].mask(lambda lines: lines.index == A375, "acral")
    assert imported.data.subtypes.to_dict() == expected.to_dict()
    assert "Acral (1)" in imported.finding("subtypes").names


def test_subtypes_are_outside_the_fingerprint_and_survive_an_export(lab):
    labels = ["ER+", "ER-", "er+", ""] * 8 + ["unknown", "ER-"]
    plain, typed = lab.screen().data, lab.screen({"lines": LINES.assign(subtype=labels)}).data
    assert typed.subtypes.tolist() == ["ER+", "ER-", "ER+", ""] * 8 + ["", "ER-"]
    assert plain.strata.tolist() == plain.lines.tissue.tolist()
    assert typed.strata.nunique() == 6
    assert typed.fingerprint == plain.fingerprint
    assert typed.subtypes_fingerprint != plain.subtypes_fingerprint
    write_archive(typed.name, packed := io.BytesIO())
    again = lab.screen({"lines": zipfile.ZipFile(packed).read("lines.csv")}).data
    assert again.subtypes_fingerprint == typed.subtypes_fingerprint


def test_format_1_gains_subtypes_without_being_rewritten(gdsc, home):
    folder = shutil.copytree(home / "datasets/gdsc", home / "datasets/old")
    as_format_1(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert library.DATASETS.load("old").subtypes_fingerprint == gdsc.subtypes_fingerprint
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_without_the_list_subtypes_are_refused_and_the_rest_works(lab, gdsc, home, tmp_path, monkeypatch):
    as_format_1(home / "datasets/gdsc")
    with monkeypatch.context() as patch:
        patch.setenv("MACAU_MIRROR", str(tmp_path / "nothing"))
        data = lab.only({"response": on_gdsc_lines(WIDE, gdsc), "targets": LISTS}, measure="ln_ic50_um").data
        with pytest.raises(UserError, match=r"subtypes .* MACAU_MIRROR"):
            _ = data.strata
    assert data.subtypes[A375] == "melanoma"


def test_lines_with_their_own_scores_are_known_by_their_cosmic_ids_unless_that_is_declined(lab, gdsc):
    files = {"response": on_gdsc_lines(WIDE, gdsc), "pathways": on_gdsc_lines(PATHWAYS, gdsc), "lines": None}
    assert lab.screen(files).data.subtypes[A375] == "melanoma"
    assert lab.screen(files, gdsc=False).data.subtypes[A375] == ""


def test_nothing_is_fetched_for_other_lines(mirror, home):
    shutil.copytree(ROOT / "tests/fixtures/format-1/datasets", home / "datasets")
    assert set(library.DATASETS.load("tiny").strata) == {"skin"}
    assert not (home / "downloads").exists()


def test_planted_subtypes_differ_in_pathways_and_responses():
    data = simulate(shared=0, own=0, subtypes=2, subtype_shift=2).dataset
    skin = data.lines.index[data.lines.tissue == "skin"]
    for table in (data.pathways, data.response.T):
        assert table.loc[skin].groupby(data.subtypes).mean().diff().abs().iloc[1].median() > 1
