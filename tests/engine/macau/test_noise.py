import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from macau_explorer.engine.macau.layout import BLOCK, by_lane, lane_array
from macau_explorer.engine.macau.noise import blocked_normal, draw_gamma, fill_normal, new_streams
from macau_explorer.engine.macau.packs import store
from macau_explorer.engine.macau.problem import LANES
from tests.engine.macau import naive


@numba.njit
def fill_gamma(streams, shape, draws):
    for row in range(len(draws)):
        store(draws, row, draw_gamma(streams, shape))


def test_normals_equal_the_exact_transform():
    streams, noise = new_streams(np.random.default_rng(0)), lane_array(202, BLOCK)
    expected = naive.Streams(streams).block(201)
    fill_normal(streams, noise, 201, 3)
    assert_allclose(noise[:201, :3].transpose(2, 0, 1), expected[..., :3], atol=3e-6)
    assert not noise[:, 3:].any()
    assert not noise[201].any()


def test_normals_are_normal_out_to_the_tails():
    draws = blocked_normal(np.random.default_rng(0), 10, 20_000).ravel()
    edges = np.concatenate([[-np.inf], np.linspace(-4, 4, 81), [np.inf]])
    expected = np.diff(stats.norm.cdf(edges)) * len(draws)
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 0.001


@pytest.mark.parametrize("power", [1, 2])
def test_no_lane_echoes_another_at_any_offset_of_dimension_or_row(power):
    draws = by_lane(blocked_normal(np.random.default_rng(0), 10, 3 * 4000), 10) ** power
    windows = draws.reshape(LANES, 4000, 30).transpose(0, 2, 1).reshape(-1, 4000)
    correlations = np.corrcoef(windows)[np.triu_indices(len(windows), 1)]
    assert np.abs(correlations).max() < 6 / np.sqrt(4000)


@pytest.mark.parametrize("shape", [0.5, 0.6, 1.0, 5.6, 114.1, 1e5, 5e6])
def test_gammas_follow_their_distribution(shape):
    draws = lane_array(5000)
    fill_gamma(new_streams(np.random.default_rng(0)), shape, draws)
    assert stats.kstest(draws.ravel().astype(float), stats.gamma(shape).cdf).pvalue > 0.001
