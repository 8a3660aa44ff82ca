"""Chains per second of CPU time on GDSC, beside SMURFF, and two threads against one.

python -m benchmarks.sampler [--reference FILE] [--each-tissue]
"""

import argparse
import dataclasses
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.harness import cpu_seconds
from benchmarks.rivals import load_reference, smurff_seconds
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.fitting.design import design_for
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.problem import LANES, Problem
from macau_explorer.engine.macau.summaries import Weights

COHORTS = ["liver", "breast", "lung_NSCLC", PAN_CANCER]
REPEATS = 3
SMURFF_PAN_CANCER_SWEEPS = 200


def problem_for(tissue: str) -> Problem:
    return design_for(FitSpec(dataset="gdsc", tissue=tissue))[1].problem


def fit(problem: Problem, seed: int = 0) -> None:
    """One batch, with the mean and variance of every target's weights."""
    run_batch(problem, seed=[seed], summaries=[Weights()])


def compare(tissue: str, samplers: dict[str, Callable[[Problem], object]], *, with_smurff: bool) -> str:
    problem, large = problem_for(tissue), tissue == PAN_CANCER
    # Turn about, so that a busy spell on the machine slows every sampler alike.
    rounds = [
        {name: cpu_seconds(partial(sampler, problem)) / LANES for name, sampler in samplers.items()}
        for _ in range(1 if large else REPEATS)
    ]
    seconds = {name: min(times[name] for times in rounds) for name in samplers}
    if with_smurff:
        sweeps = SMURFF_PAN_CANCER_SWEEPS if large else problem.burn_in + problem.kept
        seconds["SMURFF"] = smurff_seconds(problem, timed_sweeps=sweeps)
    ours = seconds.pop("ours")
    rivals = "".join(
        f"  {name} {1 / theirs:7.3f} ({theirs / ours:5.1f}x)" for name, theirs in seconds.items()
    )
    return f"{tissue:15} {problem.response.shape[1]:4} lines  ours {1 / ours:5.1f}{rivals}"


def wall_seconds(problem: Problem, threads: int) -> float:
    began = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(partial(fit, problem), range(8)))
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, help="a file with another 16-lane sampler to time too")
    parser.add_argument(
        "--each-tissue", action="store_true", help="time the other tissues too, without SMURFF"
    )
    options = parser.parse_args()

    samplers: dict[str, Callable[[Problem], object]] = {"ours": fit}
    if options.reference and options.reference.is_file():
        samplers["reference"] = load_reference(options.reference)
    elif options.reference:
        print(f"Skipping the reference sampler: there is no {options.reference}.")
    breast = problem_for("breast")
    for sampler in samplers.values():
        sampler(dataclasses.replace(breast, burn_in=1, kept=2))  # compiles

    print("Chains of 1,000 sweeps per second on one core; in brackets, how many times faster ours is.")
    print(f"SMURFF's pan-cancer chain is scaled up from {SMURFF_PAN_CANCER_SWEEPS} sweeps.")
    others = library.DATASETS.load("gdsc").tissues if options.each_tissue else []
    for tissue in dict.fromkeys([*COHORTS, *others]):
        print(compare(tissue, samplers, with_smurff=tissue in COHORTS), flush=True)
    rounds = [[wall_seconds(breast, threads) for threads in (1, 2)] for _ in range(REPEATS)]
    one, two = map(min, zip(*rounds, strict=True))
    print(f"Eight batches of breast take {one:.2f} s on one thread and {two:.2f} s on two: {one / two:.2f}x.")


if __name__ == "__main__":
    main()
