"""Results and their batches on disk, as plain arrays."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from zipfile import ZipFile

import cachetools
import numpy as np

from macau_explorer.engine import settings
from macau_explorer.engine.arrays import names_in, read_array
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import FORMAT_VERSION, check_format, remove, staged
from macau_explorer.engine.jobs.task import Arrays, Task

# Results that stay in memory, such as every tissue's fit of a large screen. A small one counts as a 64th of it.
_HELD_BYTES = 400 * 2**20
_HALF = 12
_BOOKKEEPING = ("format", "seconds")
# A file that does not record its cost is taken to cost more than a fit, and less than a permutation test.
_UNKNOWN_SECONDS = 5
_used: ContextVar[dict[str, Task] | None] = ContextVar("used", default=None)
_findable: ContextVar[set[str] | None] = ContextVar("findable", default=None)


class Pending(Exception):
    """Results that are needed, and have yet to be computed."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self.tasks = list(tasks)
        super().__init__(", ".join(task.title() for task in self.tasks))


def has(task: Task) -> bool:
    return _locate(task).exists()


def find(task: Task) -> Arrays | None:
    """A task's result, or None if it has to be computed. The arrays are shared and read-only."""
    findable = _findable.get()
    return _result(task) if findable is None or task.id in findable else None


@contextmanager
def finding_only(tasks: Iterable[Task]) -> Iterator[None]:
    """Within the block, `find` acts as if no other result were stored. `require` still reads any."""
    token = _findable.set({task.id for task in tasks})
    try:
        yield
    finally:
        _findable.reset(token)


@contextmanager
def recording() -> Iterator[dict[str, Task]]:
    """Collect, by id, the tasks whose results are read within the block."""
    used: dict[str, Task] = {}
    token = _used.set(used)
    try:
        yield used
    finally:
        _used.reset(token)


def require(*tasks: Task) -> list[Arrays]:
    """The tasks' results. Raises Pending, which pages and commands answer by computing them."""
    results = [_result(task) for task in tasks]
    if missing := {task.id: task for task, result in zip(tasks, results, strict=True) if result is None}:
        raise Pending(missing.values())
    return [result for result in results if result is not None]


def of_both(first: str, second: str) -> str:
    """A fingerprint for a task that reads two stored things. Forgetting either forgets its result."""
    return first[:_HALF] + second[:_HALF]


def forget(fingerprint: str) -> None:
    """Delete all that was computed from a data set or a combination screen."""
    for folder in list(settings.folder("results").iterdir()):
        if fingerprint[:_HALF] in (folder.name[:_HALF], folder.name[_HALF:]):
            remove(folder)


def entries() -> list[Path]:
    """Every result and every folder of batches. The stem of each is its id."""
    return list(settings.folder("results").glob("*/*"))


def seconds_per_byte(entry: Path) -> float:
    """What it would take to compute an entry again, for its size. A folder is judged by one batch."""
    try:
        path = next(entry.iterdir()) if entry.is_dir() else entry
        with ZipFile(path) as stored:
            seconds = read_array(stored, "seconds") if "seconds" in names_in(stored) else _UNKNOWN_SECONDS
        return float(seconds) / path.stat().st_size
    except Exception:  # It is empty, gone or damaged, and so worth nothing.
        return 0


def result_path(task: Task) -> Path:
    return _folder(task.fingerprint()) / f"{task.id}.npz"


def batch_folder(task: Task) -> Path:
    return _folder(task.fingerprint()) / task.batches_id


def write(path: Path, arrays: Arrays, *, seconds: float = _UNKNOWN_SECONDS, make_parent: bool = True) -> None:
    """`seconds` is what losing the file would cost."""
    with staged(path, make_parent=make_parent) as draft:
        # The format goes last, so that a file whose list of arrays is cut short lacks it.
        np.savez(draft, allow_pickle=False, **arrays, seconds=seconds, format=FORMAT_VERSION)


def read(path: Path) -> Arrays | None:
    """The arrays in a file. A damaged file is removed, so that it gets computed again."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return None
    try:
        with file, ZipFile(file) as stored:
            check_format(int(read_array(stored, "format")), f"The result {path.name}")
            arrays = {name: read_array(stored, name) for name in names_in(stored) if name not in _BOOKKEEPING}
        for array in arrays.values():
            array.flags.writeable = False
    except (UserError, MemoryError):
        raise
    except Exception:  # zipfile and NumPy raise a dozen kinds, depending on which byte is wrong.
        path.unlink(missing_ok=True)
        return None
    return arrays


def _result(task: Task) -> Arrays | None:
    result = _read_once(_locate(task))
    if result is not None and (used := _used.get()) is not None:
        used[task.id] = task
    return result


def _locate(task: Task) -> Path:
    """The result's path. If an earlier release stored the result under another id, it is moved there first."""
    path = result_path(task)
    if not path.exists() and (former_id := task.former_id):
        former = path.with_stem(former_id)
        if (result := _read_once(former)) is not None and task.recognises(result):
            # Another process may be quicker.
            with suppress(FileNotFoundError):
                former.replace(path)
    return path


def _read_once(path: Path) -> Arrays | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return _read_version(path, status.st_mtime_ns, status.st_size)


def _room_taken(arrays: Arrays | None) -> int:
    return max(_HELD_BYTES // 64, sum(array.nbytes for array in (arrays or {}).values()))


@cachetools.cached(cachetools.LRUCache(_HELD_BYTES, _room_taken), lock=threading.Lock())
def _read_version(path: Path, _written: int, _size: int) -> Arrays | None:
    return read(path)


def _folder(fingerprint: str) -> Path:
    return settings.folder("results") / fingerprint[: 2 * _HALF]
