"""What the atlas does for a small screen. The screens are cut from CTRPv2, which is left out of the reference.

python -m benchmarks.small_screens [SECTION ...]

The methods' constants were chosen on the draws that `SMALL_SCREENS_FROM=1000` gives, and are reported on others.
"""

import functools
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import macau_explorer as mx
from benchmarks.harness import run_sections, show
from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.data import atlas
from macau_explorer.engine.data.dataset import TARGETS, Dataset
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.replication import Verdict, replication
from macau_explorer.engine.evidence.single_drugs import search
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.prediction.predictor import Predictor
from macau_explorer.engine.reference.overlap import overlap
from macau_explorer.engine.reference.profiles import profiles
from macau_explorer.pages.router import draw

FIRST_SEED = int(os.environ.get("SMALL_SCREENS_FROM", 0))
SCREENS = 100
SIZES = ((30, 24), (30, 40), (30, 10), (8, 24), (1, 24))
LEAST_GAIN, COVERAGE, LEAST_IN_TOP_FIVE, MOST_BY_CHANCE = 3, (90, 98), 45, 12


@functools.cache
def reference() -> Dataset:
    """Ask the library for it by its name."""
    parts = [library.DATASETS.load(name) for name in atlas.PARTS if name != "ctrpv2"]
    without = replace(atlas.assemble(parts), name="atlas:without-ctrpv2")
    library.DATASETS.hold(without)
    return without


@functools.cache
def ctrp() -> Dataset:
    whole = library.DATASETS.load("ctrpv2")
    return replace(whole, response=whole.response[overlap(whole, reference().name).shared_lines.index])


def cut(drugs: pd.Index, lines: pd.Index, response: pd.DataFrame | None = None) -> Dataset:
    """As a lab would have imported it. The library knows it for as long as it is in use."""
    whole = ctrp()
    targets = whole.targets.loc[drugs]
    screen = Dataset.build(
        name=f"cut:{time.perf_counter_ns()}",
        title="A cut of CTRPv2",
        measure=whole.measure,
        response=whole.response.loc[drugs, lines] if response is None else response,
        drugs=whole.drugs.loc[drugs],
        lines=whole.lines.loc[lines],
        drug_features={TARGETS: targets.loc[:, targets.any()]},
        line_features={kind: table[table.index.isin(lines)] for kind, table in whole.line_features.items()},
        own_subtypes=whole.subtypes[lines],
    )
    library.DATASETS.hold(screen)
    return screen


def draws(count: int, drugs: int, lines: int, *, among: pd.Index | None = None) -> Iterator[Dataset]:
    """Random lines, and random drugs of those that were measured on three quarters of them."""
    seen = ctrp().response.notna()
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        rng = np.random.default_rng(seed)
        some_lines = pd.Index(rng.choice(seen.columns[seen.mean() > 0.5], lines, replace=False))
        measured = seen.index[seen[some_lines].mean(axis=1) >= 0.75]
        offered = measured if among is None else measured.intersection(among)
        yield cut(pd.Index(rng.choice(offered, drugs, replace=False)), some_lines)


