"""Random draws, from a separate xoshiro128+ stream in each lane.

Normals come by the Box-Muller transform, and gammas by Marsaglia and Tsang's rejection method.
"""

import math
from collections.abc import Callable

import numpy as np

from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.layout import BLOCK, blocked_array, lane_array
from macau_explorer.engine.macau.packs import Pack, all_positive, fill, loader, store, unrolled
from macau_explorer.engine.macau.problem import LANES
from macau_explorer.engine.macau.vector import Vector

_WORDS = 4
# Bit patterns of float32.
_SIGN, _MANTISSA, _ONE, _ROOT_HALF = 0x80000000, 0x007FFFFF, 0x3F800000, 0x3F3504F3
_EXPONENT_BIAS = 127
_add_bits, _integer_value = np.frompyfunc(Vector.add_bits, 2, 1), np.frompyfunc(Vector.integer_value, 1, 1)
_load_state = loader(_WORDS)


def _series(
    function: Callable[[np.ndarray], np.ndarray], low: float, high: float, degree: int
) -> list[float]:
    fitted = np.polynomial.Chebyshev.interpolate(function, degree, domain=[low, high])
    return [float(c) for c in fitted.convert(kind=np.polynomial.Polynomial).coef]


# -2 ln(1 + x) / x, and sin(pi x / 2) / x as a function of x squared, to float32's precision.
_LOG = _series(lambda x: -2 * np.log1p(x) / x, math.sqrt(0.5) - 1, math.sqrt(2) - 1, 7)
_SINE = _series(lambda s: np.sin(np.pi / 2 * np.sqrt(s)) / np.sqrt(s), 0, 1, 4)


def new_streams(rng: np.random.Generator) -> np.ndarray:
    """The generators' state: integer bits, kept in a lane array."""
    streams = lane_array(_WORDS)
    streams.view(np.uint32)[:] = rng.integers(1, 2**32, (_WORDS, LANES), np.uint32)
    return streams


def _uniform_bits(state: Pack, count: int) -> tuple[Pack, Pack]:
    outputs = []
    for _ in range(count):
        a, b, c, d = state
        outputs.append(a.add_bits(d))
        c, d = c ^ a, d ^ b
        state = np.array([a ^ d, b ^ c, c ^ (b << 9), (d << 11) | (d >> 21)])
    return state, np.array(outputs)


def _polynomial(coefficients: list[float], x: Pack) -> Pack:
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in coefficients[-3::-1]:
        total = total * x + coefficient
    return total


def _minus_twice_log(x: Pack, *, over_two_to: int = 0) -> Pack:
    """-2 ln(x / 2^over_two_to), from x = m 2^e with m between sqrt(1/2) and sqrt(2)."""
    shifted = _add_bits(x, _ONE - _ROOT_HALF)
    excess = _add_bits(shifted & _MANTISSA, _ROOT_HALF) - 1
    halvings = _EXPONENT_BIAS + over_two_to - _integer_value(shifted >> 23)
    return excess * _polynomial(_LOG, excess) + halvings * (2 * math.log(2))


def _chi_square_2(bits: Pack) -> Pack:
    """-2 ln u, for u uniform in (0, 1]."""
    return _minus_twice_log(_integer_value((bits >> 1) | 1), over_two_to=31)


def _box_muller(first: Pack, second: Pack) -> tuple[Pack, Pack]:
    # The top bit picks a half of the circle, and the others an angle in it, in quarter turns.
    radius = np.sqrt(_chi_square_2(first)) ^ (second & _SIGN)
    angle = _integer_value(second << 1) * 2.0**-31
    complement = 1 - (angle & (_SIGN - 1))
    sine, cosine = (x * _polynomial(_SINE, x * x) for x in (angle, complement))
    return radius * sine, radius * cosine


@unrolled
def _normal_blocks(state: Pack) -> Pack:
    state, bits = _uniform_bits(state, 2 * BLOCK)
    return state, *_box_muller(bits[:BLOCK], bits[BLOCK:])


@unrolled
def _try_gamma(state: Pack, shape: Pack, earlier: Pack) -> Pack:
    """Give the lanes that hold no positive draw yet one more try. Exact for any shape above 1/3."""
    state, (first, second, third) = _uniform_bits(state, 3)
    d = shape - 1 / 3
    root = 1 + _box_muller(first, second)[0] / (9 * d).sqrt()
    # Twice the log of envelope over density, written so that large shapes do not cancel in float32.
    t = root - 1
    excess = d * (3 * _minus_twice_log(root) + t * (6 + t * (2 * t - 3)))
    candidate = _chi_square_2(third).if_above(excess, d * root * root * root, 0)
    return state, earlier.if_above(0, earlier, candidate)


@kernel
def fill_normal(streams: np.ndarray, noise: np.ndarray, rows: int, dimensions: int) -> None:
    """Fill the first rows of (rows, BLOCK, LANES), leaving zeros past `dimensions`: the rank's padding."""
    state = _load_state(streams, 0)
    for row in range(0, rows, 2):
        state, first, second = _normal_blocks(state)
        store(noise, row, first)
        store(noise, min(row + 1, rows - 1), second)
    store(streams, 0, state)
    for padding in range(dimensions, BLOCK):
        for row in range(rows):
            store(noise, (row, padding), 0.0)


@kernel
def draw_gamma(streams: np.ndarray, shape: float) -> Pack:
    """A standard gamma draw in each lane."""
    state, draws = _load_state(streams, 0), fill(0)
    while not all_positive(draws):
        state, draws = _try_gamma(state, shape, draws)
    store(streams, 0, state)
    return draws


def blocked_normal(rng: np.random.Generator, rank: int, rows: int) -> np.ndarray:
    streams, noise = new_streams(rng), blocked_array(rank, rows)
    for block, target in enumerate(noise):
        fill_normal(streams, target, rows, rank - block * BLOCK)
    return noise
