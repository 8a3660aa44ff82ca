"""Stored data sets: damage, and the formats of other releases."""

import json
import os
import shutil
from pathlib import Path

import pytest

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import fingerprint_of
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import FORMAT_VERSION
from macau_explorer.engine.jobs import store
from macau_explorer.engine.library import formats
from macau_explorer.engine.tasks import parse_task
from tests.fixtures.make_home import describe, tables_of

HOMES = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


@pytest.fixture
def stored_home(home):
    shutil.copytree(HOMES[0], home)
    return home


def test_this_releases_format_has_a_stored_home():
    assert [folder.name for folder in HOMES] == [f"format-{n}" for n in range(1, FORMAT_VERSION + 1)]


@pytest.mark.parametrize("stored", HOMES, ids=lambda folder: folder.name)
def test_the_home_of_every_release_opens_whole(stored, home, monkeypatch):
    shutil.copytree(stored, home)
    recorded = json.loads((home / "recorded.json").read_text())
    tasks = [parse_task(task) for task in recorded["tasks"]]
    # A method that has changed since is computed again by design, and its old result is still readable.
    for task, version in zip(tasks, recorded["versions"], strict=True):
        monkeypatch.setattr(type(task), "version", version)
    fit, test = map(store.result_path, tasks)
    [stored_test] = set(fit.parent.glob("*.npz")) - {fit}
    stored_test.rename(test)
    assert describe(tasks) == recorded["contents"]


@pytest.mark.parametrize(
    ("folder", "load"),
    [
        ("datasets/tiny", lambda: library.DATASETS.load("tiny")),
        ("combinations/pairs", lambda: library.screen_beside("pairs", library.DATASETS.load("tiny"))),
        ("samples/patients", lambda: library.SAMPLES.load("patients")),
    ],
)
def test_a_newer_format_is_refused_by_name(stored_home, folder, load):
    about = stored_home / folder / "about.json"
    about.write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    with pytest.raises(UserError, match=f"“{about.parent.name}” is stored in format {FORMAT_VERSION + 1}"):
        load()


def test_a_damaged_file_of_an_imported_screen_is_named_and_nothing_is_deleted(stored_home):
    folder = stored_home / "datasets" / "tiny"
    paths = sorted(folder.iterdir())
    for path in paths:
        sound = path.read_bytes()
        path.write_bytes(sound[: len(sound) // 2])
        with pytest.raises(UserError, match=f"{path.name} of the data set “tiny” is missing or damaged"):
            tables_of(formats.read_dataset(folder))
        path.write_bytes(sound)
    assert sorted(folder.iterdir()) == paths


@pytest.mark.parametrize("name", ["about.json", "response.npz", "line-features-1.npz"])
def test_a_damaged_gdsc_is_rebuilt_from_the_downloads(gdsc, gdsc_home, home, name, monkeypatch, tmp_path):
    expected = fingerprint_of(tables_of(gdsc))
    shutil.copytree(gdsc_home / "downloads", home / "downloads")
    monkeypatch.setenv("MACAU_MIRROR", str(tmp_path / "no-mirror"))
    os.truncate(home / "datasets" / "gdsc" / name, 100)
    assert fingerprint_of(tables_of(formats.read_dataset(home / "datasets" / "gdsc"))) == expected
