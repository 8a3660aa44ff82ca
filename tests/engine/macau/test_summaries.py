"""Each summary against the same quantity worked out from snapshots of every kept sweep."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.layout import by_lane, from_lanes, lane_array
from macau_explorer.engine.macau.problem import LANES, Features
from macau_explorer.engine.macau.products import update_moments
from macau_explorer.engine.macau.summaries import Draws, Predictions, Trace, Weights
from tests.engine.macau import naive
from tests.engine.macau.screens import planted, shuffles

KEPT = 20
SCREEN = planted(30, 25)


def run(*summaries, **options):
    """Every kept sweep, as a function from a name to (LANES, KEPT, ...)."""
    draws = Draws(KEPT)
    run_batch(
        SCREEN.problem(rank=7, burn_in=10, kept=KEPT, **options), seed=[0], summaries=[draws, *summaries]
    )
    return lambda name: (
        getattr(draws, name).reshape(LANES, KEPT, *getattr(draws, name).shape[1:]).astype(float)
    )


def test_weights():
    rows, readout = np.array([5, 0, 2]), np.random.default_rng(0).normal(size=(4, 21))
    whole, chosen = Weights(spread=False), Weights(rows, readout)
    kept = run(whole, chosen)
    weights = -kept("drug_link") @ kept("line_link").mT
    assert_allclose(whole.mean, weights.mean(axis=1)[None], atol=1e-5)
    assert not hasattr(whole, "variance")
    halves = (weights[:, :, rows] @ readout).reshape(LANES, 2, KEPT // 2, 3, 21).swapaxes(0, 1)
    assert_allclose(chosen.mean, halves.mean(axis=2), atol=1e-5)
    assert_allclose(chosen.variance, halves.var(axis=2, ddof=1), rtol=1e-3)


def test_a_small_spread_about_a_large_mean_survives_float32():
    values = (1000 + 0.1 * np.random.default_rng(0).normal(size=(300, LANES, 1, 1))).astype(np.float32)
    mean, squares, one = lane_array(1, 1), lane_array(1, 1), from_lanes(np.ones((LANES, 1, 1)))
    for count, value in enumerate(values, 1):
        update_moments(mean, squares, count, from_lanes(value), np.arange(1), one)
    assert_allclose(squares.ravel() / 300, values.var(axis=0, dtype=float).ravel(), rtol=0.01)
    assert_array_equal(by_lane(from_lanes(values[0]), 1), values[0])


@pytest.mark.parametrize(
    "new",
    [
        Features(SCREEN.pathways[:6]),
        Features(sp.csr_array(SCREEN.pathways[:6])),
        Features(SCREEN.pathways, shuffles(25)[:6]),
        Features(np.random.default_rng(0).normal(size=(6, 4, LANES))),
    ],
    ids=["dense", "sparse", "ordered", "by lane"],
)
def test_predictions_for_new_lines(new):
    predictions = Predictions(np.array([9, 3]), new)
    kept = run(predictions)
    lines = kept("line_mu")[:, :, None] + naive.lane_features(new, 6)[:, None] @ kept("line_link")
    expected = (kept("drug_latent")[:, :, [9, 3]] @ lines.mT).mean(axis=1) + np.nanmean(SCREEN.response)
    assert_allclose(predictions.mean, expected, atol=1e-4)


def test_a_new_drug_without_features_is_the_average_drug():
    predictions = Predictions(Features(np.zeros((1, 0))), np.arange(25))
    kept = run(predictions, drug_features=None)
    expected = (kept("drug_mu")[:, :, None] @ kept("line_latent").mT).mean(axis=1) + np.nanmean(
        SCREEN.response
    )
    assert_allclose(predictions.mean, expected, atol=1e-4)


def test_new_entities_must_have_the_fitted_features():
    with pytest.raises(ValueError, match="3 features, not 8"):
        run(Predictions(Features(np.ones((1, 3))), np.arange(2)))


def test_trace():
    trace = Trace()
    kept = run(trace)
    errors = SCREEN.response - np.nanmean(SCREEN.response) - kept("drug_latent") @ kept("line_latent").mT
    assert_allclose(trace.training_rmse[10:].T, np.sqrt(np.nanmean(errors**2, axis=(2, 3))), rtol=1e-4)
    assert_allclose(trace.noise_sd[10:].T, kept("noise_precision") ** -0.5, rtol=1e-5)


def test_draws_are_evenly_thinned():
    thinned = Draws(4, latents=False)
    kept = run(thinned)
    assert_array_equal(thinned.line_link, kept("line_link")[:, 4::5].reshape(4 * LANES, 4, 7))
    assert thinned.line_link.dtype == np.float32
    assert thinned.offset == pytest.approx(np.nanmean(SCREEN.response))
    assert not hasattr(thinned, "drug_latent")
