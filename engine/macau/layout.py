"""How numbers lie in memory: float32, lanes last, latent dimensions in blocks.

A *blocked* array holds a vector of latent dimensions for each row, as (blocks, rows, BLOCK, LANES). The rank
is padded to whole blocks with dimensions that stay zero.
"""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp

from macau_explorer.engine.macau.problem import LANES

# A square of BLOCK x BLOCK sums and its operands just fill AVX-512's 32 registers.
BLOCK = 5
# Entities whose sums are gathered in one pass over their partners.
TILE = 4
_CACHE_LINE = 64
_SPARSE_SHARE = 0.05


def lane_array(*shape: int) -> np.ndarray:
    """Zeros of shape (*shape, LANES), aligned so that no vector straddles two cache lines."""
    size = math.prod(shape) * LANES
    raw = np.zeros(size + LANES, np.float32)
    start = -raw.ctypes.data % _CACHE_LINE // raw.itemsize
    return raw[start : start + size].reshape(*shape, LANES)


def as_lanes(values: np.ndarray) -> np.ndarray:
    """A lane array of these values, whose last axis is the lanes or 1."""
    copy = lane_array(*values.shape[:-1])
    copy[:] = values
    return copy


def block_count(rank: int) -> int:
    return math.ceil(rank / BLOCK)


def blocked_array(rank: int, rows: int) -> np.ndarray:
    return lane_array(block_count(rank), rows, BLOCK)


def by_lane(blocked: np.ndarray, rank: int) -> np.ndarray:
    """A blocked array as (LANES, rows, rank)."""
    blocks, rows = blocked.shape[:2]
    return blocked.transpose(3, 1, 0, 2).reshape(LANES, rows, blocks * BLOCK)[..., :rank]


def from_lanes(values: np.ndarray) -> np.ndarray:
    """(LANES, rows, rank) as a blocked array."""
    blocked = blocked_array(values.shape[2], values.shape[1])
    for block, target in enumerate(blocked):
        source = values[..., block * BLOCK : (block + 1) * BLOCK]
        target[:, : source.shape[2]] = source.transpose(1, 2, 0)
    return blocked


def is_sparse(matrix: Any) -> bool:
    return sp.issparse(matrix) or np.count_nonzero(matrix) < _SPARSE_SHARE * matrix.size


def single_precision(matrix: Any) -> Any:
    """A matrix in float32, and sparse if that makes products with it quicker."""
    if is_sparse(matrix):
        return sp.csr_array(matrix, dtype=np.float32)
    return np.asarray(matrix, np.float32)


def multiply(matrix: Any, blocked: np.ndarray) -> np.ndarray:
    """matrix @ rows for every dimension and lane, with a dense or a sparse matrix."""
    flat = blocked.reshape(*blocked.shape[:2], BLOCK * LANES)
    shape = (len(blocked), matrix.shape[0], BLOCK, LANES)
    if not sp.issparse(matrix):
        product = lane_array(*shape[:-1])
        np.matmul(matrix, flat, out=product.reshape(*shape[:2], BLOCK * LANES))
        return product
    return (np.array([matrix @ rows for rows in flat])).reshape(shape)


def gather(blocked: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    """Give row i of lane k the row order[i, k]."""
    return blocked if order is None else np.take_along_axis(blocked, order[None, :, None, :], axis=1)


def scatter(blocked: np.ndarray, order: np.ndarray | None, rows: int) -> np.ndarray:
    """The transpose of `gather`: add row i of lane k to the row order[i, k]."""
    if order is None:
        return blocked
    total = lane_array(len(blocked), rows, BLOCK)
    np.add.at(total.transpose(1, 3, 0, 2), (order, np.arange(LANES)), blocked.transpose(1, 3, 0, 2))
    return total
