"""Predicted responses, with 95% intervals for a new measurement: model uncertainty plus noise."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import Cohort, check_fittable, select_cohort
from macau_explorer.engine.fitting.design import Design, build_design
from macau_explorer.engine.fitting.fit import Z_95, FitTask
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.fitting.screens import common_spread, screen_scale
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task
from macau_explorer.engine.macau.problem import LANES, Problem
from macau_explorer.engine.prediction.absent import Completed, complete

_DRAWS = 128
_WIDEST_LINK = 2000
_KEPT = ("latent", "link", "mu", "precision")


def predicting_spec(spec: FitSpec) -> FitSpec:
    """A response includes what its tissue and subtype add, so predictions come from the papers' model."""
    return spec.fit_spec(model="tissue", within="tissue")


class PredictionTask(SpecTask):
    """Posterior draws of the per-tissue model with nothing centred, so that predictions are responses."""

    def title(self) -> str:
        return f"Predictions: {self.subject()}"

    def builds_on(self) -> list[Task]:
        return [FitTask(spec=self.spec)]

    def effort(self) -> Effort:
        return FitTask(spec=self.spec).effort()

    def batches(self) -> list[Batch]:
        problem, per_lane = _design(self.spec)[1].problem, -(-_DRAWS // self.spec.chains)
        return [
            functools.partial(_draw, problem, per_lane, (self.spec.seed, 5, index))
            for index in range(self.spec.chains // LANES)
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        (cohort, design), parts = _design(self.spec), list(batches)
        draws = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        draws["scale"] = np.array(design.scale)
        mean, sd = _moments(draws, draws["drug_latent"], draws["line_latent"])
        labels = {
            "drugs": cohort.response.index,
            "lines": cohort.response.columns,
            "features": cohort.line_features.columns,
        }
        return (
            draws | {"mean": mean, "sd": sd} | {name: index.to_numpy(str) for name, index in labels.items()}
        )


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its tables have the columns predicted, low and high, in the common unit, so that drugs can be ranked."""

    spec: FitSpec
    arrays: Arrays

    @classmethod
    def read(cls, spec: FitSpec) -> "Predictor":
        """Raises store.Pending."""
        task = PredictionTask(spec=predicting_spec(spec))
        if not store.has(task):
            check_fittable(task.spec)
        return cls(task.spec, store.require(task)[0])

    @functools.cached_property
    def drugs(self) -> pd.Index:
        return pd.Index(self.arrays["drugs"], name="drug")

    @functools.cached_property
    def lines(self) -> pd.Index:
        return pd.Index(self.arrays["lines"], name="line")

    def in_own_units(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of its tables that has drugs in its index, with a pool's predictions in each drug's own unit."""
        if not self.spec.data().is_pool:
            return table
        columns, drugs = ["predicted", "low", "high"], table.index.get_level_values("drug")
        own = screen_scale(self.spec.data()).restore(table[columns].to_numpy(), drugs)
        return table.assign(**dict(zip(columns, own.T, strict=True)))

    def typical(self) -> pd.Series:
        """Each drug's mean prediction over the cohort."""
        return pd.Series(self.arrays["mean"].mean(axis=1), self.drugs)

    def unmeasured(self, count: int | None = None) -> pd.DataFrame:
        """The most sensitive entries first."""
        missing = self.missing()
        drugs, lines = lowest(
            np.where(missing, self.arrays["mean"], np.inf), min(count or missing.size, missing.sum())
        )
        index = pd.MultiIndex([self.drugs, self.lines], [drugs, lines], names=["drug", "line"])
        return estimates(self.arrays["mean"][drugs, lines], self.arrays["sd"][drugs, lines], index)

    def missing(self) -> np.ndarray:
        """Drugs x lines: which entries were not measured."""
        return np.isnan(self.spec.data().response.loc[self.drugs, self.lines].to_numpy())

    def for_line(self, line: str) -> pd.DataFrame:
        if line not in self.lines:
            raise UserError(f"{self.spec.cohort_label()} has no line with the id “{line}”.")
        column = self.lines.get_loc(line)
        return estimates(self.arrays["mean"][:, column], self.arrays["sd"][:, column], self.drugs)

    def for_new_drug(self, targets: Sequence[str]) -> pd.DataFrame:
        cohort, design = _design(self.spec)
        raw = drug_hitting(self.spec, cohort.drug_features, targets)
        mean, sd = self._for_new("drug", design.encode_drugs(raw), self.arrays["line_latent"])
        return estimates(mean[0], sd[0], self.lines)

    def completed(self, scores: pd.DataFrame) -> Completed:
        return complete(self.spec, scores, pd.Index(self.arrays["features"]))

    def for_samples(self, scores: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
        """`scores` are z-scores among the samples, which are taken to vary as the cohort's lines do.

        The column `relative` is the prediction less the drug's typical one, and the lowest come first. What stays
        unknown of a pathway that they lack widens the intervals.
        """
        completed, (cohort, design) = self.completed(scores), _design(self.spec)
        features = cohort.line_features

        def encode(z_scores: np.ndarray) -> np.ndarray:
            raw = z_scores * features.std().to_numpy() + features.mean().to_numpy()
            unlabelled = np.zeros(len(raw), str)
            return design.encode_lines(raw, unlabelled, unlabelled)

        encoded = encode(completed.scores[features.columns].to_numpy())
        relative = self._mean_for_new_lines(encoded)
        relative -= self.typical().to_numpy(np.float32)
        samples, drugs = lowest(relative, min(count or relative.size, relative.size))
        # Intervals cost a hundred times what means do, so they are made only for the rows that are asked for.
        (used_samples, rows), (used_drugs, columns) = (
            np.unique(side, return_inverse=True) for side in (samples, drugs)
        )
        mean, sd = self._for_new("line", encoded[used_samples], self.arrays["drug_latent"][:, used_drugs])
        if len(completed.absent):
            steps = encode(completed.absent.to_numpy()[:, None] == features.columns.to_numpy())
            slopes = self._mean_for_new_lines(steps) - self._mean_for_new_lines(encode(np.zeros(steps.shape)))
            unknown = np.einsum("ad,ab,bd->d", slopes, completed.unexplained.to_numpy(), slopes)
            sd = np.sqrt(sd**2 + unknown[used_drugs])
        index = pd.MultiIndex([scores.index, self.drugs], [samples, drugs], names=["sample", "drug"])
        return estimates(mean[rows, columns], sd[rows, columns], index).assign(
            relative=relative[samples, drugs]
        )

    def _mean_for_new_lines(self, features: np.ndarray) -> np.ndarray:
        """Lines x drugs. A prediction is linear in the features, so the draws can be averaged first."""
        drugs = self.arrays["drug_latent"]
        slopes = sum(link @ latents.T for link, latents in zip(self._link("line"), drugs, strict=True))
        intercepts = np.einsum("dk,djk->j", self.arrays["line_mu"], drugs)
        mean = features @ (slopes / len(drugs))
        mean += intercepts / len(drugs) + self.arrays["offset"][0]
        mean /= self.arrays["scale"]
        return np.asarray(mean)

    def _for_new(
        self, side: str, features: np.ndarray, partners: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        latents = self.arrays[f"{side}_mu"][:, None] + features @ self._link(side)
        # What features do not explain of a new latent vector adds to the spread.
        unexplained = np.einsum("djk,djk,dk->j", partners, partners, 1 / self.arrays[f"{side}_precision"])
        return _moments(self.arrays, latents, partners, unexplained / len(partners))

    def _link(self, side: str) -> np.ndarray:
        if f"{side}_link" not in self.arrays:
            raise UserError(
                f"A new {side} can be predicted from up to {_WIDEST_LINK:,} features, and this model has more."
            )
        return self.arrays[f"{side}_link"]


def check_targets(spec: FitSpec, targets: Sequence[str]) -> None:
    known = spec.data().features("drug", spec.drug_features).columns
    if unknown := [target for target in targets if target not in known]:
        raise UserError(f"No drug of {spec.data().title} has the target “{unknown[0]}”.")


def drug_hitting(spec: FitSpec, table: pd.DataFrame, targets: Sequence[str]) -> np.ndarray:
    """A row like the table's. If that is not 0 or 1, a target is hit as strongly as by the drugs that hit it most."""
    check_targets(spec, targets)
    hit = hits(spec.data(), spec.drug_features).loc[table.index, table.columns]
    return table.where(hit == table.columns.isin(targets)).median().fillna(0).to_numpy()[None]


def lowest(values: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """The rows and columns of a matrix's lowest entries, in order. Fewer of them are the start of more."""
    flat = values.ravel()
    candidates = np.flatnonzero(flat <= np.partition(flat, count - 1)[count - 1])
    return np.unravel_index(candidates[np.argsort(flat[candidates], kind="stable")[:count]], values.shape)


def _design(spec: FitSpec) -> tuple[Cohort, Design]:
    cohort = select_cohort(spec)
    return cohort, build_design(cohort, spec, spread=common_spread(spec.data()), keep_means=True)


def _moments(
    draws: Arrays, rows: np.ndarray, columns: np.ndarray, extra_variance: Any = 0
) -> tuple[np.ndarray, np.ndarray]:
    total, squares = np.zeros((2, rows.shape[1], columns.shape[1]))
    for left, right in zip(rows, columns, strict=True):
        product = left @ right.T
        total += product
        squares += product**2
    mean = total / len(rows)
    variance = squares / len(rows) - mean**2 + extra_variance + np.mean(1 / draws["noise_precision"])
    return (mean + draws["offset"][0]) / draws["scale"], np.sqrt(variance) / draws["scale"]


def estimates(mean: np.ndarray, sd: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"predicted": mean, "low": mean - Z_95 * sd, "high": mean + Z_95 * sd}, index)


def _draw(problem: Problem, per_lane: int, seed: tuple[int, ...], progress: Progress | None) -> Arrays:
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Draws

    draws = Draws(per_lane)
    run_batch(problem, seed=seed, summaries=[draws], progress=progress)
    arrays = {
        f"{side}_{name}": getattr(draws, f"{side}_{name}") for side in ("drug", "line") for name in _KEPT
    }
    narrow = {
        name: values
        for name, values in arrays.items()
        if "link" not in name or values.shape[1] <= _WIDEST_LINK
    }
    return narrow | {"noise_precision": draws.noise_precision, "offset": np.array([draws.offset])}
