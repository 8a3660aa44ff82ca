import hashlib

import pytest

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library import folders
from tests.lab import WIDE, Lab, text_of


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.mark.parametrize(
    "name", ["../x", "=1+1", "<a href=x>", "", "a" * 61, "gdsc", "Demo", "astrazeneca", "OURS"]
)
def test_a_name_that_is_unsafe_or_taken_is_refused(lab, name):
    lab.screen(name="ours")
    with pytest.raises(UserError, match=r"cannot be a name|already"):
        library.check_name(library.DATASETS, name)


def test_a_name_never_comes_to_mean_other_numbers(lab):
    fingerprint, other = lab.screen(name="ours").data.fingerprint, {"response": WIDE + 1}
    with pytest.raises(UserError, match="already"):
        lab.screen(other, name="ours")
    library.delete("ours")
    assert "ours" not in library.DATASETS.names()
    for name in ("ours", "OURS"):
        with pytest.raises(UserError, match="before it was deleted"):
            lab.screen(other, name=name)
    assert lab.screen({"response": WIDE.T}, name="ours").data.fingerprint == fingerprint


def test_results_go_with_the_last_data_set_that_has_them(lab, home):
    first, twin = lab.screen(), lab.screen()
    first.weights()
    library.delete(first.name)
    assert list((home / "results").rglob("*.npz"))
    library.delete(twin.name)
    assert not list((home / "results").rglob("*.npz"))


def test_what_comes_with_the_product_cannot_be_deleted():
    with pytest.raises(UserError, match="cannot be deleted"):
        library.delete("demo")


def test_a_damaged_data_set_is_listed_and_can_be_deleted(lab):
    lab.screen(name="ours")
    (library.DATASETS.root / "ours/about.json").write_text("{")
    assert "damaged" in library.items()[-1].summary
    library.delete("ours")
    assert library.DATASETS.imported() == []


def test_an_interrupted_import_leaves_nothing(lab, home, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("numpy.savez", lambda *_, **__: interrupt())
    with pytest.raises(KeyboardInterrupt):
        lab.screen()
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_provenance_has_the_files_hashes_and_the_report(lab):
    provenance = folders.read_about(library.DATASETS.root / lab.screen().name)["provenance"]
    assert provenance["files"]["response: table.csv"] == hashlib.sha256(text_of(WIDE).encode()).hexdigest()
    assert provenance["report"]["summary"].startswith("12 drugs on 34 lines")
