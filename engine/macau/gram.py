"""Sums of outer products of latent vectors."""

import numpy as np

from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.layout import BLOCK
from macau_explorer.engine.macau.packs import fill_square, load_block, load_square, outer, store, transpose


@kernel
def add_products(
    total: np.ndarray, start: np.ndarray, keep: float, vectors: np.ndarray, rows: np.ndarray, sign: float
) -> None:
    """total = keep * start + sign * the sum of v v' over some rows. All three arrays are blocked."""
    for block in range(len(vectors)):
        for other in range(block + 1):
            square = fill_square(0)
            for position in range(len(rows)):
                row = rows[position]
                square += outer(load_block(vectors, (other, row)), load_block(vectors, (block, row)))
            square = sign * square + keep * load_square(start, (block, other * BLOCK))
            store(total, (other, block * BLOCK), transpose(square))
            store(total, (block, other * BLOCK), square)
