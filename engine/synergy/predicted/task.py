"""Learning from a combination screen as a job: a batch for each held-out fold, and one for all of it."""

import functools
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import CombinationScreen
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.predicted import held_out, model
from macau_explorer.engine.synergy.predicted.bases import Bases
from macau_explorer.engine.synergy.predicted.descriptions import describe
from macau_explorer.engine.synergy.predicted.held_out import BASELINES, FOLDS, METHODS, MODEL
from macau_explorer.engine.synergy.predicted.intervals import Intervals
from macau_explorer.engine.synergy.predicted.scores import Scores
from macau_explorer.engine.synergy.predicted.skill import Comparison, measure_skills

FEWEST_SCORES, MOST_LINES, MOST_CELLS = 10, 2000, 25_000_000
_SECONDS_TO_LEARN, _SECONDS_PER_CELL = 0.5, 4e-6
_Parts = TypeVar("_Parts")


class ScreenTask(SpecTask):
    """A task on a whole combination screen. Deleting either that or the data set deletes its result."""

    screen: str

    def combinations(self) -> CombinationScreen:
        return library.screen_beside(self.screen, self.spec.data())

    def measured(self) -> Measured:
        return measured_in(FitSpec(dataset=self.spec.dataset), self.screen)

    def scores(self) -> Scores:
        return Scores.of(self.measured())

    def fingerprint(self) -> str:
        return store.of_both(self.spec.data().fingerprint, self.combinations().fingerprint)

    def identity(self) -> dict[str, Any]:
        return {
            "dataset": self.spec.data().fingerprint,
            "screen": self.combinations().fingerprint,
            "seed": self.spec.seed,
        }

    def former_identity(self) -> None:
        return None


class ForecastTask(ScreenTask):
    """Of its spec, only the data set and the seed count."""

    @staticmethod
    def of(spec: FitSpec, screen: str) -> "ForecastTask":
        return ForecastTask(spec=FitSpec(dataset=spec.dataset, seed=spec.seed), screen=screen)

    def title(self) -> str:
        return f"Predicted pairs: {self.combinations().title} · {self.spec.data().title}"

    def effort(self) -> Effort:
        folds = held_out.fold_count(self.scores())
        fits = len(held_out.SETTINGS) if folds == FOLDS else 1
        return Effort(folds + 1, _SECONDS_TO_LEARN + fits * self.scores().values.size * _SECONDS_PER_CELL)

    def check(self) -> None:
        """Refuse a screen that is too small or too large."""
        title, scores = self.combinations().title, self.scores()
        if len(scores.listed) < FEWEST_SCORES:
            raise UserError(f"Predictions need {FEWEST_SCORES} scores, and {title} has {len(scores.listed)}.")
        if len(scores.lines) > MOST_LINES or scores.values.size > MOST_CELLS:
            raise UserError(
                f"{title} has {len(scores.values):,} pairs on {len(scores.lines):,} lines. Predictions take up to "
                f"{MOST_LINES:,} lines, and {MOST_CELLS:,} pairs times lines. Import a part of it."
            )

    def batches(self) -> list[Batch]:
        self.check()
        bases, seed = self.bases(), self.spec.seed
        folds = held_out.assign_folds(bases.scores, bases.described.classes, seed)
        each_fold = [
            functools.partial(_predict_fold, bases, folds, fold, seed)
            for fold in range(held_out.fold_count(bases.scores))
        ]
        return [*each_fold, functools.partial(_fit_all, bases, seed)]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        *by_fold, whole = batches
        bases = self.bases()
        scores, described = bases.scores, bases.described
        comparisons, by_model = {}, {}
        for setting, folds in held_out.assign_folds(scores, described.classes, self.spec.seed).items():
            for method in METHODS[setting]:
                predicted = np.full((2, len(folds)), np.nan)
                for fold, part in enumerate(by_fold):
                    predicted[:, folds == fold] = part[f"{setting} {method}"]
                comparisons[setting, method] = Comparison(scores, predicted[1], folds)
                if method == MODEL:
                    by_model[setting] = predicted[0]
        skills = measure_skills(comparisons, described.tissues[: len(scores.lines)])
        return {
            **whole,
            **skills,
            **vars(described),
            **vars(Intervals.calibrate(scores, described, by_model)),
        }

    def bases(self) -> Bases:
        return Bases(self.scores(), describe(self.spec.data(), self.measured(), self.scores()))


def restored(kind: type[_Parts], result: Arrays) -> _Parts:
    """The descriptions or the intervals in a result."""
    return kind(**{part.name: result[part.name] for part in fields(kind)})  # type: ignore[arg-type]


def stored_model(result: Arrays, method: str) -> model.Model:
    variances = model.Variances(result[f"{method} variances"], float(result[f"{method} noise"]))
    return model.Model(variances, float(result[f"{method} centre"]), result[f"{method} dual"])


def _predict_fold(
    bases: Bases, folds: dict[str, np.ndarray], fold: int, seed: int, progress: Progress | None
) -> Arrays:
    predicted = held_out.predict_fold(bases, folds, fold, seed, progress or (lambda _: None))
    return {" ".join(key): values for key, values in predicted.items()}


def _fit_all(bases: Bases, seed: int, _progress: Progress | None) -> Arrays:
    everything = np.ones(len(bases.scores.listed), bool)
    learnt = model.learn_variances(bases, everything, np.random.default_rng([seed, FOLDS]))
    result: dict[str, np.ndarray] = {}
    for method, variances in ({MODEL: learnt} | BASELINES).items():
        fitted = model.fit(bases, variances, everything)
        parts = {
            "variances": variances.terms,
            "noise": variances.noise,
            "centre": fitted.centre,
            "dual": fitted.dual,
        }
        result |= {f"{method} {name}": np.asarray(part) for name, part in parts.items()}
    return result
