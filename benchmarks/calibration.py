"""What the tests find where there is nothing, and where effects were planted.

python -m benchmarks.calibration [SECTION ...]
"""

from typing import Any

import numpy as np

from benchmarks.harness import run_sections, show
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PATHWAYS
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.layers import Layer
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.runner import run
from macau_explorer.engine.trust.significance import (
    Q_THRESHOLD,
    PermutationTask,
    adjust,
    directional_p,
    pooled_p,
)
from macau_explorer.engine.trust.validation.results import Validation
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.lab import fitted, stored

BREAST = FitSpec(dataset="gdsc", tissue="breast")
SCREENS, VALIDATED_SCREENS = 100, 100
PLANTED_SCREENS = {"skin": 10, "all": 3}
MOST_WITH_A_FINDING = 0.3


def without_signal(seed: int) -> FitSpec:
    """GDSC's breast lines, each with another one's pathway profile."""
    gdsc, lines, name = BREAST.data(), select_lines(BREAST), f"shuffled-{seed}"
    if not library.DATASETS.is_stored(name):
        scores = gdsc.pathways.loc[np.random.default_rng(seed).permutation(lines)].set_axis(lines)
        stored(gdsc, name, response=gdsc.response[lines], line_features={PATHWAYS: scores})
    return BREAST.fit_spec(dataset=name, seed=seed + 1)


def null_weights(null: str) -> np.ndarray:
    """Shuffled screens differ only in the order of profiles, so they can share one set of null fits."""
    task = PermutationTask(spec=without_signal(SCREENS), null=null)
    run(task)
    paths = sorted(store.batch_folder(task).iterdir(), key=lambda path: int(path.stem))
    return np.concatenate([store.read(path)["weights"] for path in paths])[: task.permutations]


def no_signal() -> bool:
    lines, published = null_weights("lines"), null_weights("published")
    counts: dict[str, list[int]] = {"lines, direct": [], "lines, total": [], "published": []}
    for seed in range(SCREENS):
        arrays = fitted(**dict(without_signal(seed))).arrays
        observed = np.array([arrays[Layer(effect).key("weight")] for effect in ("direct", "total")])
        direct, total = adjust(pooled_p(observed, lambda: [lines]).reshape(2, -1))
        as_published = adjust(directional_p(observed, [published])[0], method="by")
        for name, q in zip(counts, (direct, total, as_published), strict=True):
            counts[name].append(int((q < Q_THRESHOLD).sum()))
    show(
        [
            {
                "Test": name,
                "Cells with q < 0.2, mean": np.mean(found),
                f"Screens with any, of {SCREENS}": np.count_nonzero(found),
            }
            for name, found in counts.items()
        ],
        1,
    )
    return bool(np.count_nonzero(counts["lines, direct"]) <= MOST_WITH_A_FINDING * SCREENS)


def planted() -> bool:
    rows = [row for tissue, screens in PLANTED_SCREENS.items() for row in _planted(tissue, screens)]
    show(rows)
    return bool(rows[0]["With q < 0.2"] > 0.8 * rows[0]["Cells"])


def _planted(tissue: str, screens: int) -> list[dict[str, Any]]:
    truth, found = [], []
    for seed in range(screens):
        simulation, name = simulate(seed=100 + seed, own=0), f"planted-{seed}"
        fit = fitted(
            dataset=name if library.DATASETS.is_stored(name) else stored(simulation.dataset, name),
            tissue=tissue,
        )
        task = PermutationTask(spec=fit.spec)
        run(task)
        truth.append(abs(simulation.weights["skin"].to_numpy()))
        found.append(task.find(fit).q().to_numpy() < Q_THRESHOLD)
    size, hit = np.array(truth), np.array(found)
    groups = {"0.7 or more": size >= 0.7, "0.3 to 0.6": (size > 0) & (size < 0.7), "0": size == 0}
    return [
        {
            "Cohort": tissue,
            "Planted weight": name,
            "Cells": int(cells.sum()),
            "With q < 0.2": int(hit[cells].sum()),
        }
        for name, cells in groups.items()
    ]


def verdict() -> None:
    tasks = [
        ValidationTask(spec=without_signal(seed).fit_spec(sweeps=200)) for seed in range(VALIDATED_SCREENS)
    ]
    positive = sum(Validation(task, run(task)).beats_controls() for task in tasks)
    print(
        f"The verdict is positive on {positive} of {VALIDATED_SCREENS} screens with no signal; 1 in 20 is expected."
    )


if __name__ == "__main__":
    run_sections(__doc__, {"no-signal": no_signal, "planted": planted, "verdict": verdict})
