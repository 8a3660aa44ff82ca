from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import macau_explorer as mx
from macau_explorer.engine import library
from macau_explorer.engine.data.simulation import simulate_combinations
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.library import formats
from macau_explorer.engine.synergy.markers import markers
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.synergy.pair_ranking import estimates, line_offsets
from macau_explorer.engine.synergy.stand_ins import stand_in
from tests.lab import stored

QUIET = {"progress": False}


@pytest.fixture
def lab(demo):
    """Stores the demo as a lab's own data set, and then any screen: its combinations with tables replaced."""
    stored(demo.dataset, "lab")

    def store(name, **tables):
        screen = replace(
            library.COMBINATIONS.load("demo-combinations"), name=name, title=name, simulated=False
        )
        formats.write_combinations(replace(screen, **tables), library.COMBINATIONS.root / name, provenance={})

    store.scores = simulate_combinations(demo).scores
    return store


def drawn(seed, *, pairs=600, lines=30):
    """Long-tailed true synergy, and scores on 2 to 30 lines."""
    rng = np.random.default_rng(seed)
    truth = 5 * rng.standard_t(3, pairs)
    scores = rng.normal(truth[:, None], 20, (pairs, lines))
    counts = rng.choice([2, 5, lines], (pairs, 1))
    return truth, np.where(
        rng.permuted(np.tile(np.arange(lines), (pairs, 1)), axis=1) < counts, scores, np.nan
    )


def test_intervals_hold_the_truth_and_luck_does_not_lead():
    truth, scores = drawn(0)
    table = estimates(scores)
    assert 0.92 < pd.Series(truth).between(table["low"], table["high"]).mean() < 0.99
    ours, plain = table["low"].nlargest(10).index, pd.Series(np.nanmean(scores, axis=1)).nlargest(10).index
    assert (table["lines"][plain] == 2).sum() >= 5
    assert (table["lines"][ours] == 2).sum() == 0
    assert truth[ours].mean() > truth[plain].mean()


def test_a_well_measured_pair_far_in_the_tail_keeps_its_synergy():
    scores = drawn(1)[1]
    scores[0] = np.random.default_rng(0).normal(250, 120, 30)
    assert estimates(scores)["synergy"][0] == pytest.approx(scores[0].mean(), rel=0.1)


def test_a_lone_pair_has_students_interval():
    scores = np.array([[3.0, 5, 1, 9, np.nan]])
    expected = stats.ttest_1samp(scores[0, :4], 0).confidence_interval()
    assert estimates(scores).loc[0, ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert estimates(scores[:, :1]).loc[0, ["low", "high"]].isna().all()


@given(st.integers(0, 2**32 - 1), st.floats(0.01, 100), st.floats(-50, 50))
def test_the_ranking_does_not_depend_on_the_unit(seed, factor, shift):
    scores = drawn(seed, pairs=40)[1]
    ends = ["low", "synergy", "high"]
    table, rescaled = (
        estimates(each - line_offsets(each))[ends] for each in (scores, factor * scores + shift)
    )
    assert np.allclose(rescaled, factor * table + shift)
    assert table["synergy"].between(table["low"], table["high"]).all()


def test_a_pair_gains_nothing_from_being_tried_in_lines_where_everything_is_synergistic():
    scores = np.random.default_rng(0).normal(size=(100, 20)) + np.repeat([30, 0], 10)
    scores[0, 10:] = scores[1, :10] = np.nan
    first, second = np.nanmean(scores - line_offsets(scores), axis=1)[:2]
    assert abs(first - second) < 2


def test_the_planted_pairs_lead_and_the_tables_have_the_screens_own_scores(demo, lab):
    pairs = mx.combinations("demo", "skin", **QUIET)
    planted = demo.weights["skin"].T.corr().abs()
    truth = [planted.at[a, b] for a, b in zip(pairs["targets_a"], pairs["targets_b"], strict=True)]
    assert pairs["synergy"].corr(pd.Series(truth)) > 0.9
    assert pairs["low"].is_monotonic_decreasing
    best = pairs.iloc[0]
    scores = lab.scores[lab.scores["line"].str.startswith("SKIN")]
    own = scores[scores[["drug_a", "drug_b"]].isin([best["drug_a"], best["drug_b"]]).all(axis=1)]
    assert (best["lines"], best["mean"]) == (len(own), pytest.approx(own["score"].mean()))
    assert best["best_lines"].split("; ") == own.nlargest(3, "score")["line"].tolist()
    lines = mx.combinations("demo", "skin", table="lines", **QUIET)
    assert sorted(lines["measured"]) == pytest.approx(sorted(scores["score"]))


def test_a_drug_and_a_target_narrow_the_list_and_change_no_number():
    everything = mx.combinations("demo", **QUIET)
    sides = everything[["targets_a", "targets_b"]]
    with_drug, with_target = (
        (everything[["drug_a", "drug_b"]] == "SIM-0001").any(axis=1),
        (sides == "MEK1").any(axis=1),
    )
    for options, kept in (
        ({"drug": "sim 0001"}, with_drug),
        ({"target": "MAP2K1"}, with_target),
        ({"drug": "SIM-0001", "target": "MEK1"}, with_drug & with_target),
    ):
        pd.testing.assert_frame_equal(
            mx.combinations("demo", **options, **QUIET), everything[kept].reset_index(drop=True)
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drug": "aspirin"}, "no such pair"),
        ({"tissue": "brian"}, "no tissue"),
        ({"mutation": "x"}, "no mutation"),
    ],
)
def test_a_refusal_names_its_cause(options, cause):
    with pytest.raises(mx.UserError, match=cause):
        mx.combinations("demo", **options, **QUIET)


