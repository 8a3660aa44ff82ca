"""Deleting a data set takes its jobs and their files with it."""

import os

import pytest

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import queue, runner, store, table, worker
from macau_explorer.engine.tasks import parse_task
from macau_explorer.engine.trust import significance
from macau_explorer.engine.trust.significance import PermutationTask
from tests.lab import TRUTH, stored


def spec(name, **options):
    return FitSpec(dataset=name, tissue="skin", chains=16, sweeps=50, **options)


@pytest.fixture
def _deleted_within_a_batch(monkeypatch):
    refit = significance._refit

    def delete_and_finish(*arguments):
        batch = refit(*arguments)
        library.delete("ours")
        return batch

    monkeypatch.setenv("MACAU_WORKERS", "1")
    monkeypatch.setattr(significance, "_refit", delete_and_finish)
    monkeypatch.setattr(worker, "_SECONDS_TO_STOP", 600)


def test_its_jobs_leave_the_table_and_those_of_a_twin_stay():
    for name, seeds in (("ours", [0, 1, 2]), ("twin", [3])):
        stored(TRUTH, name)
        for seed in seeds:
            queue.submit(FitTask(spec=spec(name, seed=seed)))
    worker.Turn(table.claim("quick", os.getpid()), parse_task).take()
    running = table.claim("quick", 1)
    library.delete("ours")
    assert [job.id for job in table.active() + table.finished()] == [FitTask(spec=spec("twin", seed=3)).id]
    assert not table.update(running.id, 1, progress=0.5)
    assert store.has(FitTask(spec=spec("twin")))


@pytest.mark.usefixtures("_deleted_within_a_batch")
def test_a_batch_that_ends_afterwards_leaves_no_file_and_no_row(home):
    queue.submit(PermutationTask(spec=spec(stored(TRUTH, "ours")), permutations=32))
    worker.Turn(table.claim("quick", os.getpid()), parse_task).take()
    assert table.active() + table.finished() == []
    assert [*(home / "results").iterdir(), *(home / "scratch").iterdir()] == []


@pytest.mark.usefixtures("_deleted_within_a_batch")
def test_a_command_that_was_computing_it_stops_with_the_reason(home):
    with pytest.raises(UserError, match="no data set called “ours”"):
        runner.run(PermutationTask(spec=spec(stored(TRUTH, "ours")), permutations=32))
    assert list((home / "results").iterdir()) == []


def test_a_copy_of_the_demo_leaves_the_demos_results(demo):
    runner.run(FitTask(spec=spec(stored(demo.dataset, "copy"))))
    library.delete("copy")
    assert store.has(FitTask(spec=spec("demo")))
