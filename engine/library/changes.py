"""Giving a name to what was imported, and deleting it.

A name means one content for ever, so that a link never shows other numbers than it did. It is not
overwritten, and after deletion it can only be given to the same content again. The exceptions are the
names of the atlas and the newer public screens, which mean the lab's own data for as long as it has some
under them.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from macau_explorer.engine import settings
from macau_explorer.engine.data import atlas, combination_screens, public_screens, simulation
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import explaining_full_disk, remove, staged
from macau_explorer.engine.jobs import store, table
from macau_explorer.engine.library import folders, public
from macau_explorer.engine.library.contents import COMBINATIONS, DATASETS, SHELVES, find
from macau_explorer.engine.library.shelf import NAME_PATTERN, Shelf


def deletable(name: str) -> Shelf[Any]:
    shelf = find(name)
    if shelf.is_built_in(name):
        raise UserError(f"“{name}” comes with Macau Explorer, and cannot be deleted.")
    return shelf


def check_name(shelf: Shelf[Any], name: str, draft: Path | None = None) -> None:
    """Refuse a name that cannot be given, to this draft if there is one already."""
    if not NAME_PATTERN.fullmatch(name):
        raise UserError(
            f"“{name[:80]}” cannot be a name. Use up to 60 letters, digits, - and _, starting with a letter or digit."
        )
    record = _record_of_deletion(shelf, name)
    # A lab may import its own copy of a public screen, and bring back an "atlas" that it once had.
    free = {*public_screens.SCREENS, *combination_screens.GIVING_WAY}
    if record.exists():
        free.add(atlas.NAME)
    # Whatever its case, since many disks do not tell Screen from screen.
    for other in SHELVES:
        for taken in other.names():
            if taken.casefold() == name.casefold() and not (taken in free and other.is_built_in(taken)):
                raise UserError(f"There is already a {other.noun} called “{taken}”. Choose another name.")
    if draft and record.exists() and record.read_text() != _content(shelf, draft):
        raise UserError(
            f"A different {shelf.noun} was called “{name}” before it was deleted, and links to it must not "
            "show other numbers. Choose another name."
        )


def is_unused(name: str) -> bool:
    """Whether nothing has this name, or ever had."""
    return not any(
        _record_of_deletion(shelf, name).exists() or name.casefold() in map(str.casefold, shelf.names())
        for shelf in SHELVES
    )


def adopt(shelf: Shelf[Any], name: str, draft: Path, *, title: str = "") -> None:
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
        if shelf is COMBINATIONS:
            store.forget(content)
        # If the disk is still full, its jobs fail by themselves, and the name stays barred.
        with suppress(UserError):
            table.remove(lambda job: _input_of(job, shelf) == name)
        with suppress(UserError), explaining_full_disk():
            record.write_text(content)


def _input_of(job: table.Job, shelf: Shelf[Any]) -> str | None:
    fields = job.task.get("fields", {})
    return {DATASETS: fields.get("spec", {}).get("dataset"), COMBINATIONS: fields.get("screen")}.get(shelf)


def _fingerprints_in_use() -> set[str | None]:
    simulated = {DATASETS.load(name).fingerprint for name in simulation.STUDIES}
    stored = [*DATASETS.root.iterdir(), *map(public.folder_of, [*public_screens.SCREENS, atlas.NAME])]
    return {*simulated, *map(_fingerprint, stored)}


def _content(shelf: Shelf[Any], folder: Path) -> str:
    if shelf is DATASETS:
        about = folders.read_about(folder)
        # Doses in another unit give the same areas, and other IC50s.
        curves = [about["curves_fingerprint"]] if "curves" in about else []
        return json.dumps([about["fingerprint"], about["measure"], about["tissues"], *curves])
    return str(shelf.read(folder).fingerprint)


def _fingerprint(folder: Path) -> str | None:
    try:
        return folders.read_about(folder).get("fingerprint")
    except UserError:
        return None


def _record_of_deletion(shelf: Shelf[Any], name: str) -> Path:
    return settings.folder("deleted") / f"{shelf.key}-{name.casefold()}"


def _lock() -> FileLock:
    return FileLock(settings.folder("locks") / "library")
