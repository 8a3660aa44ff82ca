"""What is remembered of the kept sweeps. Give a summary to one run, and read it afterwards."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from macau_explorer.engine.macau.layout import BLOCK, by_lane, gather, lane_array, single_precision
from macau_explorer.engine.macau.problem import LANES, Features
from macau_explorer.engine.macau.products import update_moments
from macau_explorer.engine.macau.sampler import Sampler
from macau_explorer.engine.macau.undrawn import UndrawnVariance

_DRUGS, _LINES = 0, 1
_PREDICTION_SWEEPS = 150
_WIDE_WEIGHT_SWEEPS = 100
_NO_SQUARES = lane_array(0, 0)


class Summary(Protocol):
    def start(self, sampler: Sampler) -> Sequence[int]:
        """Prepare, and name the kept sweeps, counted from 0, after which `add` is to be called."""

    def add(self, sampler: Sampler) -> None: ...

    def finish(self, sampler: Sampler) -> None: ...


def _thin(kept: int, count: int) -> list[int]:
    """Evenly spaced sweeps that end with the last. They repeat if too few were kept."""
    return [(step * kept - 1) // count for step in range(1, count + 1)]


class Weights:
    """Moments of -B_drug[rows] @ (readout.T @ B_line).T, where readout is line features x outputs.

    `mean` and `variance` are (2, LANES, rows, outputs): for each half of the kept sweeps, and each lane.
    Without `spread`, `mean` is (1, LANES, rows, outputs) and there is no variance. With wide features
    only 100 evenly spaced sweeps are used, as reading the link then costs far more than drawing it.
    """

    mean: np.ndarray
    variance: np.ndarray
    sweeps_per_half: int

    def __init__(
        self, rows: np.ndarray | None = None, readout: np.ndarray | None = None, spread: bool = True
    ) -> None:
        self.rows, self.readout, self.spread = rows, readout, spread

    def start(self, sampler: Sampler) -> Sequence[int]:
        drugs, lines = sampler.features
        self._rows = np.arange(drugs.width)[slice(None) if self.rows is None else self.rows]
        self._left = sampler.links[_DRUGS].project(None)
        self._right = sampler.links[_LINES].project(
            None if self.readout is None else single_precision(self.readout.T)
        )
        shape = (len(self._rows), lines.width if self.readout is None else self.readout.shape[1])
        parts = 2 if self.spread else 1
        used = min(sampler.problem.kept, _WIDE_WEIGHT_SWEEPS) if sampler.wide else sampler.problem.kept
        self._length, self._count = max(1, used // parts), 0
        self.sweeps_per_half = max(1, used // 2)
        self._undrawn = UndrawnVariance(self._left, self._rows, self._right) if self.spread else None
        self._mean = lane_array(parts, *shape)
        self._squares = lane_array(parts, *shape) if self.spread else _NO_SQUARES[None]
        return _thin(sampler.problem.kept, parts * self._length)

    def add(self, sampler: Sampler) -> None:
        part, earlier = divmod(self._count, self._length)
        left, right = self._left.mean(), self._right.mean()
        update_moments(self._mean[part], self._squares[part], earlier + 1, left, self._rows, right)
        self._count += 1
        if self._undrawn and self._undrawn.matters:
            self._undrawn.add(left, right)
            if earlier + 1 == self._length:
                self._undrawn.move_into(self._squares[part], max(1, earlier) / self._length)

    def finish(self, sampler: Sampler) -> None:
        self.mean = np.moveaxis(np.negative(self._mean, out=self._mean), -1, 1)
        if self.spread:
            self._squares /= max(1, self._length - 1)
            self.variance = np.moveaxis(self._squares, -1, 1)
        del self._left, self._right, self._undrawn


class Predictions:
    """The posterior mean response of drugs x lines: `mean` is (LANES, drugs, lines).

    Each side is either indices of fitted entities, or the features of new ones, whose latent vector is
    mu + x B. At most 150 evenly spaced sweeps are used: neighbouring sweeps say much the same.
    """

    mean: np.ndarray

    def __init__(self, drugs: np.ndarray | Features, lines: np.ndarray | Features) -> None:
        self.drugs, self.lines = drugs, lines

    def start(self, sampler: Sampler) -> Sequence[int]:
        self._vectors = [_follow(sampler, _DRUGS, self.drugs), _follow(sampler, _LINES, self.lines)]
        self._mean, self._count = lane_array(*(vectors().shape[1] for vectors in self._vectors)), 0
        return _thin(sampler.problem.kept, min(sampler.problem.kept, _PREDICTION_SWEEPS))

    def add(self, sampler: Sampler) -> None:
        self._count += 1
        drugs, lines = (np.ascontiguousarray(vectors()) for vectors in self._vectors)
        update_moments(self._mean, _NO_SQUARES, self._count, drugs, np.arange(drugs.shape[1]), lines)

    def finish(self, sampler: Sampler) -> None:
        self._mean += sampler.offset
        self.mean = np.moveaxis(self._mean, -1, 0)
        del self._vectors


def _follow(sampler: Sampler, side: int, entities: np.ndarray | Features) -> Callable[[], np.ndarray]:
    """A function that gives the current latent vectors of fitted or new entities, blocked."""
    latents, link = sampler.latents[side], sampler.links[side]
    if not isinstance(entities, Features):
        chosen = np.arange(latents.vectors.shape[1])[entities]
        return lambda: latents.vectors.take(chosen, axis=1)
    if entities.width != sampler.features[side].width:
        raise ValueError(f"New entities have {entities.width} features, not {sampler.features[side].width}.")
    values, order = entities.values, entities.order
    if values.ndim == 3:
        order = np.arange(len(values) * LANES).reshape(-1, LANES)
        values = values.transpose(0, 2, 1).reshape(order.size, entities.width)
    projection, mu = link.project(single_precision(values)), latents.mu.reshape(-1, 1, BLOCK, LANES)
    return lambda: gather(projection.mean(), order) + mu


class Draws:
    """Evenly spaced snapshots of the state, with a leading axis of LANES * per_lane draws, lane by lane.

    Links are (draws, features, rank) and latents (draws, entities, rank); `latents=False` leaves those out.
    Means and precisions are (draws, rank). `offset` is the mean that was taken from the response.
    """

    drug_link: np.ndarray
    line_link: np.ndarray
    drug_latent: np.ndarray
    line_latent: np.ndarray
    drug_mu: np.ndarray
    line_mu: np.ndarray
    drug_precision: np.ndarray
    line_precision: np.ndarray
    noise_precision: np.ndarray
    offset: float

    def __init__(self, per_lane: int, latents: bool = True) -> None:
        self.per_lane, self.latents = per_lane, latents

    def start(self, sampler: Sampler) -> Sequence[int]:
        self._snapshots: dict[str, list[np.ndarray]] = defaultdict(list)
        return _thin(sampler.problem.kept, self.per_lane)

    def add(self, sampler: Sampler) -> None:
        state = {"noise_precision": sampler.likelihood.alpha[0]}
        for name, latents, link in zip(("drug", "line"), sampler.latents, sampler.links, strict=True):
            state[f"{name}_link"] = by_lane(link.sample(sampler.summary_rng), sampler.rank)
            state[f"{name}_mu"] = latents.mu[: sampler.rank].T
            state[f"{name}_precision"] = latents.precision[: sampler.rank].T
            if self.latents:
                state[f"{name}_latent"] = by_lane(latents.vectors, sampler.rank)
        for name, value in state.items():
            self._snapshots[name].append(value.copy())

    def finish(self, sampler: Sampler) -> None:
        self.offset = sampler.offset
        while self._snapshots:
            name, values = self._snapshots.popitem()
            setattr(self, name, np.stack(values, axis=1).reshape(LANES * self.per_lane, *values[0].shape[1:]))


class Trace:
    """The noise's standard deviation and the training error, as (sweeps, LANES), burn-in included."""

    noise_sd: np.ndarray
    training_rmse: np.ndarray

    def start(self, sampler: Sampler) -> Sequence[int]:
        return []

    def add(self, sampler: Sampler) -> None:
        """The sweeps keep this history themselves."""

    def finish(self, sampler: Sampler) -> None:
        alpha, error = sampler.likelihood.history.transpose(1, 0, 2)
        self.noise_sd, self.training_rmse = (
            1 / np.sqrt(alpha),
            np.sqrt(error / max(1, sampler.likelihood.observed)),
        )
