import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence import cells
from macau_explorer.engine.fitting.design import shuffled_within
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.trust.significance import PermutationTask, directional_p, pooled_p
from tests.lab import fitted, stored

seeds = st.integers(0, 2**32 - 1)


def permuted(dataset, null="lines"):
    fit = fitted(dataset=dataset, tissue="skin", sweeps=200)
    task = PermutationTask(spec=fit.spec, permutations=100, null=null)
    runner.run(task)
    return task.find(fit)


@given(seeds, st.integers(1, 40))
def test_p_values_match_their_plain_definitions(seed, count):
    rng = np.random.default_rng(seed)
    observed, nulls = (
        rng.normal(size=(2, 3, 4)),
        rng.normal(size=(count, 2, 3, 4)) * rng.uniform(0.1, 3, (3, 4)),
    )
    batches = [nulls[start : start + 16] for start in range(0, count, 16)]
    pooled, directional = pooled_p(observed, lambda: batches), directional_p(observed, batches)
    rms = np.sqrt((np.concatenate([observed[None], nulls]) ** 2).mean(axis=0))
    for cell in np.ndindex(observed.shape):
        pool = abs(nulls / rms)[:, cell[0]]
        assert pooled[cell] == (1 + (pool >= abs(observed[cell]) / rms[cell]).sum()) / (1 + pool.size)
        sign = np.sign(observed[cell])
        assert directional[cell] == np.mean([sign * null[cell] > sign * observed[cell] for null in nulls])


@given(seeds, st.lists(st.sampled_from("abc"), min_size=1, max_size=30))
def test_shuffles_are_permutations_within_groups(seed, labels):
    groups = np.array(labels)
    for order in shuffled_within(groups, np.random.default_rng(seed), 3).T:
        assert sorted(order) == list(range(len(groups)))
        assert (groups[order] == groups).all()


def test_planted_effects_are_found(demo):
    test, planted = permuted("demo"), demo.weights["skin"]
    found = test.q() < 0.2
    assert found[planted.abs() >= 0.7].stack().dropna().mean() >= 0.7
    assert (planted.to_numpy()[found] != 0).mean() >= 0.6
    assert test.q("total").at["MDM2", "p53"] < 0.2


def test_only_the_published_null_finds_much_where_there_is_nothing():
    name = stored(simulate(shared=0, own=0, seed=3).dataset)
    calibrated = permuted(name)
    assert (calibrated.q() < 0.2).sum(axis=None) <= 2
    assert (calibrated.p() < 0.05).mean(axis=None) < 0.05
    assert permuted(name, "published").p().mean(axis=None) < 0.3


def test_differences_between_subtypes_are_not_confirmed():
    dataset = simulate(shared=0, own=0, seed=3, subtypes=2, subtype_shift=2).dataset
    unlabelled = permuted(stored(dataset, "unlabelled", own_subtypes=dataset.lines.tissue))
    assert (unlabelled.q("total") < 0.1).sum(axis=None) > 20
    labelled = permuted(stored(dataset, own_subtypes=dataset.subtypes))
    assert not (labelled.q("total") < 0.1).any(axis=None)


@pytest.mark.parametrize("effect", ["direct", "total"])
def test_a_weight_is_confirmed_only_as_far_as_the_measurements_agree(demo, effect):
    # The drugs of one target become copies of one compound, which the evidence test leaves out.
    drugs = demo.dataset.drugs
    drugs = drugs.assign(compound=drugs["compound"].mask(demo.dataset.targets["MDM2"] > 0, "one"))
    test = permuted(stored(demo.dataset, drugs=drugs))
    p, weights = test.p(effect), test.fit.effect(effect).weight
    evidence = cells.evidence_for(test.fit.spec, effect)
    assert weights.at["MDM2", "p53"] > 0.3
    assert (p.loc["MDM2"] == 1).all()
    assert not (p < evidence.p.reindex_like(p)).any(axis=None)
    opposed = (evidence.effect.reindex_like(p) * weights < 0).to_numpy()
    assert set(p.to_numpy()[opposed]) == {1}


@pytest.mark.parametrize(("null", "results", "batches"), [("lines", 4, 2), ("published", 1, 1)])
def test_only_the_default_null_is_named_after_the_subtypes_and_the_evidence(
    null, results, batches, monkeypatch
):
    dataset = simulate(subtypes=2).dataset
    ids = []
    for name, subtypes in (("split", dataset.subtypes), ("whole", dataset.lines.tissue)):
        task = PermutationTask(spec=FitSpec(dataset=stored(dataset, name, own_subtypes=subtypes)), null=null)
        for version in (1, 2):
            monkeypatch.setattr(cells, "VERSION", version)
            ids.append((task.id, task.batches_id))
    assert [len(set(column)) for column in zip(*ids, strict=True)] == [results, batches]
