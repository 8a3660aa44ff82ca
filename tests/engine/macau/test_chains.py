import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.diagnostics import split_rhat
from macau_explorer.engine.macau.problem import LANES, Features, Problem
from macau_explorer.engine.macau.summaries import Draws, Predictions, Trace, Weights
from tests.engine.macau.screens import planted, shuffles


def weights_of(problem, seed=0, others=()):
    weights = Weights()
    run_batch(problem, seed=[seed], summaries=[weights, *others])
    return weights


def test_planted_effects_and_noise_are_recovered():
    screen, trace = planted(), Trace()
    weights = weights_of(screen.problem(burn_in=400, kept=600), others=[trace])
    mean = weights.mean.mean(axis=(0, 1))
    spread = np.sqrt(weights.variance.mean(axis=(0, 1)) + weights.mean.var(axis=(0, 1)))
    assert np.corrcoef(mean.ravel(), screen.weights.ravel())[0, 1] > 0.98
    assert 0.85 < np.polyfit(screen.weights.ravel(), mean.ravel(), 1)[0] < 1.15
    assert (np.abs(mean - screen.weights) < 1.96 * spread).mean() >= 0.9
    assert np.median(split_rhat(weights.mean, weights.variance, weights.sweeps_per_half)) < 1.1
    assert trace.noise_sd[400:].mean() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    "absent", [[], ["drug_features"], ["line_features"], ["drug_features", "line_features"]]
)
def test_missing_entries_are_predicted_with_or_without_features(absent):
    screen, predictions = planted(), Predictions(np.arange(80), np.arange(60))
    run_batch(screen.problem(**dict.fromkeys(absent)), seed=[0], summaries=[predictions])
    errors = (predictions.mean.mean(axis=0) - screen.truth)[np.isnan(screen.response)]
    drug_means = (np.nanmean(screen.response, axis=1, keepdims=True) - screen.truth)[
        np.isnan(screen.response)
    ]
    assert errors.std() < 0.5 * drug_means.std()


def test_each_lane_fits_its_own_order():
    screen, order = planted(), shuffles(60)
    order[:, 5] = np.arange(60)
    weights = weights_of(screen.problem(line_features=Features(screen.pathways, order)))
    sizes = np.linalg.norm(weights.mean.mean(axis=0), axis=(1, 2))
    assert sizes[5] > 2 * np.delete(sizes, 5).max()


def test_sixteen_lanes_are_worth_sixteen_chains():
    problem = planted(20, 15).problem(burn_in=20, kept=20)
    means = np.array([weights_of(problem, seed).mean.mean(axis=0) for seed in range(300)])
    effective = means.var(axis=0, ddof=1).mean() / means.mean(axis=1).var(axis=0, ddof=1).mean()
    assert effective == pytest.approx(LANES, abs=1.2)


def test_overrelaxation_gives_the_same_weights_with_less_noise():
    plain, relaxed = (
        weights_of(planted().problem(overrelaxation=share, kept=200)).mean.mean(axis=0) for share in (0, 0.8)
    )
    assert abs(relaxed.mean(axis=0) - plain.mean(axis=0)).max() < 0.05
    assert relaxed.var(axis=0).mean() < 0.6 * plain.var(axis=0).mean()


def test_the_seed_alone_decides_the_answer():
    problem = planted().problem()
    alone = weights_of(problem).mean
    copy = pickle.loads(pickle.dumps(problem))
    with ThreadPoolExecutor(3) as pool:
        watched, plain, other = pool.map(
            weights_of, [problem, copy, problem], [0, 0, 1], [[Draws(7)], [], []]
        )
    assert_array_equal(watched.mean, alone)
    assert_array_equal(plain.mean, alone)
    assert not np.allclose(other.mean, alone)


def test_a_shift_of_the_response_moves_only_the_predictions():
    screen = planted()
    results = []
    for shift in (0, 1000):
        predictions = Predictions(np.arange(5), np.arange(5))
        run_batch(Problem(screen.response + shift, burn_in=2, kept=2), seed=[0], summaries=[predictions])
        results.append(predictions.mean - shift)
    assert_allclose(*results, atol=0.01)


def test_progress_rises_to_one_and_can_stop_the_run():
    fractions = []
    run_batch(planted().problem(), seed=[0], summaries=[], progress=fractions.append)
    assert 0 < np.diff([0, *fractions]).min() <= np.diff([0, *fractions]).max() < 0.05
    assert fractions[-1] == 1
    with pytest.raises(ZeroDivisionError):
        run_batch(planted().problem(), seed=[0], summaries=[], progress=lambda _: 1 / 0)


def _with_empty_row_and_column():
    response = planted(12, 9).response
    response[3], response[:, 4] = np.nan, np.nan
    return response


@pytest.mark.parametrize(
    "response",
    [
        _with_empty_row_and_column(),
        np.full((4, 5), np.nan),
        np.full((4, 5), 2.5),
        np.ones((1, 1)),
        np.outer(np.arange(6), np.arange(7)),
        1e-4 * planted(12, 9).response,
        1e3 * planted(12, 9).response,
    ],
    ids=["empty row and column", "nothing measured", "constant", "one entry", "noiseless", "tiny", "huge"],
)
@pytest.mark.parametrize("width", [3, 600])
@pytest.mark.parametrize("value", [0, 1])
def test_degenerate_inputs_give_finite_results(response, width, value):
    drugs, lines = (Features(np.full((count, width if count > 5 else 2), value)) for count in response.shape)
    trace, predictions = Trace(), Predictions(drugs, np.arange(response.shape[1]))
    weights = Weights(np.arange(2))
    run_batch(Problem(response, drugs, lines, 7, 60, 4), seed=[0], summaries=[weights, trace, predictions])
    for result in (weights.mean, weights.variance, trace.noise_sd, trace.training_rmse, predictions.mean):
        assert np.isfinite(result).all()
