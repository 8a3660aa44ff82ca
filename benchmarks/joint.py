"""The joint model and the kernel ridge beside the per-tissue model: accuracy, agreement, calibration and cost.

python -m benchmarks.joint [SECTION ...]
"""

import functools
import itertools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import command, import_ctrp, run_sections, show
from macau_explorer.engine import library, settings
from macau_explorer.engine.biomarkers.weight_table import weight_table
from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.cohort import Cohort, select_cohort
from macau_explorer.engine.fitting.everything import select_whole
from macau_explorer.engine.fitting.fit import Fit, FitTask, read_fit, warm_up
from macau_explorer.engine.fitting.layers import Layer
from macau_explorer.engine.fitting.models import MODELS
from macau_explorer.engine.fitting.models.joint_encoding import JointEncoding
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.runner import run
from macau_explorer.engine.library import formats
from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.problem import LANES, Features
from macau_explorer.engine.macau.summaries import Predictions
from macau_explorer.engine.trust.comparison import compare, paired_tissues
from macau_explorer.engine.trust.significance import Q_THRESHOLD, PermutationTask, Significance
from macau_explorer.engine.trust.validation import held_out, scores
from macau_explorer.engine.trust.validation.folds import SETTINGS, Fold, Plan
from macau_explorer.engine.trust.validation.results import Validation
from macau_explorer.engine.trust.validation.tasks import RidgeValidationTask

FOLDS, FOLD_SEEDS = 5, (0, 1, 2)
GOALS = {1: 1.25, 4: 1.4}
RIDGE_GOALS, COVERAGE = {1: 0.2, 4: 0.1}, (0.93, 0.97)
SIMULATED_SCREENS = 10
# Many screens are tested, so each gets a short test.
TEST_SWEEPS, PERMUTATIONS = 300, 64
MOST_TIME_RATIO, MOST_MEGABYTES = 1.5, 1500


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(settings.workers()) as pool:
        return list(pool.map(work, items))


def predict(cohort: Cohort, spec: FitSpec, fold: Fold, *other_encodings: np.ndarray) -> np.ndarray:
    """The mean of one batch of chains: for the held-out lines' own features, then for any others of them."""

    def predictor(split: held_out.Split, _: object) -> np.ndarray:
        drugs = fold.tested_drugs.nonzero()[0] if split.new_drugs is None else Features(split.new_drugs)
        summaries = [Predictions(drugs, Features(lines)) for lines in (split.new_lines, *other_encodings)]
        run_batch(split.problem, seed=[spec.seed], summaries=summaries)
        return np.array([summary.mean.mean(axis=0) for summary in summaries])

    no_shuffles = np.zeros((len(fold.new_lines), held_out.CONTROLS), int)
    return held_out.predict_block(cohort, spec, fold, no_shuffles, predictor, lambda _: None)


def without_curvature(cohort: Cohort, spec: FitSpec, fold: Fold) -> np.ndarray:
    """Features of the held-out lines through which only their tissue's reported slopes act."""
    training, test = fold.training(cohort).with_minor_tissues(), fold.test(cohort)
    known = training.line_arrays()
    encoding = JointEncoding.learn(*known, reported=spec.data().tissues)
    layers = encoding.layers(*known)
    centred = encoding.scaler.scores(*test.line_arrays())
    return np.array(
        [layers[Layer("direct", tissue)] @ line for tissue, line in zip(test.tissues, centred, strict=True)]
    )


def fold_sums(cohort: Cohort, spec: FitSpec, fold: Fold) -> np.ndarray:
    """Tissues x (per-tissue, joint, joint's slopes alone) x the sums behind interaction_r."""
    joint = predict(cohort, spec, fold, without_curvature(cohort, spec, fold))
    test, sums = fold.test(cohort), []
    for tissue in spec.data().tissues:
        members, tested = (cohort.tissues == tissue).to_numpy(), (test.tissues == tissue).to_numpy()
        alone = predict(cohort.part(slice(None), members), spec.fit_spec(model="tissue"), fold.among(members))
        predicted = np.concatenate([alone, joint[..., tested]])
        sums.append(
            scores.interactions(test.response.to_numpy(float)[:, tested], predicted, tested[tested])[1]
        )
    return np.array(sums)


def over_folds(
    sums: Callable[[Cohort, FitSpec, Fold], np.ndarray], spec: FitSpec, setting: int
) -> np.ndarray:
    """The interaction_r of whatever `sums` gives for one fold."""
    cohort = select_cohort(spec.plain())
    plan = Plan.of(
        cohort, spec.data().drugs.compound, setting=setting, folds=FOLDS, holdout=0, seed=spec.seed
    )
    folds = [plan.fold(0, index) for index in range(FOLDS)]
    return scores.correlation_from(np.sum(in_parallel(functools.partial(sums, cohort, spec), folds), axis=0))