def prediction() -> bool:
    print("For the lines that the screen left out: the mean r over drugs, and the % within the intervals\n")
    rows = []
    for size in SIZES:
        screens = draws(SCREENS if size == SIZES[0] or size[0] == 1 else SCREENS // 4, *size)
        scores = pd.concat(_scored(screen, fitted=size == SIZES[0]) for screen in screens)
        parts = {"All": scores}
        if size == SIZES[0]:
            parts |= {"In the reference": scores[scores["known"]], "Not in it": scores[~scores["known"]]}
        for label, part in parts.items():
            about = {"Drugs": size[0], "Lines": size[1], "Compounds": label, "Drugs scored": len(part)}
            rows.append(about | part.drop(columns="known").mean().to_dict())
    show(rows, 3)
    headline = pd.DataFrame(rows).iloc[0]
    print(f"The atlas's r is {headline['r'] / headline['Own fit']:.1f} times that of the screen's own fit.\n")
    return bool(
        headline["r"] >= LEAST_GAIN * headline["Own fit"] and COVERAGE[0] <= headline["Held"] <= COVERAGE[1]
    )


def _scored(screen: Dataset, *, fitted: bool) -> pd.DataFrame:
    truth = ctrp().response.loc[screen.response.index].drop(columns=screen.response.columns)
    table = mx.predict(screen.name, reference=reference().name, progress=False).set_index(["drug", "line"])
    predicted, low, high = (
        table[column].unstack().loc[screen.drug_labels, truth.columns].set_axis(truth.index)
        for column in ("predicted", "low", "high")
    )
    general = (
        ctrp().response.T.apply(lambda drug: (drug - drug.mean()) / drug.std()).median(axis=1)[truth.columns]
    )
    scores = {
        "known": truth.index.isin(overlap(screen, reference().name).compounds.index),
        "Held": 100 * ((low <= truth) & (truth <= high)).sum(axis=1) / truth.count(axis=1),
    }
    rivals = {"r": predicted} | ({"Own fit": _own_fit(screen, truth.columns)} if fitted else {})
    for label, rival in rivals.items():
        scores[label] = rival.corrwith(truth, axis=1)
        scores[f"{label}, beyond general"] = _beyond(rival.where(truth.notna()), general).corrwith(
            _beyond(truth, general), axis=1
        )
    return pd.DataFrame(scores)


def _beyond(table: pd.DataFrame, general: pd.Series) -> pd.DataFrame:
    slopes = table.apply(lambda drug: drug.cov(general) / general[drug.notna()].var(), axis=1)
    return table - np.outer(slopes, general)


def _own_fit(screen: Dataset, lines: pd.Index) -> pd.DataFrame:
    """What the Predictions page says of new lines, from a fit of the screen on its pathways, if it can be fitted."""
    if screen.supported_features().empty:
        return pd.DataFrame(np.nan, screen.response.index, lines)
    predictor = computed(Predictor.read, FitSpec(dataset=screen.name))
    own = screen.pathways
    scores = (ctrp().pathways.loc[lines] - own.mean()) / own.std()
    return predictor.for_samples(scores)["predicted"].unstack("sample").loc[screen.response.index, lines]


def targets() -> bool:
    print(
        "The % of drugs with an annotated target in the top five, of those with one that has two compounds\n"
    )
    shared = overlap(ctrp(), reference().name)
    annotated = shared.targets.mul(ctrp().targets.any(axis=1), axis=0)
    compounds = reference().targets.groupby(reference().drugs["compound"]).any().sum()
    coherent = annotated[shared.profiles.coherent].any(axis=1)
    drawn = annotated[compounds.index[compounds >= 2]].any(axis=1)
    commonest = annotated[shared.profiles.hits.sum().nlargest(5).index].any(axis=1)
    print(
        f"{len(shared.profiles.targets)} targets are ranked, of which {len(shared.profiles.coherent)} are coherent. "
        f"Of CTRPv2's {annotated.any(axis=1).sum()} drugs with a target that the reference knows, {drawn.sum()} have "
        f"one with two compounds, and {coherent.sum()} a coherent one. Always naming the five commonest targets "
        f"would be right for {commonest[drawn].mean():.0%}.\n"
    )
    rows = []
    for size in SIZES:
        screens = draws(SCREENS * (5 if size[0] == 1 else 1), *size, among=drawn.index[drawn])
        scored = pd.concat(_in_top_five(screen, annotated) for screen in screens)
        hit, is_sure = 100 * scored["hit"], scored["is_sure"]
        known = scored.index.isin(shared.compounds.index)
        rows.append(
            {
                "Drugs": size[0], "Lines": size[1], "Drugs scored": len(hit), "All": hit.mean(),
                "In the reference": hit[known].mean(), "Not in it": hit[~known].mean(),
                "With a coherent target": hit[coherent[hit.index]].mean(),
                "Best has q < 0.1": 100 * is_sure.mean(), "Of those": hit[is_sure].mean(),
                "Of those, first": 100 * scored["is_first"][is_sure].mean(),
            }
        )  # fmt: skip
    show(rows, 1)
    return bool(rows[0]["All"] >= LEAST_IN_TOP_FIVE)


def _in_top_five(screen: Dataset, annotated: pd.DataFrame) -> pd.DataFrame:
    table = mx.resembles(screen.name, reference=reference().name, progress=False).groupby("drug").head(5)
    ids = table["drug"].map(dict(zip(screen.drug_labels, screen.drugs.index, strict=True)))
    is_own = [annotated.at[drug, target] for drug, target in zip(ids, table["target"], strict=True)]
    top = table.assign(is_own=is_own).groupby(ids)
    return pd.DataFrame(
        {
            "hit": top["is_own"].any(),
            "is_first": top["is_own"].first(),
            "is_sure": top["q"].first(skipna=False) < 0.1,
        }
    )


def chance() -> bool:
    print("With each drug's lines shuffled: the % of drugs that resemble any target at q < 0.1\n")
    rows = []
    for size in SIZES[:3]:
        tables = [
            mx.resembles(screen.name, reference=reference().name, progress=False)
            for screen in map(_shuffled, draws(SCREENS, *size))
        ]
        least = pd.concat(table.groupby("drug")["q"].min() for table in tables)
        rows.append({"Drugs": size[0], "Lines": size[1], "Any target": 100 * (least < 0.1).mean()})
    show(rows, 1)
    return max(row["Any target"] for row in rows) <= MOST_BY_CHANCE


def _shuffled(screen: Dataset) -> Dataset:
    response = screen.response
    values = np.random.default_rng(int(screen.fingerprint[:8], 16)).permuted(response.to_numpy(), axis=1)
    return cut(response.index, response.columns, pd.DataFrame(values, response.index, response.columns))


def findings() -> bool:
    print(
        "For each screen: the reference's findings that are tested and that hold, and the finds of a fresh search\n"
    )
    shared = overlap(ctrp(), reference().name)
    with_a_target = shared.targets.index[shared.targets.any(axis=1)]
    rows = []
    for shuffle in (False, True):
        screens = draws(SCREENS, *SIZES[0], among=with_a_target)
        counts = pd.DataFrame(map(_found, map(_shuffled, screens) if shuffle else screens))
        shares = 100 * (counts[["Hold", "Fresh finds"]] > 0).mean().add_prefix("% with any: ")
        about = {"Values": "shuffled" if shuffle else "real"}
        rows.append(about | counts.mean().to_dict() | shares.to_dict())
    show(rows)
    return all(row["% with any: Hold"] <= MOST_BY_CHANCE for row in rows if row["Values"] == "shuffled")


def _found(screen: Dataset) -> dict[str, int]:
    shared = overlap(screen, reference().name)
    verdicts = computed(replication, shared)["verdict"]
    return {
        "Tested": (verdicts != Verdict.UNTESTED).sum(),
        "Hold": (verdicts == Verdict.HOLDS).sum(),
        "Contradicted": (verdicts == Verdict.CONTRADICTED).sum(),
        "Fresh finds": len(search(screen, tuple(screen.response.index), shared)),
    }


def speed() -> None:
    print("CPU seconds, with the data sets in memory\n")
    small = next(draws(1, *SIZES[0]))
    rows = []
    for screen in (small, library.DATASETS.load("ctrpv2")):
        address = f"screen?dataset={screen.name}&reference={reference().name}"
        computed(read_findings, reference().name)
        profiles.cache_clear()
        calls = {
            "Page, first": functools.partial(draw, address),
            "Page, another drug": functools.partial(draw, f"{address}&drug={screen.response.index[1]}"),
            "resembles": functools.partial(
                mx.resembles, screen.name, reference=reference().name, progress=False
            ),
            "predict": functools.partial(mx.predict, screen.name, reference=reference().name, progress=False),
        }
        rows.append(
            {"Drugs": len(screen.drugs), "Lines": len(screen.measured_lines)}
            | {name: _seconds(call) for name, call in calls.items()}
        )
    show(rows)


def _seconds(call: Callable[[], object]) -> float:
    began = time.process_time()
    call()
    return time.process_time() - began


if __name__ == "__main__":
    run_sections(
        __doc__,
        {
            "prediction": prediction,
            "targets": targets,
            "chance": chance,
            "findings": findings,
            "speed": speed,
        },
    )
