"""What the tests find where there is nothing, and where effects were planted.

python -m benchmarks.calibration [SECTION ...]
"""

import itertools
from typing import Any

import numpy as np
import pandas as pd

import macau_explorer
from benchmarks.harness import run_sections, show
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence.cells import FOUND_BELOW, Evidence
from macau_explorer.engine.evidence.study import study
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.design import shuffled_within
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.runner import run
from macau_explorer.engine.trust.significance import Q_THRESHOLD, PermutationTask, adjust, directional_p
from macau_explorer.engine.trust.validation.results import Validation
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.lab import fitted, stored

BREAST = FitSpec(dataset="gdsc", tissue="breast")
COHORTS = [
    FitSpec(dataset="gdsc", tissue=tissue, line_features=kind)
    for kind in (PATHWAYS, MUTATIONS)
    for tissue in ("liver", "bone", "breast", "brain", "all")
]
SHUFFLES = ("freely", "within subtype")
BOUNDED_SCREENS, WHOLE_SCREENS, PUBLISHED_SCREENS, VALIDATED_SCREENS = 200, 3, 100, 100
PLANTED_SCREENS = {"skin": 10, "all": 3}
PLANTED_PERMUTATIONS = 64
MOST_WITH_A_FIND = 0.12
# Many screens are tested, so each gets a short run.
SHORT_RUN = {"chains": 16, "sweeps": 100, "permutations": 48}


def shuffled_features(spec: FitSpec, shuffle: str, seed: int) -> pd.DataFrame:
    """The cohort's lines, each with another one's profile."""
    dataset, lines = spec.data(), select_lines(spec)
    groups = np.zeros(len(lines)) if shuffle == "freely" else dataset.strata[lines].to_numpy(str)
    order = shuffled_within(groups, np.random.default_rng(seed), 1)[:, 0]
    return dataset.features("line", spec.line_features).loc[lines[order]].set_axis(lines)


def share_with_a_find(spec: FitSpec, shuffle: str, effect: str) -> float:
    """The share of screens with a find if every weight beat all its refits, and had the evidence's sign.

    A run's p is never below the evidence test's, so no run can have a find where this has none.
    """
    real, targets = study(spec, direct=effect == "direct"), spec.data().supported_features()
    with_a_find = 0
    for seed in range(BOUNDED_SCREENS):
        features = shuffled_features(spec, shuffle, seed)[real.features.columns]
        evidence = Evidence.of(real.with_features(features, direct=real.regression.direct))
        with_a_find += adjust(evidence.p.reindex(targets).fillna(1).to_numpy().ravel()).min() < FOUND_BELOW
    return with_a_find / BOUNDED_SCREENS


def bound() -> bool:
    print(f"At most this % of {BOUNDED_SCREENS} screens with shuffled features have any q < {FOUND_BELOW}\n")
    rows, shares = [], []
    for spec in COHORTS:
        # The evidence test takes mutations one at a time for either effect.
        effects = ("direct", "total") if spec.line_features == PATHWAYS else ("total",)
        for effect in effects:
            found = {shuffle: share_with_a_find(spec, shuffle, effect) for shuffle in SHUFFLES}
            shares += found.values()
            about = {"Cohort": spec.cohort_label(), "Features": spec.line_features, "Effect": effect}
            rows.append(about | {shuffle: 100 * share for shuffle, share in found.items()})
    show(rows, 1)
    return max(shares) <= MOST_WITH_A_FIND


def whole_runs() -> bool:
    rows = []
    for spec, shuffle, seed in itertools.product(COHORTS, SHUFFLES, range(WHOLE_SCREENS)):
        gdsc, features = spec.data(), shuffled_features(spec, shuffle, seed)
        line_features = {PATHWAYS: gdsc.pathways, spec.line_features: features}
        name = stored(gdsc, f"whole-{len(rows)}", line_features=line_features, own_subtypes=gdsc.subtypes)
        table = macau_explorer.fit(
            name, spec.tissue, line_features=spec.line_features, seed=seed, progress=False, **SHORT_RUN
        )
        found = (table[["q", "total_q"]] < FOUND_BELOW).any()
        rows.append({"Features": spec.line_features, "Shuffled": shuffle, "Screens": 1, **found})
    counts = pd.DataFrame(rows).groupby(["Features", "Shuffled"], sort=False).sum()
    print(f"Screens in which `fit --permutations` has any q < {FOUND_BELOW}\n")
    show(counts.reset_index())
    return bool(counts[["q", "total_q"]].sum().max() <= MOST_WITH_A_FIND * len(rows))


def without_signal(seed: int) -> FitSpec:
    """GDSC's breast lines, each with another one's pathway profile."""
    gdsc, lines, name = BREAST.data(), select_lines(BREAST), f"shuffled-{seed}"
    if not library.DATASETS.is_stored(name):
        scores = gdsc.pathways.loc[np.random.default_rng(seed).permutation(lines)].set_axis(lines)
        stored(gdsc, name, response=gdsc.response[lines], line_features={PATHWAYS: scores})
    return BREAST.fit_spec(dataset=name, seed=seed + 1)


def published() -> None:
    # Shuffled screens differ only in the order of profiles, so they can share one set of null fits.
    task = PermutationTask(spec=without_signal(PUBLISHED_SCREENS), null="published")
    run(task)
    paths = sorted(store.batch_folder(task).iterdir(), key=lambda path: int(path.stem))
    nulls = np.concatenate([store.read(path)["weights"][:, 0] for path in paths])[: task.permutations]
    counts = []
    for seed in range(PUBLISHED_SCREENS):
        weights = fitted(**dict(without_signal(seed))).weights.to_numpy()
        counts.append((adjust(directional_p(weights, [nulls]), method="by") < Q_THRESHOLD).sum())
    print(
        f"The published null gives q < {Q_THRESHOLD} to {np.mean(counts):.1f} cells of a screen with no signal, "
        f"and to some in {np.count_nonzero(counts)} of {PUBLISHED_SCREENS} screens."
    )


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
        task = PermutationTask(spec=fit.spec, permutations=PLANTED_PERMUTATIONS)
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
    run_sections(
        __doc__,
        {
            "bound": bound,
            "whole-runs": whole_runs,
            "published": published,
            "planted": planted,
            "verdict": verdict,
        },
    )
