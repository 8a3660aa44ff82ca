"""Predicting a combination screen's untested pairs and lines: skill, transfer, intervals, and time.

python -m benchmarks.combinations
"""

import itertools
import statistics
import time
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import command, run_sections, show
from macau_explorer.api.work import computed
from macau_explorer.engine import library, settings
from macau_explorer.engine.data.dataset import PAN_CANCER, CombinationScreen
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.fitting.cohort import fittable
from macau_explorer.engine.fitting.fit import read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.problem import Features, Problem
from macau_explorer.engine.macau.summaries import Predictions
from macau_explorer.engine.synergy.predicted import held_out, model
from macau_explorer.engine.synergy.predicted.bases import Bases
from macau_explorer.engine.synergy.predicted.descriptions import describe
from macau_explorer.engine.synergy.predicted.forecast import read_forecast
from macau_explorer.engine.synergy.predicted.held_out import (
    DELTA_PA,
    DRUG_MEANS,
    FOLDS,
    MODEL,
    NEW_BOTH,
    NEW_CELLS,
    NEW_LINES,
    NEW_PAIRS,
    PAIR_MEANS,
)  # fmt: skip
from macau_explorer.engine.synergy.predicted.line_choice import DeltaPaTask
from macau_explorer.engine.synergy.predicted.scores import Scores
from macau_explorer.engine.synergy.predicted.skill import OF_LINES, OF_PAIRS, Comparison, Skill, read_skills
from macau_explorer.engine.synergy.predicted.task import ForecastTask
from macau_explorer.engine.synergy.similarity import unit_profiles
from tests.servers import running_server
from tests.visitors import Visitor

ATLAS = FitSpec(dataset="atlas")
ASTRAZENECA, *_ = SCREENS = ("astrazeneca", "oneil", "nci-almanac")
# The model's form was chosen with seeds 7 to 9.
SEEDS = (0, 1, 2)
SIMILARITY = "Functional similarity"
# What is held out and what is ranked, and AstraZeneca's target.
RANKINGS = {
    ("Target pairs", "Pairs"): (NEW_PAIRS, OF_PAIRS, 0.48),
    ("Target pairs", "A pair's lines"): (NEW_PAIRS, OF_LINES, 0.37),
    ("Half a pair's lines", "A pair's lines"): (NEW_CELLS, OF_LINES, None),
    ("Lines", "A pair's lines"): (NEW_LINES, OF_LINES, 0.16),
    ("Target pairs and lines", "A pair's lines"): (NEW_BOTH, OF_LINES, None),
}
# Drugs, pairs, lines, and the lines of each pair. The second has the shape of DrugComb.
LARGE = {"full": (200, 19_900, 36, 36), "sparse": (4000, 70_000, 288, 10)}


def skill() -> bool:
    """The figures that the page shows, averaged over three draws of the folds."""
    rows, met = [], True
    for screen in SCREENS:
        runs = [_skills(ATLAS.fit_spec(seed=seed), screen) for seed in SEEDS]
        for (held, ranked), (setting, ranking, target) in RANKINGS.items():
            r = {
                method: np.mean([run.get((PAN_CANCER, ranking, setting, method), Skill()).r for run in runs])
                for method in (MODEL, DRUG_MEANS, PAIR_MEANS, DELTA_PA)
            }
            paper = _by_similarity(screen) if ranking == OF_PAIRS else r[DELTA_PA]
            del r[DELTA_PA]
            rows.append({"Screen": screen, "Held out": held, "Ranked": ranked} | r | {"Second paper": paper})
            if screen == ASTRAZENECA and target:
                rows[-1]["Target"] = target
                met &= bool(r[MODEL] >= target and r[MODEL] > np.nanmax([r[DRUG_MEANS], r[PAIR_MEANS]]))
    show(rows, 3)
    return met


def _skills(spec: FitSpec, screen: str) -> dict:
    # Delta PA learns nothing from the folds, so one draw of them is enough.
    (checked,) = computed(store.require, DeltaPaTask.of(ATLAS, screen))
    return computed(read_forecast, spec, screen).skills | read_skills(checked)


