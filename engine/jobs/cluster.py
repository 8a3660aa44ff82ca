"""Batches on a Dask cluster. Dask waits for ever for what is missing, so this module keeps watch."""

import functools
import hashlib
import time
from collections.abc import Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs.pool import Pool
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress

_ANSWER_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 30
_CHECK_SECONDS = 1
_KEPT = "Finished batches are kept, so the job resumes when it is started again."


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError(
            "MACAU_DASK_ADDRESS is set, but Dask is not installed: add the “dask” extra."
        ) from error
    try:
        client = Client(address, timeout=_ANSWER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError("The Dask scheduler that MACAU_DASK_ADDRESS names does not answer.") from error
    try:
        yield _ClusterPool(client)
    finally:
        with suppress(OSError):
            client.close(timeout=_ANSWER_SECONDS)


class _ClusterPool(Pool):
    def __init__(self, client: Any) -> None:
        super().__init__(client.get_executor(pure=False), 1)
        self._client = client
        self._last_staffed = time.monotonic()
        self._check()

    def submit(self, batch: Batch, progress: Progress) -> Future[Arrays]:
        if self._client.status != "running":
            raise _scheduler_lost()
        # Hidden in a partial, or Dask would search the batch's arguments for its own kinds of task.
        return self.executor.submit(functools.partial(_run_remotely, batch, _source_hash()))

    def finished(self, futures: Collection[Future[Arrays]]) -> set[Future[Arrays]]:
        from distributed import KilledWorker

        while True:
            wait(futures, timeout=_CHECK_SECONDS, return_when=FIRST_COMPLETED)
            self._check()
            if done := {future for future in futures if future.done()}:
                break
        if any(future.cancelled() for future in done):
            raise _scheduler_lost()
        if any(isinstance(future.exception(), KilledWorker) for future in done):
            raise UserError(f"Dask's workers keep dying on this job. They may be short of memory. {_KEPT}")
        return done

    def _check(self) -> None:
        if self._client.status != "running":
            raise _scheduler_lost()
        try:
            # Client.scheduler_info asks the same, but with no time limit.
            cluster = self._client.sync(
                self._client.scheduler.identity, n_workers=-1, callback_timeout=_ANSWER_SECONDS
            )
        # The last two are raised while the client closes itself.
        except (OSError, RuntimeError, AttributeError) as error:
            raise _scheduler_lost() from error
        workers = list(cluster["workers"].values())
        threads = sum(worker["nthreads"] for worker in workers if worker["status"] == "running")
        # Twice the threads, so that none waits for its next batch to arrive.
        self.size = 2 * max(threads, 1)
        if not _stalled(workers):
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed > _SECONDS_WITHOUT_WORKERS:
            if any(worker["status"] == "paused" for worker in workers):
                raise UserError(
                    "Dask has paused workers that are short of memory. "
                    f"Restart them with a higher --memory-limit. {_KEPT}"
                )
            raise UserError(
                f"The Dask cluster has no workers. Start some, or unset MACAU_DASK_ADDRESS. {_KEPT}"
            )


def _stalled(workers: list[dict[str, Any]]) -> bool:
    """A paused worker finishes the batch in hand, but may keep those that wait on it from the others."""
    if any(_tasks(worker, "executing") for worker in workers):
        return False
    halted = [worker for worker in workers if worker["status"] != "running"]
    return len(halted) == len(workers) or any(_tasks(worker, "ready") for worker in halted)


def _tasks(worker: dict[str, Any], state: str) -> int:
    return worker["metrics"].get("task_counts", {}).get(state, 0)


def _scheduler_lost() -> UserError:
    return UserError(f"The Dask scheduler stopped answering. {_KEPT}")


def _run_remotely(batch: Batch, source_hash: str) -> Arrays:
    # Another release could return other numbers, which would be kept under this one's result id.
    if source_hash != _source_hash():
        raise UserError("A Dask worker runs another release of Macau Explorer. Install the same one on all.")
    # The limit is never lifted, since that would change the rounding in batches that are still running.
    threadpool_limits(1)
    return batch(None)


@functools.cache
def _source_hash() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
