import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.fitting.scaling import remove_means, standardised

seeds, sizes = st.integers(0, 2**32 - 1), st.integers(1, 9)


@given(seeds, sizes, sizes, st.floats(0, 0.9))
def test_removing_means_equals_regression_on_indicators(seed, drugs, lines, missing):
    rng = np.random.default_rng(seed)
    values, groups = rng.normal(3, 2, (drugs, lines)), rng.integers(2, size=lines)
    values[rng.random(values.shape) < missing] = np.nan
    rows, columns = np.nonzero(np.isfinite(values))
    indicators = np.hstack([np.eye(2 * drugs)[2 * rows + groups[columns]], np.eye(lines)[columns]])
    expected = values.copy()
    expected[rows, columns] -= indicators @ np.linalg.lstsq(indicators, values[rows, columns])[0]
    np.testing.assert_allclose(remove_means(values, groups), expected, atol=1e-8)
    np.testing.assert_allclose(
        remove_means(np.array([values, 2 * values]), groups)[1], 2 * expected, atol=1e-8
    )


@given(seeds)
def test_z_scores_are_within_groups(seed):
    rng = np.random.default_rng(seed)
    table, groups = (
        pd.DataFrame(rng.normal(5, 3, (12, 3))).assign(constant=0.1),
        pd.Series(list("aaaabbbbbbbc")),
    )
    expected = (
        table.iloc[:, :3].groupby(groups).transform(lambda column: (column - column.mean()) / column.std())
    )
    np.testing.assert_allclose(standardised(table, groups), expected.fillna(0).assign(constant=0), atol=1e-5)


@given(seeds, st.integers(3, 40))
def test_correlations_match_scipys(seed, count):
    x, y = np.random.default_rng(seed).normal(size=(2, count))
    y[0] = y[1] if count > 3 else y[0]
    found, line = correlate([*x, np.nan], [*y, 1]), stats.linregress(x, y)
    expected = [count, line.rvalue, line.pvalue, line.slope, line.intercept, stats.spearmanr(x, y).statistic]
    np.testing.assert_allclose(
        [found.n, found.pearson, found.p, found.slope, found.intercept, found.spearman], expected, atol=1e-6
    )


def test_no_correlation_is_explained():
    assert "at least 3" in correlate([1, 2], [1, 2]).problem
    assert "does not vary" in correlate([0.1 + 0.2, 0.3, 0.3], [1, 2, 3]).problem
