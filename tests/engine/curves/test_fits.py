import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from macau_explorer.engine.curves import hill
from macau_explorer.engine.curves.table import curves_of, fit_curves
from tests.engine.curves import planting
from tests.engine.curves.planting import DOSES, planted, true_areas, true_ic50s, wells

LINES = [f"L{number:02}" for number in range(40)]


@pytest.mark.parametrize(("noise", "area_error", "fold"), [(0, 0.001, 1.01), (0.05, 0.025, 1.5)])
def test_planted_areas_and_ic50s_are_recovered(noise, area_error, fold):
    truth = planted(list("ABCDE"), LINES)
    fits, expected = fit_curves(wells(truth, noise=noise)), true_ic50s(truth)
    assert np.quantile(abs(fits["area"] - true_areas(truth)), 0.98) < area_error
    ic50 = np.exp(curves_of(fits).half_way())
    clear = np.isfinite(expected) & (truth["floor"] < 0.4)
    assert np.quantile(abs(np.log(ic50 / expected)[clear]), 0.95) < np.log(fold)
    never = np.isnan(expected)
    assert never.sum() > 40
    assert (ic50[never] > DOSES[-1]).mean() > 0.9
    assert np.corrcoef(fits["area"][never], true_areas(truth)[never])[0, 1] > 0.98


def test_a_fit_is_as_good_as_scipys_own_bounded_robust_one_from_the_truth():
    truth = planted(["A"], LINES, seed=1)
    for (_, own), true in zip(wells(truth, noise=0.1).groupby("line"), truth.itertuples(), strict=True):
        x, y = np.log(own["dose"].to_numpy()), own["viability"].to_numpy()

        def errors(curve, x=x, y=y):
            return planting.viability(np.exp(x), np.exp(curve[0]), *curve[1:]) - y

        start = [np.log(true.ec50), true.slope, true.floor]
        twin = least_squares(errors, start, bounds=hill.bounds(x), loss="soft_l1", f_scale=hill.OUTLYING)
        loss = (hill.OUTLYING * np.hypot(hill.OUTLYING, errors(hill.fit(x, y))) - hill.OUTLYING**2).sum()
        assert loss <= 1.01 * twin.cost


def test_lines_that_had_different_doses_get_areas_over_one_range():
    truth = planted(["A"], LINES)
    mixed = pd.concat([wells(truth[:20], DOSES[:-2], noise=0), wells(truth[20:], DOSES[2:], noise=0)])
    fits = fit_curves(mixed)
    [[low, high]] = fits[["area_from", "area_to"]].drop_duplicates().to_numpy()
    assert high == pytest.approx(DOSES[-3])
    np.testing.assert_allclose(fits["area"], true_areas(truth, low, high), atol=0.005)


def test_one_short_curve_is_left_out_and_does_not_narrow_the_others():
    truth = planted(["A"], LINES).assign(ec50=1.0)
    fits = fit_curves(pd.concat([wells(truth[:1], DOSES[:4]), wells(truth[1:])]))
    assert fits["area_to"].to_numpy() == pytest.approx(DOSES[-1])
    assert (fits["flag"][0], fits["area"].isna().sum()) == ("out of range", 1)


def test_flags_and_one_failed_well():
    ordinary = planting.viability(DOSES, 0.1, 1, 0)
    shapes = {
        "": ordinary,
        "flat": np.ones(9),
        "poor fit": np.resize([1, 0.3], 9),
        "too few doses": np.where(DOSES > 2, ordinary, np.nan),
    }
    cases = [
        *shapes.items(),
        ("flat", np.full(9, 0.05)),
        ("poor fit", 2 - ordinary),
        ("poor fit", [0, *ordinary[1:]]),
    ]
    rows = [
        pd.DataFrame({"drug": "A", "line": line, "dose": DOSES, "viability": values})
        for line, (_, values) in zip(LINES, cases, strict=False)
    ]
    fits = fit_curves(pd.concat(rows).dropna())
    assert list(fits["flag"]) == [flag for flag, _ in cases]
    assert fits["area"].to_numpy() == pytest.approx(
        [0.5, 1, fits["area"][2], np.nan, 0.05, 1, 0.5], abs=0.02, nan_ok=True
    )


@given(
    st.lists(
        st.tuples(st.floats(-25, 15), st.floats(-1, 5)),
        min_size=3,
        max_size=12,
        unique_by=lambda well: round(well[0], 3),
    )
)
def test_any_wells_give_an_area_between_0_and_1_in_any_order(points):
    x, values = np.array(points).T
    table = pd.DataFrame({"drug": "A", "line": "B", "dose": np.exp(x), "viability": values})
    fits = fit_curves(table)
    assert -1e-9 <= fits["area"][0] <= 1 + 1e-9
    pd.testing.assert_frame_equal(fit_curves(table[::-1]), fits)
