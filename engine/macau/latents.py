"""Draws each latent coordinate in turn from its normal conditional.

For an entity u with partners v, the *pull* on dimension d is the sum of (y - u.v) v[d], and the conditional
precision is lambda[d] + alpha * the sum of v[d]^2. Pulls are gathered for a block of dimensions at once, and
the block's own Gram matrix corrects them as its coordinates move, so the draws are those of the plain scan.
"""

import numpy as np

from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.gram import add_products
from macau_explorer.engine.macau.layout import BLOCK, TILE
from macau_explorer.engine.macau.noise import fill_normal
from macau_explorer.engine.macau.observations import Observations
from macau_explorer.engine.macau.packs import (
    Pack,
    dot,
    fill,
    filler,
    load,
    load_block,
    load_square,
    outer,
    store,
    unrolled,
)
from macau_explorer.engine.macau.state import Latents, Scratch

_fill_tile = filler(TILE, BLOCK)


@unrolled
def _tile(first: Pack, second: Pack, third: Pack, fourth: Pack) -> Pack:
    return np.array([first, second, third, fourth])


@unrolled
def _scan_block(
    pull: Pack, gram: Pack, gap: Pack, precision: Pack, alpha: Pack, reach: Pack, noise: Pack
) -> Pack:
    """Each coordinate's step, given its gap to the prior mean, and the fall in the squared error."""
    spread = 1 / np.sqrt(precision + alpha * gram.diagonal())
    stride = reach * spread
    gain = alpha * spread * stride
    steps = spread * (stride * precision * gap + noise)
    falls = []
    for d in range(BLOCK):
        steps[d] += gain[d] * pull[d]
        moved = pull - gram[d] * steps[d]
        falls.append(steps[d] * (pull[d] + moved[d]))
        pull = moved
    return steps, np.sum(falls)


@kernel
def _prepare_grams(seen: Observations, partners: np.ndarray, grams: np.ndarray) -> None:
    for group in range(len(seen.gram_source)):
        gram, source = grams[group], seen.gram_source[group]
        first, middle, last = seen.gram_start[2 * group : 2 * group + 3]
        # A group with no source starts from zero.
        keep = 1.0 if source >= 0 else 0.0
        add_products(gram, grams[max(source, 0)], keep, partners, seen.gram[first:middle], 1.0)
        if last > middle:
            add_products(gram, gram, 1.0, partners, seen.gram[middle:last], -1.0)


@kernel
def _prepare_residuals(
    strip: int, seen: Observations, own: np.ndarray, partners: np.ndarray, residual: np.ndarray
) -> None:
    first, last = seen.strip_start[strip], seen.strip_start[strip + 1]
    origin = seen.deviation_start[first * TILE]
    for block in range(len(own)):
        for place in range(first * TILE, last * TILE):
            vector = load_block(own, (block, seen.tiles[place // TILE, place % TILE]))
            for j in range(seen.deviation_start[place], seen.deviation_start[place + 1]):
                left = load(residual, j - origin) if block else fill(seen.deviation_response[j])
                store(
                    residual, j - origin, left - dot(vector, load_block(partners, (block, seen.deviation[j])))
                )


@kernel
def _draw_block(
    strip: int,
    block: int,
    seen: Observations,
    own: Latents,
    partners: np.ndarray,
    alpha: np.ndarray,
    noise: np.ndarray,
    scratch: Scratch,
) -> Pack:
    vectors, residual, response = own.vectors, scratch.residual, seen.response
    fall, origin = fill(0), seen.deviation_start[seen.strip_start[strip] * TILE]
    for tile in range(seen.strip_start[strip], seen.strip_start[strip + 1]):
        members, group, row = seen.tiles[tile], seen.tile_group[tile], seen.response_start[tile]
        base = seen.base[seen.base_start[group] : seen.base_start[group + 1]]
        pulls = _fill_tile(0)
        for k in range(len(base)):
            y = response[np.uintp(row + k)]
            pulls += outer(_tile(y[0], y[1], y[2], y[3]), load_block(partners, (block, base[k])))
        for other in range(len(vectors) if len(base) else 0):
            for d in range(BLOCK):
                coordinates = _tile(
                    load(vectors, (other, members[0], d)),
                    load(vectors, (other, members[1], d)),
                    load(vectors, (other, members[2], d)),
                    load(vectors, (other, members[3], d)),
                )
                pulls -= outer(coordinates, load_block(scratch.grams, (group, block, other * BLOCK + d)))
        store(scratch.pulls, 0, pulls)

        for place in range(TILE):
            entity = members[place]
            if place and entity == members[place - 1]:
                break
            first = seen.deviation_start[tile * TILE + place]
            last = seen.deviation_start[tile * TILE + place + 1]
            pull = load_block(scratch.pulls, place)
            gram = load_square(scratch.grams, (group, block, block * BLOCK))
            for j in range(first, last):
                partner = load_block(partners, (block, seen.deviation[j]))
                signed = seen.deviation_sign[j] * partner
                pull += load(residual, j - origin) * signed
                gram += outer(signed, partner)
            unexplained = load_block(own.unexplained, (block, entity))
            steps, gained = _scan_block(
                pull,
                gram,
                load_block(own.mu, block * BLOCK) - unexplained,
                load_block(own.precision, block * BLOCK),
                load(alpha, 0),
                own.reach,
                own.jitter * load_block(noise, entity),
            )
            fall += gained
            store(own.unexplained, (block, entity), unexplained + steps)
            store(vectors, (block, entity), load_block(vectors, (block, entity)) + steps)
            # Nothing reads the residuals after the last block.
            if block + 1 < len(vectors):
                for j in range(first, last):
                    partner = load_block(partners, (block, seen.deviation[j]))
                    store(residual, j - origin, load(residual, j - origin) - dot(steps, partner))
    return fall


@kernel
def draw_latents(
    seen: Observations,
    own: Latents,
    partners: np.ndarray,
    alpha: np.ndarray,
    error: np.ndarray,
    scratch: Scratch,
) -> None:
    """Draw one side's latent vectors, and keep the sum of squared errors up to date."""
    _prepare_grams(seen, partners, scratch.grams)
    for strip in range(len(seen.strip_start) - 1):
        _prepare_residuals(strip, seen, own.vectors, partners, scratch.residual)
        for block in range(len(partners)):
            noise = scratch.latent_noise[block % len(scratch.latent_noise)]
            if strip == 0:
                fill_normal(scratch.streams, noise, own.vectors.shape[1], own.rank - block * BLOCK)
            fall = _draw_block(strip, block, seen, own, partners, alpha, noise, scratch)
            store(error, 0, load(error, 0) - fall)
