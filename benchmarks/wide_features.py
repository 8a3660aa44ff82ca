"""Time and peak memory with simulated wide features, beside SMURFF.

python -m benchmarks.wide_features [WORD]

A word, such as dense, picks the cases that have it in their name.
"""

import dataclasses
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import scipy.sparse as sp

from benchmarks.harness import cpu_seconds
from benchmarks.rivals import smurff_seconds
from macau_explorer.engine.fitting.scaling import damping
from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.problem import LANES, Features, Problem
from macau_explorer.engine.macau.summaries import Weights

TARGETS, PATHWAYS, GENES, FRAGMENTS, DESCRIPTORS = 102, 11, 17_000, 100_000, 5000
# Drugs, lines, the wide features, and the burn-in and kept sweeps of ours that are timed.
# A whole run reads wide weights at one sweep in ten.
CASES = {
    "17,000 genes, 50 lines": (265, 50, "genes", 400, 600),
    "17,000 genes, 1,000 lines": (265, 1000, "genes", 400, 600),
    "100,000 sparse features, 265 drugs": (265, 1000, "fragments", 400, 600),
    "100,000 sparse features, 5,000 drugs": (5000, 50, "fragments", 40, 60),
    "5,000 dense features, 4,500 drugs": (4500, 50, "descriptors", 18, 2),
}
SMURFF_SWEEPS = 3
# SMURFF has conjugate gradients (its "macau" prior) for sparse features only.
SMURFF_PRIORS = {"genes": ["macauone"], "fragments": ["macauone", "macau"], "descriptors": ["macauone"]}


def simulate(drugs: int, lines: int, wide: str) -> Problem:
    """Genes are noisy readings of the pathways, and descriptors of the targets.

    A drug has about 100 fragments, and more for each target.
    """
    rng = np.random.default_rng(0)
    targets = (rng.random((drugs, TARGETS)) < 0.02).astype(np.float32)
    pathways = rng.standard_normal((lines, PATHWAYS), np.float32)
    interaction = targets @ rng.normal(0, 0.3, (TARGETS, PATHWAYS)) @ pathways.T
    response = rng.normal(0, 2.2, (drugs, 1)) + interaction + rng.normal(size=(drugs, lines))
    response[rng.random(response.shape) < 0.19] = np.nan
    if wide == "genes":
        genes = pathways @ rng.standard_normal((PATHWAYS, GENES), np.float32) / 4
        genes += rng.standard_normal(genes.shape, np.float32)
        return Problem(response, Features(targets), Features(genes))
    if wide == "descriptors":
        descriptors = targets @ rng.standard_normal((TARGETS, DESCRIPTORS), np.float32)
        descriptors += rng.standard_normal(descriptors.shape, np.float32)
        return Problem(response, Features(descriptors * damping(descriptors)), Features(pathways))
    stray = sp.random_array((drugs, FRAGMENTS), density=1e-3, rng=rng)
    telling = sp.csr_array(targets) @ sp.random_array((TARGETS, FRAGMENTS), density=2e-4, rng=rng)
    return Problem(response, Features((stray + telling > 0).astype(np.float32)), Features(pathways))


def measure(case: str, rival: str | None) -> tuple[float, float]:
    """CPU seconds and peak gigabytes, for a batch of ours or for one chain of SMURFF's."""
    *sizes, burn_in, kept = CASES[case]
    problem = simulate(*sizes)
    if rival:
        seconds = smurff_seconds(problem, timed_sweeps=SMURFF_SWEEPS, prior=rival)
    else:
        run_batch(Problem(np.eye(2), burn_in=0, kept=2), seed=[0], summaries=[Weights()])  # compiles
        timed = dataclasses.replace(problem, burn_in=burn_in, kept=kept)
        # The first report of progress comes when the set-up and a few sweeps are done.
        reports = []
        seconds = cpu_seconds(
            lambda: run_batch(
                timed,
                seed=[0],
                summaries=[Weights()],
                progress=lambda share: reports.append((share, time.process_time())),
            )
        )
        (first_share, first_time), (_, last_time) = reports[0], reports[-1]
        seconds += (last_time - first_time) / (1 - first_share) * (1000 / (burn_in + kept) - 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main() -> None:
    print(
        f"One core, 1,000 sweeps. Ours runs {LANES} chains and keeps the mean and variance of every weight."
    )
    print(f"SMURFF runs one chain and keeps nothing; its time is scaled up from {SMURFF_SWEEPS} sweeps.")
    # A fresh process for each, so that the peak memory is its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case in (case for case in CASES if " ".join(sys.argv[1:]) in case):
            print(f"{case} ({sum(CASES[case][3:])} of our sweeps timed)")
            ours, peak = pool.submit(measure, case, None).result()
            print(f"  {'ours':28}{ours / LANES:8.2f} s a chain {peak:5.2f} GB  {ours:.1f} s a batch")
            for rival in SMURFF_PRIORS[CASES[case][2]]:
                seconds, peak = pool.submit(measure, case, rival).result()
                ratio = seconds / ours * LANES
                print(
                    f"  SMURFF, {rival:20}{seconds:8.2f} s a chain {peak:5.2f} GB  {ratio:.1f}x as long",
                    flush=True,
                )


if __name__ == "__main__":
    main()
