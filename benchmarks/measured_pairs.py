"""Whether the ranking of measured pairs holds on other lines, and how often its markers are false.

python -m benchmarks.measured_pairs [ranking] [markers] [agreement] [chance] [pages]
"""

import itertools
import time

import numpy as np
import pandas as pd
import psutil

from benchmarks import crowded
from benchmarks.harness import run_sections, show
from macau_explorer.api.work import computed
from macau_explorer.engine import settings
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.fitting.design import shuffled_within
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy.agreement import SAME_DRUGS, SAME_TARGETS, agreement
from macau_explorer.engine.synergy.chance import passing_by_chance
from macau_explorer.engine.synergy.markers import features, markers, strata_of
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.pair_ranking import estimates, line_offsets
from macau_explorer.engine.synergy.similarity import THRESHOLD, eligible_pairs
from tests.lab import fitted
from tests.servers import running_server
from tests.visitors import Visitor

SCREENS = ("astrazeneca", "oneil", "nci-almanac")
ALL_LINES = FitSpec(dataset="atlas")
TOP, DRAWS, SHUFFLES = 20, 50, 100
VIEWS = {
    "Atlas, breast": "dataset=atlas&tissue=breast",
    "NCI-ALMANAC, all tissues": "dataset=atlas&tissue=all&screen=nci-almanac",
    "Atlas, MEK1": "dataset=atlas&tissue=all&target=MEK1",
    "700,000 scores": f"{crowded.COHORT}&screen=many",
    "700,000 scores, one target": f"{crowded.COHORT}&screen=many&target=AKT1",
}


def ranking() -> None:
    """Each pair is ranked on 2 to 8 of its lines, and judged on at least 8 others."""
    rows = []
    for screen in SCREENS:
        scores, rng = measured_in(ALL_LINES, screen).synergy.to_numpy(), np.random.default_rng(0)
        scores = scores[np.isfinite(scores).sum(axis=1) >= 16]
        trials = pd.DataFrame([_held_out(scores, rng) for _ in range(DRAWS)])
        rows.append({"Screen": screen, "Pairs": len(scores), **trials.mean()})
    show(rows)


def _held_out(scores: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    places = np.where(np.isfinite(scores), rng.random(scores.shape), 2).argsort(axis=1).argsort(axis=1)
    is_seen = places < rng.integers(2, 9, (len(scores), 1))
    seen, rest = np.where(is_seen, scores, np.nan), np.nanmean(np.where(is_seen, np.nan, scores), axis=1)
    table, plain = estimates(seen - line_offsets(seen)), np.nanmean(seen, axis=1)
    ours, theirs = np.argsort(-table["low"].to_numpy())[:TOP], np.argsort(-plain)[:TOP]
    whole = pd.Series(np.nanmean(scores - line_offsets(scores), axis=1))
    return {
        "All pairs": rest.mean(),
        "Top by plain mean": rest[theirs].mean(),
        "Top here": rest[ours].mean(),
        "On two lines, by plain mean": (table["lines"][theirs] == 2).mean(),
        "On two lines, here": (table["lines"][ours] == 2).mean(),
        "Intervals that hold the mean of all lines": whole.between(table["low"], table["high"]).mean(),
    }


def null_markers() -> None:
    """With the lines' features shuffled within subtype, the share of lists with any find should be 0.1 or less."""
    rows = []
    for screen, tissue, kind in itertools.product(SCREENS, ("all", "breast"), (PATHWAYS, MUTATIONS)):
        spec = ALL_LINES.fit_spec(tissue=tissue)
        measured = measured_in(spec, screen)
        values = features(spec, measured, kind)
        if values.empty:
            continue
        strata = strata_of(spec, measured, values.index)
        orders = shuffled_within(strata.codes, np.random.default_rng(0), SHUFFLES).T
        if (real := markers(measured, values, strata)).empty:
            continue
        nulls = [markers(measured, values.iloc[order].set_axis(values.index), strata) for order in orders]
        any_find = pd.DataFrame([null.groupby("level")["q"].min() < FOUND_BELOW for null in nulls]).mean()
        finds = (real["q"] < FOUND_BELOW).sum()
        rows.append({"Screen": screen, "Tissue": tissue, "Kind": kind, "Real finds": finds, **any_find})
    show(rows)


def screens_agreement() -> None:
    screens: dict[str, Measured] = {name: measured_in(ALL_LINES, name) for name in SCREENS}
    rows = []
    for first, second in itertools.combinations(screens, 2):
        for matched in (SAME_DRUGS, SAME_TARGETS):
            found = agreement(screens[first], screens[second]).relation(matched)
            if not found.problem:
                rows.append(
                    {
                        "Screens": f"{first}, {second}",
                        "By": matched,
                        "Pairs": found.n,
                        "Spearman r": found.spearman,
                    }
                )
    show(rows)


def chance() -> None:
    """The second paper's pairs that pass its threshold, beside fits of shuffled lines."""
    rows = []
    for tissue in ("breast", "colon", "skin"):
        pairs = eligible_pairs([fitted(dataset="gdsc", tissue=tissue)])
        counts, table = computed(passing_by_chance, pairs, THRESHOLD), pairs.table()
        passing = table[table["similarity"].abs() >= THRESHOLD]
        rows.append(
            {
                "Tissue": tissue, "Pairs": len(pairs), "Pass": len(passing),
                "Interval excludes zero": (passing["low"] * passing["high"] > 0).sum(),
                "By chance": f"{counts.mean():.0f} ({counts.min()} to {counts.max()})",
            }
        )  # fmt: skip
    show(rows)


def pages() -> None:
    crowded.prepare()
    rows = []
    with running_server(settings.home(), mirror=settings.mirror()) as server:
        visitor, process = Visitor(server.url), psutil.Process(server.process.pid)
        for name, options in VIEWS.items():
            began = time.perf_counter()
            visitor.view(address := f"combinations?{options}")
            first, used, waits = time.perf_counter() - began, sum(process.cpu_times()[:2]), []
            for _ in range(20):
                began = time.perf_counter()
                visitor.draw(address)
                waits.append(1000 * (time.perf_counter() - began))
            rows.append(
                {
                    "View": name, "First visit, s": first, "Median, ms": np.median(waits),
                    "95%, ms": np.quantile(waits, 0.95),
                    "CPU, ms": 1000 * (sum(process.cpu_times()[:2]) - used) / len(waits),
                }
            )  # fmt: skip
    show(rows)


if __name__ == "__main__":
    sections = {"ranking": ranking, "markers": null_markers, "agreement": screens_agreement, "chance": chance}
    run_sections(__doc__, sections | {"pages": pages})
