"""Stored results stay findable, and an option that is left out keeps its meaning."""

import json

import pytest

from tests.golden import observe

RELEASED = json.loads((observe.RECORDED / "ids.json").read_text())
# This came to cover the screen's tissues, and is taken over from its released id.
JOINT = {
    "ValidationTask, joint": {"result": "fb84b129b980d88c3b2b4123", "batches": "fb84b129b980d88c3b2b4123"},
}
# The default null and the joint fit's sampler have changed, so their released results and batches must not be found.
# Nor must the drafts of the released reader of files.
MENDED = ("PermutationTask", "PermutationTask, joint", "FitTask, joint", "ImportTask")
NEW_IMPORT_OPTIONS = {
    "overrule": False, "where": {}, "missing": [], "replicates": None, "synergy": None, "known_targets": None,
}  # fmt: skip
DECOY_IDS = {"1f5c1b216400bba2e2c8dfce", "aa208177c1a51b2717c49afa"}


@pytest.fixture
def _first_versions(monkeypatch):
    """Raising a method's version is the one deliberate way to change an id."""
    for name in observe.REQUESTS:
        monkeypatch.setattr(type(observe.task(name)), "version", 1)


@pytest.mark.usefixtures("_first_versions")
def test_ids_are_as_released():
    found = observe.ids()
    for name in MENDED:
        ids = {*found.pop(name).values(), observe.task(name).former_id}
        assert ids.isdisjoint({*RELEASED[name].values(), *DECOY_IDS})
    assert found == {name: ids for name, ids in (RELEASED | JOINT).items() if name not in MENDED}
    for name in JOINT:
        assert observe.task(name).former_id == RELEASED[name]["result"]


def test_defaults_are_as_released():
    released = json.loads((observe.RECORDED / "defaults.json").read_text())
    assert observe.defaults() == released | {"Options": released["Options"] | NEW_IMPORT_OPTIONS}