def _by_similarity(screen: str) -> float:
    """Of the absolute similarity in each line's tissue with the pairs' measured means."""
    task = ForecastTask.of(ATLAS, screen)
    scores, measured = task.scores(), task.measured()
    tissues, grid = measured.lines.tissue[scores.lines], np.full(scores.values.shape, np.nan)
    specs = [spec for spec in fittable(ATLAS.each_tissue()) if spec.tissue in set(tissues)]
    for spec, fit in zip(specs, computed(read_fits, specs), strict=True):
        hit = measured.targets.reindex(index=scores.drugs, columns=fit.targets, fill_value=False).to_numpy(
            bool
        )
        profiles = np.where(hit.any(axis=1)[:, None], unit_profiles(hit @ fit.weights.to_numpy()), np.nan)
        grid[:, tissues == spec.tissue] = abs(profiles[scores.pairs].prod(axis=0).sum(axis=1))[:, None]
    return _both_rankings(scores, grid[scores.cells])[0].r


def _both_rankings(
    scores: Scores, predicted: np.ndarray, folds: np.ndarray | None = None
) -> tuple[Skill, Skill]:
    comparison = Comparison(scores, predicted, np.zeros(len(predicted), int) if folds is None else folds)
    everywhere = np.ones(len(scores.lines), bool)
    return comparison.between_pairs(everywhere), comparison.between_lines(everywhere)


def averaging() -> None:
    """AstraZeneca's r within a pair as a plain mean over the pairs with enough lines, which moves it."""
    bases = ForecastTask.of(ATLAS, ASTRAZENECA).bases()
    scores, found = bases.scores, []
    for seed in SEEDS:
        folds = held_out.assign_folds(scores, bases.described.classes, seed)
        parts = [held_out.predict_fold(bases, folds, fold, seed, lambda _: None) for fold in range(FOLDS)]
        for setting, method in itertools.product((NEW_PAIRS, NEW_LINES), (MODEL, DRUG_MEANS)):
            predicted = np.empty(len(scores.listed))
            for fold, part in enumerate(parts):
                predicted[folds[setting] == fold] = part[setting, method][1]
            groups = Comparison(scores, predicted, folds[setting]).within_pairs(
                np.ones(len(scores.lines), bool)
            )
            means = {f"{fewest}+ lines": groups.r[groups.lines >= fewest].mean() for fewest in (3, 5, 8, 10)}
            found.append({"Held out": setting, "Method": method} | means)
    show(pd.DataFrame(found).groupby(["Held out", "Method"], sort=False).mean().reset_index(), 3)


def rivals() -> None:
    """AstraZeneca's target pairs held out: Macau on pairs by lines, and the model with only GDSC's single drugs."""
    bases = ForecastTask.of(ATLAS, ASTRAZENECA).bases()
    scores, (pair, line) = bases.scores, bases.scores.cells
    folds = held_out.assign_folds(scores, bases.described.classes, 0)[NEW_PAIRS]
    kinds = bases.of(scores.pairs, ["drugs", "targets", "profiles", "crossed profiles"]).values()
    sides = np.hstack([kind @ np.eye(kind.shape[1]) for kind in kinds])
    blocks = np.repeat(np.arange(len(kinds)), [kind.shape[1] for kind in kinds])
    pathways = ForecastTask.of(ATLAS, ASTRAZENECA).measured().pathways.loc[scores.lines]
    of_lines, predicted = (
        Features(((pathways - pathways.mean()) / pathways.std()).to_numpy()),
        np.empty(len(pair)),
    )
    for fold in range(FOLDS):
        trained, held = np.unique(pair[folds != fold]), folds == fold
        response = scores.values[trained] / scores.listed.std()
        predictions = Predictions(Features(sides), np.arange(len(scores.lines)))
        problem = Problem(response, Features(sides[trained], blocks=blocks), of_lines)
        run_batch(problem, seed=[fold], summaries=[predictions])
        grid = predictions.mean.mean(axis=0)
        predicted[held] = (grid - grid.mean(axis=0))[pair[held], line[held]]
    found = {"Macau": _both_rankings(scores, predicted, folds)}
    for dataset in ("gdsc", "atlas"):
        skills = computed(read_forecast, FitSpec(dataset=dataset), ASTRAZENECA).skills
        found[f"The model, with {dataset}"] = [
            skills[PAN_CANCER, each, NEW_PAIRS, MODEL] for each in (OF_PAIRS, OF_LINES)
        ]
    show([{"Method": name, "Pairs": a.r, "A pair's lines": b.r} for name, (a, b) in found.items()], 3)


