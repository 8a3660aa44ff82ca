"""Keeping stored results within MACAU_RESULTS_GB, by dropping what is quickest to compute again for its size."""

import fcntl
import logging
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from macau_explorer.engine import files, settings
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import store, table
from macau_explorer.engine.jobs.task import Task

# Going a little below the cap spares the next result another search.
_TRIMMED_SHARE = 0.9
# A tab in the background may take a minute to notice that its jobs have ended.
_SECONDS_TO_READ = 120


def trim() -> None:
    """Drop results and batches until they fit, except those that a job, its page or a command still needs."""
    most = settings.results_bytes()
    sizes = {entry: _size(entry) for entry in store.entries()}
    if (total := sum(sizes.values())) <= most:
        return
    cheapest_first = sorted(sizes, key=store.seconds_per_byte)
    with _lock():
        needed = _needed_by_jobs() | _needed_by_commands()
        for entry in cheapest_first:
            if total > most * _TRIMMED_SHARE and entry.stem not in needed:
                files.remove(entry)
                total -= sizes[entry]


@contextmanager
def keeping(tasks: Iterable[Task]) -> Iterator[None]:
    """For work outside the queue: spare these tasks' results within the block, and trim before and after it."""
    settings.results_bytes()
    needed = " ".join(name for task in tasks for name in task.needs())
    with ExitStack() as stack:
        stack.callback(trim_if_possible)
        # On a full disk, stored results must still be read.
        with suppress(UserError), files.explaining_full_disk(), _lock():
            claim = stack.enter_context(
                tempfile.NamedTemporaryFile(buffering=0, dir=settings.folder("claims"))
            )
            # The lock ends with this process, however that ends.
            fcntl.flock(claim, fcntl.LOCK_EX)
            claim.write(needed.encode())
        trim_if_possible()
        yield


def trim_if_possible() -> None:
    """A fault here, such as a disk too full to open the table of jobs, must not stop other work."""
    try:
        trim()
    except (UserError, OSError) as error:
        logging.getLogger(__name__).warning("Stored results could not be trimmed. %s", error)


def _needed_by_jobs() -> set[str]:
    """A view reads its results together, so each of them is needed until a while after the last has come."""
    jobs, now = [*table.active(), *table.finished()], time.time()
    waiting = {job.link for job in jobs if job.active or now - job.ended < _SECONDS_TO_READ}
    return {name for job in jobs if job.link in waiting for name in (job.id, *job.needs)}


def _needed_by_commands() -> set[str]:
    needed = set()
    for path in settings.folder("claims").iterdir():
        with suppress(FileNotFoundError), path.open() as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                needed.update(claim.read().split())
            else:
                path.unlink()
    return needed


def _size(entry: Path) -> int:
    """The bytes in a result or a folder of batches, or 0 if it is removed meanwhile."""
    with suppress(FileNotFoundError):
        if not entry.is_dir():
            return entry.stat().st_size
        with os.scandir(entry) as batches:
            return sum(batch.stat().st_size for batch in batches)
    return 0


def _lock() -> FileLock:
    return FileLock(settings.folder("locks") / "results")
