"""The process that runs one tier's jobs, one at a time, on all cores."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import processes, runner, table
from macau_explorer.engine.jobs.pace import Pace
from macau_explorer.engine.jobs.task import Task

Parse = Callable[[dict[str, Any]], Task]

_POLL_SECONDS = 0.05
_REPORT_SECONDS = 0.2
_TURN_SECONDS = 3
_IDLE_SECONDS = 30
_SECONDS_TO_STOP = 1
# Pages, quick jobs and imports get the cores first, and long jobs what is left.
_NICENESS = {"stepwise": 2, "medium": 5, "files": 1, "long": 8}
_log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


class Turn:
    """One job's time on this worker, until it ends or makes way for another."""

    def __init__(self, job: table.Job, parse: Parse) -> None:
        self._job, self._parse = job, parse
        self._began = time.monotonic()
        self._share = job.progress
        self._pace = Pace()
        self._cancelled = threading.Event()
        self._over = threading.Event()

    def take(self) -> None:
        reporter = threading.Thread(target=self._report, daemon=True)
        reporter.start()
        outcome = self._compute()
        self._over.set()
        reporter.join()
        while not self._cancelled.is_set():
            # On a full disk, the outcome waits until it can be recorded.
            with suppress(UserError):
                table.update(self._job.id, os.getpid(), progress=self._share, seconds_left=None, **outcome)
                return
            time.sleep(1)

    def _compute(self) -> dict[str, str]:
        try:
            runner.run(self._parse(self._job.task), progress=self._advance, pause=self._others_wait)
        except (runner.Paused, _Cancelled):
            return {"state": "queued"}
        except UserError as error:
            return {"state": "failed", "error": str(error)}
        except MemoryError:
            return {"state": "failed", "error": "The server has too little memory for it."}
        except Exception as error:
            _log.exception("%s failed", self._job.title)
            return {
                "state": "failed",
                "error": f"Unexpected {type(error).__name__}. The server's log has details.",
            }
        return {"state": "done"}

    def _advance(self, share: float) -> None:
        if self._cancelled.is_set():
            raise _Cancelled
        self._share = share
        self._pace.record(share)

    def _others_wait(self) -> bool:
        return time.monotonic() - self._began >= _TURN_SECONDS and table.is_wanted(self._job.tier)

    def _report(self) -> None:
        while not self._cancelled.is_set() and not self._over.wait(_REPORT_SECONDS):
            # On a full disk, the job itself fails with the reason.
            with suppress(UserError):
                if not table.update(
                    self._job.id, os.getpid(), progress=self._share, seconds_left=self._pace.seconds_left
                ):
                    self._cancelled.set()
        # A batch stops at its next report. Only ending the process stops one that makes none.
        if not self._over.wait(_SECONDS_TO_STOP):
            os._exit(0)


def serve(tier: str, *, parse: Parse, warm_up: Callable[[], None]) -> None:
    """`parse` makes a task of a job's JSON, and `warm_up` loads the kernels."""
    processes.when_released(lambda: os._exit(0))
    if tier == "quick":
        _load_kernels(warm_up)
    else:
        os.nice(_NICENESS[tier])
    last_busy = time.monotonic()
    while tier == "quick" or time.monotonic() - last_busy < _IDLE_SECONDS:
        job = None
        with suppress(UserError):
            job = table.claim(tier, os.getpid())
        if job:
            Turn(job, parse).take()
            last_busy = time.monotonic()
        else:
            time.sleep(_POLL_SECONDS)


def _load_kernels(warm_up: Callable[[], None]) -> None:
    try:
        warm_up()
    except Exception:
        # The first fit meets the same fault, and shows it on its page.
        _log.exception("The kernels did not load")