def transfer() -> None:
    """Trained on one screen alone, and correlated with another. Their scores are never mixed."""
    rows = []
    for source, other in itertools.permutations(SCREENS, 2):
        bases, asked = _in_common_terms(source, other)
        everything = np.ones(len(bases.scores.listed), bool)
        learnt = model.learn_variances(bases, everything, np.random.default_rng(0))
        row = {"Learnt from": source, "Predicted": other}
        for method, variances in {MODEL: learnt, DRUG_MEANS: model.DRUG_MEANS}.items():
            predictor = model.Predictor(bases, model.fit(bases, variances, everything))
            grid = predictor.predict(asked.pairs, bases.of(asked.pairs), np.arange(len(asked.lines)))
            pairs, lines = _both_rankings(asked, grid[asked.cells])
            row |= {f"{method}: pairs": pairs.r, f"{method}: lines": lines.r}
        rows.append(row)
    show(rows)


def _in_common_terms(source: str, other: str) -> tuple[Bases, Scores]:
    """Both screens' scores on the drugs and lines of the two, with a drug known by its compound."""
    tasks = [ForecastTask.of(ATLAS, name) for name in (source, other)]
    wholes = [task.measured() for task in tasks]
    targets = pd.concat([
        whole.screen.targets.rename(index=whole.compounds).T.groupby(target_key).max().T for whole in wholes
    ]).fillna(0).groupby(level=0).max()  # fmt: skip
    lines = pd.concat([whole.lines for whole in wholes]).groupby(level=0).first()
    both = []
    for task, whole in zip(tasks, wholes, strict=True):
        own = task.scores()
        pairs = np.sort(targets.index.get_indexer(whole.compounds[own.drugs])[own.pairs], axis=0)
        grid = (
            pd.DataFrame(own.values, columns=own.lines)
            .groupby(list(pairs))
            .mean()
            .reindex(columns=lines.index)
        )
        both.append(Scores(targets.index, lines.index, np.array(grid.index.tolist()).T, grid.to_numpy()))
    joined = replace(wholes[0], screen=replace(wholes[0].screen, targets=targets), lines=lines, pathways=None)
    return Bases(both[0], describe(ATLAS.data(), joined, both[0])), both[1]


def coverage() -> bool:
    """The share of scores inside their intervals, when the whole job is run on a screen without them."""
    rows = []
    for screen in SCREENS:
        runs = [_beside_hidden(screen, fold) for fold in range(3)]
        scores, means = (pd.concat(tables) for tables in zip(*runs, strict=True))
        inside = scores.score.between(scores.low, scores.high)
        boldest = scores.predicted > scores.predicted.quantile(0.95)
        shares = inside.groupby(scores.kind).mean()
        rows.append(
            {"Screen": screen, **shares, "Top 5% of predictions": inside[boldest].mean()}
            | {"Untested pairs' means": means.score.between(means.low, means.high).mean()}
        )
    show(rows, 3)
    shares = pd.DataFrame(rows).set_index("Screen")
    return bool(((shares >= 0.9) & (shares <= 0.98)).all(axis=None))


