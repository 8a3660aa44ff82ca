"""Permutation tests of the weights.

lines      Shuffle whole lines' profiles within tissue and refit. Each cell is divided by its root mean
           square over the observed and null fits; all cells' absolute null values form one pool;
           p = (1 + pool values at least as large) / (1 + pool size); Benjamini-Hochberg gives q.
           The joint model has two nulls of decoys instead (see joint_null.py), and takes the larger p.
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
from macau_explorer.engine.fitting import cost
from macau_explorer.engine.fitting.design import design_for, shuffled_within
from macau_explorer.engine.fitting.fit import Fit, FitTask, Reporting
from macau_explorer.engine.fitting.layers import EffectName, Layer
from macau_explorer.engine.fitting.spec import SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task
from macau_explorer.engine.macau.problem import LANES, Features, Problem
from macau_explorer.engine.trust import joint_null

Null = Literal["lines", "published"]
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
    """One cohort's view of a stored permutation test."""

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
        # Decoys double the features.
        refit = cost.batch_seconds(self.spec) * (2 if self.spec.model.tested_with_decoys else 1)
        return Effort(-(-self.permutations // LANES), refit)

    def batch_identity(self) -> dict[str, Any]:
        # A longer run starts from the batches of a shorter one.
        return self.identity() | {"permutations": None}

    def batches(self) -> list[Batch]:
        cohort, design = design_for(self.spec)
        reporting = Reporting.of(self.spec, cohort, design)
        if self.null == "published" and (self.spec.model.tested_with_decoys or reporting.readout is None):
            raise UserError(
                "The published null is for the per-tissue model with pathways. Choose the default null."
            )
        cells = len(reporting.rows) * len(reporting.columns) * len(reporting.layers)
        most = _MOST_NULL_WEIGHTS // (cells * len(self._nulls()))
        if self.permutations > most:
            raise UserError(
                f"With this many weights, more than {most:,} permutations would take over 10 GB of disk."
            )
        refit = (
            joint_null.refit if self.spec.model.tested_with_decoys else functools.partial(_refit, self.null)
        )
        return [
            functools.partial(
                refit, design.problem, reporting, cohort.strata.to_numpy(str), (self.spec.seed, 1, index)
            )
            for index in range(-(-self.permutations // LANES))
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        layers = list(design_for(self.spec)[1].layers)
        if self.spec.model.tested_with_decoys:
            observed = np.mean([batch["observed"] for batch in batches], axis=0)
        else:
            [fit] = store.require(FitTask(spec=self.spec))
            observed = np.array([fit[layer.key("weight")] for layer in layers])

        def nulls(name: str = "weights") -> Iterator[np.ndarray]:
            for index, batch in enumerate(batches):
                yield batch[name][: self.permutations - index * LANES]

        if self.null == "lines":
            p = np.max([pooled_p(observed, functools.partial(nulls, name)) for name in self._nulls()], axis=0)
            q = adjust_layers(p, layers)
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

    def _nulls(self) -> tuple[str, ...]:
        """The names of a batch's null weights."""
        return joint_null.NULLS if self.spec.model.tested_with_decoys else ("weights",)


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


def adjust_layers(p: np.ndarray, layers: Sequence[Layer]) -> np.ndarray:
    """Each layer is corrected by itself, except the tissues' own parts, which are searched all at once."""
    families = np.array([-1 if layer.effect == "own" else index for index, layer in enumerate(layers)])
    q = np.empty(p.shape)
    for family in np.unique(families):
        members = p[families == family]
        q[families == family] = adjust(members.ravel()).reshape(members.shape)
    return q


def adjust(p: np.ndarray, method: str = "bh") -> np.ndarray:
    """q-values along the last axis."""
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(p, axis=-1, method=method)).reshape(p.shape)


def _refit(
    null: Null,
    problem: Problem,
    reporting: Reporting,
    groups: np.ndarray,
    seed: tuple[int, ...],
    progress: Progress | None,
) -> Arrays:
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Weights

    rng, features = np.random.default_rng([*seed, 1]), problem.line_features
    assert features is not None
    if null == "lines":
        shuffled = replace(features, order=shuffled_within(groups, rng, LANES))
    else:
        shuffled = Features(rng.permuted(np.repeat(features.values[:, :, None], LANES, axis=2), axis=1))
    weights = Weights(reporting.rows, reporting.readout, spread=False)
    run_batch(replace(problem, line_features=shuffled), seed=seed, summaries=[weights], progress=progress)
    layers = reporting.split(weights.mean[0] / np.float32(reporting.scale))
    return {"weights": np.stack(list(layers.values()), axis=1)}
