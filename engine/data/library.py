"""What has been imported: listing it, naming it and deleting it.

A name means one content for ever, so that a link never shows other numbers than it did. It is not
overwritten, and after deletion it can only be given to the same content again.
"""

import json
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from engine import settings
from engine.data import catalogue, combinations, folders, gdsc, samples, storage
from engine.data.importing import options
from engine.errors import UserError
from engine.files import explaining_full_disk, remove, staged
from engine.jobs import store, table


@dataclass(frozen=True)
class Shelf:
    """One kind of thing, and the names that the product's own have."""

    key: str
    noun: str
    reserved: tuple[str, ...] = ()

    @property
    def root(self) -> Path:
        return settings.folder(self.key)

    def names(self) -> list[str]:
        """Those that were imported."""
        found = (path.name for path in self.root.iterdir() if path.is_dir())
        return sorted(
            name for name in found if catalogue.NAME_PATTERN.fullmatch(name) and name not in self.reserved
        )


DATASETS = Shelf("datasets", "data set", (gdsc.NAME, *catalogue.SIMULATED))
COMBINATIONS = Shelf(
    "combinations", "combination screen", (combinations.ASTRAZENECA, combinations.COLON, combinations.DEMO)
)
SAMPLES = Shelf(samples.FOLDER, "set of samples")
SHELVES = {shelf.key: shelf for shelf in (DATASETS, COMBINATIONS, SAMPLES)}


@dataclass(frozen=True)
class Item:
    """`imported` is a date, and empty for what comes with the product."""

    shelf: Shelf
    name: str
    title: str
    summary: str
    imported: str = ""


def items() -> list[Item]:
    """The data sets that open without a download, and all that was imported."""
    built_in = [name for name in catalogue.names() if name in DATASETS.reserved]
    listed = [Item(DATASETS, name, catalogue.title(name), _size_of(name)) for name in built_in]
    for shelf in SHELVES.values():
        for name in shelf.names():
            try:
                about = folders.read_about(shelf.root / name)
            except UserError as error:
                listed.append(Item(shelf, name, name, str(error), "unknown"))
            else:
                summary = about["provenance"].get("report", {}).get("summary", "")
                listed.append(Item(shelf, name, about["title"], summary, about.get("imported", "unknown")))
    return listed


def find(name: str) -> Shelf:
    """The shelf that has this name on it."""
    for shelf in SHELVES.values():
        if name in (*shelf.reserved, *shelf.names()):
            return shelf
    raise UserError(
        f"There is nothing called “{name}”. There are: {', '.join(item.name for item in items())}."
    )


def shelf_for(roles: Container[str]) -> Shelf:
    """What files in these roles amount to. With no screen among them, they are samples to score."""
    return (
        DATASETS if options.RESPONSE in roles else COMBINATIONS if options.COMBINATIONS in roles else SAMPLES
    )


def deletable(name: str) -> Shelf:
    shelf = find(name)
    if name in shelf.reserved:
        raise UserError(f"“{name}” comes with Macau Explorer, and cannot be deleted.")
    return shelf


def check_name(shelf: Shelf, name: str, draft: Path | None = None) -> None:
    """Refuse a name that cannot be given, to this draft if there is one already."""
    if not catalogue.NAME_PATTERN.fullmatch(name):
        raise UserError(
            f"“{name[:80]}” cannot be a name. Use up to 60 letters, digits, - and _, starting with a letter or digit."
        )
    # Whatever its case, since many disks do not tell Screen from screen.
    for other in SHELVES.values():
        for taken in (*other.reserved, *other.names()):
            if taken.casefold() == name.casefold():
                raise UserError(f"There is already a {other.noun} called “{taken}”. Choose another name.")
    record = _record_of_deletion(shelf, name)
    if draft and record.exists() and record.read_text() != _content(shelf, draft):
        raise UserError(
            f"A different {shelf.noun} was called “{name}” before it was deleted, and links to it must not "
            "show other numbers. Choose another name."
        )


def adopt(shelf: Shelf, name: str, draft: Path, *, title: str = "") -> None:
    """Move a finished draft, from anywhere in the home, into the library."""
    with _lock():
        check_name(shelf, name, draft)
        today = datetime.now(UTC).date().isoformat()
        about = folders.read_about(draft) | {
            "title": " ".join(title.split())[:100] or name,
            "imported": today,
        }
        with staged(draft / folders.ABOUT) as file:
            folders.write_about(file, about)
        draft.rename(shelf.root / name)


def delete(name: str) -> None:
    """Remove something that was imported, with its jobs and the results that nothing else shares."""
    with explaining_full_disk(), _lock():
        shelf = deletable(name)
        folder, record = shelf.root / name, _record_of_deletion(shelf, name)
        fingerprint = _fingerprint(folder)
        # The content of a damaged one is unknown, so its name is never given again.
        content = "damaged"
        with suppress(UserError):
            content = _content(shelf, folder)
        # An empty record fits on a full disk, and bars the name until there is room to fill it in.
        record.touch()
        remove(folder)
        if fingerprint and fingerprint not in _fingerprints_in_use():
            store.forget(fingerprint)
        # If the disk is still full, its jobs fail by themselves, and the name stays barred.
        with suppress(UserError):
            table.remove(lambda job: _dataset_of(job) == name)
        with suppress(UserError), explaining_full_disk():
            record.write_text(content)


def _dataset_of(job: table.Job) -> str | None:
    name: str | None = job.task.get("fields", {}).get("spec", {}).get("dataset")
    return name


def _fingerprints_in_use() -> set[str | None]:
    simulated = {catalogue.load(name).fingerprint for name in catalogue.SIMULATED}
    return {*simulated, *map(_fingerprint, DATASETS.root.iterdir())}


def _content(shelf: Shelf, folder: Path) -> str:
    if shelf is DATASETS:
        about = folders.read_about(folder)
        return json.dumps([about["fingerprint"], about["measure"], about["tissues"]])
    if shelf is SAMPLES:
        return samples.read(folder).fingerprint
    return storage.read_combinations(folder).fingerprint


def _fingerprint(folder: Path) -> str | None:
    try:
        return folders.read_about(folder).get("fingerprint")
    except UserError:
        return None


def _size_of(name: str) -> str:
    try:
        drugs, lines = catalogue.load(name).response.shape
    except UserError as error:
        return str(error)
    return f"{drugs:,} drugs on {lines:,} lines"


def _record_of_deletion(shelf: Shelf, name: str) -> Path:
    return settings.folder("deleted") / f"{shelf.key}-{name.casefold()}"


def _lock() -> FileLock:
    return FileLock(settings.folder("locks") / "library")
