import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library import collections
from macau_explorer.engine.library.collections import (
    Add,
    Annotate,
    Conflict,
    Move,
    Pin,
    Remove,
    Restore,
    change,
)


def add(name, pin, note=""):
    return change(name, Add(pin=Pin(id=pin, link=f"heatmap?seed={pin}", title=pin, note=note, inputs={})))


def notes(name):
    return {pin.id: pin.note for pin in collections.read(name).pins}


def test_people_who_pin_at_once_lose_nothing():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: add("Lab meeting", str(number)), range(40)))
    assert set(notes(" lab  MEETING")) == set(map(str, range(40)))


def test_a_change_to_what_someone_else_changed_is_refused_and_others_go_through():
    add("a", "1", "first")
    add("a", "2")
    change("a", Annotate(pin="1", note="hers", seen="first"))
    for stale in (
        Annotate(pin="1", note="his", seen="first"),
        Remove(pin="1", seen="first"),
        Restore(version=0, seen=2),
    ):
        with pytest.raises(Conflict):
            change("a", stale)
    change("a", Annotate(pin="2", note="his", seen=""))
    change("a", Move(pin="2", by=-1))
    assert list(notes("a").items()) == [("2", "his"), ("1", "hers")]


def test_a_request_that_is_sent_twice_counts_once():
    assert add("a", "1").version == add("a", "1").version == 1
    edit = Annotate(pin="1", note="new", seen="")
    assert change("a", edit).version == change("a", edit).version == 2


def test_a_deleted_collection_comes_back_from_its_history():
    add("a", "1", "kept")
    change("a", Restore(version=0, seen=1))
    assert notes("a") == {}
    change("a", Restore(version=1, seen=2))
    assert notes("a") == {"1": "kept"}


def test_a_name_is_never_a_path(home):
    assert add("../../x", "1").name == "../../x"
    assert [path.parent for path in home.parent.rglob("*.json")] == [home / "collections"]


@pytest.mark.parametrize(("text", "said"), [("{", "damaged"), (json.dumps({"format": 99}), "format 99")])
def test_a_file_that_cannot_be_read_is_named_and_never_overwritten(home, text, said):
    add("a", "1")
    [path] = (home / "collections").iterdir()
    path.write_text(text)
    add("b", "1")
    with pytest.raises(UserError, match=said):
        add("a", "2")
    assert path.read_text() == text
    assert [one.name for one in collections.shelf().collections] == ["b"]
    assert said in collections.shelf().problems[0]


def test_a_collection_of_format_2_opens_with_every_version(home):
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "collections-format-2", home / "collections")
    versions = collections.read("MEK in lung, α").versions
    assert [[pin.note for pin in pins] for pins in versions] == [
        [], ["one"], ["one", "two"], ["two", "one"], ["two", "edited"], ["edited"], [], ["two", "edited"],
    ]  # fmt: skip
