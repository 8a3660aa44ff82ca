"""The process that keeps a worker for each tier that has work, and requeues what a dead one left."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from macau_explorer.engine import files, settings
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import cap, database, processes, table

_POLL_SECONDS = 0.1
_SWEEP_SECONDS = 10
_RESTART_SECONDS = 1


@contextmanager
def running(worker_module: str) -> Iterator[None]:
    """Keep a supervisor alive for as long as the block lasts. Its workers run the named module."""
    # A wrong setting is refused here, where the operator sees it.
    settings.results_bytes()
    ending = threading.Event()

    def keep() -> None:
        while not ending.is_set():
            child = processes.spawn(__name__, worker_module)
            while not ending.wait(_RESTART_SECONDS) and child.poll() is None:
                pass
            processes.stop(child)

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        ending.set()
        keeper.join()


def _main(worker_module: str) -> None:
    # A service manager signals all processes at once, and that is no crash of the jobs.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    released = threading.Event()
    processes.when_released(released.set)
    # Of two servers on one home, the second stands by while the first one's workers serve both.
    while not released.is_set():
        with suppress(Timeout), FileLock(settings.folder("locks") / "supervisor", timeout=0.5):
            _supervise(worker_module, released)


def _supervise(worker_module: str, released: threading.Event) -> None:
    workers: dict[str, subprocess.Popen[bytes]] = {}
    next_start: dict[str, float] = {}
    next_sweep = 0.0
    try:
        while not released.wait(_POLL_SECONDS):
            for tier, worker in list(workers.items()):
                if worker.poll() is not None:
                    processes.stop(workers.pop(tier))
            # A full disk is reported by the pages, and must not end supervision.
            with suppress(UserError), files.explaining_full_disk():
                for job in table.running():
                    if job.worker not in {worker.pid for worker in workers.values()}:
                        _recover(job)
                for tier in {"quick", *table.busy_tiers()} - set(workers):
                    if time.monotonic() >= next_start.get(tier, 0):
                        workers[tier] = processes.spawn(worker_module, tier)
                        next_start[tier] = time.monotonic() + _RESTART_SECONDS
                if time.monotonic() > next_sweep:
                    next_sweep = time.monotonic() + _SWEEP_SECONDS
                    files.sweep_scratch()
                    cap.trim_if_possible()
                    database.keep_reserve()
    finally:
        for worker in workers.values():
            processes.stop(worker)
        with suppress(UserError):
            for job in table.running():
                table.update(job.id, job.worker, state="queued", seconds_left=None)


def _recover(job: table.Job) -> None:
    crashes = job.crashes + 1
    if crashes < table.MOST_CRASHES:
        table.update(job.id, job.worker, state="queued", crashes=crashes, seconds_left=None)
    else:
        error = f"Its process was killed {crashes} times. The server may be short of memory."
        table.update(job.id, job.worker, state="failed", crashes=crashes, error=error)


if __name__ == "__main__":
    _main(sys.argv[1])
