import os
import shutil

import numpy as np
import pandas as pd
import pytest
import rdata

from macau_explorer.engine import library
from macau_explorer.engine.data import downloads
from macau_explorer.engine.data.r_tables import read_data_frame
from macau_explorer.engine.errors import UserError
from tests.lab import PATHWAYS, Lab, stored

SCABER = "1299051"


@pytest.fixture(scope="module")
def atlas_home(mirror_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas-home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MACAU_HOME", str(folder))
        patch.setenv("MACAU_MIRROR", str(mirror_folder))
        library.prepare_built_ins()
    return folder


@pytest.fixture
def atlas(atlas_home, home):
    """With no downloads, and no way to get any."""
    for folder in ("datasets", "built-in"):
        shutil.copytree(atlas_home / folder, home / folder)
    return library.DATASETS.load("atlas")


def test_the_large_r_file_is_read_as_rdata_writes_it(tmp_path):
    table = pd.DataFrame({"x": [1.5, np.nan, -2.0], "name": pd.Series(["a", None, "bc"], dtype=object)})
    rdata.write_rda(tmp_path / "table.rda", {"table": table}, compression="bzip2", format_version=2)
    read = read_data_frame(tmp_path / "table.rda", ["name", "x"])
    assert read["name"].tolist() == ["a", "", "bc"]
    np.testing.assert_array_equal(read.x, table.x)


def test_ctrpv2_equals_a_table_that_was_joined_independently(atlas, shared_data):
    data = library.DATASETS.load("ctrpv2")
    theirs = pd.read_csv(shared_data / "screens/ctrpv2/auc.csv", index_col=0)
    theirs = theirs[~theirs.index.str.contains("mol/mol")]
    ours = data.response.rename(index=data.drugs["name"])
    assert set(ours.index) == set(theirs.index)
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, atol=1e-3)


def test_the_atlas_stacks_its_screens_unchanged(atlas):
    assert atlas.screens.value_counts().to_dict() == {"GDSC v17": 265, "GDSC2": 295, "CTRPv2": 496}
    for name in ("gdsc", "gdsc2", "ctrpv2"):
        part = library.DATASETS.load(name)
        np.testing.assert_array_equal(
            atlas.response.loc[f"{name}:" + part.response.index, part.response.columns], part.response
        )
    gdsc = library.DATASETS.load("gdsc")
    assert (gdsc.lines.tissue[SCABER], atlas.lines.tissue[SCABER]) == ("lymphoma", "Bladder")
    assert (atlas.tissues, atlas.caveat) == (gdsc.tissues, "")
    assert atlas.pathways.equals(gdsc.pathways)
    assert (library.default_dataset(), library.recommended_dataset()) == ("gdsc", "atlas")


def test_copies_of_a_compound_agree_and_are_told_apart(atlas):
    rows = atlas.drugs.index[atlas.drugs["compound"] == "Nutlin-3a (-)"]
    assert atlas.drug_labels[rows].tolist() == [
        "Nutlin-3a (-) (GDSC v17)",
        "Nutlin-3a (-) (GDSC2)",
        "nutlin-3 (CTRPv2)",
    ]
    assert atlas.response.loc[rows].T.corr().min(axis=None) > 0.4
    assert atlas.targets.MDM2[rows].all()
    assert atlas.drug_labels.is_unique


def test_no_synonym_in_gdscs_later_list_is_missed(atlas, shared_data):
    listed = pd.read_csv(shared_data / "stock-files/screened_compounds_rel_8.4.csv").dropna(subset="SYNONYMS")
    listed = listed.assign(synonym=listed.SYNONYMS.str.split(",")).explode("synonym")

    def spelt(names):
        return names.str.lower().str.replace(r"\W", "", regex=True)

    compounds = dict(zip(spelt(atlas.drugs["name"]), atlas.drugs["compound"], strict=True))
    pairs = listed[["DRUG_NAME", "synonym"]].apply(lambda names: spelt(names).map(compounds)).dropna()
    assert len(pairs) > 200
    # The list is wrong about this one, which inhibits JAK.
    assert set(pairs.synonym[pairs.synonym != pairs.DRUG_NAME]) == {"AZD1480"}


