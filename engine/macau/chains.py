"""Runs a batch of chains, and shows each summary the sweeps that it asks for."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence

from threadpoolctl import ThreadpoolController

from macau_explorer.engine.macau.problem import Problem
from macau_explorer.engine.macau.sampler import Sampler
from macau_explorer.engine.macau.summaries import Summary

_PROGRESS_REPORTS = 40
_libraries = functools.cache(ThreadpoolController)


def run_batch(
    problem: Problem,
    *,
    seed: Sequence[int],
    summaries: Sequence[Summary],
    progress: Callable[[float], None] | None = None,
) -> None:
    """Run one chain in each lane, and leave the results in the summaries.

    The chains depend on the problem and the seed alone. Batches may run on several threads at once, each with
    its own summaries. An exception raised by `progress` stops the run.

    BLAS is left on one thread for the whole process: each batch has one core, and rounding must not depend
    on how many there are.
    """
    _libraries().limit(limits=1, user_api="blas")
    sampler = Sampler(problem, seed)
    total = problem.burn_in + problem.kept
    visitors = defaultdict(list)
    for summary in summaries:
        for kept in summary.start(sampler):
            visitors[problem.burn_in + kept + 1].append(summary)
    reports = {*range(total, 0, -max(1, total // _PROGRESS_REPORTS))}
    for done in sorted(reports | visitors.keys()):
        sampler.advance(done)
        for summary in visitors[done]:
            summary.add(sampler)
        if progress and done in reports:
            progress(done / total)
    for summary in summaries:
        summary.finish(sampler)
