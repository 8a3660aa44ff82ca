"""Writing that is all or nothing, and the version of what is written."""

import errno
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from macau_explorer.engine import settings
from macau_explorer.engine.errors import UserError

FORMAT_VERSION = 2
DISK_FULL = "The disk that holds MACAU_HOME is full. Free some space, then try again."
# Left free by everything but the job table, which must still be able to say that the disk is full.
_SPARE_BYTES = 2 * 2**20
_IN_USE = ".in-use"
_SECONDS_TO_TAKE_LOCK = 5


@contextmanager
def staged(destination: Path, *, make_parent: bool = True) -> Iterator[Path]:
    """Yield a scratch path for a file or folder of the home, and move it into place on success."""
    with (
        explaining_full_disk(),
        tempfile.TemporaryDirectory(dir=settings.folder("scratch")) as scratch,
        FileLock(Path(scratch) / _IN_USE),
    ):
        draft = Path(scratch) / destination.name
        yield draft
        for path in draft.iterdir() if draft.is_dir() else [draft]:
            with path.open("r+b") as written:
                os.fsync(written.fileno())
        if not has_room():
            raise UserError(DISK_FULL)
        if make_parent:
            destination.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(destination)


def remove(path: Path) -> None:
    """Delete a file or folder of the home, if it is there. It goes at one stroke, and needs no free space."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    with suppress(FileNotFoundError):
        shutil.rmtree(path.rename(settings.folder("scratch") / secrets.token_hex(8)), ignore_errors=True)


@contextmanager
def explaining_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise UserError(DISK_FULL) from error


def has_room(size: int = 0) -> bool:
    """Whether the home's disk can take this many more bytes."""
    return shutil.disk_usage(settings.home()).free >= size + _SPARE_BYTES


def sweep_scratch() -> None:
    """Remove what killed processes left half-written."""
    for path in settings.folder("scratch").iterdir():
        # A draft that is in use times out, and one that has just been finished is gone.
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _SECONDS_TO_TAKE_LOCK:
                with FileLock(path / _IN_USE, timeout=0):
                    shutil.rmtree(path)


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{what} is stored in format {version}, and this release reads formats up to {FORMAT_VERSION}. "
            "Upgrade Macau Explorer to open it."
        )
