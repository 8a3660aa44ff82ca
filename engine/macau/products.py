"""Accumulates the dot product of each chosen row of one blocked array with each row of another."""

import numpy as np

from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.packs import Pack, fill_block, load, load_block, store, unrolled

# Rows of the right-hand array that stay in the first-level cache together.
_STRIP = 16


@unrolled
def _total(block: Pack) -> Pack:
    return block.sum()


@kernel
def update_moments(
    mean: np.ndarray, squares: np.ndarray, count: int, left: np.ndarray, rows: np.ndarray, right: np.ndarray
) -> None:
    """Welford's update with the count-th products, which is safe in float32. `squares` may be empty."""
    share = 1 / count
    for strip in range(0, right.shape[1], _STRIP):
        for i in range(len(rows)):
            for j in range(strip, min(strip + _STRIP, right.shape[1])):
                terms = fill_block(0)
                for block in range(len(left)):
                    terms += load_block(left, (block, rows[i])) * load_block(right, (block, j))
                product, old = _total(terms), load(mean, (i, j))
                new = old + share * (product - old)
                store(mean, (i, j), new)
                if len(squares):
                    store(squares, (i, j), load(squares, (i, j)) + (product - old) * (product - new))
