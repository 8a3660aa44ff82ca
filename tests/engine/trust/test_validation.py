import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.api.work import computed
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.cohort import select_cohort
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.trust.validation import baselines, held_out, scores
from macau_explorer.engine.trust.validation.folds import Plan
from macau_explorer.engine.trust.validation.results import find_validation, method_table
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.lab import stored

seeds = st.integers(0, 2**32 - 1)
MACAU = functools.partial(held_out.macau, controls=True, seed=(0,))
BASELINES = functools.partial(baselines.predict, seed=0)


def validated(dataset, **options):
    task = ValidationTask(spec=FitSpec(dataset=dataset, tissue="skin", sweeps=100), folds=5, **options)
    runner.run(task)
    return find_validation(task)


@pytest.mark.parametrize("setting", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("options", "predictor"),
    [
        ({"tissue": "skin"}, MACAU),
        ({"tissue": "all"}, MACAU),
        ({"model": "joint"}, MACAU),
        ({"tissue": "skin"}, BASELINES),
        ({"tissue": "skin", "within": "subtype"}, MACAU),
        ({"model": "joint", "within": "subtype"}, MACAU),
    ],
    ids=["tissue", "pan-cancer", "joint", "baselines", "subtypes", "joint-subtypes"],
)
def test_nothing_held_out_reaches_training(setting, options, predictor):
    name = stored(simulate(tissues={"skin": 18, "colon": 16}, drugs=30, targets=8, subtypes=3).dataset)
    spec = FitSpec(dataset=name, sweeps=50, **options)
    cohort = select_cohort(spec)
    fold = Plan.of(cohort, spec.data().drugs.compound, setting=setting, folds=3, holdout=0.3, seed=0).fold(
        0, 1
    )
    held = fold.entries if setting == 3 else fold.new_drugs[:, None] | fold.new_lines

    def predict(**tables):
        return np.array(
            held_out.predict_fold(replace(cohort, **tables), spec, fold, predictor, lambda _: None)
        )

    clean = predict()
    assert np.array_equal(predict(response=cohort.response.mask(held, 1e3)), clean)
    assert not np.array_equal(predict(response=cohort.response + ~held * np.arange(held.shape[1])), clean)
    if setting in (1, 4):
        # Nor may one held-out line's features change the scaling that the others get.
        features = cohort.line_features.copy()
        features.iloc[np.flatnonzero(fold.new_lines)[0]] = 50.0
        assert np.allclose(predict(line_features=features)[1, 0, :, 1:], clean[1, 0, :, 1:], atol=1e-4)


@given(seeds, st.integers(2, 8), st.lists(st.integers(1, 30), min_size=1, max_size=4))
def test_folds_hold_out_everything_once_and_rescreens_together(seed, folds, sizes):
    compounds, tissues = np.array([*range(10), 3, 7]), np.repeat(list("abcd")[: len(sizes)], sizes)
    plan = Plan(compounds, tissues, tissues, setting=4, folds=folds, holdout=0.5, seed=seed)
    made = [plan.fold(0, index) for index in range(folds)]
    assert (sum(fold.new_drugs.astype(int) for fold in made) == 1).all()
    assert (sum(fold.new_lines.astype(int) for fold in made) == 1).all()
    assert all((fold.new_drugs[[3, 7]] == fold.new_drugs[10:]).all() for fold in made)
    entries = replace(plan, setting=3).fold(0, 0).entries
    assert (entries[[3, 7]] == entries[10:]).all()


def test_a_tissue_has_the_same_folds_alone_and_among_others():
    tissues = np.repeat(["colon", "skin"], [20, 17])
    together, alone = (
        Plan(np.arange(9), labels, labels, 4, 5, 0.1, 0).fold(1, 2) for labels in (tissues, tissues[20:])
    )
    assert np.array_equal(together.new_lines[20:], alone.new_lines)
    assert np.array_equal(together.new_drugs, alone.new_drugs)


@given(seeds)
def test_scores_match_their_plain_definitions(seed):
    rng = np.random.default_rng(seed)
    observed, predicted = rng.normal(size=(2, 7, 6))
    observed[0, 0] = observed[3, 2] = np.nan
    left, right = pd.DataFrame(observed), pd.DataFrame(predicted)
    plain = {
        1: left.corrwith(right, axis=1).mean(),
        2: left.corrwith(right).mean(),
        4: left.stack().corr(right.stack()),
    }
    for setting, expected in plain.items():
        assert scores.pooled_r(observed, predicted[None], setting)[0] == pytest.approx(expected)
    centred = [left, right.where(left.notna())]
    for _ in range(15):
        centred = [(table - table.mean()).T for table in centred]
    additive = rng.normal(size=(7, 1)) + rng.normal(size=6)
    _, sums = scores.interactions(observed, np.array([predicted, additive]), np.zeros(6))
    assert scores.correlation_from(sums) == pytest.approx(
        [centred[0].stack().corr(centred[1].stack()), 0], abs=1e-6
    )


def test_the_verdict_is_positive_on_the_demo():
    report = validated("demo")
    assert len(report.controls()) == 19
    assert report.beats_controls()
    points = report.points()
    assert points["observed_interaction"].corr(points["predicted_interaction"]) == pytest.approx(
        report.scores()[0].interaction_r, abs=0.06
    )


def test_without_signal_the_verdict_is_negative_though_the_papers_check_passes():
    name = stored(simulate(shared=0, own=0).dataset)
    assert not validated(name).beats_controls()
    hardest = validated(name, setting=4)
    assert not hardest.beats_controls()
    assert min(score.pooled_r for score in hardest.scores()) > 0.3


def test_baselines_learn_the_interaction_that_means_cannot():
    task = validated("demo", repeats=2).task
    table = computed(lambda: method_table(task, baselines=True)).set_index("method")
    assert table.at["means", "interaction_r"] == 0
    assert (table["interaction_r"].drop(["means", "shuffled"]) > 0.3).all()
    assert abs(table.at["shuffled", "interaction_r"]) < 0.1
    assert (table.loc["macau", ["pooled_sd", "interaction_sd"]] > 0).all()


@pytest.mark.parametrize("setting", [1, 2, 3, 4])
@pytest.mark.parametrize(("tissue", "scored"), [("all", {"colon", "skin"}), ("skin", {"skin"})])
def test_the_joint_model_and_its_baselines_are_scored_on_the_same_entries(tissue, scored, setting):
    dataset = simulate(tissues={"bone": 7, "colon": 15, "skin": 21}, drugs=12, targets=3).dataset
    spec = FitSpec(dataset=stored(dataset), tissue=tissue, model="joint", sweeps=50)
    task = ValidationTask(spec=spec, setting=setting, folds=2, holdout=0.5, controls=False)
    held_out_by = []
    for each in (task, task.baselines()):
        runner.run(each)
        # So small a screen keeps all its points.
        points = find_validation(each).points()
        held_out_by.append(points.set_index(["drug", "line"])["observed_interaction"].sort_index())
    assert set(dataset.lines.tissue[held_out_by[0].index.unique("line")]) == scored
    # The means that were removed are those of each entry's own fold.
    pd.testing.assert_series_equal(*held_out_by, atol=1e-4)
