import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.api.work import computed
from macau_explorer.engine.fitting.cohort import select_cohort
from macau_explorer.engine.jobs import store
from macau_explorer.engine.synergy import delta_pa
from macau_explorer.engine.synergy.chance import ChanceTask, passing_by_chance
from macau_explorer.engine.synergy.enrichment import enrichment
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.synergy.similarity import eligible_pairs
from macau_explorer.engine.synergy.stratification import (
    StratifySpec,
    against_measured,
    chosen_combinations,
    derive,
    rank,
    screen_scores,
)
from macau_explorer.engine.synergy.threshold_tuning import GRID, tune
from tests.lab import QUICK, fitted, stored

PROFILE = pd.Series({"a": 1.0, "b": 0.8, "c": 0.6, "d": 0.5, "e": 0.1, "f": -0.3, "g": -0.9})


@pytest.fixture
def fit():
    return fitted(dataset="demo", tissue="skin", **QUICK)


@pytest.mark.parametrize("max_targets", [None, 1])
def test_pairs_are_those_that_two_drugs_can_test_apart(demo, max_targets):
    targets = demo.dataset.targets.copy()
    targets["twin"], targets["nested"] = targets["MEK1"], targets["EGFR"] * (np.arange(len(targets)) < 60)
    fit = fitted(dataset=stored(demo.dataset, drug_features={"targets": targets}), tissue="skin", **QUICK)
    usable = targets[targets.sum(axis=1) <= (max_targets or 99)]
    drugs = {target: set(usable.index[usable[target] > 0]) for target in targets}
    expected = {
        (a, b) for a, b in itertools.combinations(targets, 2) if drugs[a] - drugs[b] and drugs[b] - drugs[a]
    }
    table = eligible_pairs([fit], max_targets=max_targets).table()
    assert set(zip(table["target_a"], table["target_b"], strict=True)) == expected
    assert not expected & {("MEK1", "twin"), ("EGFR", "nested")}
    for row in table.iloc[::20].itertuples():
        assert row.similarity == pytest.approx(
            fit.weights.loc[row.target_a].corr(fit.weights.loc[row.target_b]), abs=1e-5
        )
        assert set(row.drugs_a.split("; ")) <= drugs[row.target_a] - drugs[row.target_b]
        positions = fit.targets.get_indexer([row.target_a, row.target_b])
        drawn = [np.corrcoef(draw[positions])[0, 1] for draw in fit.draws]
        low, high = np.quantile(drawn, [0.025, 0.975])
        assert [row.low, row.high] == pytest.approx(
            [min(low, row.similarity), max(high, row.similarity)], abs=0.05
        )


