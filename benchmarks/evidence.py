"""What the evidence test finds where there is nothing, where effects were planted, and where biology knows the answer.

python -m benchmarks.evidence [SECTION ...]
"""

import itertools
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import measure, run_sections, show
from macau_explorer.engine import library
from macau_explorer.engine.data import names
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, Dataset
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence.cells import FOUND_BELOW, Evidence, evidence_for
from macau_explorer.engine.evidence.differences import differences
from macau_explorer.engine.evidence.findings import FindingsTask
from macau_explorer.engine.evidence.grades import STRONG_BELOW, Grade, grade
from macau_explorer.engine.evidence.study import study
from macau_explorer.engine.fitting.layers import correlation
from macau_explorer.engine.fitting.spec import FitSpec
from tests.engine.evidence.planting import Variant, planted, random_effects, shuffled, without_signal

DATASETS = ("gdsc", "atlas")
TESTS = ((PATHWAYS, "total"), (PATHWAYS, "direct"), (MUTATIONS, "total"))
SMALL_TISSUES = ("liver", "bone", "breast")
# A screen of mutations has sixty times the cells.
NULL_SCREENS = {PATHWAYS: 1000, MUTATIONS: 200}
PLANTED_SCREENS, DIFFERING_SCREENS, SPLITS = 20, 25, 20
EFFECTS = 20
MOST_WITH_A_FIND, FEWEST_FOUND, MOST_FALSE, FEWEST_SAME_SIGN = 12, 85, 15, 90
MOST_CELL_SECONDS, MOST_TABLE_SECONDS, MOST_MEGABYTES = 1, 30, 1000
BIOMARKERS = Path(__file__).with_name("biomarkers.csv")


def load(name: str) -> Dataset:
    library.prepare_built_ins()
    return library.DATASETS.load(name)


def null() -> bool:
    print(f"The % of screens with shuffled features that have any q < {FOUND_BELOW}\n")
    rows = []
    for name, (kind, effect) in itertools.product(DATASETS, TESTS):
        shares = {
            tissue: [_with_a_find(name, tissue, kind, effect, within) for within in (False, True)]
            for tissue in (*SMALL_TISSUES, PAN_CANCER)
        }
        for within, shuffle in enumerate(("freely", "within subtype")):
            about = {
                "Data": name,
                "Features": kind,
                "Effect": effect,
                "Shuffled": shuffle,
                "Screens": NULL_SCREENS[kind],
            }
            rows.append(about | {tissue: pair[within] for tissue, pair in shares.items()})
    show(rows, 1)
    return bool(pd.DataFrame(rows)[[*SMALL_TISSUES, PAN_CANCER]].max(axis=None) <= MOST_WITH_A_FIND)


def _with_a_find(name: str, tissue: str, kind: str, effect: str, within: bool) -> float:
    strata = load(name).strata
    real = study(FitSpec(dataset=name, tissue=tissue, line_features=kind), direct=effect == "direct")
    groups = strata[real.features.index] if within else np.zeros(len(real.features))
    rng = np.random.default_rng(within)
    screens = (
        real.with_features(shuffled(real.features, groups, rng), direct=real.regression.direct)
        for _ in range(NULL_SCREENS[kind])
    )
    return 100 * float(np.mean([Evidence.of(screen).found.any() for screen in screens]))


def planted_effects() -> bool:
    print(f"{EFFECTS} effects in each of {PLANTED_SCREENS} screens, pan-cancer, in %\n")
    rows = []
    for name, (kind, sizes) in itertools.product(
        DATASETS, {PATHWAYS: (0.25, 0.6), MUTATIONS: (1.0,)}.items()
    ):
        for size in sizes:
            tallies: dict[str, list[dict[str, float]]] = {}
            for seed in range(PLANTED_SCREENS):
                rng = np.random.default_rng(seed)
                blank = without_signal(load(name), rng)
                carriers = blank.data.line_features[kind].sum()
                among = carriers.index[carriers >= 30] if kind == MUTATIONS else None
                effects = random_effects(blank, rng, EFFECTS, size, kind, among=among)
                screen = planted(blank, effects, kind)
                for effect in (effect for features, effect in TESTS if features == kind):
                    evidence = evidence_for(screen.spec(line_features=kind), effect)
                    tallies.setdefault(effect, []).append(_tally(evidence, effects))
            rows += [
                {
                    "Data": name,
                    "Features": kind,
                    "Size": str(size),
                    "Effect": effect,
                    **pd.DataFrame(tally).mean(),
                }
                for effect, tally in tallies.items()
            ]
    show(rows, 1)
    return all(row["Found"] >= FEWEST_FOUND and row["False"] <= MOST_FALSE for row in rows)


