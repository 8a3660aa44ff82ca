"""Permutation tests of the weights.

lines      Shuffle whole lines' profiles within subtype and refit. Each cell is divided by its root mean
           square over the observed and null fits; all cells' absolute null values form one pool;
           p = (1 + pool values at least as large) / (1 + pool size). That alone lets an effect leak to
           targets that share its drugs, so a cell takes the larger of this p and the evidence test's.
           Benjamini-Hochberg gives q.
published  The first paper's test: shuffle the scores within each line; p is the share of null weights
           beyond the observed one in its own direction; Benjamini-Yekutieli within each target.
           It is not calibrated.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence import cells
from macau_explorer.engine.fitting import cost, schedule
from macau_explorer.engine.fitting.cohort import Cohort
from macau_explorer.engine.fitting.design import Design, design_for, shuffled_within
from macau_explorer.engine.fitting.fit import Fit, FitTask, Reporting
from macau_explorer.engine.fitting.layers import EffectName, Layer
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task
from macau_explorer.engine.macau.problem import LANES, Features, Problem

Null = Literal["lines", "published"]
# Gives each lane its own shuffle of the lines' features.
Shuffle = Callable[[Features, np.random.Generator], Features]
DEFAULT_PERMUTATIONS = 1000
MOST_PERMUTATIONS = 100_000
Q_THRESHOLD = 0.2
P_THRESHOLD = 0.05
UNCALIBRATED = (
    "The published null is not calibrated: its shuffle breaks the correlation between pathways, and it picks "
    "the direction after seeing the data, so it marks dozens of cells even on a screen with no signal. "
    "Use it only to reproduce the paper."
)
_MOST_NULL_WEIGHTS = 2_500_000_000
_MOST_SAMPLED_WEIGHTS = 150_000


@dataclass(frozen=True, eq=False)
class Significance:
    """One cohort's view of a stored permutation test, which covers direct and total effects."""

    fit: Fit
    arrays: Arrays

    def p(self, effect: EffectName = "direct") -> pd.DataFrame:
        return self.fit.frame(self.arrays[self.fit.layer(effect).key("p")])

    def q(self, effect: EffectName = "direct") -> pd.DataFrame:
        return self.fit.frame(self.arrays[self.fit.layer(effect).key("q")])

    @property
    def null_sample(self) -> np.ndarray:
        """Permutations x targets x pathways: the direct effects in the first of the null fits."""
        return self.arrays[self.fit.layer("direct").key("sample")]


