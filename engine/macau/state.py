"""The arrays that a batch of chains works on. Shapes leave out the last axis, which is the lanes."""

import math
from typing import NamedTuple

import numpy as np

from macau_explorer.engine.macau.layout import BLOCK, TILE, block_count, blocked_array, lane_array
from macau_explorer.engine.macau.observations import Observations

_FIRST_PRECISION = 10


class Latents(NamedTuple):
    """One side's latent vectors and their prior."""

    rank: int
    vectors: np.ndarray  # blocked, by entity
    unexplained: np.ndarray  # blocked: vectors - features @ link
    mu: np.ndarray  # (padded rank,)
    precision: np.ndarray  # (padded rank,)
    # A coordinate moves `reach` times as far as its conditional mean, with `jitter` times its conditional noise.
    reach: float
    jitter: float


class Scratch(NamedTuple):
    """Working space, shared by both sides. Kernels allocate nothing."""

    streams: np.ndarray  # the random generators
    noise: np.ndarray  # (rows, BLOCK)
    latent_noise: np.ndarray  # blocked, by entity; one block serves all in turn if no side has several strips
    grams: np.ndarray  # for each group, blocked by dimension
    residual: np.ndarray  # for each deviation of a strip
    pulls: np.ndarray  # (TILE, BLOCK)
    factor: np.ndarray  # blocked by dimension
    bartlett: np.ndarray  # blocked by dimension
    solved: np.ndarray  # (padded rank, BLOCK)
    everyone: np.ndarray  # 0, 1, 2, ...


def new_latents(entities: int, rank: int, overrelaxation: float = 0) -> Latents:
    padded = block_count(rank) * BLOCK
    precision = lane_array(padded)
    precision[:] = _FIRST_PRECISION
    vectors, unexplained = blocked_array(rank, entities), blocked_array(rank, entities)
    reach, jitter = 1.0 + overrelaxation, math.sqrt(1 - overrelaxation**2)
    return Latents(rank, vectors, unexplained, lane_array(padded), precision, reach, jitter)


def new_scratch(streams: np.ndarray, sides: list[Observations], features: int, rank: int) -> Scratch:
    padded = block_count(rank) * BLOCK
    entities = max(int(side.tiles.max()) + 1 for side in sides)
    strips = [np.diff(side.deviation_start[side.strip_start * TILE]) for side in sides]
    return Scratch(
        streams=streams,
        noise=lane_array(max(features, 1), BLOCK),
        latent_noise=blocked_array(rank if max(map(len, strips)) > 1 else 1, entities),
        grams=lane_array(max(len(side.gram_source) for side in sides), block_count(rank), padded, BLOCK),
        residual=lane_array(np.concatenate(strips).max()),
        pulls=lane_array(TILE, BLOCK),
        factor=blocked_array(rank, padded),
        bartlett=blocked_array(rank, padded),
        solved=lane_array(padded, BLOCK),
        everyone=np.arange(entities, dtype=np.uint32),
    )