def _beside_hidden(screen: str, fold: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Hidden scores with their intervals, and the same for hidden pairs' means in a tissue."""
    task = ForecastTask.of(ATLAS, screen)
    scores, (pair, line) = task.scores(), task.scores().cells
    folds = held_out.assign_folds(scores, task.bases().described.classes, seed=99)
    names = {"drug_a": scores.drugs[scores.pairs[0, pair]], "drug_b": scores.drugs[scores.pairs[1, pair]]}
    listed = pd.DataFrame(names | {"line": scores.lines[line], "score": scores.listed})
    is_hidden = np.any([assigned == fold for assigned in folds.values()], axis=0)
    rest = replace(task.combinations(), name=f"{screen}:{fold}", scores=listed[~is_hidden])
    forecast = computed(read_forecast, ATLAS, library.COMBINATIONS.hold(rest))
    own, hidden = forecast.scores.lines, listed[is_hidden]
    sides = np.array([forecast.scores.drugs.get_indexer(hidden[side]) for side in names])
    pairs = np.unique(sides[:, (sides >= 0).all(axis=0)], axis=1)
    tables = []
    for lines, kind in (
        (own, "a screen's line"),
        (forecast.lines.intersection(hidden.line).difference(own), "a new line"),
    ):
        is_tested = (forecast.scores.rows_of(pairs) >= 0).repeat(len(lines))
        kinds = np.where(is_tested, f"Tested pair in {kind}", f"Untested pair in {kind}")
        tables.append(forecast.table(pairs, lines).assign(kind=kinds).merge(hidden))
    means = []
    untested = tables[0][tables[0].kind.str.startswith("Untested")]
    for (a, b, _), rows in untested.groupby(
        ["drug_a", "drug_b", untested.line.map(task.measured().lines.tissue)]
    ):
        if len(rows) >= 3:
            asked, lines = (
                forecast.scores.drugs.get_indexer([a, b])[:, None],
                forecast.lines.get_indexer(rows.line),
            )
            mean = rows.predicted.mean()
            (reach,) = forecast.intervals.of_means(asked, lines, np.array([mean]), np.zeros(1))
            means.append({"score": rows.score.mean(), "low": mean - reach, "high": mean + reach})
    return pd.concat(tables), pd.DataFrame(means)


def speed() -> bool:
    """`combine --ranked` from nothing, and then the slowest kind of page by its median of nine draws."""
    rows = []
    for screen in (*SCREENS, *LARGE):
        if screen in LARGE and not library.COMBINATIONS.is_stored(screen):
            library.formats.write_combinations(
                _large(*LARGE[screen]), library.COMBINATIONS.root / screen, provenance={}
            )
        task = ForecastTask.of(ATLAS, screen)
        store.forget(task.combinations().fingerprint)
        seconds, peak = command(f"combine atlas --screen {screen} --ranked --out -")
        a, b = task.scores().drugs[task.scores().pairs[:, 0]]
        start = f"predicted-pairs?dataset=atlas&screen={screen}"
        views = ["", "&tissue=breast", f"&drug_a={a}", f"&drug_a={a}&drug_b={b}"]
        computed(store.require, DeltaPaTask.of(ATLAS, screen))
        with running_server(settings.home(), mirror=settings.mirror()) as server:
            visitor = Visitor(server.url)
            page = max(_milliseconds(visitor, start + view) for view in views)
        scores = f"{len(task.scores().listed):,}"
        rows.append(
            {"Screen": screen, "Scores": scores, "Seconds": seconds, "Peak MB": peak, "Page, ms": page}
        )
    show(rows, 0)
    return all(row["Seconds"] < 300 and row["Peak MB"] < 2000 and row["Page, ms"] < 150 for row in rows)


def _milliseconds(visitor: Visitor, address: str) -> float:
    assert "r = " in visitor.view(address)
    times = []
    for _ in range(9):
        began = time.perf_counter()
        visitor.draw(address)
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def _large(drugs: int, pairs: int, lines: int, each: int) -> CombinationScreen:
    """Invented drugs with the atlas's targets, on its lines. They have effects, so that there is work to fit."""
    rng, atlas = np.random.default_rng(0), ATLAS.data()
    names = pd.Index([f"D{number:04d}" for number in range(drugs)])
    every = np.array(np.triu_indices(drugs, 1))
    a, b = every[:, rng.choice(every.shape[1], pairs, replace=False)].repeat(each, axis=1)
    line = rng.random((pairs, lines)).argsort(axis=1)[:, :each].ravel()
    effects = rng.normal(0, 4, (drugs, 1)) + rng.normal(0, 4, (drugs, lines))
    score = (
        effects[a, line] + effects[b, line] + rng.normal(0, 4, pairs).repeat(each) + rng.normal(0, 8, len(a))
    )
    panel = atlas.lines.loc[atlas.measured_lines].sample(lines, random_state=0)
    panel = (
        pd.concat([atlas.lines[atlas.lines.tissue == "breast"].head(5), panel]).drop_duplicates().head(lines)
    )
    return CombinationScreen(
        name="",
        title=f"{drugs:,} drugs",
        measure="ZIP",
        scores=pd.DataFrame(
            {"drug_a": names[a], "drug_b": names[b], "line": panel.index[line], "score": score}
        ),
        targets=atlas.targets.sample(drugs, replace=True, random_state=0).set_axis(names),
        lines=panel,
    )


if __name__ == "__main__":
    run_sections(
        __doc__, {each.__name__: each for each in (skill, averaging, rivals, transfer, coverage, speed)}
    )
