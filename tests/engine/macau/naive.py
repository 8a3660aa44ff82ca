"""A slow, plain twin of the sampler, in float64. Arrays have the lanes first."""

from dataclasses import dataclass

import numpy as np

from macau_explorer.engine.macau.layout import BLOCK
from macau_explorer.engine.macau.problem import LANES


class Streams:
    """Gives the random numbers that the kernels would draw from a copy of the same state."""

    def __init__(self, state):
        self.state = state.view(np.uint32).copy()

    def bits(self):
        s = self.state
        result, shifted = s[0] + s[3], s[1] << 9
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= shifted
        s[3] = (s[3] << 11) | (s[3] >> 21)
        return result

    @staticmethod
    def uniform(bits):
        return ((bits >> 1) | 1).astype(np.float32).astype(float) / 2**31

    def box_muller(self, first, second):
        radius = np.sqrt(-2 * np.log(self.uniform(first))) * np.where(second >> 31, -1, 1)
        angle = (second << 1).view(np.int32) / 2**31 * np.pi / 2
        return radius * np.sin(angle), radius * np.cos(angle)

    def block(self, rows):
        """(LANES, rows, BLOCK) normals."""
        drawn = []
        for _ in range(0, rows, 2):
            bits = np.array([self.bits() for _ in range(2 * BLOCK)])
            drawn += self.box_muller(bits[:BLOCK], bits[BLOCK:])
        if rows % 2:
            del drawn[-2]
        return np.reshape(drawn, (rows, BLOCK, LANES)).transpose(2, 0, 1)

    def gamma(self, shape):
        d, draws = shape - 1 / 3, np.zeros(LANES)
        while (draws <= 0).any():
            x, u = self.box_muller(self.bits(), self.bits())[0], self.uniform(self.bits())
            v = np.maximum(1 + x / np.sqrt(9 * d), 1e-30) ** 3
            accepted = (v > 1e-80) & (np.log(u) < x**2 / 2 + d - d * v + d * np.log(v))
            draws = np.where((draws <= 0) & accepted, d * v, draws)
        return draws


@dataclass
class Side:
    features: np.ndarray  # (LANES, entities, F)
    family: np.ndarray
    vectors: np.ndarray
    link: np.ndarray
    mu: np.ndarray
    precision: np.ndarray
    shrinkage: np.ndarray
    overrelaxation: float = 0

    def drawn(self, old, mean, precision, noise):
        """Adler's overrelaxed draw from a normal conditional. Without overrelaxation, it is the plain draw."""
        share = self.overrelaxation
        return mean - share * (old - mean) + noise * np.sqrt((1 - share**2) / precision)

    def unexplained(self):
        return self.vectors - self.features @ self.link


def lane_features(features, entities):
    if features is None:
        return np.zeros((LANES, entities, 0))
    values = features.values.toarray() if hasattr(features.values, "toarray") else features.values
    if values.ndim == 3:
        return values.transpose(2, 0, 1).astype(float)
    return np.array([values] * LANES if features.order is None else values[features.order.T], float)


def new_side(features, entities, rank):
    x = lane_features(features, entities)
    labels = np.zeros(x.shape[2]) if features is None or features.blocks is None else features.blocks
    names, family = np.unique(labels, return_inverse=True)
    vectors, link = np.zeros((LANES, entities, rank)), np.zeros((LANES, x.shape[2], rank))
    mu, precision = np.zeros((LANES, rank)), np.full((LANES, rank), 10.0)
    return Side(x, family, vectors, link, mu, precision, np.full((LANES, len(names), rank), 5.0))


def draw_latents(y, side, partners, alpha, streams):
    prior_mean = side.mu[:, None] + side.features @ side.link
    for d in range(side.mu.shape[1]):
        if d % BLOCK == 0:
            noise = streams.block(len(y))
        old = side.vectors[:, :, d].copy()
        side.vectors[:, :, d] = 0
        residual = np.nan_to_num(y - side.vectors @ partners.mT)
        v = partners[:, None, :, d]
        precision = side.precision[:, d, None] + alpha[:, None] * (~np.isnan(y) * v**2).sum(axis=2)
        pull = side.precision[:, d, None] * prior_mean[:, :, d] + alpha[:, None] * (residual * v).sum(axis=2)
        side.vectors[:, :, d] = side.drawn(old, pull / precision, precision, noise[:, :, d % BLOCK])