def _tally(evidence: Evidence, effects: list[tuple[str, str, float, Any]]) -> dict[str, float]:
    """A find is true if its target has a planted effect that way: on its feature or, if total, a correlated one.

    One planted effect thus makes several true finds, so false targets are counted too: those with a find and no effect.
    """
    truth = np.zeros(evidence.z.shape)
    for target, feature, size, _ in effects:
        truth[evidence.groups[target], evidence.study.features.columns.get_loc(feature)] = size
    regression, sign = evidence.study.regression, np.sign(evidence.plain)
    implied = truth if regression.direct else truth @ correlation(regression.x)
    true = truth * sign > 0
    false = evidence.found & ~true & (implied * sign <= 0.1 * abs(truth).max(axis=1, keepdims=True))
    blank, best = ~truth.any(axis=1), np.fmin.reduce(evidence.q_values, axis=1)
    return {
        "Found": 100 * (evidence.found & true).sum() / len(effects),
        "False": 100 * false.sum() / max(evidence.found.sum(), 1),
        **{
            f"False targets, q < {q}": 100 * (blank & (best < q)).sum() / max((best < q).sum(), 1)
            for q in (FOUND_BELOW, STRONG_BELOW)
        },
    }


def simulator() -> bool:
    print(
        f"{PLANTED_SCREENS} simulated screens whose effects are the same in all tissues, pan-cancer, in %\n"
    )
    rows = []
    for (drugs, targets), effect in itertools.product(((105, 30), (24, 8), (12, 4)), ("total", "direct")):
        tallies = []
        for seed in range(PLANTED_SCREENS):
            simulation = simulate(seed=100 + seed, own=0, drugs=drugs, targets=targets)
            weights = simulation.weights["skin"].stack()
            effects = [(*cell, size, None) for cell, size in weights[weights != 0].items()]
            screen = Variant(simulation.dataset)
            tallies.append(_tally(evidence_for(screen.spec(), effect), effects))
        rows.append(
            {"Drugs": drugs, "Effects": len(effects), "Effect": effect, **pd.DataFrame(tallies).mean()}
        )
    show(rows, 1)
    return all(row["Found"] >= FEWEST_FOUND and row["False"] <= MOST_FALSE for row in rows)


def halves() -> bool:
    print(f"Finds in half of the atlas's lines, over {SPLITS} splits and both ways\n")
    atlas, signed = load("atlas"), {test: [] for test in TESTS}
    for seed in range(SPLITS):
        lines = pd.Series(np.random.default_rng(seed).permutation(atlas.measured_lines))
        lines = lines.iloc[np.argsort(atlas.strata[lines].to_numpy(str), kind="stable")]
        parts = [Variant(atlas, response=atlas.response[lines[start::2]]) for start in (0, 1)]
        for kind, effect in TESTS:
            pair = [evidence_for(part.spec(line_features=kind), effect) for part in parts]
            for one, other in (pair, pair[::-1]):
                signed[kind, effect].append((other.as_in(one, other.plain) * np.sign(one.z))[one.found])
    rows = []
    for (kind, effect), each in signed.items():
        z = pd.Series(np.concatenate(each)).dropna()
        rows.append(
            {
                "Features": kind, "Effect": effect, "Finds in a half": len(z) / len(each),
                "Same sign, %": 100 * (z > 0).mean(), "One-sided p < 0.05, %": 100 * (z > 1.645).mean(),
            }
        )  # fmt: skip
    show(rows, 1)
    return all(row["Same sign, %"] >= FEWEST_SAME_SIGN for row in rows)


OUTCOMES = ("found", "cannot be told apart", "only a subtype", "missed", "not testable")


def biomarkers() -> None:
    load("atlas")
    known = pd.read_csv(BIOMARKERS, comment="#")
    for effect in ("total", "direct"):
        known[[effect, f"{effect} z"]] = [_outcome(row, effect) for row in known.itertuples()]
    show(known.drop(columns=["kind", "direction"]), 1)
    counts = {
        "All": known["total"],
        "Rare": known["total"][known["rare"] == "yes"],
        **{kind: known["total"][known["kind"] == kind] for kind in known["kind"].unique()},
        "pathways, direct": known["direct"][known["kind"] == PATHWAYS],
    }
    show(
        [
            {"Biomarkers": name, **{kind: int((some == kind).sum()) for kind in OUTCOMES}}
            for name, some in counts.items()
        ]
    )


