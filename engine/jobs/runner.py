"""Computing a task in this process, batch by batch, from wherever it last stopped."""

import functools
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from macau_explorer.engine import settings
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import explaining_full_disk
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.cluster import cluster_pool
from macau_explorer.engine.jobs.pool import Pool
from macau_explorer.engine.jobs.task import Arrays, Progress, Task

_ATTEMPTS = 3
_CHANCE_OF_REUSE = 0.01


class Paused(Exception):
    """The run made way for another. Its finished batches are saved."""


def run(
    task: Task, *, progress: Progress = lambda _: None, pause: Callable[[], bool] = lambda: False
) -> Arrays:
    """The task's result, computed and stored unless it is there. `pause` is asked between batches."""
    for _ in range(_ATTEMPTS):
        if (result := store.find(task)) is not None:
            return result
        for prerequisite in task.prerequisites():
            run(prerequisite, progress=lambda _: progress(0), pause=pause)
        # Batches fill the cores already, and BLAS rounds differently on different numbers of threads.
        with suppress(_BatchLost), explaining_full_disk(), threadpool_limits(1):
            paths = _run_batches(task, progress, pause)
            _save(store.result_path(task), task.combine(_Saved(paths)), task.effort().seconds)
            if task.batches_id == task.id:
                shutil.rmtree(store.batch_folder(task), ignore_errors=True)
            progress(1)
            return store.require(task)[0]
    raise UserError("Parts of this run keep being deleted or damaged. Check the disk, then run it again.")


def _run_batches(task: Task, progress: Progress, pause: Callable[[], bool]) -> list[Path]:
    # Only this line makes the folder, so a batch which ends after its data set was deleted has nowhere to go.
    (folder := store.batch_folder(task)).mkdir(parents=True, exist_ok=True)
    batches, worth = task.batches(), _batch_worth(task)
    paths = [folder / f"{index}.npz" for index in range(len(batches))]
    done = [float(path.exists()) for path in paths]
    waiting = deque(index for index, share in enumerate(done) if not share)
    running: dict[Future[Arrays], int] = {}
    abandoned = threading.Event()

    def report(index: int, share: float) -> None:
        if abandoned.is_set():
            raise CancelledError
        done[index] = share
        progress(sum(done) / len(done))

    progress(sum(done) / len(done))
    if not waiting:
        return paths
    with _pool_for(task) as pool:
        try:
            # Asked only after a batch, so that jobs which are slow to set up cannot yield to each other for ever.
            pausing = False
            while waiting or running:
                while waiting and len(running) < pool.size and not pausing:
                    index = waiting.popleft()
                    running[pool.submit(batches[index], functools.partial(report, index))] = index
                if not running:
                    raise Paused
                for future in pool.finished(running):
                    index = running.pop(future)
                    _save(paths[index], future.result(), worth)
                    report(index, 1)
                pausing = pause()
        finally:
            # Stops the other threads at their next report, after an error or Ctrl-C.
            abandoned.set()
    return paths


@contextmanager
def _pool_for(task: Task) -> Iterator[Pool]:
    if task.distributable and settings.dask_address():
        with cluster_pool(settings.dask_address()) as pool:
            yield pool
    else:
        size = 1 if task.serial else settings.workers()
        with ThreadPoolExecutor(size) as executor:
            yield Pool(executor, size)


class _BatchLost(Exception):
    """A batch was damaged, deleted with its data set, or cleared away by a process that finished the same task."""


def _batch_worth(task: Task) -> float:
    """The seconds that losing a batch would cost. One that outlasts its run is seldom used again."""
    seconds = task.effort().batch_seconds
    return seconds if task.batches_id == task.id else seconds * _CHANCE_OF_REUSE


def _save(path: Path, arrays: Arrays, seconds: float) -> None:
    try:
        store.write(path, arrays, seconds=seconds, make_parent=False)
    except FileNotFoundError as error:
        raise _BatchLost from error


class _Saved(Sequence[Arrays]):
    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        if (arrays := store.read(self._paths[index])) is None:
            # Reading removes the other damaged ones, so that one more attempt replaces them all.
            for path in self._paths:
                store.read(path)
            raise _BatchLost
        return arrays
