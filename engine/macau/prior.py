"""Draws the mean and precision of one side's latent vectors from their Normal-Wishart posterior.

With C C' the posterior's inverse scale and A a Bartlett factor, the precision matrix is C^-T A A' C^-1.
Only its diagonal is kept, as in Macau's coordinate-wise sampler. Matrices are blocked down their columns.
"""

import numpy as np

from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.gram import add_products
from macau_explorer.engine.macau.layout import BLOCK
from macau_explorer.engine.macau.noise import draw_gamma, fill_normal
from macau_explorer.engine.macau.packs import at_least, dot, fill_block, load, load_block, sqrt, store
from macau_explorer.engine.macau.state import Latents, Scratch

# How many entities the prior mean of zero is worth.
_KAPPA = 2
# The shape and the rate of an independent dimension's gamma prior.
_PRECISION_PRIOR = 0.1


@kernel
def _factorise_scale(own: Latents, factor: np.ndarray, everyone: np.ndarray) -> None:
    """Leave the posterior mean in own.mu, and C in the lower triangle of factor."""
    blocks, entities = own.vectors.shape[:2]
    for block in range(blocks):
        total = fill_block(0)
        for entity in range(entities):
            total += load_block(own.unexplained, (block, entity))
        store(own.mu, block * BLOCK, total * (1 / (entities + _KAPPA)))
    add_products(factor, factor, 0.0, own.unexplained, everyone[:entities], 1.0)
    for d in range(own.rank):
        home, place = d // BLOCK, d % BLOCK
        weighted_mean = (entities + _KAPPA) * load(own.mu, d)
        for block in range(home, blocks):
            column = load_block(factor, (block, d)) - weighted_mean * load_block(own.mu, block * BLOCK)
            for e in range(d):
                column -= load(factor, (home, e, place)) * load_block(factor, (block, e))
            store(factor, (block, d), column)
        # The prior's identity scale keeps every pivot at 1 or more, whatever rounding says.
        pivot = sqrt(at_least(load(factor, (home, d, place)), 0) + 1)
        for block in range(home, blocks):
            store(factor, (block, d), load_block(factor, (block, d)) * (1 / pivot))
        store(factor, (home, d, place), pivot)


@kernel
def _draw_bartlett(rank: int, freedom: int, scratch: Scratch) -> None:
    """A, blocked along its rows. Rows above a block's first column are never written, and stay zero."""
    for block in range(len(scratch.bartlett)):
        first = block * BLOCK
        fill_normal(scratch.streams, scratch.bartlett[block][first:], rank - first, rank - first)
        for d in range(first, min(first + BLOCK, rank)):
            chi_square = 2 * draw_gamma(scratch.streams, (freedom - d) / 2)
            store(scratch.bartlett, (block, d, d - first), sqrt(chi_square))
            for place in range(d - first + 1, BLOCK):
                store(scratch.bartlett, (block, d, place), 0.0)


@kernel
def draw_prior(own: Latents, scratch: Scratch) -> None:
    rank, factor, bartlett, solved = own.rank, scratch.factor, scratch.bartlett, scratch.solved
    _factorise_scale(own, factor, scratch.everyone)
    _draw_bartlett(rank, own.vectors.shape[1] + rank, scratch)

    for d in range(rank):
        store(own.precision, d, 0.0)
    for block in range(len(factor)):
        for d in range(rank - 1, -1, -1):
            row = load_block(bartlett, (block, d))
            for e in range(rank - 1, d, -1):
                row -= load(factor, (e // BLOCK, d, e % BLOCK)) * load_block(solved, e)
            row *= 1 / load(factor, (d // BLOCK, d, d % BLOCK))
            store(solved, d, row)
            store(own.precision, d, load(own.precision, d) + dot(row, row))

    # The mean moves by C A^-T noise / sqrt(n + kappa).
    fill_normal(scratch.streams, solved, len(factor), len(factor) * BLOCK)
    scale = 1 / np.sqrt(own.vectors.shape[1] + _KAPPA)
    for d in range(rank - 1, -1, -1):
        home, place = d // BLOCK, d % BLOCK
        value = load(solved, (0, d))
        for e in range(rank - 1, d, -1):
            value -= load(bartlett, (home, e, place)) * load(solved, (0, e))
        value /= load(bartlett, (home, d, place))
        store(solved, (0, d), value)
        for e in range(d, rank):
            store(own.mu, e, load(own.mu, e) + scale * value * load(factor, (e // BLOCK, d, e % BLOCK)))


@kernel
def draw_independent_prior(own: Latents, scratch: Scratch) -> None:
    """The exact Gibbs step, dimension by dimension, for a Normal-Gamma prior.

    The Wishart's diagonal is each dimension's precision given the others. That overstates it, so the link
    follows the latent vectors too closely, which costs accuracy when there are many features.
    """
    blocks, entities = own.vectors.shape[:2]
    for block in range(blocks):
        first = block * BLOCK
        total = fill_block(0)
        for entity in range(entities):
            total += load_block(own.unexplained, (block, entity))
        mean = total * (1 / (entities + _KAPPA))
        squares = _KAPPA * mean * mean
        for entity in range(entities):
            deviation = load_block(own.unexplained, (block, entity)) - mean
            squares += deviation * deviation
        store(own.mu, first, mean)
        store(scratch.solved, 0, _PRECISION_PRIOR + 0.5 * squares)
        fill_normal(scratch.streams, scratch.noise, 1, own.rank - first)
        for place in range(min(BLOCK, own.rank - first)):
            draw = draw_gamma(scratch.streams, _PRECISION_PRIOR + entities / 2)
            precision = draw / load(scratch.solved, (0, place))
            step = load(scratch.noise, (0, place)) / sqrt(precision * (entities + _KAPPA))
            store(own.precision, first + place, precision)
            store(own.mu, first + place, load(own.mu, first + place) + step)
