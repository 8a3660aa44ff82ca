"""Whole Gibbs sweeps, run back to back without the GIL."""

from typing import NamedTuple

import numpy as np

from macau_explorer.engine.macau.columns import Columns, draw_link
from macau_explorer.engine.macau.compilation import kernel
from macau_explorer.engine.macau.latents import draw_latents
from macau_explorer.engine.macau.noise import draw_gamma
from macau_explorer.engine.macau.observations import Observations
from macau_explorer.engine.macau.packs import at_least, load, store
from macau_explorer.engine.macau.prior import draw_independent_prior, draw_prior
from macau_explorer.engine.macau.state import Latents, Scratch

# The noise never falls under this share of the response's variance.
_NOISE_FLOOR = 1 / 11


class Side(NamedTuple):
    seen: Observations
    latents: Latents
    columns: Columns
    independent_dimensions: bool


class Likelihood(NamedTuple):
    """How closely the latent vectors follow the response."""

    observed: int  # entries
    variance: float  # of the response
    alpha: np.ndarray  # the noise's precision
    error: np.ndarray  # the sum of squared errors
    history: np.ndarray  # (sweeps, 2): both, after each sweep


@kernel
def run_sweeps(
    first: int, last: int, drugs: Side, lines: Side, likelihood: Likelihood, scratch: Scratch
) -> None:
    sides = (drugs, lines)
    for sweep in range(first, last):
        for turn in range(2):
            side, partners = sides[turn], sides[1 - turn].latents.vectors
            draw_latents(side.seen, side.latents, partners, likelihood.alpha, likelihood.error, scratch)
        for side in sides:
            if side.independent_dimensions:
                draw_independent_prior(side.latents, scratch)
            else:
                draw_prior(side.latents, scratch)
            draw_link(side.columns, side.latents, scratch)
        error = at_least(load(likelihood.error, 0), 0)
        noise_variance = (
            0.5 * (likelihood.variance + error) / draw_gamma(scratch.streams, 0.5 + likelihood.observed / 2)
        )
        alpha = 1 / at_least(noise_variance, _NOISE_FLOOR * likelihood.variance)
        store(likelihood.alpha, 0, alpha)
        store(likelihood.history, (sweep, 0), alpha)
        store(likelihood.history, (sweep, 1), error)
