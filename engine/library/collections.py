"""Named collections of saved views.

A collection is the list of all changes that were ever made to it, in one file. So every version stays readable,
and two people's changes add up where a saved copy of the whole would overwrite the other's.
"""

import hashlib
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from macau_explorer.engine import files, settings
from macau_explorer.engine.errors import UserError

MOST_PINS, MOST_CHANGES, LONGEST_NAME, LONGEST_NOTE = 200, 5000, 100, 5000
Note = Annotated[str, Field(max_length=LONGEST_NOTE)]


class Conflict(UserError):
    """Someone else has changed what this change was based on. `note` is theirs, if it was a note."""

    def __init__(self, message: str, note: str = "") -> None:
        super().__init__(message)
        self.note = note


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Pin(_Record):
    """`inputs` are the fingerprints of the data that the view showed, by name."""

    id: str
    link: str
    title: str
    note: Note
    inputs: dict[str, str]


class Add(_Record):
    action: Literal["add"] = "add"
    pin: Pin


class Annotate(_Record):
    """`seen` is the note that its author had before them."""

    action: Literal["annotate"] = "annotate"
    pin: str
    note: Note
    seen: Note


class Remove(_Record):
    action: Literal["remove"] = "remove"
    pin: str
    seen: Note


class Move(_Record):
    action: Literal["move"] = "move"
    pin: str
    by: Literal[-1, 1]


class Restore(_Record):
    """Back to an earlier version, from the one that was `seen`. Version 0 is empty, and counts as deleted."""

    action: Literal["restore"] = "restore"
    version: int = Field(ge=0)
    seen: int


Edit = Annotate | Remove | Move | Restore


class Change(_Record):
    time: datetime
    made: Add | Edit = Field(discriminator="action")


class _Versioned(BaseModel):
    format: int


class Collection(_Record):
    format: int = files.FORMAT_VERSION
    name: str
    changes: tuple[Change, ...] = ()

    @property
    def version(self) -> int:
        return len(self.changes)

    @cached_property
    def versions(self) -> list[tuple[Pin, ...]]:
        """The pins of each, from the empty version 0."""
        versions: list[tuple[Pin, ...]] = [()]
        for change in self.changes:
            versions.append(_after(change.made, versions))
        return versions

    @property
    def pins(self) -> tuple[Pin, ...]:
        return self.versions[-1]


@dataclass(frozen=True)
class Shelf:
    """`problems` say why some files could not be read."""

    collections: list[Collection]
    problems: list[str]


def read(name: str) -> Collection:
    if not (path := _path(name)).exists():
        raise UserError(f"There is no collection called “{name[:LONGEST_NAME]}”.")
    return _read(path)


def shelf() -> Shelf:
    """The last changed first."""
    collections, problems = [], []
    for path in settings.folder("collections").glob("*.json"):
        try:
            collections.append(_read(path))
        except UserError as error:
            problems.append(str(error))
    return Shelf(sorted(collections, key=lambda one: one.changes[-1].time, reverse=True), problems)


def change(name: str, made: Add | Edit) -> Collection:
    """Adding makes the collection if need be. Raises Conflict."""
    name = " ".join(name.split())
    if not name or len(name) > LONGEST_NAME:
        raise UserError(f"Give the collection a name of up to {LONGEST_NAME} characters.")
    path = _path(name)
    with FileLock(settings.folder("locks") / f"collection-{path.stem}"):
        before = Collection(name=name) if isinstance(made, Add) and not path.exists() else read(name)
        pins = _after(made, before.versions)
        # A request that is sent twice has its effect once.
        if pins == before.pins:
            return before
        if len(pins) > MOST_PINS or before.version >= MOST_CHANGES:
            raise UserError(
                f"A collection holds {MOST_PINS} views and {MOST_CHANGES:,} changes. Start another."
            )
        after = Collection(
            name=before.name, changes=(*before.changes, Change(time=datetime.now(UTC), made=made))
        )
        with files.staged(path) as draft:
            draft.write_text(after.model_dump_json(), encoding="utf-8")
    return after


def _after(made: Add | Edit, versions: list[tuple[Pin, ...]]) -> tuple[Pin, ...]:
    pins = list(versions[-1])
    if isinstance(made, Add):
        is_there = any((pin.link, pin.note) == (made.pin.link, made.pin.note) for pin in pins)
        return tuple(pins) if is_there else (*pins, made.pin)
    if isinstance(made, Restore):
        if made.seen != len(versions) - 1 or made.version >= len(versions):
            raise Conflict("Someone has changed this collection since you opened it. Look at it again first.")
        return versions[made.version]
    place = next((place for place, pin in enumerate(pins) if pin.id == made.pin), None)
    if place is None:
        raise Conflict("Someone has removed this view. The history has it.")
    pin = pins.pop(place)
    if isinstance(made, Move):
        pins.insert(max(place + made.by, 0), pin)
    elif pin.note not in (made.seen, made.note if isinstance(made, Annotate) else made.seen):
        raise Conflict(
            f"Someone has just changed this note to “{pin.note}”. Do it again to replace theirs.", pin.note
        )
    elif isinstance(made, Annotate):
        pins.insert(place, pin.model_copy(update={"note": made.note}))
    return tuple(pins)


def _path(name: str) -> Path:
    """A name is any text, and its case and spacing do not count."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return settings.folder("collections") / f"{hashlib.sha256(plain.encode()).hexdigest()[:24]}.json"


def _read(path: Path) -> Collection:
    text = path.read_bytes()
    try:
        files.check_format(_Versioned.model_validate_json(text).format, f"The collection in {path.name}")
        return Collection.model_validate_json(text)
    except ValidationError as error:
        raise UserError(f"collections/{path.name} is damaged. Restore it from a backup.") from error
