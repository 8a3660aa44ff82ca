import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence.cells import Evidence, evidence_for
from macau_explorer.engine.evidence.differences import differences
from macau_explorer.engine.evidence.study import study
from macau_explorer.engine.fitting.spec import FitSpec
from tests.engine.evidence.planting import Variant, planted, random_effects, shuffled, without_signal

SMALL = simulate(seed=5, tissues={"breast": 40, "skin": 30}, drugs=32, targets=10, subtypes=2).dataset
TESTS = st.sampled_from([(PATHWAYS, "total"), (PATHWAYS, "direct"), (MUTATIONS, "total")])
SEEDS = st.integers(0, 2**16)
few_examples = settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])


def z_of(test, **fields):
    variant = Variant(SMALL, **fields)
    evidence = evidence_for(variant.spec(line_features=test[0]), test[1])
    return evidence.table(evidence.z).sort_index().sort_index(axis=1)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one, other, atol=2e-3)


@few_examples
@given(TESTS, SEEDS)
def test_the_order_of_lines_drugs_targets_and_features_does_not_matter(test, seed):
    def mixed(table):
        return table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)

    response = mixed(SMALL.response)
    changed = {
        "response": response,
        "drugs": SMALL.drugs.loc[response.index],
        "lines": mixed(SMALL.lines),
        "drug_features": {TARGETS: mixed(SMALL.targets).loc[response.index]},
        "line_features": {kind: mixed(table) for kind, table in SMALL.line_features.items()},
    }
    assert_same(z_of(test, **changed), z_of(test))


@few_examples
@given(TESTS, SEEDS)
def test_the_units_of_drugs_and_pathways_do_not_matter(test, seed):
    rng = np.random.default_rng(seed)
    response = SMALL.response * 10 ** rng.uniform(-3, 3, (32, 1)) + rng.normal(0, 10, (32, 1))
    pathways = SMALL.pathways * 10 ** rng.uniform(-3, 3, 11) + rng.normal(0, 10, 11)
    assert_same(
        z_of(test, response=response, line_features={**SMALL.line_features, PATHWAYS: pathways}), z_of(test)
    )


@few_examples
@given(TESTS, SEEDS)
def test_a_subtypes_own_level_of_each_drug_does_not_matter(test, seed):
    codes = pd.factorize(SMALL.strata[SMALL.response.columns])[0]
    shifts = np.random.default_rng(seed).normal(0, 5, (32, 4))[:, codes]
    assert_same(z_of(test, response=SMALL.response + shifts), z_of(test))


@few_examples
@given(TESTS)
def test_reversed_responses_reverse_every_z(test):
    assert_same(z_of(test, response=-SMALL.response), -z_of(test))


def test_the_simulators_effects_are_found_and_little_else():
    true, false, effects = 0, 0, 0
    for seed in range(5):
        simulation = simulate(seed=seed, own=0)
        screen = Variant(simulation.dataset)
        evidence = evidence_for(screen.spec(), "direct")
        signs, truth = (
            evidence.table(np.sign(evidence.z) * evidence.found),
            np.sign(simulation.weights["skin"]),
        )
        right = (signs * truth > 0).sum(axis=None)
        true, false, effects = (
            true + right,
            false + evidence.found.sum() - right,
            effects + truth.abs().sum(axis=None),
        )
    assert true > 0.9 * effects
    assert false < 0.12 * (true + false)


@pytest.mark.parametrize("drugs", [12, 24])
def test_a_screen_of_few_drugs_passes_no_effect_on_to_the_others(drugs):
    blank = Variant(simulate(shared=0, own=0, drugs=drugs, targets=4).dataset)
    selective = blank.data.targets.mul(blank.data.targets.sum(axis=1) == 1, axis=0)
    blank = Variant(blank.data, drug_features={TARGETS: selective})
    screen = planted(blank, [("AKT1", "p53", 1.5, None)])
    evidence = evidence_for(screen.spec())
    z = evidence.table(evidence.plain)["p53"]
    assert z["AKT1"] > 8
    assert z.drop("AKT1").abs().max() < 3


@pytest.mark.parametrize(("kind", "direct"), [(PATHWAYS, False), (PATHWAYS, True), (MUTATIONS, False)])
def test_shuffled_features_seldom_give_a_find(gdsc_results, kind, direct):
    real = study(FitSpec(dataset="gdsc", tissue="bone", line_features=kind), direct=direct)
    rng, strata = np.random.default_rng(0), gdsc_results.strata[real.features.index]
    screens = [real.with_features(shuffled(real.features, strata, rng), direct=direct) for _ in range(100)]
    assert sum(Evidence.of(screen).found.any() for screen in screens) <= 16


def test_what_separates_gliomas_from_neuroblastomas_is_no_evidence(gdsc_results):
    blank = without_signal(gdsc_results, np.random.default_rng(0))
    brain = blank.spec(tissue="brain")
    assert evidence_for(brain, within_subtype=False).found.sum() > 50
    assert evidence_for(brain).found.sum() <= 1


def test_effects_planted_in_real_responses_are_found(gdsc_results):
    rng = np.random.default_rng(0)
    blank = without_signal(gdsc_results, rng)
    effects = random_effects(blank, rng, 20, 0.4)
    screen = planted(blank, effects)
    evidence = evidence_for(screen.spec(), "direct")
    found = [
        evidence.q.loc[target, feature] < 0.1 and evidence.effect.loc[target, feature] * size > 0
        for target, feature, size, _ in effects
    ]
    assert sum(found) >= 17
    assert evidence.found.sum() - sum(found) <= 4


@pytest.mark.parametrize("seed", range(3))
def test_a_target_that_only_shares_drugs_is_no_find_on_any_pathway(gdsc_results, seed):
    screen = planted(without_signal(gdsc_results, np.random.default_rng(seed)), [("EGFR", "MAPK", 0.6, None)])
    evidence = evidence_for(screen.spec())
    assert evidence.q.loc["EGFR", "MAPK"] < 1e-10
    assert evidence.table(evidence.plain).loc["ERBB2", "MAPK"] > 5
    assert not evidence.table(evidence.found).loc["ERBB2"].any()
    assert evidence.table(evidence.shadowed).loc["ERBB2", "MAPK"]
    assert evidence.table(evidence.claimant).loc["ERBB2", "MAPK"] == evidence.groups["EGFR"]


def test_tissues_differ_where_an_effect_is_one_tissues_own(gdsc_results):
    effects = [("MEK1", "p53", 0.8, "lung_NSCLC"), ("EGFR", "Hypoxia", 0.3, None)]
    screen = planted(without_signal(gdsc_results, np.random.default_rng(0)), effects)
    table = differences(screen.spec()).set_index(["tissue", "target", "feature"])
    own = table.loc["lung_NSCLC", "MEK1", "p53"]
    assert own.q < 0.01
    assert own.low < 0.8 < own.high
    assert table.xs("EGFR", level="target")["q"].min() > 0.1
