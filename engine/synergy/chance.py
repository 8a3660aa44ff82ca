"""How many pairs would pass the threshold if pathways had nothing to do with responses.

Each shuffle is fitted with as many chains as the observed fit. The permutation test's single chains will not do,
as a similarity from one chain is largely that chain's noise.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from macau_explorer.engine.fitting import schedule
from macau_explorer.engine.fitting.design import design_for, shuffled_within
from macau_explorer.engine.fitting.fit import FitTask, Reporting
from macau_explorer.engine.fitting.spec import SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task
from macau_explorer.engine.macau.problem import LANES, Problem
from macau_explorer.engine.synergy.similarity import Pairs

SHUFFLES = 19
# Keeps its random numbers apart from those of other tasks.
_STREAM = 7


class ChanceTask(SpecTask):
    distributable: ClassVar[bool] = True

    def title(self) -> str:
        return f"{SHUFFLES} shuffled fits: {self.subject()}"

    def identity(self) -> dict[str, Any]:
        return FitTask(spec=self.spec).identity() | {"subtypes": self.spec.data().subtypes_fingerprint}

    def former_identity(self) -> None:
        """No release has stored one."""

    def builds_on(self) -> list[Task]:
        return [FitTask(spec=self.spec)]

    def effort(self) -> Effort:
        batches, seconds = FitTask(spec=self.spec).effort()
        return Effort(SHUFFLES * batches, seconds)

    def shuffles(self, lines: pd.Index) -> np.ndarray:
        """Shuffles x lines: the position of the line, of the same subtype, whose features each one takes."""
        strata = self.spec.data().strata[lines].to_numpy(str)
        return shuffled_within(strata, np.random.default_rng([self.spec.seed, _STREAM]), SHUFFLES).T

    def batches(self) -> list[Batch]:
        cohort, design = design_for(self.spec)
        direct = {layer: readout for layer, readout in design.layers.items() if layer.effect == "direct"}
        reporting = Reporting.of(self.spec, cohort, replace(design, layers=direct))
        problem = schedule.for_fit(self.spec).applied_to(design.problem)
        return [
            functools.partial(_refit, problem, reporting, order, (self.spec.seed, _STREAM, shuffle, part))
            for shuffle, order in enumerate(self.shuffles(cohort.response.columns))
            for part in range(self.spec.chains // LANES)
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        """For each layer, shuffles x targets x pathways."""
        parts = list(batches)
        stacked = {key: np.array([part[key] for part in parts]) for key in parts[0]}
        return {
            key: each.reshape(SHUFFLES, -1, *each.shape[1:]).mean(axis=1) for key, each in stacked.items()
        }


def chance_tasks(pairs: Pairs) -> list[ChanceTask]:
    """One for each fit. The tissues of a joint model share theirs."""
    return [ChanceTask(spec=fit.spec) for fit in pairs.fits]


def passing_by_chance(pairs: Pairs, threshold: float) -> np.ndarray:
    """How many of the pairs reach the threshold in each shuffle. Raises store.Pending."""
    results = store.require(*chance_tasks(pairs))
    nulls = [
        result[fit.layer("direct").key("weight")] for fit, result in zip(pairs.fits, results, strict=True)
    ]
    return np.array([pairs.passing_in(shuffle, threshold) for shuffle in zip(*nulls, strict=True)])


def _refit(
    problem: Problem,
    reporting: Reporting,
    order: np.ndarray,
    seed: tuple[int, ...],
    progress: Progress | None,
) -> Arrays:
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Weights

    assert problem.line_features is not None
    shuffled = replace(problem.line_features, values=problem.line_features.values[order])
    weights = Weights(reporting.rows, reporting.readout, spread=False)
    run_batch(replace(problem, line_features=shuffled), seed=seed, summaries=[weights], progress=progress)
    layers = reporting.split(weights.mean.mean(axis=(0, 1)) / np.float32(reporting.scale))
    return {layer.key("weight"): values for layer, values in layers.items()}
