"""What counts as short work, and the tiers that jobs get."""

import pytest

from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.importing import uploads
from macau_explorer.engine.importing.task import ImportTask
from macau_explorer.engine.jobs import queue, runner
from macau_explorer.engine.trust.significance import PermutationTask
from macau_explorer.engine.trust.validation.tasks import ValidationTask

GDSC = FitSpec(dataset="gdsc")
BREAST = GDSC.fit_spec(tissue="breast")


def fits(**options):
    return [FitTask(spec=spec) for spec in GDSC.fit_spec(**options).each_tissue()]


@pytest.mark.parametrize("workers", ["1", "64"])
def test_default_fits_start_by_themselves_and_long_ones_do_not(gdsc, workers, monkeypatch):
    monkeypatch.setenv("MACAU_WORKERS", workers)
    for tasks in (fits(), fits(model="joint"), [FitTask(spec=GDSC)]):
        assert queue.starts_by_itself(tasks)
    for tasks in (fits(sweeps=10_000), fits(chains=256), [FitTask(spec=GDSC.fit_spec(sweeps=10_000))]):
        assert not queue.starts_by_itself(tasks)


def test_reading_the_largest_upload_starts_by_itself():
    file = uploads.File(id=uploads.new_id(), name="screen.csv", size=2**31)
    assert queue.starts_by_itself([ImportTask(upload=uploads.new_id(), files={"response": file})])


def test_the_expected_time_counts_what_is_missing_once_and_shares_it_among_cores(monkeypatch):
    spec = FitSpec(dataset="demo", tissue="skin", sweeps=50)
    fit, test = FitTask(spec=spec), PermutationTask(spec=spec, permutations=64)
    batch = fit.effort().batch_seconds
    assert queue.expected_seconds([test]) == queue.expected_seconds([fit, test]) == pytest.approx(6 * batch)
    runner.run(fit)
    monkeypatch.setenv("MACAU_WORKERS", "2")
    assert (queue.expected_seconds([fit]), queue.expected_seconds([test])) == (0, pytest.approx(2 * batch))


def test_a_short_job_shares_no_tier_with_long_batches(gdsc):
    assert {task.tier() for task in fits()} == {"quick"}
    for task in (ValidationTask(spec=BREAST), PermutationTask(spec=BREAST)):
        assert task.tier() == "stepwise"
    assert {task.tier() for task in [FitTask(spec=GDSC), *fits(model="joint"), *fits(sweeps=10_000)]} == {
        "medium"
    }
    for options in ({"model": "joint", "chains": 256, "sweeps": 10_000}, {"chains": 16, "sweeps": 5000}):
        assert FitTask(spec=GDSC.fit_spec(**options)).tier() == "long"