def accuracy(dataset: str = "gdsc") -> None:
    print(f"interaction_r on {dataset}: {FOLDS} folds, mean over tissues and fold seeds {FOLD_SEEDS}")
    for setting, goal in GOALS.items():
        specs = (FitSpec(dataset=dataset, model="joint", seed=seed) for seed in FOLD_SEEDS)
        by_seed = [over_folds(fold_sums, spec, setting) for spec in specs]
        by_tissue, overall = np.mean(by_seed, axis=0), np.mean(by_seed, axis=1)
        alone, joint, slopes = overall.mean(axis=0)
        print(
            f"  setting {setting}: per-tissue {alone:.3f}, joint {joint:.3f} = {joint / alone:.2f}x "
            f"(goal {goal} on GDSC; by seed {np.round(overall[:, 1] / overall[:, 0], 2)}); "
            f"better in {(by_tissue[:, 1] > by_tissue[:, 0]).sum()} of {len(by_tissue)} tissues; "
            f"slopes alone {slopes:.3f} = {slopes / alone:.2f}x",
            flush=True,
        )


def ridge(dataset: str = "gdsc") -> bool:
    """The kernel ridge, through the product's own task. Its goals are for GDSC."""
    rows, met = [], True
    for kind, setting in (("all", 1), ("all", 4), ("pathways", 1), ("pathways", 4), ("all", 2), ("all", 3)):
        by_seed, coverages = [], []
        for seed in FOLD_SEEDS:
            spec = FitSpec(dataset=dataset, model="joint", line_features=kind, seed=seed)
            tasks = [
                RidgeValidationTask(spec=each, setting=setting, folds=FOLDS)
                for each in (spec, *spec.each_tissue())
            ]
            arrays = run(tasks[0])
            whole, *tissues = (Validation(task, arrays) for task in tasks)
            by_seed.append(np.mean([tissue.scores()[0].interaction_r for tissue in tissues]))
            coverages.append(whole.coverage())
        r, covered = np.mean(by_seed), np.mean(coverages)
        goal = RIDGE_GOALS.get(setting, 0) if (dataset, kind) == ("gdsc", "all") else 0
        met &= bool(r >= goal and COVERAGE[0] <= covered <= COVERAGE[1])
        rows.append(
            {"Features": kind, "Held out": SETTINGS[setting], "interaction_r": r, "Lowest seed": min(by_seed)}
            | {"Highest seed": max(by_seed), "95% intervals hold": covered}
        )
    show(rows, 3)
    return met


def everything_sums(cohort: Cohort, spec: FitSpec, fold: Fold) -> np.ndarray:
    """Tissues x the sums behind interaction_r, for the joint model with every block of features."""
    method = functools.partial(held_out.macau, controls=False, seed=(spec.seed,))
    no_shuffles, whole = np.zeros((len(fold.new_lines), held_out.CONTROLS), int), select_whole(spec)
    chains = held_out.predict_from_everything(cohort, whole, spec, fold, no_shuffles, method, lambda _: None)
    test, predicted = fold.test(cohort), chains.mean(axis=0, keepdims=True)
    tissues = [(test.tissues == tissue).to_numpy() for tissue in spec.data().tissues]
    observed = test.response.to_numpy(float)
    return np.array(
        [scores.interactions(observed[:, own], predicted[..., own], own[own])[1] for own in tissues]
    )


def everything() -> None:
    print(f"The joint model on gdsc with all features and the atlas, in chains of {TEST_SWEEPS} sweeps")
    for setting, seed in itertools.product(GOALS, FOLD_SEEDS):
        spec = FitSpec(dataset="gdsc", model="joint", line_features="all", sweeps=TEST_SWEEPS, seed=seed)
        print(
            f"  setting {setting}, seed {seed}: {over_folds(everything_sums, spec, setting).mean():.3f}",
            flush=True,
        )


def fitted(spec: FitSpec) -> Fit:
    run(FitTask(spec=spec))
    return read_fit(spec)


