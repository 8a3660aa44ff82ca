import numpy as np
import pandas as pd
import pytest

from macau_explorer.api.work import computed
from macau_explorer.engine.biomarkers.responses import feature_values, responses
from macau_explorer.engine.biomarkers.selection import clustered, top_targets
from macau_explorer.engine.biomarkers.tissues import AcrossTissues
from macau_explorer.engine.fitting.fit import read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.comparison import compare_with_evidence, firm_cells, shared_names
from tests.lab import QUICK, fitted, stored


def test_rankings_find_the_planted_shared_and_opposite_effects():
    across = AcrossTissues.of(computed(read_fits, FitSpec(dataset="demo", **QUICK).each_tissue()))
    assert ("MDM2", "p53") in across.ranked("highest").index[:3]
    assert ("ERBB2", "NFkB") in across.ranked("divergent").index[:2]
    assert ("ERBB2", "NFkB") not in across.ranked("conserved").index[:10]
    assert across.leading("MDM2", "") == ("MDM2", "p53")


def test_antagonistic_pairs_follow_the_papers_rule_on_the_fitted_scale():
    pairs = pd.MultiIndex.from_product([["T"], ["opposite", "lopsided", "small"]])
    weights = pd.DataFrame({"a": [0.25, 0.5, 0.1], "b": [0, 0, 0], "c": [-0.2, -0.1, -0.1]}, pairs)
    found = AcrossTissues(weights, weights.abs(), scale=2).antagonistic()
    assert found[["sensitive_tissue", "resistant_tissue"]].reset_index().to_numpy().tolist() == [
        ["T", "opposite", "a", "c"]
    ]


def test_top_targets_need_a_large_weight_and_neighbours_are_alike():
    weights = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (20, 3)))
    weights.loc[[2, 9, 15]] = [[1, 1, 0], [0, 0, -3], [1, 0, 0]]
    weights.loc[2, 1] = 0.005
    assert top_targets(weights)[0] == 9
    assert set(top_targets(weights)) == {2, 9, 15}
    order = clustered(weights)
    assert abs(order.get_loc(2) - order.get_loc(15)) == 1


def test_adjusted_responses_ignore_a_lines_general_sensitivity(demo):
    dataset = demo.dataset
    shift = 3 * dataset.pathways["p53"]
    spec, shifted = (
        FitSpec(dataset=name, tissue="skin")
        for name in ("demo", stored(dataset, response=dataset.response + shift))
    )
    drug = dataset.targets["MDM2"].idxmax()
    x = feature_values(spec, "p53")
    assert (x.mean(), x.std()) == pytest.approx((0, 1), abs=1e-5)
    assert responses(shifted, [drug], adjusted=False).iloc[0].corr(x) > 0.5
    slopes = [responses(each, [drug], adjusted=True).iloc[0].corr(x) for each in (spec, shifted)]
    assert slopes[0] == pytest.approx(slopes[1])
    assert slopes[0] < -0.5


def test_screens_are_compared_on_matched_targets(demo):
    renamed = demo.dataset.targets.rename(columns={"MEK1": "MAP2K1", "SRC": "unheard of"}).iloc[:, ::-1]
    other = stored(demo.dataset, drug_features={"targets": renamed})
    fits = tuple(fitted(dataset=name, tissue="skin", **QUICK) for name in ("demo", other))
    cells = compare_with_evidence(fits, "direct").set_index(["target", "pathway"])
    assert len(cells) == 29 * 11
    assert cells.at[("MEK1", "MAPK"), "other_weight"] == fits[1].weights.at["MAP2K1", "MAPK"]
    assert cells["weight"].corr(cells["other_weight"]) > 0.95
    assert cells.at[("MEK1", "MAPK"), "other_slope"] == pytest.approx(cells.at[("MEK1", "MAPK"), "slope"])
    assert shared_names(("KDR", "VEGFR2"), ("KDR",)) == {"KDR": "KDR"}
    tested = pd.DataFrame(
        {
            "slope": 1,
            "other_slope": [1, -1, 1, 1],
            "other_p": [0.01, 0.01, 0.2, 0],
            "q": [0, 0.01, 0.1, 0.3],
        }
    )
    assert firm_cells(tested, 0.2)["replicates"].tolist() == [True, False, False]
