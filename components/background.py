"""How Dash's background callbacks get their processes, and where they leave their answers."""

import functools
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import multiprocess
import psutil
from dash import DiskcacheManager
from diskcache import Cache
from multiprocess import forkserver

from macau_explorer.engine.jobs import database, processes

_DATABASE = "callbacks"


def start_fork_server() -> None:
    """A fork of the threaded server could inherit a held lock, and a fresh interpreter takes seconds.

    A fork server that has the imports ready has neither fault. It ends when this process does.
    """
    os.environ.update(processes.import_settings())
    multiprocess.set_start_method("forkserver", force=True)
    multiprocess.set_forkserver_preload(["macau_explorer.pages.router"])
    forkserver.ensure_running()


class BackgroundManager(DiskcacheManager):
    """Dash's manager, on a cache that is opened at each use and so survives damage. Answers are JSON."""

    def __init__(self) -> None:
        self.expire = 3600
        self._polled = threading.local()
        super(DiskcacheManager, self).__init__(cache_by=None)

    @property
    def handle(self) -> Cache:
        return database.connect(_DATABASE)

    def make_job_fn(self, fn: Callable[..., Any], progress: Any, key: str | None = None) -> Any:
        # Put off until the call, because Dash binds the function to the cache.
        return functools.partial(super().make_job_fn, fn, progress, key)

    def call_job_fn(self, key: str, job_fn: Any, args: Any, context: Any) -> Any:
        # The child has no way to report a cache that it cannot write to.
        database.use(_DATABASE, lambda cache: cache.set("last call", key))
        return super().call_job_fn(key, job_fn(), args, context)

    def get_result(self, key: str, job: Any) -> Any:
        self._polled.key = key
        read = super().get_result
        return database.use(_DATABASE, lambda _cache: read(key, job))

    def job_running(self, job: Any) -> bool:
        with suppress(psutil.NoSuchProcess):
            if super().job_running(job):
                return True
        # Dash looks for the answer and then for the process, and would drop an answer given in between.
        return hasattr(self._polled, "key") and bool(self.result_ready(self._polled.key))

    def terminate_job(self, job: Any) -> None:
        # The fork server reaps a child at once, even while Dash is looking at it.
        with suppress(psutil.NoSuchProcess):
            super().terminate_job(job)
