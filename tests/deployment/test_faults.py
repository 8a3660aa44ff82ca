"""Faults in a real server, with its supervisor and workers."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests

from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.jobs import runner, store, table
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.deployment.runs import BATCHES, RUN, SPEC, ended, saved
from tests.servers import APP, confined, running_server, still_running, wait_until
from tests.visitors import Visitor

pytestmark = pytest.mark.usefixtures("uninterrupted")
HEATMAP = "heatmap?dataset=demo&tissue=skin&sweeps=100"
TINY = Path(__file__).parents[1] / "fixtures" / "format-1" / "datasets" / "tiny"
FULL = "The disk that holds MACAU_HOME is full"


def weights(visitor):
    """Open the heatmap, and download its numbers."""
    panel = re.search(r'"panel-([\w-]+)"', visitor.view(HEATMAP))[1]
    answer = visitor.session.get(visitor.url + HEATMAP.replace("heatmap", f"download/heatmap/{panel}.csv"))
    assert "MAPK" in answer.text
    return answer.text


def worker_of(task, *, other_than=None):
    def running():
        job = table.get(task.id)
        return job.state == "running" and job.worker != (other_than and other_than.pid) and job.worker

    return psutil.Process(wait_until(running))


def mid_run():
    """The run's worker, once it has saved another batch."""
    before = len(saved())
    wait_until(lambda: len(saved()) > before)
    return worker_of(RUN)


def test_a_run_outlives_its_worker_its_supervisor_and_its_server(home, offline, uninterrupted):
    with running_server(home, mirror=offline, MACAU_WORKERS="1") as server:
        assert Visitor(server.url).start(RUN) == ""
        worker = mid_run()
        first_batches = saved()
        worker.kill()

        worker_of(RUN, other_than=worker)
        worker = mid_run()
        workers = worker.parent().children()
        worker.parent().kill()
        wait_until(lambda: not still_running(workers), 20)

        worker_of(RUN, other_than=worker)
        mid_run()
        family = server.descendants()
        assert any("forkserver" in " ".join(process.cmdline()) for process in family)
        server.process.kill()
        wait_until(lambda: not still_running(family), 20)
    assert len(saved()) < BATCHES
    with running_server(home, mirror=offline) as server:
        assert ended().state == "done"
        family = server.descendants()
    assert server.process.returncode == 0
    wait_until(lambda: not still_running(family), 20)
    np.testing.assert_equal(store.find(RUN), uninterrupted)
    assert first_batches.items() <= saved().items()


def test_a_run_resumes_after_a_power_cut_that_damages_files(home, offline, uninterrupted):
    with running_server(home, mirror=offline, MACAU_WORKERS="1") as server:
        Visitor(server.url).start(RUN)
        mid_run()
        family = [psutil.Process(server.process.pid), *server.descendants()]
        for stop in (signal.SIGSTOP, signal.SIGKILL):
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(stop)
    assert table.get(RUN.id).state == "running"
    (store.batch_folder(RUN) / "0.npz").write_bytes(b"PK")
    for path in (home / "callbacks").iterdir():
        path.write_bytes(b"rubbish" * 999)
    with running_server(home, mirror=offline) as server:
        assert ended().state == "done"
        np.testing.assert_equal(store.find(RUN), uninterrupted)

        visitor = Visitor(server.url)
        sound = weights(visitor)
        os.truncate(store.result_path(FitTask(spec=SPEC)), 1000)
        assert weights(visitor) == sound


def test_damaged_databases_are_replaced(home, offline):
    for folder in ("jobs", "callbacks"):
        (home / folder).mkdir(mode=0o700, parents=True)
        (home / folder / "cache.db").write_bytes(b"rubbish" * 999)
    with running_server(home, mirror=offline) as server:
        assert "panel-" in Visitor(server.url).view(HEATMAP)


def test_a_job_that_keeps_crashing_fails_and_one_that_is_stopped_does_not(home, offline):
    endless = RUN.model_copy(update={"permutations": 100_000})
    with running_server(home, mirror=offline, MACAU_WORKERS="1") as server:
        visitor, worker = Visitor(server.url), None
        visitor.start(endless)
        for _ in range(table.MOST_CRASHES):
            worker = worker_of(endless, other_than=worker)
            worker.kill()
        assert "killed 3 times" in ended(endless).error
        visitor.start(endless)
        worker_of(endless)
    assert [(job.state, job.crashes) for job in table.active()] == [("queued", 0)]