def test_a_screen_without_targets_is_ranked_all_the_same(lab):
    lab("bare", targets=pd.DataFrame())
    ranked, usual = mx.combinations("lab", "skin", **QUIET), mx.combinations("demo", "skin", **QUIET)
    assert ranked["low"].tolist() == pytest.approx(usual["low"].tolist())


def test_screens_are_compared_by_rank_and_never_pooled(lab):
    lab("first")
    alone = mx.combinations("lab", "skin", screen="first", **QUIET)
    lab("upside-down", scores=lab.scores.assign(score=-1000 * lab.scores["score"]))
    renamed = lab.scores.assign(drug_a="x" + lab.scores["drug_a"], drug_b="x" + lab.scores["drug_b"])
    lab(
        "other-drugs",
        scores=renamed,
        targets=library.COMBINATIONS.load("first").targets.add_prefix("x", axis=0),
    )
    pairs = mx.combinations("lab", "skin", screen="first", **QUIET)
    pd.testing.assert_frame_equal(pairs[alone.columns], alone)
    assert np.allclose(pairs["percentile_upside-down"], 100 - pairs["percentile"])
    by_targets = pairs.groupby(
        [frozenset(row) for row in pairs[["targets_a", "targets_b"]].to_numpy()], sort=False
    )
    assert np.allclose(pairs["percentile_other-drugs"], by_targets["percentile"].transform("mean"))
    assert set(pairs["matched_other-drugs"]) == {"same targets"}
    screens = mx.combinations("lab", "skin", screen="first", table="screens", **QUIET).set_index("screen")
    assert screens.loc["upside-down", ["same_drugs", "same_drugs_spearman"]].tolist() == [
        264,
        pytest.approx(-1),
    ]


def test_a_planted_marker_is_found_for_its_pair_and_its_drug(demo, lab):
    scores = lab.scores.assign(score=np.random.default_rng(0).normal(0, 10, len(lab.scores)))
    drugs = scores[["drug_a", "drug_b"]]
    mutant = scores["line"].map(demo.dataset.line_features["mutations"]["KRAS_mut"])
    scores["score"] += 15 * mutant * drugs.isin(["SIM-0001", "SIM-0021"]).all(axis=1)
    scores["score"] -= (
        2 * scores["line"].map(demo.dataset.pathways["p53"]) * (drugs == "SIM-0006").any(axis=1)
    )
    lab("planted", scores=scores)
    found = mx.combinations("lab", screen="planted", table="markers", **QUIET).set_index(
        ["subject", "feature"]
    )
    pair, drug = found.loc["SIM-0001.SIM-0021", "KRAS_mut"], found.loc["SIM-0006", "p53"]
    assert pair["found"] & drug["found"]
    assert pair["low"] < 15 < pair["high"]
    assert drug["effect"] == pytest.approx(-2, abs=0.4)


def test_one_extreme_line_makes_no_markers_of_pairs_on_few_lines(demo):
    """Without normal ranks of the pathways, most of these screens have a find."""
    spec, rng = FitSpec(dataset="demo", tissue="skin"), np.random.default_rng(0)
    measured = measured_in(spec, "demo-combinations")
    few = rng.random(measured.synergy.shape) < 0.3
    measured = replace(measured, synergy=measured.synergy.where(few).dropna(how="all"))
    lines, strata = measured.synergy.columns, Strata(np.zeros(40, int))
    with_finds = 0
    for _ in range(30):
        noise = pd.DataFrame(np.exp(2 * rng.normal(size=(40, 11))), lines).add_prefix("p")
        with_finds += (markers(measured, noise, strata).query("level == 'pair'")["q"] < 0.1).any()
    assert with_finds <= 6


def test_a_screens_drugs_stand_in_for_a_pair():
    spec = FitSpec(dataset="demo", tissue="skin")
    assert stand_in(spec, [["AKT1"], ["MTOR"]], ["SIM-0031", "SIM-0051"]).drugs == ("SIM-0031", "SIM-0051")
    first, second = stand_in(spec, [["AKT1"], ["MTOR"]]).drugs
    assert set(spec.data().targets.loc[[first, second]].idxmax(axis=1)) == {"AKT1", "MTOR"}
    assert stand_in(spec, [["AKT1"], ["SRC"]]) is None


def test_lines_are_spelt_as_on_the_data_sets_other_pages(lab, demo):
    lines = library.COMBINATIONS.load("demo-combinations").lines
    lab("respelt", lines=lines.assign(name=lines["name"].str.lower()))
    table = mx.combinations("lab", "skin", screen="respelt", table="lines", **QUIET)
    assert table["name"].tolist() == demo.dataset.lines["name"][table["line"]].tolist()
