import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from macau_explorer.engine.biomarkers.weight_table import weight_table
from macau_explorer.engine.data.dataset import PATHWAYS
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import select_cohort
from macau_explorer.engine.fitting.design import design_for
from macau_explorer.engine.fitting.fit import read_fit
from macau_explorer.engine.fitting.layers import Layer
from macau_explorer.engine.fitting.models.joint_encoding import MOST_FEATURES, JointEncoding
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.macau.problem import LANES
from macau_explorer.engine.trust.significance import Q_THRESHOLD, PermutationTask
from macau_explorer.engine.trust.validation import held_out
from macau_explorer.engine.trust.validation.folds import Plan
from macau_explorer.engine.trust.validation.results import find_validation
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.lab import fitted, stored

seeds = st.integers(0, 2**32 - 1)
TISSUES = np.repeat(["a", "b", "c", "minor"], [20, 12, 9, 2])
WITH_MINOR = {"skin": 18, "colon": 16, "breast": 5, "bone": 1, "": 4}


def encoded(seed, width):
    rng = np.random.default_rng(seed)
    codes = np.unique(TISSUES, return_inverse=True)[1]
    values = rng.normal(0, 2, (4, width))[codes] + rng.uniform(0.5, 3, (4, width))[codes] * rng.normal(
        size=(len(TISSUES), width)
    )
    return values, JointEncoding.learn(values, TISSUES, TISSUES, reported=("a", "b", "c", "absent"))


def permuted(**options):
    """The planted weights, and the test of each tissue and of the shared part."""
    simulation = simulate(seed=7, **options)
    spec = FitSpec(dataset=stored(simulation.dataset), model="joint", sweeps=200, chains=LANES)
    task = PermutationTask(spec=spec, permutations=64)
    runner.run(task)
    tests = {each.tissue: task.find(read_fit(each)) for each in [spec, *spec.each_tissue()]}
    planted = {
        tissue: weights.reindex_like(tests["all"].fit.weights)
        for tissue, weights in simulation.weights.items()
    }
    return planted, tests


@settings(max_examples=10)
@given(seeds, st.sampled_from([1, 3, 11, 16]))
def test_weights_are_mean_slopes_per_pooled_standard_deviation(seed, width):
    values, encoding = encoded(seed, width)
    layers = encoding.layers(values, TISSUES, TISSUES)
    centred = values - np.array([values[tissue == TISSUES].mean(axis=0) for tissue in TISSUES])
    pooled = np.sqrt((centred**2).sum(axis=0) / (len(values) - 4))
    for tissue in "abc":
        members, direct = tissue == TISSUES, layers[Layer("direct", tissue)]
        for column, step in enumerate(np.diag(pooled)):
            change = encoding.encode(values + step, TISSUES, TISSUES) - encoding.encode(
                values - step, TISSUES, TISSUES
            )
            assert_allclose(change[members].mean(axis=0) / 2, direct[:, column], atol=1e-5)
            alone = np.polyfit(
                centred[members, column] / pooled[column], centred[members] / pooled @ direct.T, 1
            )
            assert_allclose(alone[0], layers[Layer("total", tissue)][:, column], atol=1e-8)
        assert_allclose(layers[Layer("direct", "all")] + layers[Layer("own", tissue)], direct, atol=1e-12)
    assert_allclose(sum(layers[Layer("own", tissue)] for tissue in "abc"), 0, atol=1e-12)
    assert {layer.tissue for layer in layers} == {"a", "b", "c", "all"}


@given(seeds)
def test_features_ignore_units_and_cannot_stand_in_for_a_tissue(seed):
    values, encoding = encoded(seed, 4)
    features, other = encoding.encode(values, TISSUES, TISSUES), values * [1, 1e-3, 50, 2] + [0, 5, -300, 1]
    again = JointEncoding.learn(other, TISSUES, TISSUES, reported=encoding.tissues).encode(
        other, TISSUES, TISSUES
    )
    # The context's axes may flip their signs.
    assert_allclose(again @ again.T, features @ features.T, atol=1e-5)
    assert features.shape[1] == len(encoding.blocks())
    for tissue in set(TISSUES):
        assert_allclose(features[tissue == TISSUES].mean(axis=0), 0, atol=1e-6)


def test_missing_and_constant_features_leave_finite_numbers():
    values, _ = encoded(0, 4)
    values[:, 0], values[:, 1], values[TISSUES == "a", 2], values[::5, 3] = 7.3, np.nan, np.nan, np.nan
    encoding = JointEncoding.learn(values, TISSUES, TISSUES, reported=("a", "b"))
    features = encoding.encode(values, TISSUES, TISSUES)
    assert np.isfinite(features).all()
    assert features[:, :4].any(axis=0).tolist() == [False, False, True, True]
    assert np.isfinite(list(encoding.layers(values, TISSUES, TISSUES).values())).all()
    with pytest.raises(UserError, match="per-tissue model"):
        encoded(0, MOST_FEATURES + 1)


