import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import database, processes, queue, runner, table
from tests.engine.jobs.toys import Toy


def submit(*names, **options):
    for name in names:
        queue.submit(Toy(name=name), **options)


def titles(jobs):
    return [job.title for job in jobs]


def test_equal_requests_share_one_job():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(submit, ["a"] * 8))
    assert titles(table.active()) == ["a"]
    table.claim("long", 1)
    submit("a")
    assert [job.state for job in table.active()] == ["running"]


def test_a_job_that_an_earlier_release_queued_is_still_served():
    submit("a")
    jobs, key = database.connect("jobs"), f"job {Toy(name='a').id}"
    stored = jobs[key]
    stored["lane"] = stored.pop("tier")
    jobs[key] = stored
    assert table.claim("long", 1).title == "a"


def test_a_stored_result_needs_no_job():
    runner.run(Toy(name="a"))
    submit("a")
    assert table.active() == []


def test_each_job_is_claimed_once():
    submit(*"abcdefgh")
    with ThreadPoolExecutor(8) as pool:
        claimed = list(pool.map(lambda worker: table.claim("long", worker), range(12)))
    assert sorted(titles(filter(None, claimed))) == list("abcdefgh")


def test_awaited_jobs_go_first_and_then_the_oldest():
    submit("idle", awaited=False)
    submit("first", "quick", "second")
    assert titles(table.claim("long", 1) for _ in range(3)) == ["first", "second", "idle"]
    assert table.claim("long", 1) is None


def turns(count):
    """The jobs that a worker gets, if each of them makes way before it ends."""
    served = []
    for _ in range(count):
        served.append(table.claim("long", 1))
        table.update(served[-1].id, 1, state="queued")
    return "".join(titles(served))


def test_a_view_that_asks_for_many_jobs_gets_one_share_of_the_turns():
    submit(*"abc", link="tissues")
    assert turns(1) == "a"
    submit("X", link="heatmap")
    assert turns(7) == "XbXcXaX"


def test_of_new_jobs_the_one_with_the_shortest_batches_starts_first_and_none_starves():
    for name, seconds in (("a", 9), ("b", 9), ("X", 1)):
        queue.submit(Toy(name=name, seconds=seconds), link=name)
    assert turns(6) == "XabXab"


def test_a_precomputed_fit_moves_to_the_quick_tier_when_someone_waits():
    submit("quick", awaited=False)
    assert table.busy_tiers() == {"long"}
    submit("quick", link="heatmap")
    assert table.claim("quick", 1).link == "heatmap"


def test_only_its_worker_changes_a_job():
    submit("a")
    job = table.claim("long", 1)
    assert not table.update(job.id, 2, state="done")
    assert table.update(job.id, 1, progress=0.5)
    table.cancel(job.id)
    assert not table.update(job.id, 1, state="done")
    assert [(job.state, job.progress) for job in table.finished()] == [("cancelled", 0.5)]


def test_a_failed_job_can_be_retried_afresh():
    submit("a")
    table.update(table.claim("long", 1).id, 1, state="failed", error="why", crashes=3)
    submit("a")
    assert [(job.state, job.error, job.crashes) for job in table.active()] == [("queued", "", 0)]
    assert table.finished() == []


def test_a_full_queue_refuses_new_jobs_but_not_known_ones_or_quick_fits():
    submit(*map(str, range(table.LONGEST_QUEUE)))
    with pytest.raises(UserError, match="200 jobs are waiting"):
        submit("one more")
    submit("0", "quick")
    table.cancel(Toy(name="0").id)
    submit("one more")
    assert len(table.active()) == table.LONGEST_QUEUE + 1


def test_only_the_latest_finished_jobs_are_kept(monkeypatch):
    monkeypatch.setattr(table, "_FINISHED_KEPT", 2)
    for name in "abc":
        submit(name)
        table.cancel(Toy(name=name).id)
    assert (titles(table.finished()), table.get(Toy(name="a").id)) == (["c", "b"], None)


def test_a_job_that_another_release_wrote_is_read():
    submit("a")
    cache, key = database.connect("jobs"), f"job {Toy(name='a').id}"
    cache[key] |= {"a_later_field": 1}
    assert titles(table.active()) == ["a"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda sound: b"rubbish" * 999,
        lambda sound: sound[:5000],
        lambda sound: sound[:4096].ljust(len(sound), b"?"),
    ],
    ids=["overwritten", "truncated", "pages lost"],
)
def test_a_damaged_table_starts_afresh(home, damage, monkeypatch):
    for name, value in processes.import_settings().items():
        monkeypatch.setenv(name, value)
    add = "from macau_explorer.engine.jobs.table import *; add(Job(id='x', task={}, title='x', tier='long'))"
    subprocess.run([sys.executable, "-c", add], check=True)
    path = home / "jobs" / "cache.db"
    path.write_bytes(damage(path.read_bytes()))
    submit("a")
    assert titles(table.active()) == ["a"]


def test_a_disk_too_full_for_the_table_refuses_jobs_but_not_pages(monkeypatch):
    def connect(_name):
        with closing(sqlite3.connect(":memory:")) as full:
            full.executescript("PRAGMA max_page_count = 1; CREATE TABLE jobs (id)")

    monkeypatch.setattr(database, "connect", connect)
    assert table.get(Toy().id) is None
    with pytest.raises(UserError, match="is full"):
        submit("a")


def test_a_table_that_is_deleted_while_open_is_made_again(home):
    submit("a")
    shutil.rmtree(home / "jobs")
    submit("b")
    assert titles(table.active()) == ["b"]
