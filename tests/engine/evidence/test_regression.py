import numpy as np
import pytest
from scipy import stats

from macau_explorer.engine.evidence.regression import Regression, Scores, p_value
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.fitting.design import shuffled_within
from tests.engine.evidence import naive

CODES = np.random.default_rng(0).permutation(np.repeat(np.arange(4), [30, 20, 9, 1]))


def drawn(seed):
    """Correlated features, and scores with heavy tails, unequal weights and gaps. Strata differ in both."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(len(CODES), 3)) + rng.normal(size=(len(CODES), 1)) + CODES[:, None]
    values = rng.standard_t(3, (len(CODES), 4)) + 0.4 * features[:, :1] - 2 * CODES[:, None]
    return features, Scores(values, rng.choice([0, 1, 1.5, 2], values.shape))


@pytest.mark.parametrize("direct", [False, True])
def test_slopes_are_those_of_least_squares_with_a_dummy_for_each_stratum(direct):
    features, scores = drawn(1)
    regression = Regression(features, Strata(CODES), direct)
    slopes, errors = regression.slopes(scores)
    spread = np.sqrt(sum(np.var(features[c == CODES], axis=0) * (c == CODES).sum() for c in range(4)) / 56)
    for row, (y, weights) in enumerate(zip(scores.values.T, scores.weights.T, strict=True)):
        for held in [[0, 1, 2]] if direct else [[0], [1], [2]]:
            expected = naive.least_squares(y, weights, (features / spread)[:, held], CODES)
            np.testing.assert_allclose([slopes[row, held], errors[row, held]], expected[:2], rtol=1e-5)


def test_a_direct_p_is_the_t_test_on_normal_ranks():
    features, scores = drawn(2)
    z = Regression(features, Strata(CODES), direct=True).z(scores)
    for row, (y, weights) in enumerate(zip(scores.values.T, scores.weights.T, strict=True)):
        slopes, errors, freedom = naive.least_squares(
            naive.normal_ranks(y, weights, CODES), weights, features, CODES
        )
        np.testing.assert_allclose(stats.norm.sf(z[row]), stats.t.sf(slopes / errors, freedom), rtol=1e-5)


def test_a_total_p_is_that_of_shuffling_within_strata():
    features, scores = drawn(3)
    p = p_value(Regression(features, Strata(CODES)).z(scores))[:, 0]
    shuffles = features[shuffled_within(CODES, np.random.default_rng(0), 100_000), 0]
    for row, (y, weights) in enumerate(zip(scores.values.T, scores.weights.T, strict=True)):
        weighted = (
            weights
            * Strata(CODES).centred(naive.normal_ranks(y, weights, CODES)[:, None], weights[:, None])[:, 0]
        )
        expected = np.mean(abs(weighted @ shuffles) >= abs(weighted @ features[:, 0]))
        assert p[row] == pytest.approx(expected, rel=0.25, abs=2e-4)


@pytest.mark.parametrize("direct", [False, True])
def test_chosen_cells_are_those_of_the_whole_table(direct):
    features, scores = drawn(4)
    features[:, 1] = scores.values[:, 1] + 2 * CODES > 2
    regression, columns = Regression(features, Strata(CODES), direct), np.array([2, 1, 0, 1])
    np.testing.assert_allclose(
        regression.z(scores, columns), regression.z(scores)[range(4), columns], rtol=1e-4
    )


@pytest.mark.parametrize("direct", [False, True])
def test_a_feature_that_varies_only_between_strata_is_not_tested(direct):
    features, scores = drawn(5)
    features[:, 1], features[:, 2] = CODES / 7, CODES == 1
    z = Regression(features, Strata(CODES), direct).z(scores)
    assert np.isfinite(z[:, 0]).all()
    assert np.isnan(z[:, 1:]).all()
