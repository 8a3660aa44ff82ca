import os
import time

import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import queue, store, table, worker
from macau_explorer.engine.tasks import parse_task
from tests.engine.jobs.toys import Toy
from tests.servers import wait_until


@pytest.fixture(autouse=True)
def _never_exits(monkeypatch):
    monkeypatch.setattr(worker, "_SECONDS_TO_STOP", 600)


def work(*tasks):
    for task in tasks:
        queue.submit(task)
    while job := table.claim("long", os.getpid()):
        worker.Turn(job, parse_task).take()
    return table.get(tasks[0].id)


def test_a_job_shows_its_progress_and_time_left_and_ends_as_done():
    def watch(task, index, _progress):
        if index == 2:
            wait_until(lambda: (job := table.get(task.id)).progress == 0.5 and job.seconds_left, 20)

    Toy.hooks.append(watch)
    job = work(Toy())
    assert (job.state, job.progress, job.seconds_left) == ("done", 1, None)
    assert store.find(Toy())["values"].tolist() == Toy().expected()


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (UserError("Too few lines."), "Too few lines."),
        (MemoryError(), "The server has too little memory for it."),
        (KeyError("/a/private/path"), "Unexpected KeyError. The server's log has details."),
    ],
)
def test_a_failed_job_says_why_and_can_be_retried(error, shown):
    def fail(*_):
        raise error

    Toy.hooks.append(fail)
    job = work(Toy())
    assert (job.state, job.error) == ("failed", shown)
    Toy.hooks.clear()
    assert work(Toy()).state == "done"


def test_a_cancelled_job_stops_within_its_batch_and_resumes_when_started_again():
    def cancel(task, index, progress):
        if index == 2:
            table.cancel(task.id)
            wait_until(lambda: progress(0.5), 20)

    Toy.hooks.append(cancel)
    assert (work(Toy()).state, len(Toy.ran)) == ("cancelled", 2)
    Toy.hooks.clear()
    assert (work(Toy()).state, len(Toy.ran)) == ("done", 4)


def test_long_jobs_take_turns_but_make_no_way_for_precomputation(monkeypatch):
    monkeypatch.setattr(worker, "_TURN_SECONDS", 0)
    queue.submit(Toy(name="z", parts=1), awaited=False)
    work(Toy(name="a", parts=5), Toy(name="b", parts=2))
    assert "".join(name for name, _ in Toy.ran) == "ababaaaz"


def test_a_job_that_would_take_days_is_refused_once_its_pace_is_known(monkeypatch):
    monkeypatch.setattr(time, "process_time", lambda: 3600.0 * len(Toy.ran))
    job = work(Toy(parts=100))
    assert (job.state, len(Toy.ran)) == ("failed", 5)
    assert "about 95 hours, and the limit is 48" in job.error
    assert work(Toy(parts=40)).state == "done"


def test_a_slow_start_is_not_taken_for_the_pace(monkeypatch):
    monkeypatch.setattr(time, "process_time", lambda: 10**6 * min(len(Toy.ran), 3) + 5.0 * len(Toy.ran))
    assert work(Toy(parts=20)).state == "done"
