"""Target-by-pathway weights: −B_drug B_lineᵀ, averaged over sweeps and chains.

A positive weight means that lines with the pathway active are more sensitive to a drug that hits
the target than to one that does not. Its unit is the response's, per standard deviation of activity.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting import cost, schedule
from macau_explorer.engine.fitting.cohort import Cohort, check_fittable
from macau_explorer.engine.fitting.design import Design, design_for
from macau_explorer.engine.fitting.layers import EffectName, Layer
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress
from macau_explorer.engine.macau.diagnostics import split_rhat
from macau_explorer.engine.macau.problem import LANES, Problem

Z_95 = 1.96
CONVERGED_BELOW = 1.1
MOST_CELLS = 5_000_000
_DRAWS = 256
_MOST_CELLS_WITH_DRAWS = 60_000


@dataclass(frozen=True, eq=False)
class Effect:
    """Targets x pathways: posterior means, their standard deviations, and split R-hat."""

    weight: pd.DataFrame
    sd: pd.DataFrame
    rhat: np.ndarray

    @property
    def low(self) -> pd.DataFrame:
        return self.weight - Z_95 * self.sd

    @property
    def high(self) -> pd.DataFrame:
        return self.weight + Z_95 * self.sd


@dataclass(frozen=True, eq=False)
class Fit:
    """One cohort's view of a stored fit."""

    spec: FitSpec
    arrays: Arrays

    @functools.cached_property
    def targets(self) -> pd.Index:
        return pd.Index(self.arrays["targets"], name="target")

    @functools.cached_property
    def pathways(self) -> pd.Index:
        return pd.Index(self.arrays["pathways"], name="pathway")

    @property
    def weights(self) -> pd.DataFrame:
        """The direct effects."""
        return self.frame(self.weight_values)

    @property
    def weight_values(self) -> np.ndarray:
        """The same without labels, which take longer to make than most uses of the numbers."""
        return self.arrays[self.layer("direct").key("weight")]

    @property
    def draws(self) -> np.ndarray | None:
        """Draws x targets x pathways of the direct effects, unless the matrix is too large to keep them."""
        return self.arrays.get(self.layer("direct").key("draws"))

    @property
    def scale(self) -> float:
        """Multiplies weights to the fitted scale, on which the papers' absolute limits apply."""
        return float(self.arrays["scale"])

    def layer(self, effect: EffectName) -> Layer:
        return Layer(effect, self.spec.model.part(self.spec.tissue))

    def has(self, effect: EffectName) -> bool:
        return self.layer(effect).key("weight") in self.arrays

    def effect(self, effect: EffectName = "direct") -> Effect:
        if not self.has(effect):
            raise UserError(
                "Only a single tissue of the joint model has a part of its own. Choose the direct effect."
                if effect == "own"
                else f"There are too many {self.spec.line_features} for a total effect. Choose the direct effect."
            )
        weight, sd, rhat = (self.arrays[self.layer(effect).key(name)] for name in ("weight", "sd", "rhat"))
        return Effect(self.frame(weight), self.frame(sd), rhat)

    def frame(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, index=self.targets, columns=self.pathways, copy=False)

    def check_names(self, *, targets: Sequence[str] = (), pathways: Sequence[str] = ()) -> None:
        for what, names, known in (("target", targets, self.targets), ("pathway", pathways, self.pathways)):
            for name in names:
                if name not in known:
                    raise UserError(
                        f"This fit of {self.spec.data().title} reports no {what} called “{name}”."
                    )


def read_fit(spec: FitSpec) -> Fit:
    """Raises store.Pending if the fit has yet to be computed."""
    return read_fits([spec])[0]


def read_fits(specs: Sequence[FitSpec]) -> list[Fit]:
    specs = [spec.fit_spec() for spec in specs]
    try:
        results = store.require(*(FitTask(spec=spec) for spec in specs))
    except store.Pending:
        for spec in specs:
            check_fittable(spec)
        raise
    fits = [Fit(spec, arrays) for spec, arrays in zip(specs, results, strict=True)]
    for fit in fits:
        if not fit.has("direct"):
            check_fittable(fit.spec)
            raise UserError(f"No line of {fit.spec.cohort_label()} has {fit.spec.line_features}.")
    return fits


