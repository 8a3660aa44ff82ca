"""Draws the link from features to latent vectors one coefficient at a time, and then its shrinkage."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.layout import BLOCK, as_lanes, blocked_array, is_sparse, lane_array
from macau_explorer.engine.macau.noise import draw_gamma, fill_normal
from macau_explorer.engine.macau.packs import fill, fill_block, load, load_block, sqrt, store
from macau_explorer.engine.macau.problem import LANES, Features
from macau_explorer.engine.macau.state import Latents, Scratch

FIRST_SHRINKAGE = 5
# The shape and the rate of the shrinkage's gamma prior.
SHRINKAGE_PRIOR = 0.1


class Columns(NamedTuple):
    """Features by column, without the entries that are zero in every lane, and their link."""

    start: np.ndarray  # by feature
    entity: np.ndarray
    value: np.ndarray  # float32 numbers, where lanes share their features; otherwise empty
    lane_value: np.ndarray  # the same where they do not
    total: np.ndarray  # each feature's sum
    norm: np.ndarray  # each feature's sum of squares
    family: np.ndarray  # each feature's shrinkage block, counted from 0
    gamma_shape: np.ndarray  # of each family's shrinkage
    link: np.ndarray  # blocked, by feature
    shrinkage: np.ndarray  # blocked, by family
    rate: np.ndarray  # (families, BLOCK) of working space


def families(features: Features) -> np.ndarray:
    labels = np.zeros(features.width) if features.blocks is None else features.blocks
    return np.unique(labels, return_inverse=True)[1]


def new_columns(features: Features, rank: int) -> Columns:
    pattern, entries = _entries(features)
    shared, family = entries.shape[1] == 1, families(features)
    shapes = SHRINKAGE_PRIOR + np.bincount(family) / 2
    by_feature = sp.csr_array(
        (np.ones(pattern.nnz), np.arange(pattern.nnz), pattern.indptr), (features.width, pattern.nnz)
    )
    shrinkage = blocked_array(rank, len(shapes))
    shrinkage[:] = FIRST_SHRINKAGE
    return Columns(
        start=pattern.indptr.astype(np.uint64),
        entity=pattern.indices.astype(np.uint32),
        value=entries.ravel() if shared else np.zeros(0, np.float32),
        lane_value=lane_array(0) if shared else as_lanes(entries),
        total=as_lanes(by_feature @ entries),
        norm=as_lanes(by_feature @ entries**2),
        family=family,
        gamma_shape=shapes,
        link=blocked_array(rank, features.width),
        shrinkage=shrinkage,
        rate=lane_array(len(shapes), BLOCK),
    )


def _entries(features: Features) -> tuple[sp.csc_array, np.ndarray]:
    """Where any lane has a value, and those values in column order."""
    values, order = features.values, features.order
    if order is not None and not is_sparse(values):
        values = values[order].transpose(0, 2, 1)
    if values.ndim == 3:
        by_feature = values.transpose(1, 0, 2)
        used = by_feature.any(axis=2)
        return sp.csc_array(used.T), by_feature[used].astype(np.float32)
    if order is None:
        matrix = sp.csc_array(values, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        return matrix, matrix.data[:, None]
    rows = sp.csr_array(values, dtype=np.float32)
    lanes = [rows[lane] for lane in order.T]
    pattern = sp.csc_array(sum(abs(lane) for lane in lanes))
    if not pattern.nnz:
        return pattern, np.zeros((0, LANES), np.float32)
    where = pattern.tocoo().coords
    return pattern, np.column_stack([lane[where] for lane in lanes])


@kernel
def draw_link(columns: Columns, own: Latents, scratch: Scratch) -> None:
    blocks, features = columns.link.shape[:2]
    unexplained, value, lane_value = own.unexplained, columns.value, columns.lane_value
    shared = len(lane_value) == 0
    for block in range(blocks):
        fill_normal(scratch.streams, scratch.noise, features, own.rank - block * BLOCK)
        mu, precision = load_block(own.mu, block * BLOCK), load_block(own.precision, block * BLOCK)
        for family in range(len(columns.rate)):
            store(columns.rate, family, fill_block(SHRINKAGE_PRIOR))
        for feature in range(features):
            first, last, family = columns.start[feature], columns.start[feature + 1], columns.family[feature]
            pull = fill_block(0) - load(columns.total, feature) * mu
            for k in range(first, last):
                x = fill(value[k]) if shared else load(lane_value, k)
                pull += x * load_block(unexplained, (block, columns.entity[k]))
            old, shrinkage = (
                load_block(columns.link, (block, feature)),
                load_block(columns.shrinkage, (block, family)),
            )
            spread = 1 / sqrt(shrinkage + precision * load(columns.norm, feature))
            step = spread * (
                own.reach * spread * (precision * pull - shrinkage * old)
                + own.jitter * load_block(scratch.noise, feature)
            )
            for k in range(first, last):
                x = fill(value[k]) if shared else load(lane_value, k)
                index = (block, columns.entity[k])
                store(unexplained, index, load_block(unexplained, index) - x * step)
            new = old + step
            store(columns.link, (block, feature), new)
            store(columns.rate, family, load_block(columns.rate, family) + 0.5 * new * new)
        for family in range(len(columns.rate)):
            for d in range(BLOCK):
                draw = draw_gamma(scratch.streams, columns.gamma_shape[family])
                store(columns.shrinkage, (block, family, d), draw / load(columns.rate, (family, d)))
