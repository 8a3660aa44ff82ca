"""Files that a browser has sent, kept under random ids until they are imported or abandoned.

An upload is a folder of files, each in a role, and of the drafts that were made from them. A visit to the
Data page has one for each kind of import, so that finishing one leaves the others as they are.
"""

import hashlib
import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from macau_explorer.engine import library, settings
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import staged
from macau_explorer.engine.importing import kept, limits
from macau_explorer.engine.importing.options import KIND, Options, Source
from macau_explorer.engine.jobs import store

_ID = "[0-9a-f]{24}"
_ROLE = f"[a-z]{{1,20}}(:{KIND})?"
MOST_FILES = 20
_ABANDONED_AFTER_SECONDS = 24 * 3600

Id = Annotated[str, Field(pattern=f"^{_ID}$")]
Kind = Literal["screen", "combinations", "samples"]
KINDS: dict[str, Kind] = {
    library.DATASETS.key: "screen",
    library.COMBINATIONS.key: "combinations",
    library.SAMPLES.key: "samples",
}
Role = Annotated[str, Field(pattern=f"^{_ROLE}$")]


class File(BaseModel):
    """`name` is only ever shown. On disk the file goes by its id."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: Id
    name: str = Field(max_length=200)
    size: int


class History(BaseModel):
    """redoes       the name of the import that its files were copied from
    from_frames  the ids of the files that were first given as DataFrames
    options      what these files were last read with, if they have been
    """

    redoes: str = ""
    from_frames: tuple[Id, ...] = ()
    options: Options | None = None


_FILES = TypeAdapter(dict[str, File])


def new_id() -> str:
    return secrets.token_hex(12)


def of_kind(visit: str, kind: Kind) -> str:
    """The id of a visit's upload for one kind of import."""
    return visit if kind == "screen" else hashlib.sha256(f"{visit} {kind}".encode()).hexdigest()[:24]


def history(upload: str) -> History:
    try:
        return History.model_validate_json((_folder(upload) / "history.json").read_bytes())
    except FileNotFoundError:
        return History()


def remember(upload: str, **changes: object) -> None:
    """Change some fields of its history. An upload that is gone stays so."""
    if (changed := history(upload).model_copy(update=changes)) != history(upload):
        with (
            suppress(FileNotFoundError),
            staged(_folder(upload) / "history.json", make_parent=False) as draft,
        ):
            draft.write_text(changed.model_dump_json(exclude_defaults=True))


def start_redo(visit: str, name: str) -> Kind:
    """Fill an upload of this visit with the files and options of something that was imported."""
    earlier, kind = kept.earlier_import(name), KINDS[library.find(name).key]
    if files(upload := of_kind(visit, kind)):
        raise UserError("Other files are waiting above. Import them first, or choose Start again.")
    for role, given in earlier.files.items():
        with given.path.open("rb") as body:
            receive(upload, role, given.name, body, given.path.stat().st_size)
    from_frames = tuple(file.id for role, file in files(upload).items() if earlier.files[role].from_frame)
    remember(upload, redoes=name, from_frames=from_frames, options=earlier.options)
    return kind


def files(upload: str) -> dict[str, File]:
    """The upload's files, by role. An upload that is unknown, or was swept away, has none."""
    try:
        return _FILES.validate_json((_folder(upload) / "files.json").read_bytes())
    except FileNotFoundError:
        return {}


def receive(upload: str, role: str, name: str, body: IO[bytes], size: int) -> None:
    """Copy `size` bytes to disk in small pieces, in place of any file in that role."""
    if not re.fullmatch(_ROLE, role):
        raise UserError("A kind of features needs a name of up to 40 letters, digits, - and _.")
    file = File(id=new_id(), name=" ".join(name.split())[-200:] or role, size=size)
    limits.check(size, limits.FILE_BYTES, file.name, "bytes")
    limits.check(len({*files(upload), role}), MOST_FILES, "This import", "files")
    sweep()
    with staged(_folder(upload) / file.id) as draft, draft.open("wb") as saved:
        shutil.copyfileobj(body, saved, 1 << 20)
        if saved.tell() != size:
            raise UserError(f"Only part of {file.name} arrived. Send it again.")
    _replace(upload, role, file)


def remove(upload: str, role: str) -> None:
    if role in files(upload):
        _replace(upload, role, None)


def source(upload: str, file: File) -> Source:
    path = _folder(upload) / file.id
    if not path.is_file():
        raise UserError(f"{file.name} is no longer on the server. Add it again.")
    return Source(path, file.name, from_frame=file.id in history(upload).from_frames)


def draft_folder(upload: str, draft: str) -> Path:
    return _folder(upload) / f"draft-{_checked(draft)}"


def discard(upload: str) -> None:
    """Remove the files, the drafts and the reports on them."""
    shutil.rmtree(_folder(upload), ignore_errors=True)
    store.forget(upload)


def sweep() -> None:
    """Discard what was abandoned, and the copies of files whose data set has been deleted."""
    for folder in settings.folder("uploads").iterdir():
        with suppress(FileNotFoundError, UserError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS or _is_orphan(folder.name):
                discard(folder.name)


def _is_orphan(upload: str) -> bool:
    redoes = history(upload).redoes
    return bool(redoes) and not any(shelf.is_stored(redoes) for shelf in library.SHELVES)


def _replace(upload: str, role: str, file: File | None) -> None:
    with FileLock(settings.folder("locks") / "uploads"):
        listed = files(upload)
        former = listed.pop(role, None)
        if file:
            listed[role] = file
        with staged(_folder(upload) / "files.json") as draft:
            draft.write_bytes(_FILES.dump_json(listed))
        remember(upload, options=None)
        if former:
            (_folder(upload) / former.id).unlink(missing_ok=True)


def _folder(upload: str) -> Path:
    return settings.folder("uploads") / _checked(upload)


def _checked(identity: str) -> str:
    if not re.fullmatch(_ID, identity):
        raise UserError("There is no such upload.")
    return identity
