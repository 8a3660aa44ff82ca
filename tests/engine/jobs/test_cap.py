"""Stored results stay within the operator's cap."""

import subprocess
import sys
import time

import numpy as np
import pytest

from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import cap, processes, queue, runner, store, table
from macau_explorer.engine.trust.literature import LiteratureTask
from tests.engine.jobs.toys import Toy


@pytest.fixture
def room_for(monkeypatch):
    return lambda size: monkeypatch.setenv("MACAU_RESULTS_GB", repr(size / 1e9))


def size_of(task):
    return store.result_path(task).stat().st_size


def kept(tasks):
    cap.trim()
    return [task.name for task in tasks if store.has(task)]


def finish_next():
    job = table.claim("long", 1)
    runner.run(Toy(**job.task["fields"]))
    table.update(job.id, 1, state="done")


def test_what_is_quickest_to_compute_again_for_its_size_goes_first(room_for):
    tasks = [Toy(name="slow", seconds=5), Toy(name="fast", seconds=1), Toy(name="large", parts=1, seconds=40)]
    for task in tasks[:2]:
        runner.run(task)
    store.write(store.result_path(tasks[2]), {"values": np.zeros(10_000)}, seconds=40)
    room_for(sum(map(size_of, tasks)) + 1)
    assert kept(tasks) == ["slow", "fast", "large"]
    room_for(size_of(tasks[2]))
    assert kept(tasks) == ["slow", "fast"]
    room_for(1.5 * size_of(tasks[0]))
    assert kept(tasks) == ["slow"]


def test_batches_that_only_serve_to_extend_a_run_go_before_results(room_for):
    tasks = [Toy(name="run", parts=20, seconds=10, extensible=True), Toy(name="fit", seconds=1)]
    for task in tasks:
        runner.run(task)
    room_for(2 * sum(map(size_of, tasks)))
    assert (kept(tasks), store.batch_folder(tasks[0]).exists()) == (["run", "fit"], False)


def test_publication_counts_outlast_fits(room_for, monkeypatch):
    monkeypatch.setattr("macau_explorer.engine.trust.pubmed.count", lambda *_, **__: 1)
    spec = FitSpec(dataset="demo", tissue="skin", sweeps=50)
    tasks = [LiteratureTask(spec=spec), FitTask(spec=spec)]
    for task in tasks:
        runner.run(task)
    room_for(size_of(tasks[1]))
    cap.trim()
    assert list(map(store.has, tasks)) == [True, False]


def test_a_job_that_has_made_way_keeps_its_batches_and_prerequisites(room_for):
    task = Toy(after="before", extensible=True)
    runner.run(Toy(name="before"))
    queue.submit(task)
    with pytest.raises(runner.Paused):
        runner.run(task, pause=lambda: True)
    room_for(1)
    assert kept([Toy(name="before")]) == ["before"]
    assert store.batch_folder(task).exists()


def test_a_view_keeps_all_its_results_until_a_while_after_its_last_job(room_for, monkeypatch):
    room_for(1)
    tasks, now = [Toy(name=name) for name in "abc"], time.time()
    for task in tasks:
        queue.submit(task, link="tissues")
    for hours in range(3):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + 3600 * hours)
        finish_next()
        assert kept(tasks) == list("abc"[: hours + 1])
    monkeypatch.setattr(time, "time", lambda: now + 3600 * 3)
    assert kept(tasks) == []


def test_a_command_keeps_its_results_until_it_ends(room_for):
    room_for(1)
    tasks = [Toy(name="a"), Toy(name="b")]
    runner.run(tasks[0])
    with cap.keeping(tasks):
        runner.run(tasks[1])
        assert kept(tasks) == ["a", "b"]
    assert not any(map(store.has, tasks))


def test_a_command_that_was_killed_keeps_nothing(room_for, monkeypatch):
    runner.run(Toy())
    for name, value in processes.import_settings().items():
        monkeypatch.setenv(name, value)
    imports = "import os; from macau_explorer.engine.jobs import cap; from tests.engine.jobs.toys import Toy"
    subprocess.run([sys.executable, "-c", f"{imports}\nwith cap.keeping([Toy()]): os._exit(0)"], check=True)
    room_for(1)
    assert kept([Toy()]) == []


def test_a_result_that_does_not_say_what_it_cost_can_be_dropped(room_for):
    store.result_path(Toy()).parent.mkdir()
    np.savez(store.result_path(Toy()), values=np.zeros(3), format=1)
    room_for(1)
    assert kept([Toy()]) == []
