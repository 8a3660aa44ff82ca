"""The draw for wide features against the exact conditional, and against the coordinate-wise draw."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from macau_explorer.engine.macau import sampler
from macau_explorer.engine.macau.chains import run_batch
from macau_explorer.engine.macau.layout import by_lane, from_lanes
from macau_explorer.engine.macau.links import CoordinateLink
from macau_explorer.engine.macau.problem import LANES, Features, Problem
from macau_explorer.engine.macau.spectral import SpectralLink
from macau_explorer.engine.macau.state import new_latents
from macau_explorer.engine.macau.summaries import Draws, Predictions, Weights
from tests.engine.macau import naive
from tests.engine.macau.screens import planted, shuffles

VALUES = np.random.default_rng(0).normal(size=(6, 9)) * (np.random.default_rng(1).random((6, 9)) < 0.7)
KINDS = {
    "dense": Features(VALUES),
    "sparse": Features(sp.csc_array(VALUES)),
    "shuffled": Features(VALUES, shuffles(6)),
    "picked": Features(VALUES, np.random.default_rng(2).integers(6, size=(5, LANES))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_draws_follow_the_exact_conditional(kind):
    features, rank, rng = KINDS[kind], 3, np.random.default_rng(0)
    x, latents = naive.lane_features(features, 6), new_latents(features.entities, rank)
    vectors = rng.normal(size=(LANES, features.entities, rank))
    latents.vectors[:], latents.mu[:rank], latents.precision[:] = from_lanes(vectors), 0.5, 3
    link = SpectralLink(features, latents)
    precision = 3 * x.mT @ x + 2 * np.eye(9)
    mean = np.linalg.solve(precision, 3 * x.mT @ (vectors - 0.5))
    whitened = []
    for _ in range(200):
        link.shrinkage[:] = 2
        link.draw(rng)
        link.shrinkage[:] = 2
        drawn = by_lane(link.sample(rng), rank)
        assert_allclose(by_lane(latents.unexplained, rank), vectors - x @ drawn, atol=1e-4)
        whitened.append((np.linalg.cholesky(precision).mT @ (drawn - mean)).mT.reshape(-1, 9))
    whitened = np.concatenate(whitened)
    assert_allclose(whitened.T @ whitened / len(whitened), np.eye(9), atol=0.06)


def fit_with(method, monkeypatch):
    """More features than entities, on both sides."""
    screen, rng = planted(16, 14), np.random.default_rng(0)
    targets = np.hstack([screen.targets, rng.random((16, 12)) < 0.1])
    pathways = np.hstack([screen.pathways, 0.3 * rng.normal(size=(14, 16))])
    new = Features(rng.normal(size=(10, 20)))
    weights, predictions, draws = Weights(), Predictions(Features(targets), new), Draws(50)
    monkeypatch.setattr(sampler, "_new_link", method)
    problem = Problem(screen.response, Features(targets), Features(pathways), rank=3, burn_in=200, kept=600)
    run_batch(problem, seed=[0], summaries=[weights, predictions, draws])
    return {
        "mean": weights.mean.mean(axis=(0, 1)),
        "spread": np.sqrt(weights.variance.mean(axis=(0, 1)) + weights.mean.var(axis=(0, 1))),
        "spread of draws": (draws.drug_link @ draws.line_link.mT).std(axis=0),
        "predictions": predictions.mean.mean(axis=0) - draws.offset,
    }


def test_whole_fits_agree_with_the_coordinate_wise_draw(monkeypatch):
    expected = fit_with(CoordinateLink, monkeypatch)
    for name, value in fit_with(SpectralLink, monkeypatch).items():
        assert np.linalg.norm(value - expected[name]) < 0.15 * np.linalg.norm(expected[name]), name


@pytest.mark.parametrize(
    ("features", "method"),
    [
        (Features(np.ones((10, 228))), CoordinateLink),
        (Features(np.ones((700, 600))), CoordinateLink),
        (Features(np.ones((10, 600, LANES))), CoordinateLink),
        (Features(np.ones((10, 600))), SpectralLink),
        (Features(np.ones((10, 600)), blocks=np.arange(600) % 2), CoordinateLink),
        (Features(sp.eye_array(20, 600, format="csr")), SpectralLink),
        (Features(sp.eye_array(21, 600, format="csr")), CoordinateLink),
        (Features(np.ones((21, 600))), SpectralLink),
    ],
)
def test_the_draw_is_chosen_by_shape(features, method, monkeypatch):
    monkeypatch.setattr(sampler, "_MOST_SPARSE_ROWS", 20)
    chains = sampler.Sampler(Problem(np.zeros((features.entities, 2)), features), [0])
    assert type(chains.links[0]) is method


def test_thousands_of_genes_predict_new_lines():
    screen, rng = planted(lines=80), np.random.default_rng(0)
    genes = screen.pathways @ rng.normal(size=(4, 3000)) / 3 + rng.normal(size=(80, 3000))
    predictions = Predictions(np.arange(80), Features(genes[:20]))
    problem = Problem(screen.response[:, 20:], Features(screen.targets), Features(genes[20:]), rank=10)
    run_batch(problem, seed=[0], summaries=[predictions])
    predicted, truth = (
        m - m.mean(axis=1, keepdims=True) for m in (predictions.mean.mean(0), screen.truth[:, :20])
    )
    assert np.corrcoef(predicted.ravel(), truth.ravel())[0, 1] > 0.85
