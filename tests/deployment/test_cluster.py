"""A real Dask scheduler and worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import cluster, processes, runner, store
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.deployment.runs import BATCHES, RUN, SPEC, saved
from tests.lab import stored
from tests.servers import free_port, wait_until


class Cluster:
    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.scheduler = self._start("scheduler", "--port", str(self.port))
        wait_until(self._listens)

    def add_workers(self, count, *options):
        logs = self.folder / "log"
        before = logs.read_text().count("Registered to")
        arguments = ["worker", self.address, "--nthreads", "1", "--no-nanny", *options]
        workers = [self._start(*arguments) for _ in range(count)]
        wait_until(lambda: logs.read_text().count("Registered to") == before + count)
        return workers

    def _start(self, *arguments):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        # A worker has neither the server's home nor its data.
        environment = os.environ | processes.import_settings() | {"MACAU_HOME": str(self.folder / "home")}
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *private]
            self.processes.append(subprocess.Popen(command, env=environment, cwd=self.folder, stderr=log))
        return self.processes[-1]

    def _listens(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture
def dask(tmp_path, monkeypatch, uninterrupted):
    (tmp_path / "dask").mkdir()
    started = Cluster(tmp_path / "dask")
    monkeypatch.setenv("MACAU_DASK_ADDRESS", started.address)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def after_a_few_batches(action):
    pending = [action]
    return lambda _share: pending and len(saved()) >= 5 and pending.pop()()


def test_a_cluster_gives_the_local_result_also_when_a_worker_is_killed(dask, uninterrupted, monkeypatch):
    first, _ = dask.add_workers(2)
    result = runner.run(RUN, progress=after_a_few_batches(first.kill))
    assert first.wait(10) == -signal.SIGKILL
    np.testing.assert_equal(result, uninterrupted)

    # An imported screen, which the workers could not load, and the model that reads the most of it.
    name = stored(simulate(tissues={"skin": 16, "colon": 16, "bone": 5}, drugs=30, targets=8).dataset)
    validation = ValidationTask(spec=SPEC.fit_spec(dataset=name, tissue="skin", model="joint"), folds=2)
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "_source_hash", lambda: "another")
        with pytest.raises(UserError, match="another release"):
            runner.run(validation)
    remote = runner.run(validation)
    store.forget(validation.fingerprint())
    monkeypatch.delenv("MACAU_DASK_ADDRESS")
    np.testing.assert_equal(remote, runner.run(validation))


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_no_workers_or_a_lost_scheduler_is_a_clear_failure(dask, fault, monkeypatch):
    monkeypatch.setattr(cluster, "_ANSWER_SECONDS", 2)
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "_SECONDS_WITHOUT_WORKERS", 0)
        with pytest.raises(UserError, match="has no workers"):
            runner.run(RUN)
    dask.add_workers(1)
    with pytest.raises(UserError, match="stopped answering"):
        runner.run(RUN, progress=after_a_few_batches(lambda: dask.scheduler.send_signal(fault)))
    assert 5 <= len(saved()) < BATCHES


def test_workers_that_are_paused_for_memory_are_a_clear_failure(dask, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_WITHOUT_WORKERS", 1)
    dask.add_workers(1, "--memory-limit", "20MB")
    wait_until(lambda: "Pausing worker" in (dask.folder / "log").read_text())
    with pytest.raises(UserError, match="short of memory"):
        runner.run(RUN)


@pytest.mark.parametrize(
    ("workers", "stalled"),
    [
        ([("paused", {"executing": 1, "ready": 1})], False),
        ([("paused", {}), ("running", {})], False),
        ([("paused", {"ready": 1}), ("running", {"executing": 1})], False),
        ([("paused", {"ready": 1}), ("running", {})], True),
    ],
)
def test_a_paused_worker_stalls_a_run_only_by_holding_its_last_batches(workers, stalled):
    described = [{"status": status, "metrics": {"task_counts": counts}} for status, counts in workers]
    assert cluster._stalled(described) == stalled


def test_an_address_where_nothing_listens_is_a_clear_failure(monkeypatch):
    monkeypatch.setattr(cluster, "_ANSWER_SECONDS", 0.5)
    monkeypatch.setenv("MACAU_DASK_ADDRESS", f"tcp://127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match="does not answer"):
        runner.run(RUN)
