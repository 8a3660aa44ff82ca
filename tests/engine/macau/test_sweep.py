"""The compiled sweep against its plain twin, draw for draw, on the same random numbers."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from macau_explorer.engine.macau import observations
from macau_explorer.engine.macau.columns import draw_link
from macau_explorer.engine.macau.latents import draw_latents
from macau_explorer.engine.macau.layout import by_lane
from macau_explorer.engine.macau.prior import draw_prior
from macau_explorer.engine.macau.problem import LANES, Features, Problem
from macau_explorer.engine.macau.sampler import Sampler
from tests.engine.macau import naive
from tests.engine.macau.screens import planted, shuffles


def after(problem, sweeps):
    sampler = Sampler(problem, [1])
    twin = naive.Chains(problem, sampler.scratch.streams)
    sampler.advance(sweeps)
    for _ in range(sweeps):
        twin.sweep()
    return sampler, twin


def assert_same(sampler, twin):
    rank, close = sampler.rank, {"rtol": 2e-3, "atol": 2e-3}
    for side, expected in zip(sampler.sides, (twin.drugs, twin.lines), strict=True):
        assert_allclose(by_lane(side.latents.vectors, rank), expected.vectors, **close)
        assert_allclose(by_lane(side.latents.unexplained, rank), expected.unexplained(), **close)
        assert_allclose(side.latents.mu[:rank].T, expected.mu, **close)
        assert_allclose(side.latents.precision[:rank].T, expected.precision, **close)
        assert_allclose(by_lane(side.columns.link, rank), expected.link, **close)
        assert_allclose(by_lane(side.columns.shrinkage, rank), expected.shrinkage, **close)
        assert not by_lane(side.latents.vectors, len(side.latents.mu))[..., rank:].any()
    assert_allclose(sampler.likelihood.alpha[0], twin.alpha, **close)


@pytest.fixture
def warm():
    return after(planted(120, 70).problem(rank=12), 2)


def test_latents(warm):
    sampler, twin = warm
    drugs, lines = sampler.sides
    assert len(drugs.seen.gram_source) > 1
    assert set(drugs.seen.deviation_sign) == {-1, 1}
    draw_latents(
        drugs.seen,
        drugs.latents,
        lines.latents.vectors,
        sampler.likelihood.alpha,
        sampler.likelihood.error,
        sampler.scratch,
    )
    naive.draw_latents(twin.y, twin.drugs, twin.lines.vectors, twin.alpha, twin.streams)
    assert_same(sampler, twin)


def test_prior(warm):
    sampler, twin = warm
    draw_prior(sampler.sides[1].latents, sampler.scratch)
    naive.draw_prior(twin.lines, twin.streams)
    assert_same(sampler, twin)


def test_link(warm):
    sampler, twin = warm
    draw_link(sampler.sides[0].columns, sampler.sides[0].latents, sampler.scratch)
    naive.draw_link(twin.drugs, twin.streams)
    assert_same(sampler, twin)


@pytest.mark.parametrize("rank", [1, 12, 30])
def test_independent_dimensions(rank):
    assert_same(*after(replace(planted(30, 21).problem(rank=rank), independent_dimensions=True), 3))


@pytest.mark.parametrize("deviations", [1, 60])
def test_strips_change_no_draw(deviations, monkeypatch):
    monkeypatch.setattr(observations, "_STRIP_DEVIATIONS", deviations)
    sampler, twin = after(planted(90, 50).problem(rank=12), 2)
    assert all(len(side.seen.strip_start) > 3 for side in sampler.sides)
    assert_same(sampler, twin)
    assert_allclose(sampler.likelihood.error[0], twin.error, rtol=1e-3)


def test_default_rank():
    assert_same(*after(planted(30, 21).problem(rank=None), 2))


@st.composite
def features(draw, entities, rng):
    kind = draw(st.sampled_from(["absent", "dense", "sparse", "by lane", "shuffled", "picked"]))
    width = draw(st.integers(0, 5))
    values = rng.normal(size=(entities, width, LANES)) * (rng.random((entities, width, LANES)) < 0.5)
    blocks = rng.choice([3, 7], width) if draw(st.booleans()) else None
    return {
        "absent": None,
        "dense": Features(values[..., 0], blocks=blocks),
        "sparse": Features(sp.csr_array(values[..., 0]), blocks=blocks),
        "by lane": Features(values, blocks=blocks),
        "shuffled": Features(values[..., 0], shuffles(entities), blocks),
        "picked": Features(
            sp.coo_array(values[..., 0]), rng.integers(entities, size=(entities, LANES)), blocks
        ),
    }[kind]


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, 30)), draw(st.integers(1, 30))
    response = 2.7 * rng.normal(size=shape)
    response[rng.random(shape) < draw(st.sampled_from([0, 0.1, 0.5, 0.95]))] = np.nan
    response[: draw(st.integers(0, shape[0])), : draw(st.integers(0, shape[1]))] = np.nan
    response[-1, -1] = 1
    sides = [draw(features(count, rng)) for count in shape]
    return Problem(
        response, *sides, rank=draw(st.integers(1, 11)), overrelaxation=draw(st.sampled_from([0, 0.8]))
    )


@given(problems())
def test_any_shape_pattern_and_kind_of_features(problem):
    sampler, twin = after(problem, 2)
    assert_same(sampler, twin)
    assert_allclose(sampler.likelihood.error[0], twin.error, rtol=1e-3, atol=1e-3)


def test_running_sums_do_not_drift():
    screen = planted()
    sampler = Sampler(screen.problem(kept=3000), [0])
    sampler.advance(3000)
    drugs, lines = (by_lane(side.vectors, 10).astype(float) for side in sampler.latents)
    error = np.nansum((screen.response - sampler.offset - drugs @ lines.mT) ** 2, axis=(1, 2))
    assert_allclose(sampler.likelihood.error[0], error, rtol=1e-3)
    explained = screen.targets @ by_lane(sampler.sides[0].columns.link, 10)
    assert_allclose(by_lane(sampler.latents[0].unexplained, 10), drugs - explained, atol=1e-3)