def agreement() -> None:
    print("Correlation of GDSC's weights with CTRPv2's, over the targets that both support")
    for model in ("tissue", "joint"):
        pairs = [
            tuple(map(fitted, pair))
            for pair in paired_tissues(FitSpec(dataset="gdsc", model=model), import_ctrp())
        ]
        for effect in MODELS[model].effects("skin"):
            tables = {fits[0].spec.tissue: compare(fits, effect) for fits in pairs if fits[0].has(effect)}
            r = pd.Series({tissue: cells.weight.corr(cells.other_weight) for tissue, cells in tables.items()})
            tissues = r.drop(PAN_CANCER, errors="ignore")
            print(
                f"  {model:6} {effect:6} mean of {len(tissues)} tissues {tissues.mean():.2f}, "
                f"all lines {r.get(PAN_CANCER, np.nan):.2f} ({tables['breast'].target.nunique()} targets)"
            )


def tested(dataset: Dataset) -> dict[str, Significance]:
    """The test of each tissue, and of the shared part."""
    formats.write_dataset(dataset, library.DATASETS.root / dataset.name, provenance={})
    spec = FitSpec(dataset=dataset.name, model="joint", sweeps=TEST_SWEEPS, chains=LANES)
    arrays = run(PermutationTask(spec=spec, permutations=PERMUTATIONS))
    return {each.tissue: Significance(read_fit(each), arrays) for each in [spec, *spec.each_tissue()]}


def planted_counts(seed: int, own: int) -> dict[tuple[str, str], float]:
    simulation = simulate(f"simulated-{own}-{seed}", seed=seed, own=own)
    tests = tested(simulation.dataset)
    shared = tests.pop(PAN_CANCER)
    truth = np.array([simulation.weights[tissue].reindex_like(shared.fit.weights) for tissue in tests])
    counts = {}
    for label, views, true in (
        ("shared", [shared], truth.mean(axis=0)[None]),
        ("tissues", tests.values(), truth),
    ):
        found, real = np.array([view.q() for view in views]) < Q_THRESHOLD, abs(true) > 1e-9
        low, high = (np.array([getattr(view.fit.effect(), end) for view in views]) for end in ("low", "high"))
        covered = (low <= true) & (true <= high)
        counts |= {
            (label, "planted"): real.sum(),
            (label, "found"): (found & real).sum(),
            (label, "false share"): (found & ~real).sum() / max(found.sum(), 1),
            (label, "size kept"): np.mean((low + high)[real] / 2 / true[real]),
            (label, "covered"): covered.mean(),
            (label, "covered, planted"): covered[real].mean(),
        }
    if own:
        true = truth - truth.mean(axis=0)
        # An effect planted in one tissue moves the mean, and so leaves the others a small own part too.
        large = abs(true) > 0.4
        parts = np.array([test.fit.effect("own").weight for test in tests.values()])
        q = np.reshape([weight_table(test.fit)["own_q"] for test in tests.values()], true.shape)
        found = q < Q_THRESHOLD
        counts |= {
            ("own", "planted"): large.sum(),
            ("own", "found"): (found & large).sum(),
            ("own", "false share"): (found & (abs(true) < 1e-9)).sum() / max(found.sum(), 1),
            ("own", "size kept"): np.mean(parts[large] / true[large]),
        }
    return counts


def planted() -> None:
    for own, kind in enumerate(("all effects shared", "shared and own effects")):
        print(
            f"Simulated, {kind}: finds at q < {Q_THRESHOLD} and 95% intervals, mean of {SIMULATED_SCREENS} screens"
        )
        counts = pd.DataFrame([planted_counts(seed, own) for seed in range(SIMULATED_SCREENS)]).mean()
        print(
            counts.set_axis(pd.MultiIndex.from_tuples(counts.index)).unstack(sort=False).round(2).to_string()
        )


def cost() -> bool:
    warm_up()
    library.DATASETS.load("atlas")
    fit = f"fit gdsc --tissue each --seed 1 --out {os.devnull} --model"
    (separate, _), (joint, peak) = (command(f"{fit} {model}") for model in ("tissue", "joint"))
    print(f"One joint fit of GDSC: {joint:.1f} s, {peak:.0f} MB; {joint / separate:.2f}x the separate fits")
    seconds, atlas_peak = command(
        f"fit atlas --tissue all --model joint --within subtype --seed 1 --out {os.devnull}"
    )
    print(f"One joint fit of the atlas, within subtypes: {seconds:.1f} s, {atlas_peak:.0f} MB")
    return joint / separate <= MOST_TIME_RATIO and max(peak, atlas_peak) < MOST_MEGABYTES


SECTIONS = {
    "accuracy": accuracy,
    "ridge": ridge,
    "everything": everything,
    "planted": planted,
    "cost": cost,
    "agreement": agreement,
    "ctrp-accuracy": lambda: accuracy(import_ctrp()),
    "ctrp-ridge": lambda: ridge(import_ctrp()),
}

if __name__ == "__main__":
    run_sections(__doc__, SECTIONS)