def test_targets_have_one_name_across_the_screens(atlas):
    for target in ("MEK1", "ABL", "HSP90", "Proteasome", "IGF1R", "KIF11", "BCL-XL"):
        assert atlas.screens[atlas.targets[target] > 0].nunique() == 3
    assert not {"MAP2K1", "IIa", "others", "mTORC1", "IGFR1", "PSMB5", ""} & set(atlas.targets)


@pytest.mark.parametrize(
    ("file", "screen"), [(downloads.GDSC_RESPONSE, "GDSC v17"), (downloads.CTRP_LINES, "CTRPv2")]
)
def test_an_atlas_says_what_it_lacks_and_becomes_whole(
    atlas, home, mirror_folder, tmp_path, monkeypatch, file, screen
):
    for folder in ("datasets/gdsc", "built-in/ctrpv2", "built-in/atlas"):
        shutil.rmtree(home / folder)
    mirror = shutil.copytree(mirror_folder, tmp_path / "mirror", copy_function=shutil.copyfile)
    (mirror / file.path).parent.chmod(0o700)
    (mirror / file.path).unlink()
    monkeypatch.setenv("MACAU_MIRROR", str(mirror))
    partial = library.DATASETS.load("atlas")
    assert f"lacks {screen}" in partial.caveat
    assert set(partial.screens) == set(atlas.screens) - {screen}
    assert partial.fingerprint != atlas.fingerprint
    with monkeypatch.context() as patch:
        patch.setattr(downloads.PublicFile, "fetch", lambda _: pytest.fail("It tried again."))
        assert library.DATASETS.load("atlas") is partial
    shutil.copyfile(mirror_folder / file.path, mirror / file.path)
    whole = library.DATASETS.load("atlas")
    assert (whole.caveat, whole.fingerprint) == ("", atlas.fingerprint)


def test_a_damaged_atlas_is_made_again(atlas, home):
    os.truncate(home / "built-in/atlas/response.npz", 100)
    (home / "built-in/atlas/drugs.parquet").unlink()
    assert library.DATASETS.load("atlas").response.equals(atlas.response)


def test_with_no_network_the_demo_is_recommended(caplog):
    library.prepare_built_ins()
    assert "without the atlas" in caplog.text
    assert [library.recommended_dataset(), *(item.name for item in library.datasets())] == [
        "demo",
        "demo",
        "demo2",
    ]


def test_a_lab_keeps_what_it_stored_under_the_name_atlas(atlas, demo):
    with pytest.raises(UserError, match="already"):
        library.check_name(library.DATASETS, "atlas")
    stored(demo.dataset, "atlas")
    assert library.DATASETS.load("atlas").response.equals(demo.dataset.response)
    assert library.recommended_dataset() == "gdsc"
    library.delete("atlas")
    assert library.DATASETS.load("atlas").fingerprint == atlas.fingerprint
    with pytest.raises(UserError, match="cannot be deleted"):
        library.delete("atlas")


def test_a_labs_samples_called_atlas_can_be_deleted(atlas):
    library.formats.write_samples(PATHWAYS, library.SAMPLES.root / "atlas", scaled_against="", provenance={})
    library.delete("atlas")
    assert (library.SAMPLES.names(), library.recommended_dataset()) == ([], "atlas")


def test_a_labs_ctrpv2_stands_in_for_the_built_in_one_but_not_in_the_atlas(atlas, home, tmp_path):
    assert Lab(tmp_path).screen(name="ctrpv2").data.response.shape == (12, 34)
    assert [item.name for item in library.datasets()] == ["gdsc", "ctrpv2", "gdsc2", "atlas", "demo", "demo2"]
    shutil.rmtree(home / "built-in/atlas")
    assert library.DATASETS.load("atlas").fingerprint == atlas.fingerprint
