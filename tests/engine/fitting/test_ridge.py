"""The kernel ridge against plain formulas, and against truth that is planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting import everything
from macau_explorer.engine.fitting.cohort import select_cohort
from macau_explorer.engine.fitting.ridge import completion, regression
from macau_explorer.engine.fitting.ridge.markers import marker_effects
from macau_explorer.engine.fitting.ridge.regression import Regression, likeliest_weights
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.validation import held_out, ridge, scores
from macau_explorer.engine.trust.validation.folds import Plan
from tests.lab import stored

seeds = st.integers(0, 2**32 - 1)


def linear(left, right):
    yield left["x"] @ right["x"].T


def prepared(name, setting, **options):
    spec = FitSpec(dataset=name, line_features="all", sweeps=50, **options)
    cohort = select_cohort(spec.plain())
    plan = Plan.of(cohort, spec.data().drugs.compound, setting=setting, folds=4, holdout=0.2, seed=0)
    return spec, cohort, everything.select_whole(spec), plan


@given(seeds, st.sampled_from([8, 30]))
def test_predictions_are_those_of_a_plain_ridge_regression(seed, most_rows):
    rng = np.random.default_rng(seed)
    x, values = rng.normal(size=(12, 3)).astype(np.float32), rng.normal(size=(12, 4)).astype(np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regression, "MOST_ROWS", most_rows)
        learnt = Regression.learn(linear, {"x": x}, values)
        (signal, noise), (means, variances) = learnt.weights, learnt.left_out(values)
        for row in range(12):
            others = learnt.used[learnt.used != row]
            covariance = np.linalg.inv(x[others].T @ x[others] / noise + np.eye(3) / signal)
            assert means[row] == pytest.approx(
                x[row] @ covariance @ x[others].T @ values[others] / noise, abs=1e-3
            )
            assert variances[row] == pytest.approx(x[row] @ covariance @ x[row] + noise, rel=1e-3)


def test_each_kernel_gets_the_weight_that_it_was_planted_with():
    rng = np.random.default_rng(0)
    blocks = rng.normal(size=(3, 150, 10)) / 10**0.5
    values = sum(
        size**0.5 * block @ rng.normal(size=(10, 200))
        for size, block in zip((2, 0.3, 0), blocks, strict=True)
    )
    weights = likeliest_weights(
        np.float32(blocks @ blocks.mT), np.float32(values + rng.normal(size=(150, 200)))
    )
    assert weights == pytest.approx([2, 0.3, 0, 1], rel=0.12, abs=0.02)


def test_one_strong_marker_is_kept_and_the_others_are_not():
    rng = np.random.default_rng(0)
    markers = (rng.random((400, 200)) < 0.1) - 0.1
    values = rng.normal(size=(400, 2)) + np.outer(markers[:, 7], [1.5, 0])
    effects = marker_effects(markers, values, np.eye(400))
    assert effects[7, 0] > 1
    assert abs(np.delete(effects, 7, axis=0)).max() < 0.1


def test_a_line_with_few_measurements_gets_wider_intervals():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(120, 4)) @ rng.normal(size=(4, 80))
    values = truth + 0.5 * rng.normal(size=truth.shape)
    values[0, 2:] = values[1, 70:] = np.nan
    mean, variance = completion.expected(values)
    assert variance[0, 70:].mean() > 3 * variance[1, 70:].mean()
    assert np.corrcoef(mean[1, 70:], truth[1, 70:])[0, 1] > 0.95


@pytest.mark.parametrize("is_small", [False, True])
@pytest.mark.parametrize("setting", [1, 2, 3, 4])
def test_intervals_hold_what_is_held_out(setting, is_small):
    name = stored(simulate(tissues={"skin": 20}, drugs=16, targets=3).dataset) if is_small else "demo"
    _, cohort, whole, plan = prepared(name, setting)
    errors = []
    for fold in (plan.fold(0, index) for index in range(4)):
        mean, sd = ridge.predict(cohort, whole, fold)
        errors += list(((fold.test(cohort).response - mean) / sd).stack().dropna())
    # A small screen has too few values to pin the share down as closely.
    assert np.mean(np.abs(errors) < 1.96) == pytest.approx(0.95, abs=0.05 if is_small else 0.02)


def by_macau(spec, cohort, whole, fold):
    def method(split, progress):
        return held_out.macau(split, progress, controls=False, seed=(0,))

    shuffles = np.zeros((len(fold.new_lines), held_out.CONTROLS), int)
    return held_out.predict_from_everything(cohort, whole, spec, fold, shuffles, method, lambda _: None).mean(
        axis=0
    )


def by_ridge(_spec, cohort, whole, fold):
    return ridge.predict(cohort, whole, fold).mean


@pytest.mark.parametrize("predict", [by_ridge, by_macau])
@pytest.mark.parametrize("kind", ["mutations", "expression"])
def test_an_effect_that_pathways_do_not_show_is_learnt_from_another_block(kind, predict):
    dataset = simulate(tissues={"skin": 40, "colon": 40}, drugs=30, targets=8, shared=0, own=0).dataset
    rng, lines = np.random.default_rng(0), dataset.response.columns
    cause = rng.random(len(lines)) < 0.4
    genes = np.outer(cause, rng.normal(size=300)) + rng.normal(size=(len(lines), 300))
    table = pd.DataFrame(genes if kind == "expression" else cause[:, None], lines, dtype="float32").rename(
        columns=str
    )
    response = dataset.response + np.outer(2 * rng.normal(size=len(dataset.response)), cause)
    found = []
    for name, extra in (("with", {kind: table}), ("without", {})):
        stored(dataset, name, response=response, line_features={"pathways": dataset.pathways} | extra)
        spec, cohort, whole, plan = prepared(name, 1, model="joint")
        test = (fold := plan.fold(0, 0)).test(cohort)
        predicted = predict(spec, cohort, whole, fold)[None]
        sums = scores.interactions(test.response.to_numpy(float), predicted, test.tissues.to_numpy(str))[1]
        found.append(scores.correlation_from(sums)[0])
    assert found[0] > max(found[1], 0) + 0.3


@pytest.mark.parametrize("predict", [by_ridge, by_macau])
@pytest.mark.parametrize("setting", [1, 2, 3, 4])
def test_what_is_held_out_is_held_out_of_every_screen(setting, predict):
    dataset = simulate(tissues={"skin": 18, "colon": 16}, drugs=30, targets=8, subtypes=3).dataset
    name = stored(dataset, own_subtypes=dataset.subtypes)
    spec, cohort, own, plan = prepared(name, setting, model="joint")
    fold = plan.fold(0, 1)
    held = fold.entries if setting == 3 else fold.new_drugs[:, None] | fold.new_lines
    held = pd.DataFrame(held, *cohort.response.axes).reindex_like(own.response)
    noise = np.random.default_rng(0).normal(size=held.shape)

    def with_second_screen(first, second):
        def twice(table, copy=None):
            return pd.concat([table, (table if copy is None else copy).rename(index="copy of {}".format)])

        screens = twice(pd.Series("first", held.index), pd.Series("second", held.index))
        tables = {"drug_features": twice(own.drug_features), "compounds": twice(own.compounds)}
        return predict(
            spec, cohort, replace(own, response=twice(first, second), screens=screens, **tables), fold
        )

    clean = with_second_screen(own.response, own.response + noise)
    assert np.array_equal(
        with_second_screen(own.response.mask(held, 1e3), (own.response + noise).mask(held, 1e3)), clean
    )
    assert not np.allclose(with_second_screen(own.response, own.response - noise), clean)


def test_gdsc_borrows_the_rest_of_the_atlas_and_holds_its_compounds_out_of_it(gdsc_results):
    _, cohort, whole, plan = prepared("gdsc", 4, model="joint")
    assert list(whole.blocks) == ["subtype", "mutations", "copy number"]
    assert whole.screens.nunique() == 3
    erlotinib = whole.compounds.index[whole.compounds.str.casefold() == "erlotinib"]
    assert whole.screens[erlotinib].nunique() == 3
    kept = [
        erlotinib.isin(plan.fold(0, index).widened(cohort, whole).training(whole).response.index).mean()
        for index in range(4)
    ]
    assert sorted(kept) == [0, 1, 1, 1]