def draw_prior(side, streams):
    _, n, rank = side.vectors.shape
    mean = side.unexplained().mean(axis=1, keepdims=True)
    centred = side.unexplained() - mean
    inverse_scale = np.eye(rank) + centred.mT @ centred + 2 * n / (n + 2) * mean.mT @ mean
    bartlett = np.zeros((LANES, rank, rank + BLOCK))
    for d in range(rank):
        if d % BLOCK == 0:
            bartlett[:, d:, d : d + BLOCK] = streams.block(rank - d)
        bartlett[:, d, d] = np.sqrt(2 * streams.gamma((n + rank - d) / 2))
    root = np.linalg.solve(np.linalg.cholesky(inverse_scale).mT, np.tril(bartlett[:, :, :rank]))
    side.precision = np.diagonal(root @ root.mT, axis1=1, axis2=2)
    noise = streams.block(-(-rank // BLOCK)).reshape(LANES, -1, 1)[:, :rank]
    side.mu = n / (n + 2) * mean[:, 0] + np.linalg.solve(root.mT, noise)[..., 0] / np.sqrt(n + 2)


def draw_independent_prior(side, streams):
    _, n, rank = side.vectors.shape
    mean = side.unexplained().mean(axis=1)
    rate = 0.1 + (n * side.unexplained().var(axis=1) + 2 * n / (n + 2) * mean**2) / 2
    for d in range(rank):
        if d % BLOCK == 0:
            noise = streams.block(1)[:, 0]
        side.precision[:, d] = streams.gamma(0.1 + n / 2) / rate[:, d]
        side.mu[:, d] = n / (n + 2) * mean[:, d] + noise[:, d % BLOCK] / np.sqrt(
            (n + 2) * side.precision[:, d]
        )


def draw_link(side, streams):
    _, width, rank = side.link.shape
    for first in range(0, rank, BLOCK):
        noise, dimensions = streams.block(width), range(first, min(first + BLOCK, rank))
        for d in dimensions:
            for f in range(width):
                old = side.link[:, f, d].copy()
                side.link[:, f, d] = 0
                x, residual = side.features[:, :, f], side.unexplained()[:, :, d] - side.mu[:, d, None]
                precision = side.shrinkage[:, side.family[f], d] + side.precision[:, d] * (x**2).sum(axis=1)
                mean = side.precision[:, d] * (x * residual).sum(axis=1) / precision
                side.link[:, f, d] = side.drawn(old, mean, precision, noise[:, f, d - first])
        for family in range(side.shrinkage.shape[1]):
            members = side.link[:, side.family == family]
            gammas = [streams.gamma(0.1 + members.shape[1] / 2) for _ in range(BLOCK)]
            for d in dimensions:
                side.shrinkage[:, family, d] = gammas[d - first] / (
                    0.1 + (members[:, :, d] ** 2).sum(axis=1) / 2
                )


class Chains:
    def __init__(self, problem, streams):
        self.streams, self.y = Streams(streams), problem.response - np.nanmean(problem.response)
        self.drugs = new_side(problem.drug_features, self.y.shape[0], problem.dimensions)
        self.lines = new_side(problem.line_features, self.y.shape[1], problem.dimensions)
        self.drugs.overrelaxation = self.lines.overrelaxation = problem.overrelaxation
        self.variance = np.nanvar(self.y) or 1.0
        self.alpha = np.full(LANES, 2 / self.variance)
        self.draw_prior = draw_independent_prior if problem.independent_dimensions else draw_prior

    def sweep(self):
        draw_latents(self.y, self.drugs, self.lines.vectors, self.alpha, self.streams)
        draw_latents(self.y.T, self.lines, self.drugs.vectors, self.alpha, self.streams)
        for side in (self.drugs, self.lines):
            self.draw_prior(side, self.streams)
            draw_link(side, self.streams)
        self.error = np.nansum((self.y - self.drugs.vectors @ self.lines.vectors.mT) ** 2, axis=(1, 2))
        gamma = self.streams.gamma(0.5 + np.isfinite(self.y).sum() / 2)
        self.alpha = np.minimum(gamma / (self.variance / 2 + self.error / 2), 11 / self.variance)
