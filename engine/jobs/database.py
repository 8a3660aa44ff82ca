"""The home's small shared databases. They hold nothing that cannot be asked for again."""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from diskcache import Cache, JSONDisk
from filelock import FileLock

from macau_explorer.engine import files, settings
from macau_explorer.engine.errors import UserError

_RESERVE_BYTES = 2**20
# A quota, or no room for its shared memory or its files, is not reported as SQLITE_FULL.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
# SQLITE_ERROR is what a missing table gives.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

_Result = TypeVar("_Result")
_opened: dict[str, tuple[tuple[Path, int], Cache]] = {}


def use(name: str, action: Callable[[Cache], _Result]) -> _Result:
    """Call `action` with the database. A damaged one is started afresh, and a full disk gets the reserve."""
    with files.explaining_full_disk():
        before = _identity(name)
        try:
            return action(connect(name))
        except (sqlite3.DatabaseError, zlib.error) as error:
            if isinstance(error, zlib.error) or _is(error, _DAMAGE):
                _discard(name, before)
            elif _is(error, _NO_ROOM):
                _reserve().unlink(missing_ok=True)
            else:
                raise
        try:
            return action(connect(name))
        except sqlite3.DatabaseError as error:
            if _is(error, _NO_ROOM):
                raise UserError(files.DISK_FULL) from error
            raise


def connect(name: str) -> Cache:
    known, cache = _opened.get(name, (None, None))
    if cache is None or known != _identity(name):
        cache = Cache(
            str(settings.folder(name)),
            disk=JSONDisk,
            eviction_policy="none",
            disk_min_file_size=2**30,
            # A mapped file that is cut short kills its reader.
            sqlite_mmap_size=0,
            # Keeps the log smaller than the reserve.
            sqlite_wal_autocheckpoint=64,
        )
        _opened[name] = _identity(name), cache
    return cache


def keep_reserve() -> None:
    """Set room aside, so that jobs can still be queued and marked as failed when something fills the disk."""
    if not _reserve().exists() and files.has_room(_RESERVE_BYTES):
        with files.staged(_reserve()) as draft:
            # Random, since some file systems store zeros in no space at all.
            draft.write_bytes(os.urandom(_RESERVE_BYTES))


def _reserve() -> Path:
    return settings.folder("locks") / "reserve"


def _is(error: sqlite3.DatabaseError, codes: tuple[int, ...]) -> bool:
    # The low byte of an extended code is its primary code.
    return (getattr(error, "sqlite_errorcode", 0) & 0xFF) in codes


def _discard(name: str, damaged: tuple[Path, int]) -> None:
    with FileLock(settings.folder("locks") / name):
        if _identity(name) == damaged:
            shutil.rmtree(settings.folder(name), ignore_errors=True)
        _opened.pop(name, None)


def _identity(name: str) -> tuple[Path, int]:
    """The database's path and inode, which changes when another process replaces it."""
    path = settings.folder(name) / "cache.db"
    with suppress(FileNotFoundError):
        return path, path.stat().st_ino
    return path, 0
