"""A permutation run that is long enough to interrupt, and ways to watch it."""

from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store, table
from macau_explorer.engine.trust.significance import PermutationTask
from tests.servers import wait_until

BATCHES = 64
SPEC = FitSpec(dataset="demo", tissue="skin", sweeps=100)
RUN = PermutationTask(spec=SPEC, permutations=16 * BATCHES)


def saved(task=RUN):
    """When each finished batch was written."""
    return {path.name: path.stat().st_mtime_ns for path in store.batch_folder(task).glob("*.npz")}


def ended(task=RUN):
    return wait_until(lambda: (job := table.get(task.id)) and not job.active and job)