class PermutationTask(SpecTask):
    distributable: ClassVar[bool] = True

    permutations: int = Field(DEFAULT_PERMUTATIONS, ge=1, le=MOST_PERMUTATIONS)
    null: Null = "lines"

    def title(self) -> str:
        null = " (published null)" if self.null == "published" else ""
        return f"{self.permutations:,} permutations{null}: {self.subject()}"

    def find(self, fit: Fit) -> Significance | None:
        arrays = store.find(self)
        return None if arrays is None else Significance(fit, arrays)

    def prerequisites(self) -> list[Task]:
        return [FitTask(spec=self.spec)]

    def effort(self) -> Effort:
        return Effort(-(-self.permutations // LANES), cost.batch_seconds(self.spec, self._schedule().sweeps))

    def identity(self) -> dict[str, Any]:
        evidence = {"evidence": cells.VERSION} if self.null == "lines" else {}
        return self.batch_identity() | {"permutations": self.permutations} | evidence

    def batch_identity(self) -> dict[str, Any]:
        default = {"subtypes": self.spec.data().subtypes_fingerprint, "hastened": schedule.HASTENED_VERSION}
        # A longer run starts from the batches of a shorter one.
        return super().identity() | {"permutations": None} | (default if self.null == "lines" else {})

    def _schedule(self) -> schedule.Schedule:
        return schedule.hastened(self.spec) if self.null == "lines" else schedule.plain(self.spec)

    def batches(self) -> list[Batch]:
        cohort, design = _tested_design(self.spec)
        reporting = Reporting.of(self.spec, cohort, design)
        if self.null == "published" and (self.spec.model.fits_tissues_together or reporting.readout is None):
            raise UserError(
                "The published null is for the per-tissue model with pathways. Choose the default null."
            )
        most = _MOST_NULL_WEIGHTS // (len(reporting.rows) * len(reporting.columns) * len(reporting.layers))
        if self.permutations > most:
            raise UserError(
                f"With this many weights, more than {most:,} permutations would take over 10 GB of disk."
            )
        shuffle: Shuffle = _shuffle_scores
        if self.null == "lines":
            shuffle = functools.partial(
                _shuffle_lines, self.spec.data().strata[cohort.response.columns].to_numpy(str)
            )
        problem = self._schedule().applied_to(design.problem)
        return [
            functools.partial(_refit, shuffle, problem, reporting, (self.spec.seed, 1, index))
            for index in range(-(-self.permutations // LANES))
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        layers = list(_tested_design(self.spec)[1].layers)
        fit = Fit(self.spec, *store.require(FitTask(spec=self.spec)))
        observed = np.array([fit.arrays[layer.key("weight")] for layer in layers])

        def nulls() -> Iterator[np.ndarray]:
            for index, batch in enumerate(batches):
                yield batch["weights"][: self.permutations - index * LANES]

        if self.null == "lines":
            p = np.maximum(pooled_p(observed, nulls), [_evidence_p(fit, layer) for layer in layers])
            q = adjust(p.reshape(len(layers), -1)).reshape(p.shape)
        else:
            p = directional_p(observed, nulls())
            q = adjust(p, method="by")
        wanted = max(LANES, _MOST_SAMPLED_WEIGHTS // observed[0].size) // LANES
        sample = np.concatenate([null for null, _ in zip(nulls(), range(wanted), strict=False)])
        result: dict[str, np.ndarray] = {}
        for index, layer in enumerate(layers):
            result |= {layer.key("p"): p[index], layer.key("q"): q[index]}
            if layer.effect == "direct":
                result[layer.key("sample")] = sample[:, index]
        return result


def _tested_design(spec: FitSpec) -> tuple[Cohort, Design]:
    """Without the joint model's own parts. Whether tissues differ is for evidence.differences to say."""
    cohort, design = design_for(spec)
    layers = {layer: readout for layer, readout in design.layers.items() if layer.effect != "own"}
    return cohort, replace(design, layers=layers)


def _evidence_p(fit: Fit, layer: Layer) -> np.ndarray:
    """The evidence test's p for a layer's weights. It is 1 where there is no test, or the signs disagree."""
    weights = fit.frame(fit.arrays[layer.key("weight")])
    evidence = cells.evidence_for(fit.spec.fit_spec(tissue=layer.tissue or fit.spec.tissue), layer.effect)
    agrees = evidence.effect.reindex_like(weights) * weights > 0
    return np.asarray(evidence.p.reindex_like(weights).where(agrees).fillna(1))


def pooled_p(observed: np.ndarray, nulls: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """For layers x targets x pathways, each layer with its own pool. `nulls` is read twice, in batches."""
    squares, count = observed.astype(float) ** 2, 0
    for batch in nulls():
        squares += np.square(batch, dtype=float).sum(axis=0)
        count += len(batch)
    rms = np.sqrt(np.maximum(squares / (count + 1), np.finfo(float).tiny))
    statistic = abs(observed) / rms
    at_least = np.zeros(observed.shape)
    for batch in nulls():
        for layer in range(len(observed)):
            pool = np.sort(abs(batch[:, layer]) / rms[layer], axis=None)
            at_least[layer] += pool.size - np.searchsorted(pool, statistic[layer])
    return np.asarray((1 + at_least) / (1 + count * observed[0].size))


def directional_p(observed: np.ndarray, nulls: Iterable[np.ndarray]) -> np.ndarray:
    beyond, count = np.zeros(observed.shape), 0
    for batch in nulls:
        beyond += np.where(observed > 0, batch > observed, batch < observed).sum(axis=0)
        count += len(batch)
    return beyond / count


def adjust(p: np.ndarray, method: str = "bh") -> np.ndarray:
    """q-values along the last axis."""
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(p, axis=-1, method=method)).reshape(p.shape)


def _shuffle_lines(strata: np.ndarray, features: Features, rng: np.random.Generator) -> Features:
    return replace(features, order=shuffled_within(strata, rng, LANES))


def _shuffle_scores(features: Features, rng: np.random.Generator) -> Features:
    return Features(rng.permuted(np.repeat(features.values[:, :, None], LANES, axis=2), axis=1))


def _refit(
    shuffle: Shuffle, problem: Problem, reporting: Reporting, seed: tuple[int, ...], progress: Progress | None
) -> Arrays:
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Weights

    assert problem.line_features is not None
    shuffled = shuffle(problem.line_features, np.random.default_rng([*seed, 1]))
    # A mean can be read out once at the end, which is less work unless the readout narrows it.
    readout = reporting.readout
    deferred = readout is not None and readout.shape[0] <= readout.shape[1]
    weights = Weights(reporting.rows, None if deferred else readout, spread=False)
    run_batch(replace(problem, line_features=shuffled), seed=seed, summaries=[weights], progress=progress)
    means = weights.mean[0] @ readout if deferred else weights.mean[0]
    layers = reporting.split(means / np.float32(reporting.scale))
    return {"weights": np.stack(list(layers.values()), axis=1)}