def test_the_command_line_and_the_server_share_a_home(home, offline, uninterrupted, tmp_path):
    options = ["--tissue", "skin", "--sweeps", "100", "--permutations", str(RUN.permutations)]
    with running_server(home, mirror=offline, MACAU_WORKERS="1") as server:
        visitor = Visitor(server.url)
        with subprocess.Popen([*APP, "fit", "demo", *options, "--out", tmp_path / "out.csv"]) as command:
            visitor.start(RUN)
        assert (command.returncode, ended().state) == (0, "done")
    np.testing.assert_equal(store.find(RUN), uninterrupted)


def test_a_full_disk_is_explained_and_nothing_is_lost(home, offline, unavailable):
    home.mkdir()
    command = (*confined(unavailable, small_disks={home: "12m"}), *APP)
    with running_server(home, mirror=offline, command=command) as server:
        disk = Path(f"/proc/{server.process.pid}/root{home}")
        visitor, other = Visitor(server.url), HEATMAP.replace("skin", "colon")
        sound = weights(visitor)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(12 * 2**20))

        assert weights(visitor) == sound
        assert visitor.start(FitTask(spec=SPEC.fit_spec(tissue="colon"))) == ""
        wait_until(lambda: FULL in visitor.draw(other), 60)
        upload = requests.put(f"{server.url}uploads/{'0' * 24}/response", data=bytes(2**22))
        assert (upload.status_code, FULL in upload.text) == (507, True)
        assert list((disk / "scratch").iterdir()) == []

        (disk / "filler").unlink()
        visitor.start(FitTask(spec=SPEC.fit_spec(tissue="colon")))
        assert "panel-" in visitor.view(other)
        assert "Traceback" not in server.log.read_text()


def test_a_data_set_is_deleted_from_a_full_disk_with_its_running_job(home, offline, unavailable):
    home.mkdir()
    command = (*confined(unavailable, small_disks={home: "12m"}), *APP)
    with running_server(home, mirror=offline, command=command) as server:
        disk, visitor = Path(f"/proc/{server.process.pid}/root{home}"), Visitor(server.url)
        shutil.copytree(TINY, disk / "datasets" / "tiny")
        endless = RUN.model_copy(update={"spec": SPEC.fit_spec(dataset="tiny"), "permutations": 100_000})
        assert visitor.start(endless) == ""
        wait_until(lambda: list(disk.glob("results/*/*/*.npz")))
        assert "Tiny" in visitor.draw("jobs")
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(12 * 2**20))

        assert visitor.session.delete(f"{server.url}library/tiny").status_code == 204
        assert "Tiny" not in visitor.draw("jobs")
        assert [*disk.glob("datasets/*"), *disk.glob("results/*")] == []
        assert "97d5217b" in (disk / "deleted" / "datasets-tiny").read_text()
        assert "Traceback" not in server.log.read_text()


def test_short_jobs_end_while_long_ones_run_and_old_results_make_room(home, offline):
    runner.run(old := FitTask(spec=SPEC.fit_spec(seed=1)))
    joint = FitTask(spec=SPEC.fit_spec(model="joint", chains=256, sweeps=10_000))
    many = [FitTask(spec=SPEC.fit_spec(seed=seed, chains=64, sweeps=10_000)) for seed in range(15)]
    short = [FitTask(spec=SPEC), ValidationTask(spec=SPEC.fit_spec(sweeps=1500))]
    with running_server(home, mirror=offline, MACAU_WORKERS="1", MACAU_RESULTS_GB="0.0001") as server:
        visitor = Visitor(server.url)
        visitor.start(joint, *many)
        worker_of(joint)
        visitor.start(*short)
        assert [ended(task).state for task in short] == ["done", "done"]
        assert sum(table.get(task.id).active for task in [joint, *many]) > 10
        wait_until(lambda: not store.has(old))
        assert all(map(store.has, short))
