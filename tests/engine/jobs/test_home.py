"""The home: its privacy, its all-or-nothing writes, and its settings."""

import os
import stat

import pytest

from macau_explorer.engine import files, settings
from macau_explorer.engine.errors import UserError


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def plant(home, *folders):
    for folder in folders:
        (home / folder).mkdir(parents=True)
        (home / folder / "file").touch()


def test_a_new_home_is_private(home):
    assert (mode(settings.folder("results")), mode(home)) == (0o700, 0o700)


def test_a_home_that_others_could_write_to_loses_its_caches_and_keeps_its_data(home):
    plant(home, "kernels", "callbacks", "jobs", "access", "datasets", "results")
    home.chmod(0o775)
    settings.folder("datasets")
    assert sorted(path.parent.name for path in home.glob("*/file")) == ["datasets", "results"]
    assert (mode(home), mode(home / "datasets")) == (0o755, 0o700)


@pytest.mark.parametrize(("permissions", "kept"), [(0o777, False), (0o755, True)])
def test_a_cache_is_emptied_only_if_others_could_write_to_it(home, permissions, kept):
    settings.folder("locks")
    plant(home, "kernels")
    (home / "kernels").chmod(permissions)
    assert ((settings.folder("kernels") / "file").exists(), mode(home / "kernels")) == (kept, 0o700)


def test_a_shared_folder_is_refused_and_left_as_it_is(home):
    home.mkdir()
    home.chmod(0o1777)
    with pytest.raises(UserError, match="Other users can write"):
        settings.folder("jobs")
    assert mode(home) == 0o1777


def test_another_users_home_is_refused(home, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(UserError, match="belongs to another user"):
        settings.folder("jobs")


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(home):
    def write(text):
        with files.staged(home / "file") as draft:
            draft.write_text(text)
            int(text)

    write("1")
    with pytest.raises(ValueError, match="invalid literal"):
        write("half")
    assert ((home / "file").read_text(), list((home / "scratch").iterdir())) == ("1", [])


def test_the_sweep_removes_abandoned_drafts_and_spares_one_in_use(home):
    with files.staged(home / "file") as draft:
        draft.touch()
        plant(home / "scratch", "abandoned")
        for folder in (home / "scratch").iterdir():
            os.utime(folder, (0, 0))
        files.sweep_scratch()
        assert list((home / "scratch").iterdir()) == [draft.parent]


@pytest.mark.parametrize("typed", ["lab/macau", "/lab/macau", " /lab/macau/ "])
def test_a_prefix_may_be_typed_with_or_without_slashes(typed, monkeypatch):
    monkeypatch.setenv("MACAU_URL_PREFIX", typed)
    assert settings.url_prefix() == "/lab/macau/"


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        ("MACAU_URL_PREFIX", "https://lab.example/macau", settings.url_prefix),
        ("MACAU_URL_PREFIX", "/a b/", settings.url_prefix),
        ("MACAU_WORKERS", "0", settings.workers),
        ("MACAU_WORKERS", "all", settings.workers),
        *(("MACAU_RESULTS_GB", typed, settings.results_bytes) for typed in ("0", "-1", "20GB", "nan", "inf")),
    ],
)
def test_a_wrong_setting_is_refused_by_name(name, typed, read, monkeypatch):
    monkeypatch.setenv(name, typed)
    with pytest.raises(UserError, match=name):
        read()
