"""Where batches run. This pool is of threads, and cluster.py has one of Dask's workers."""

from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from macau_explorer.engine.jobs.task import Arrays, Batch, Progress


class Pool:
    """An executor that takes up to `size` batches at a time."""

    def __init__(self, executor: Executor, size: int) -> None:
        self.executor = executor
        self.size = size

    def submit(self, batch: Batch, progress: Progress) -> Future[Arrays]:
        return self.executor.submit(batch, progress)

    def finished(self, futures: Collection[Future[Arrays]]) -> set[Future[Arrays]]:
        """Wait until at least one of the futures has finished, and return those that have."""
        return wait(futures, return_when=FIRST_COMPLETED).done
