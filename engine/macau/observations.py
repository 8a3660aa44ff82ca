"""Arranges one side's observations so that entities share as much work as they can.

Screens miss entries in blocks. Entities are therefore grouped, and each group has a *base*: the partners that
most of its members were measured with. Sums over a base are dense and share one Gram matrix. Only an entity's
*deviations* from its base, an extra partner or a missing one, are visited singly.

Entities are drawn in *tiles* of four, and a run of tiles, a *strip*, is finished before the next is begun.
"""

from typing import NamedTuple

import numpy as np

from macau_explorer.engine.macau.layout import TILE

# The time that a deviation takes, in units of one entry of a base.
_DEVIATION_COST = 9
# The time that copying a Gram matrix takes, in units of adding a partner to it.
_GRAM_COPY_COST = 12
_MOST_GROUPS = 24
# A strip has about this many deviations, so that their residuals stay in the processor's cache.
_STRIP_DEVIATIONS = 4000


class Observations(NamedTuple):
    """Each `*_start` array cuts the array that it names into runs."""

    strip_start: np.ndarray  # cuts the tiles
    tiles: np.ndarray  # (tiles, TILE) entities; a short tile repeats its last one
    tile_group: np.ndarray
    base_start: np.ndarray  # by group
    base: np.ndarray  # partners
    response_start: np.ndarray  # by tile
    response: np.ndarray  # (tiles x their bases, TILE), zero where missing
    gram_source: np.ndarray  # the earlier group whose Gram matrix a group's starts from, or -1
    gram_start: np.ndarray  # two runs for each group: partners to add, then partners to take away
    gram: np.ndarray
    deviation_start: np.ndarray  # by place in the tiles; a repeated entity has its run once
    deviation: np.ndarray  # partners
    deviation_sign: np.ndarray  # 1 for an extra partner, -1 for a missing one
    deviation_response: np.ndarray  # zero where missing


def arrange(centred: np.ndarray, rank: int) -> Observations:
    """Arrange an entities x partners matrix that holds NaN where nothing was measured."""
    seen = ~np.isnan(centred)
    values = np.where(seen, centred, 0).astype(np.float32)
    groups = _group(seen, rank)
    bases = [_base(seen[members], rank)[0] for members in groups]
    expected = np.zeros_like(seen)
    tiles, response = [], []
    for members, base in zip(groups, bases, strict=True):
        expected[members] = base
        tiles.append(np.pad(members, (0, -len(members) % TILE), "edge").reshape(-1, TILE))
        response.append(values[tiles[-1][:, None], np.flatnonzero(base)[:, None]].reshape(-1, TILE))
    places = np.concatenate(tiles).ravel()
    deviates = (seen != expected)[places] & (np.diff(places, prepend=-1) != 0)[:, None]
    deviation_start = np.append(0, deviates.sum(axis=1).cumsum())
    tile_group = np.repeat(np.arange(len(groups)), list(map(len, tiles)))
    strips = deviation_start[:-1:TILE] // _STRIP_DEVIATIONS
    sources, changes = _gram_recipes(bases)
    return Observations(
        np.append(np.unique(strips, return_index=True)[1], len(strips)),
        places.reshape(-1, TILE).astype(np.uint32),
        tile_group,
        *_runs([np.flatnonzero(base) for base in bases]),
        np.append(0, np.sum(bases, axis=1)[tile_group].cumsum()),
        np.ascontiguousarray(np.concatenate(response)),
        np.array(sources),
        *_runs(changes),
        deviation_start.astype(np.uint64),
        deviates.nonzero()[1].astype(np.uint32),
        np.where(seen[places][deviates], 1, -1).astype(np.float32),
        values[places][deviates],
    )


def _runs(parts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.cumsum([0, *map(len, parts)]), np.concatenate(parts).astype(np.uint32)


def _base(seen: np.ndarray, rank: int) -> tuple[np.ndarray, float]:
    """The cheapest base for these entities, and their cost with it, leaving out its Gram matrix."""
    measured, padded = seen.sum(axis=0), len(seen) + -len(seen) % TILE
    inside, outside = padded + _DEVIATION_COST * (len(seen) - measured), _DEVIATION_COST * measured
    with_base = np.minimum(inside, outside).sum() + rank * padded
    if with_base >= outside.sum():
        return np.zeros(seen.shape[1], bool), outside.sum()
    return inside < outside, with_base


def _group(seen: np.ndarray, rank: int) -> list[np.ndarray]:
    """Halve groups of entities for as long as that saves work."""
    pending = [np.arange(len(seen))]
    groups: list[np.ndarray] = []
    while pending:
        members = pending.pop(0)
        chosen, cost = _halve(seen[members], rank)
        if cost < _base(seen[members], rank)[1] and len(groups) + len(pending) + 2 <= _MOST_GROUPS:
            pending += [members[chosen], members[~chosen]]
        else:
            groups.append(members)
    return groups


def _halve(seen: np.ndarray, rank: int) -> tuple[np.ndarray, float]:
    """The cheapest of a few cuts along the patterns' first principal component, and its cost."""
    patterns = (seen - seen.mean(axis=0)).astype(np.float32)
    scores = patterns @ patterns[np.abs(patterns).sum(axis=1).argmax()]
    for _ in range(4):
        scores = patterns @ (scores @ patterns) / seen.size

    def cost(chosen: np.ndarray) -> float:
        (one, one_cost), (other, other_cost) = _base(seen[chosen], rank), _base(seen[~chosen], rank)
        # One more Gram matrix: a copy, and half a rank's work for each partner that differs.
        return one_cost + other_cost + rank / 2 * (_GRAM_COPY_COST + (one != other).sum())

    cuts = [scores > cut for cut in np.linspace(scores.min(), scores.max(), 5)[1:-1]]
    return min(((chosen, cost(chosen)) for chosen in cuts), key=lambda pair: pair[1])


def _gram_recipes(bases: list[np.ndarray]) -> tuple[list[int], list[np.ndarray]]:
    """Reach each base from nothing or from an earlier base, whichever differs less."""
    sources, changes = [], []
    for group, base in enumerate(bases):
        starts = [np.zeros_like(base), *bases[:group]]
        nearest = int(np.argmin([(start != base).sum() for start in starts]))
        sources.append(nearest - 1)
        changes += [np.flatnonzero(base & ~starts[nearest]), np.flatnonzero(starts[nearest] & ~base)]
    return sources, changes
