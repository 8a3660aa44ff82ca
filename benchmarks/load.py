"""The real server on loopback: people browsing during a permutation run, a new fit meanwhile, and memory.

python -m benchmarks.load [--seconds 60] [--people 20] [--requests 5000]
"""

import argparse
import itertools
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

from macau_explorer.engine import settings
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import table
from macau_explorer.engine.trust.significance import PermutationTask
from tests.servers import running_server, wait_until
from tests.visitors import Visitor, faults

PASSWORD = "benchmark"
THINK_SECONDS = (2, 8)
VIEWS = [
    f"{page}dataset=gdsc&tissue={tissue}"
    for tissue in ("breast", "colon", "lung_NSCLC", "skin")
    for page in (
        "heatmap?",
        "heatmap?target=MEK1&pathway=MAPK&",
        "scatter?target=EGFR&pathway=EGFR&",
        "synergy?",
        "tissues?",
    )
]
NEW_FITS = 5
MOST_MILLISECONDS, MOST_SLOWING, MOST_GROWTH = 500, 3, 0.05
_unused_seeds = itertools.count(1)


def timed_draw(visitor: Visitor, view: str) -> float:
    """Milliseconds, or NaN for anything but the finished view."""
    began = time.perf_counter()
    try:
        content = visitor.draw(view)
    except (AssertionError, OSError):
        return np.nan
    return 1000 * (time.perf_counter() - began) if "panel-" in content and not faults(content) else np.nan


def browse(url: str, person: int, over: threading.Event) -> list[float]:
    visitor, rng, times = Visitor(url, PASSWORD), random.Random(person), []
    while not over.wait(rng.uniform(*THINK_SECONDS)):
        times.append(timed_draw(visitor, rng.choice(VIEWS)))
    return times


def new_fit_seconds(visitor: Visitor) -> list[float]:
    """From asking for a tissue that has no fit to getting its heatmap."""
    seconds = []
    for seed in itertools.islice(_unused_seeds, NEW_FITS):
        fit = FitTask(spec=FitSpec(dataset="gdsc", tissue="breast", seed=seed))
        view, job_id = f"heatmap?dataset=gdsc&tissue=breast&seed={seed}", fit.id
        began = time.perf_counter()
        visitor.draw(view)
        visitor.start(fit)
        # As its page does, follow the job rather than drawing the view over and over.
        wait_until(lambda job_id=job_id: not table.get(job_id).active)
        assert "panel-" in visitor.draw(view)
        seconds.append(time.perf_counter() - began)
    return seconds


def under_load(visitor: Visitor, *, people: int, seconds: float) -> bool:
    idle = new_fit_seconds(visitor)
    run = PermutationTask(spec=FitSpec(dataset="gdsc", tissue="lung_NSCLC"), permutations=100_000)
    visitor.start(run)
    wait_until(lambda: table.get(run.id).progress)
    over = threading.Event()
    with ThreadPoolExecutor(people) as pool:
        browsing = [pool.submit(browse, visitor.url, person, over) for person in range(people)]
        try:
            time.sleep(seconds / 2)
            busy = new_fit_seconds(visitor)
            time.sleep(seconds / 2)
        finally:
            over.set()
    assert table.get(run.id).state == "running", "the permutation run ended too soon"
    table.cancel(run.id)
    times = np.concatenate([person.result() for person in browsing])
    errors, (median, p95) = np.isnan(times).sum(), np.nanpercentile(times, [50, 95])
    slowing = max(busy) / statistics.median(idle)
    print(
        f"{people} people, {len(times)} views, {errors} errors: median {median:.0f} ms, 95th percentile {p95:.0f} ms"
    )
    print(
        f"Uncached tissue: {statistics.median(idle):.2f} s idle, {statistics.median(busy):.2f} s meanwhile; "
        f"the slowest of {NEW_FITS} took {slowing:.1f} times the idle time"
    )
    return bool(not errors and p95 < MOST_MILLISECONDS and slowing <= MOST_SLOWING)


def memory(visitor: Visitor, web: psutil.Process, *, requests: int) -> bool:
    views, megabytes, times = itertools.cycle(VIEWS), [], []
    for _ in range(10):
        times += [timed_draw(visitor, view) for view in itertools.islice(views, requests // 10)]
        megabytes.append(web.memory_info().rss / 1e6)
    errors = np.isnan(times).sum()
    print(
        f"One person, {len(times)} views, {errors} errors: 95th percentile {np.nanpercentile(times, 95):.0f} ms"
    )
    print("Web memory after each tenth, MB:", *(f"{size:.0f}" for size in megabytes))
    return not errors and max(megabytes) <= megabytes[0] * (1 + MOST_GROWTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--requests", type=int, default=5000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        running_server(home, mirror=settings.mirror(), MACAU_PASSWORD=PASSWORD) as server,
    ):
        os.environ["MACAU_HOME"] = home
        visitor = Visitor(server.url, PASSWORD)
        for view in VIEWS:
            visitor.view(view)
        met = [
            under_load(visitor, people=options.people, seconds=options.seconds),
            memory(visitor, psutil.Process(server.process.pid), requests=options.requests),
        ]
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