@dataclass(frozen=True, eq=False)
class Reporting:
    """Which of the sampler's weights are reported, in the data set's own order."""

    rows: np.ndarray
    columns: np.ndarray
    layers: tuple[Layer, ...]
    readout: np.ndarray | None
    scale: float

    @classmethod
    def of(cls, spec: FitSpec, cohort: Cohort, design: Design) -> "Reporting":
        dataset = spec.data()
        rows = cohort.drug_features.columns.get_indexer(dataset.supported_features(spec.drug_features))
        columns = cohort.line_features.columns.get_indexer(
            dataset.features("line", spec.line_features).columns
        )
        columns = columns[columns >= 0]
        if (cells := len(rows) * len(columns) * len(design.layers)) > MOST_CELLS:
            raise UserError(
                f"These features would give {cells:,} weights, and the limit is {MOST_CELLS:,}. "
                "Use wide features for the drugs or for the lines, not for both."
            )
        return cls(rows, columns, tuple(design.layers), design.readout(), design.weight_scale)

    def split(self, values: np.ndarray) -> dict[Layer, np.ndarray]:
        """Cut the last axis of the sampler's output into layers."""
        parts = np.split(values, len(self.layers), axis=-1)
        return {layer: part[..., self.columns] for layer, part in zip(self.layers, parts, strict=True)}


class FitTask(SpecTask):
    version: ClassVar[int] = 1

    def title(self) -> str:
        return f"Fit: {self.subject()}"

    def effort(self) -> Effort:
        return Effort(
            self.spec.chains // LANES, cost.batch_seconds(self.spec, schedule.for_fit(self.spec).sweeps)
        )

    def identity(self) -> dict[str, Any]:
        is_hastened = self.spec.model.independent_dimensions
        return super().identity() | ({"hastened": schedule.HASTENED_VERSION} if is_hastened else {})

    def former_identity(self) -> None:
        """Only joint fits had one, and their sampler has changed since."""

    def batches(self) -> list[Batch]:
        cohort, design = design_for(self.spec)
        reporting = Reporting.of(self.spec, cohort, design)
        small = (
            reporting.readout is not None
            and len(reporting.rows) * len(reporting.columns) <= _MOST_CELLS_WITH_DRAWS
        )
        draws = -(-_DRAWS // self.spec.chains) if small else 0
        problem = schedule.for_fit(self.spec).applied_to(design.problem)
        return [
            functools.partial(_sample, problem, reporting, draws, (self.spec.seed, 0, index))
            for index in range(self.spec.chains // LANES)
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        cohort, design = design_for(self.spec)
        reporting = Reporting.of(self.spec, cohort, design)
        parts = list(batches)
        means = np.array([part["mean"] for part in parts])
        variance = np.mean([part["variance"] for part in parts], axis=0) + means.var(axis=0)
        summaries = {
            "weight": means.mean(axis=0) / reporting.scale,
            "sd": np.sqrt(variance) / reporting.scale,
            "rhat": np.mean([part["rhat"] for part in parts], axis=0),
        }
        result = {
            layer.key(name): values
            for name, summary in summaries.items()
            for layer, values in reporting.split(summary).items()
        }
        for key in parts[0]:
            if key.startswith("draws"):
                result[key] = np.concatenate([part[key] for part in parts])
        return result | {
            "targets": cohort.drug_features.columns[reporting.rows].to_numpy(str),
            "pathways": cohort.line_features.columns[reporting.columns].to_numpy(str),
            "scale": np.array(design.scale),
            "training_rmse": parts[0]["training_rmse"] / design.scale,
        }


def warm_up() -> None:
    """Load the kernels, compiling them on a first start, so that no fit waits for that."""
    FitTask(spec=FitSpec(dataset="demo", tissue="skin", sweeps=50)).batches()[0](None)


def _sample(
    problem: Problem,
    reporting: Reporting,
    draws_per_lane: int,
    seed: tuple[int, ...],
    progress: Progress | None,
) -> Arrays:
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Draws, Trace, Weights

    weights, trace = Weights(reporting.rows, reporting.readout), Trace()
    draws = [Draws(draws_per_lane, latents=False)] if draws_per_lane else []
    run_batch(problem, seed=seed, summaries=[weights, trace, *draws], progress=progress)
    means, variances = weights.mean, weights.variance
    result = {
        "mean": means.mean(axis=(0, 1), dtype=float),
        "variance": variances.mean(axis=(0, 1), dtype=float) + means.var(axis=(0, 1)),
        "rhat": split_rhat(means, variances, weights.sweeps_per_half),
        "training_rmse": trace.training_rmse,
    }
    for drawn in draws:
        for layer, line_link in reporting.split(drawn.line_link.mT @ reporting.readout).items():
            if layer.effect == "direct":
                result[layer.key("draws")] = drawn.drug_link[:, reporting.rows] @ line_link / -reporting.scale
    return result
