import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine.biomarkers.ordering import both_ends
from macau_explorer.engine.correlation import correlate_with_each


def test_a_line_whose_measurement_contradicts_the_ranking_comes_after_one_with_none():
    ranking = pd.Series(range(8, 0, -1), list("abcdefgh"))
    measured = pd.Series({"a": -3, "c": 5, "d": 0.1, "e": 0, "f": 0.2, "g": -4, "h": 6})
    assert both_ends(ranking, 2).index.tolist() == list("abgh")
    assert both_ends(ranking, 1, measured).index.tolist() == list("cg")
    assert both_ends(ranking, 2, measured).index.tolist()[:2] == list("bc")


@given(st.lists(st.floats(-3, 3) | st.just(np.nan), max_size=20), st.integers(1, 12), st.booleans())
def test_the_ends_are_of_one_size_and_never_meet(values, each, is_measured):
    ranking = pd.Series(values, dtype=float)
    chosen = both_ends(ranking, each, ranking[::-1].set_axis(ranking.index) if is_measured else None)
    high, low = (ranking[chosen.index[chosen["is_high"] == end]] for end in (True, False))
    assert len(high) == len(low) == min(each, ranking.count() // 2)
    assert chosen.index.is_unique
    assert chosen.empty or high.min() >= low.max()


@given(st.integers(0, 100))
def test_correlations_with_gaps_are_those_of_pandas(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(30, 5))).mask(rng.random((30, 5)) < 0.2)
    assert np.allclose(correlate_with_each(table[0], table)["r"], table.corr()[0])
