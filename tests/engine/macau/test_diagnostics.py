import numpy as np
from numpy.testing import assert_allclose

from macau_explorer.engine.macau.diagnostics import split_rhat


def rhat(draws):
    return split_rhat(draws.mean(axis=-1), draws.var(axis=-1, ddof=1), draws.shape[-1])


def test_a_worked_example():
    # Half-chain means 2, 4, 2, 4 have variance 4/3, and each half has variance 1.
    draws = np.array([[[1.0, 2, 3], [3, 4, 5]], [[3, 2, 1], [5, 4, 3]]])
    assert_allclose(rhat(draws), np.sqrt(2 / 3 + 4 / 3))


def test_only_a_drift_or_a_stray_chain_raises_it():
    draws = np.random.default_rng(0).normal(size=(2, 4, 4, 500))
    draws[1, :, 1] += 2
    draws[:, 0, 2] += 2
    draws[:, :, 3] = 7
    steady, drifting, stray, constant = rhat(draws)
    assert steady < 1.01
    assert min(drifting, stray) > 1.3
    assert constant == 1
