"""A tested heatmap: its time beside the first release's, and the precision of hastened chains.

python -m benchmarks.permutations [SECTION ...]
"""

import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import run_sections, show
from macau_explorer.engine.data.dataset import MUTATIONS
from macau_explorer.engine.fitting import schedule
from macau_explorer.engine.fitting.design import design_for
from macau_explorer.engine.fitting.fit import Reporting
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.problem import Problem
from macau_explorer.engine.macau.summaries import Weights

REPOSITORY, RELEASE = Path(__file__).parents[1], "b8543ac"
TESTED_HEATMAP = "fit gdsc --tissue breast --permutations 1000"
GDSC = FitSpec(dataset="gdsc")
# Each with whether its lines' features are shuffled, as in a null fit.
CASES = [
    *((GDSC.fit_spec(tissue=tissue), True) for tissue in ("liver", "breast", "skin", "lung_NSCLC", "all")),
    (GDSC.fit_spec(tissue="breast", line_features=MUTATIONS), True),
    (GDSC.fit_spec(model="joint"), True),
    (GDSC.fit_spec(model="joint"), False),
]
MOST_BIAS = 0.05


def command_seconds(source: Path, home: Path, arguments: str) -> float:
    """Of a command of the app in this folder, on one core."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "app.py", *arguments.split(), "--out", os.devnull],
        cwd=source,
        env=os.environ | {"MACAU_HOME": str(home), "MACAU_WORKERS": "1", "PYTHONPATH": str(source)},
        check=True,
        capture_output=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def release() -> bool:
    """Needs the repository's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=REPOSITORY, check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        apps = [(Path(folder), Path(folder, "its-home")), (REPOSITORY, Path(folder, "our-home"))]
        for app in apps:
            # This builds GDSC and compiles the kernels.
            command_seconds(*app, "fit gdsc --tissue liver --sweeps 50 --permutations 16")
        theirs, ours = (command_seconds(*app, TESTED_HEATMAP) for app in apps)
    print(f"`{TESTED_HEATMAP}`: {ours:.1f} CPU seconds, against {theirs:.1f} in 0.1.0: {ours / theirs:.2f}")
    return ours <= theirs / 2


def _chains(problem: Problem, reporting: Reporting, seed: int) -> np.ndarray:
    """Chains x weights: the mean direct effects."""
    weights = Weights(reporting.rows, reporting.readout, spread=False)
    run_batch(problem, seed=[seed], summaries=[weights])
    direct = [part for layer, part in reporting.split(weights.mean[0]).items() if layer.effect == "direct"]
    return np.hstack([part.reshape(len(part), -1) for part in direct]).astype(float)


def precision() -> bool:
    """All 16 chains get the same features, so they differ only by their random numbers.

    Noise is their variance over the mean square of the weights. Size is the root of that mean square, less the
    noise in it, relative to the plain sampler's.
    """
    rows = []
    for spec, shuffled in CASES:
        cohort, design = design_for(spec)
        problem, reporting = design.problem, Reporting.of(spec, cohort, design)
        if shuffled:
            values = np.random.default_rng(0).permutation(problem.line_features.values)
            problem = replace(problem, line_features=replace(problem.line_features, values=values))
        plain, hastened = (
            _chains(choose(spec).applied_to(problem), reporting, seed)
            for seed, choose in enumerate((schedule.plain, schedule.hastened))
        )
        noises = [chains.var(axis=0, ddof=1).mean() for chains in (plain, hastened)]
        squares = [
            np.square(chains).mean() - noise for chains, noise in zip((plain, hastened), noises, strict=True)
        ]
        rows.append(
            {
                "Fit": f"{spec.cohort_label()}, {spec.line_features}{', shuffled' if shuffled else ''}",
                "Noise, plain": noises[0] / squares[0],
                "Noise, hastened": noises[1] / squares[0],
                "Size": np.sqrt(squares[1] / squares[0]),
                "r": np.corrcoef(plain.mean(axis=0), hastened.mean(axis=0))[0, 1],
            }
        )
    show(rows, 3)
    return all(
        row["Noise, hastened"] <= row["Noise, plain"] and abs(row["Size"] - 1) < MOST_BIAS for row in rows
    )


if __name__ == "__main__":
    run_sections(__doc__, {"release": release, "precision": precision})