def test_the_top_of_the_ranking_is_found_without_weighing_every_pair(fit, monkeypatch):
    pairs = eligible_pairs([fit])
    monkeypatch.setattr("macau_explorer.engine.synergy.similarity._MOST_WEIGHED", len(pairs) // 8)
    pd.testing.assert_frame_equal(pairs.table(7), pairs.table().head(7))
    shortlist = pairs.drug_pairs()
    assert len({frozenset(drugs) for drugs in shortlist[["drug_a", "drug_b"]].to_numpy()}) == len(shortlist)
    assert pairs.table().at[0, "drugs_b"].startswith(shortlist.at[0, "drug_b"])


def test_chance_passes_are_those_of_an_ordinary_fit_of_shuffled_lines(demo):
    options = {"tissue": "skin", "chains": 32, "sweeps": 60}
    fit = fitted(dataset="demo", **options)
    counts, task = computed(passing_by_chance, eligible_pairs([fit]), 0.7), ChanceTask(spec=fit.spec)
    lines = select_cohort(fit.spec).response.columns
    shuffled = demo.dataset.pathways.loc[lines[task.shuffles(lines)[0]]].set_axis(lines)
    plain = fitted(dataset=stored(demo.dataset, line_features={"pathways": shuffled}), **options)
    null = store.find(task)[fit.layer("direct").key("weight")][0]
    # A single chain reaches 0.97.
    assert np.corrcoef(null.ravel(), plain.weights.to_numpy().ravel())[0, 1] > 0.995
    assert counts[0] == pytest.approx((abs(eligible_pairs([plain]).similarity) >= 0.7).sum(), rel=0.25)


@pytest.mark.parametrize(
    ("profile", "options", "expected"),
    [
        (PROFILE, {"threshold": 0.7}, "ab"),
        (PROFILE, {"threshold": 0.1}, "abc"),
        (PROFILE, {"threshold": 1}, "a"),
        (-PROFILE, {"threshold": 0.7}, "g"),
        (-PROFILE, {"threshold": 0}, "gf"),
        (PROFILE, {"threshold": 1, "known": ["c"]}, "abc"),
        (PROFILE, {"threshold": 1, "known": ["e"]}, "abe"),
        (PROFILE, {"threshold": 1, "known": ["f"]}, "a"),
        (PROFILE, {"threshold": 0.5, "significant": ["c"]}, "ac"),
    ],
)
def test_groups(profile, options, expected):
    assert "".join(delta_pa.group(profile, **options)) == expected


@given(st.integers(0, 2**32 - 1))
def test_the_formula_is_what_it_says(seed):
    values = pd.DataFrame(np.random.default_rng(seed).normal(size=(5, 6)), columns=list("abcmnz")).assign(
        z=np.nan
    )
    first, second = (delta_pa.Formula(model, ("a", "b"), ("c",), ("m",), ("n",)) for model in (1, 2))
    assert str(first) == "Delta PA = mean(a, b) − c + m − n"
    assert str(second) == "Delta PA = c − mean(a, b) − m + n"
    assert np.allclose(first.apply(values), values.eval("(a + b) / 2 - c + m - n"))
    assert np.allclose(second.apply(values), -first.apply(values))


@pytest.mark.parametrize(("targets", "model"), [(("AKT1", "MTOR"), 1), (("AKT1", "PARP1"), 2)])
def test_the_rule_finds_the_planted_mechanism_and_predicts_synergy(fit, targets, model):
    spec = StratifySpec(**dict(fit.spec), targets=targets)
    derived = derive(spec, fit)
    assert derived.model == model
    lines = against_measured(spec, derived.formula, measured_in(spec, "demo-combinations"))
    assert lines["delta_pa"].corr(lines["observed"]) > 0.3
    ranked = rank(spec, derived.formula)
    assert ranked["delta_pa"].is_monotonic_decreasing
    assert np.allclose(ranked["delta_pa"][lines.index], lines["delta_pa"])


def test_two_drugs_stand_for_their_targets_and_unrelated_ones_are_undetermined(fit, demo):
    drugs = tuple(demo.dataset.targets[target].idxmax() for target in ("MDM2", "JAK2"))
    derived = derive(StratifySpec(**dict(fit.spec), drugs=drugs), fit)
    assert list(derived.weights.index) == ["MDM2", "JAK2"]
    assert derived.model is None


def test_enrichment_is_the_mean_of_the_three_highest_scores(fit):
    measured = measured_in(fit.spec, "demo-combinations")
    table = enrichment([fit], measured)
    scores, hits = measured.screen.scores, measured.screen.targets.idxmax(axis=1)
    in_pair = (scores["drug_a"].map(hits) + scores["drug_b"].map(hits)).isin(["AKT1MTOR", "MTORAKT1"])
    expected = scores["score"][in_pair & scores["line"].str.startswith("SKIN")].nlargest(3).mean()
    assert table.set_index(["target_a", "target_b"]).at[("AKT1", "MTOR"), "synergy"] == pytest.approx(
        expected
    )
    assert table["similarity"].abs().corr(table["synergy"]) > 0.5


def test_tuning_scores_each_threshold_as_the_page_would_and_leaves_the_pair_out(fit):
    measured = measured_in(fit.spec, "demo-combinations")
    tuning = tune(fit.spec, measured)
    position = tuning.pairs.index(("AKT1", "MTOR"))
    spec = StratifySpec(
        **dict(fit.spec), targets=("AKT1", "MTOR"), sensitive_threshold=0.5, resistant_threshold=0.9
    )
    lines = against_measured(spec, derive(spec, fit).formula, measured)
    assert len(screen_scores(spec, measured)) == 40
    assert tuning.r[position, 0, 4] == pytest.approx(lines["delta_pa"].corr(lines["observed"]), abs=1e-4)
    others = np.delete(tuning.r, position, axis=0).mean(axis=0)
    tuning.r[position, -1, -1] = 1e6
    sensitive, resistant = tuning.best(without=tuning.combinations[position])
    assert others[GRID.index(sensitive), GRID.index(resistant)] == others.max()


def test_a_target_with_no_measured_drug_is_not_ranked(demo):
    response = demo.dataset.response.copy()
    response.loc[demo.dataset.targets["PLK1"] > 0, demo.dataset.lines.tissue == "skin"] = np.nan
    table = eligible_pairs(
        [fitted(dataset=stored(demo.dataset, response=response), tissue="skin", **QUICK)]
    ).table()
    assert {*table["target_a"], *table["target_b"]} == set(demo.dataset.targets) - {"PLK1"}


def test_two_drugs_are_checked_against_their_own_combination(fit):
    measured = measured_in(fit.spec, "demo-combinations")
    by_drugs = StratifySpec(**dict(fit.spec), drugs=("SIM-0021", "SIM-0001"))
    by_name = StratifySpec(**dict(fit.spec), combinations=("SIM-0021.SIM-0001",))
    assert (
        chosen_combinations(by_drugs, measured)
        == chosen_combinations(by_name, measured)
        == ["SIM-0001.SIM-0021"]
    )