def test_a_single_feature_is_fitted():
    dataset = simulate().dataset
    name = stored(dataset, line_features={PATHWAYS: dataset.pathways[["p53"]]})
    weights = fitted(dataset=name, model="joint", sweeps=200).weights["p53"]
    assert weights.notna().all()
    assert weights.idxmax() == "MDM2"


def test_minor_tissues_are_fitted_but_not_reported():
    name = stored(simulate(tissues=WITH_MINOR, drugs=30, targets=8).dataset)
    cohort, design = design_for(FitSpec(dataset=name, model="joint"))
    assert dict(zip(*np.unique(cohort.tissues, return_counts=True), strict=True)) == {
        tissue: size for tissue, size in WITH_MINOR.items() if tissue
    }
    assert {layer.tissue for layer in design.layers} == {"all", "skin", "colon"}


@pytest.mark.parametrize("setting", [1, 2, 3, 4])
def test_a_held_out_drug_is_held_out_of_the_minor_tissues_too(setting):
    dataset = simulate(tissues=WITH_MINOR, drugs=30, targets=8).dataset
    spec = FitSpec(dataset=stored(dataset), model="joint", sweeps=50)
    cohort = select_cohort(spec)
    fold = Plan.of(cohort, dataset.drugs.compound, setting=setting, folds=3, holdout=0.3, seed=0).fold(0, 1)
    predictor = functools.partial(held_out.macau, controls=True, seed=(0,))

    def predict(name, changed_drugs):
        response = dataset.response.copy()
        response.loc[cohort.response.index[changed_drugs], dataset.lines.tissue == "breast"] *= -3
        changed = spec.fit_spec(dataset=stored(dataset, name, response=response))
        return held_out.predict_fold(select_cohort(changed), changed, fold, predictor, lambda _: None)[1]

    clean = predict("clean", np.zeros(30, bool))
    assert clean.shape[1:] == fold.test(cohort).response.shape
    assert np.array_equal(predict("held", fold.new_drugs), clean)
    assert not np.array_equal(predict("trained", ~fold.new_drugs), clean)


def test_small_tissues_are_predicted_better_together():
    sizes = dict.fromkeys(["skin", "colon", "breast", "bone", "liver", "ovary"], 15)
    name = stored(simulate(tissues=sizes, drugs=60).dataset)

    def score(model, tissue):
        spec = FitSpec(dataset=name, tissue=tissue, model=model, sweeps=100)
        runner.run(task := ValidationTask(spec=spec, folds=3, controls=False))
        return find_validation(task).scores()[0].interaction_r

    joint, alone = (np.mean([score(model, tissue) for tissue in sizes]) for model in ("joint", "tissue"))
    assert joint > 1.25 * alone > 0


def test_a_screen_with_no_signal_has_no_finds():
    _, tests = permuted(shared=0, own=0)
    for test in tests.values():
        for effect in ("direct", "total"):
            assert not (test.q(effect) < Q_THRESHOLD).any(axis=None)
            assert (test.p(effect) < 0.05).mean(axis=None) < 0.06


def test_shared_effects_are_found_and_are_nobodys_own():
    planted, tests = permuted(own=0)
    real, found = planted["skin"].to_numpy() != 0, tests["all"].q().to_numpy() < Q_THRESHOLD
    assert found[real].all()
    # Pairs with no effect stay quiet although others have strong ones.
    assert (tests["all"].p().to_numpy()[~real] < 0.05).mean() < 0.1
    assert not any((weight_table(tests[tissue].fit)["own_q"] < Q_THRESHOLD).any() for tissue in planted)
    slope = np.polyfit(planted["skin"].to_numpy().ravel(), tests["all"].fit.weights.to_numpy().ravel(), 1)[0]
    assert 0.75 < slope < 1.1


def test_own_effects_are_found_where_they_were_planted():
    planted, tests = permuted()
    own = np.array(list(planted.values())) - np.mean(list(planted.values()), axis=0)
    tables = [weight_table(tests[tissue].fit) for tissue in planted]
    q, weight, difference = (
        np.reshape([table[name] for table in tables], own.shape) for name in ("own_q", "own", "difference")
    )
    large, found = abs(own) > 0.4, q < Q_THRESHOLD
    assert found[large].sum() >= 4
    assert found[~large].sum() <= found[large].sum()
    assert (np.sign(weight) == np.sign(own))[large].all()
    assert (np.sign(difference) == np.sign(own))[large].all()
