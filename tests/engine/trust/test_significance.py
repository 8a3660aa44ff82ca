import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.design import shuffled_within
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
    assert 0.4 < calibrated.p().mean(axis=None) < 0.65
    assert permuted(name, "published").p().mean(axis=None) < 0.3