def _outcome(known: Any, effect: str) -> tuple[str, float]:
    """The best grade in the expected direction, in the biomarker's tissue or pan-cancer, and its z by itself."""
    outcomes = [("not testable", np.nan)]
    for tissue in dict.fromkeys(
        [known.tissue, PAN_CANCER] if known.kind in (PATHWAYS, MUTATIONS) else [known.tissue]
    ):
        spec = FitSpec(dataset="atlas", tissue=tissue, line_features=known.kind)
        evidence = evidence_for(spec, effect)
        wanted = set(map(names.target_key, known.targets.split(";")))
        rows = {row for target, row in evidence.groups.items() if names.target_key(target) in wanted}
        columns = [at for at, name in enumerate(evidence.study.features) if _is_named(name, known)]
        if cells := [cell for cell in itertools.product(rows, columns) if np.isfinite(evidence.z[cell])]:
            at = tuple(np.array(cells).T)
            signed = evidence.plain[at] * (1 if known.direction == "sensitive" else -1)
            for given, z in zip(grade(spec, effect, *at)["grade"], signed, strict=True):
                lesser = given if given in (Grade.SHADOWED, Grade.SUBTYPE) else "found"
                outcomes.append(("missed" if given == Grade.NONE or z <= 0 else lesser, z))
    return min(outcomes, key=lambda outcome: (OUTCOMES.index(outcome[0]), -outcome[1]))


def _is_named(feature: str, known: Any) -> bool:
    if known.kind not in (PATHWAYS, MUTATIONS):
        return known.feature in feature.casefold().replace("_", " ")
    change, _, gene = known.feature.partition(" ")
    if not gene:
        return bool(feature == known.feature)
    return feature.startswith(change) and gene in feature.partition("(")[2].rstrip(")").split(",")


def tissues() -> bool:
    print(f"Differences between tissues in {DIFFERING_SCREENS} screens, in %\n")
    rows = []
    for name, effect in itertools.product(DATASETS, ("total", "direct")):
        dataset, tallies = load(name), []
        for seed in range(DIFFERING_SCREENS):
            rng = np.random.default_rng(seed)
            blank = without_signal(dataset, rng)
            shared = planted(blank, random_effects(blank, rng, EFFECTS, 0.25))
            effects = random_effects(blank, rng, EFFECTS, 0.6, tissues=dataset.tissues)
            own = planted(blank, effects)
            table = differences(own.spec(), effect).set_index(["target", "feature", "tissue"])
            sizes = pd.Series({(target, feature, tissue): size for target, feature, size, tissue in effects})
            table = table.reindex(sizes.index).assign(size=sizes).dropna()
            tallies.append(
                {
                    "Any find, no effect": differences(blank.spec(), effect)["q"].min() < FOUND_BELOW,
                    "Any find, shared effects": differences(shared.spec(), effect)["q"].min() < FOUND_BELOW,
                    "Own effects in their interval": table["size"]
                    .between(table["low"], table["high"])
                    .mean(),
                    "Own effects found": (table["q"] < FOUND_BELOW).mean(),
                }
            )
        rows.append({"Data": name, "Effect": effect, **100 * pd.DataFrame(tallies).mean()})
    show(rows, 1)
    return bool(pd.DataFrame(rows).filter(like="Any find").max(axis=None) <= MOST_WITH_A_FIND)


def speed() -> bool:
    atlas, rows = load("atlas"), []
    evidence_for(FitSpec(dataset="demo")).found.any()
    for kind, effect in TESTS:
        # A new variant has nothing cached.
        fresh, began = Variant(atlas), time.process_time()
        evidence = evidence_for(fresh.spec(line_features=kind), effect)
        finds = int(evidence.found.sum())
        seconds = time.process_time() - began
        rows.append(
            {"Features": kind, "Effect": effect, "Cells": evidence.z.size, "Finds": finds, "CPU s": seconds}
        )
    show(rows)
    before = os.times()
    _, megabytes = measure(
        [sys.executable, "-c", "from benchmarks.evidence import whole_table; whole_table()"]
    )
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"The Findings table, in a new process: {seconds:.1f} CPU s and {megabytes:.0f} MB.")
    quick = max(row["CPU s"] for row in rows) < MOST_CELL_SECONDS and seconds < MOST_TABLE_SECONDS
    return quick and megabytes < MOST_MEGABYTES


def whole_table() -> None:
    """Past the store, which may have the result already."""
    task = FindingsTask(spec=FitSpec(dataset="atlas"))
    with threadpool_limits(1):
        task.combine([batch(None) for batch in task.batches()])


if __name__ == "__main__":
    with threadpool_limits(1):
        run_sections(
            __doc__,
            {
                "null": null,
                "planted": planted_effects,
                "simulator": simulator,
                "halves": halves,
                "biomarkers": biomarkers,
                "tissues": tissues,
                "speed": speed,
            },
        )
