"""Validation as jobs, with one batch for each fold."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, Field

from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting import cost, everything
from macau_explorer.engine.fitting.cohort import Cohort, check_fittable, select_cohort, select_lines
from macau_explorer.engine.fitting.fit import Z_95, FitTask
from macau_explorer.engine.fitting.ridge.task import RidgeTask, ridge_seconds
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task
from macau_explorer.engine.trust.validation import held_out, ridge, scores
from macau_explorer.engine.trust.validation.folds import LINES_PER_FOLD, SETTINGS, Fold, Plan, Setting

_POINTS_KEPT = 1500
# Further blocks of features make a sweep about this much longer.
_BLOCKS_COST = 1.3
_BASELINE_SECONDS_PER_RESPONSE = 8e-5


# From the plan, a repeat and a fold's index to that fold's batch.
Scorer = Callable[[Plan, int, int, Progress | None], Arrays]


class FoldOptions(BaseModel):
    setting: Setting = 1
    folds: int = Field(default=10, ge=2, le=20)
    repeats: int = Field(default=1, ge=1, le=10)
    holdout: float = Field(default=0.1, ge=0.01, le=0.99)


class FoldsTask(FoldOptions, SpecTask):
    """Its result has, for each fold, group and prediction, `pooled` and the `sums` behind interaction_r.

    Group 0 is the whole cohort; the joint model adds one for each tissue.
    """

    distributable: ClassVar[bool] = True

    def fold_count(self) -> int:
        """The folds asked for, or as many as the lines allow."""
        return max(min(self.folds, _most_folds(self.spec.data(), self.spec.fitted())), 2)

    def identity(self) -> dict[str, Any]:
        folds = {"folds": self.fold_count(), "holdout": self.holdout if self.setting == 3 else 0.0}
        return super().identity() | folds | everything.identity(self.spec)

    def former_identity(self) -> dict[str, Any] | None:
        return None if self.spec.uses_everything else super().former_identity()

    def builds_on(self) -> list[Task]:
        return [FitTask(spec=self.spec)]

    def effort(self) -> Effort:
        # Strata are fitted both with their means and without.
        centred = self.spec.fitted().tissue == PAN_CANCER or self.spec.merge or self.spec.within == "subtype"
        return Effort(self.repeats * self.fold_count(), self._fit_seconds() * (2 if centred else 1))

    def batches(self) -> list[Batch]:
        check_fittable(self.spec)
        spec, folds = self.spec.fitted(), self.fold_count()
        cohort, compounds = select_cohort(spec.plain()), spec.data().drugs.compound
        if self.setting in (2, 4) and compounds.nunique() < folds:
            raise UserError(
                f"{compounds.nunique()} compounds cannot be split into {folds} folds. Ask for fewer."
            )
        plan = Plan.of(
            cohort, compounds, setting=self.setting, folds=folds, holdout=self.holdout, seed=spec.seed
        )
        return [
            functools.partial(self._scorer(cohort, repeat, index), plan, repeat, index)
            for repeat in range(self.repeats)
            for index in range(folds)
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        parts = list(batches)
        if not any(part["sums"][0, 0, 1] for part in parts):
            raise UserError("The held-out parts are too small to score. Use fewer folds, or hold out more.")
        first_repeat = parts[: self.fold_count()]
        width = min(part["pooled"].shape[1] for part in parts)
        return {
            "groups": parts[0]["groups"],
            "pooled": np.array([part["pooled"][:, :width] for part in parts]),
            "sums": np.array([part["sums"][:, :width] for part in parts]),
            "first_pooled": np.array([part["pooled"] for part in first_repeat]),
            "first_sums": np.array([part["sums"] for part in first_repeat]),
            "points": np.concatenate([part["points"] for part in first_repeat]),
            "point_names": np.concatenate([part["point_names"] for part in first_repeat]),
        }

    @abstractmethod
    def _fit_seconds(self) -> float:
        """What it takes to predict one fold once."""

    @abstractmethod
    def _scorer(self, cohort: Cohort, repeat: int, index: int) -> Scorer: ...


class ValidationTask(FoldsTask):
    """Its predictions are the mean of the chains, then each chain, then any controls."""

    controls: bool = True

    def title(self) -> str:
        return f"Validation, {SETTINGS[self.setting].lower()}: {self.subject()}"

    def baselines(self) -> "BaselineTask":
        """On the same lines and folds. For one tissue of the joint model, they learn from that tissue alone."""
        spec = self.spec.plain().fit_spec(
            model=self.spec.model if self.spec.tissue == PAN_CANCER else "tissue"
        )
        shared = self.model_dump(exclude={"spec", "controls", "folds"})
        return BaselineTask(spec=spec, folds=self.fold_count(), **shared)

    def ridge(self) -> "RidgeValidationTask":
        """On the same folds, with the same lines and features to learn from."""
        fitted = self.spec.fitted()
        is_whole = fitted.tissue == PAN_CANCER and not fitted.mutation
        return RidgeValidationTask(
            spec=self.spec.without_sampler(),
            widely=is_whole or self.spec.uses_everything,
            **self.model_dump(exclude={"spec", "controls"}),
        )

    def tissues_in(self, result: Arrays) -> set[str]:
        return set(result["groups"].tolist()) - {""}

    def _fit_seconds(self) -> float:
        seconds = cost.batch_seconds(self.spec.plain()) * (2 if self.controls else 1)
        if not self.spec.uses_everything:
            return seconds
        return seconds * _BLOCKS_COST * everything.drug_count(self.spec) / len(self.spec.data().response)

    def _scorer(self, cohort: Cohort, repeat: int, index: int) -> Scorer:
        # Repeats share one screen's chance patterns, which fresh shuffles would not, so only the first has controls.
        method = functools.partial(
            _macau, controls=self.controls and not repeat, seed=(self.spec.seed, 4, repeat, index)
        )
        whole = everything.select_whole(self.spec) if self.spec.uses_everything else None
        return functools.partial(_score_method, cohort, whole, self.spec.fitted(), method)


class BaselineTask(FoldsTask):
    """With a joint spec it takes that model's lines, as one cohort."""

    version: ClassVar[int] = 2

    def title(self) -> str:
        return f"Baselines, {SETTINGS[self.setting].lower()}: {self.subject()}"

    def _fit_seconds(self) -> float:
        return cost.response_count(self.spec) * _BASELINE_SECONDS_PER_RESPONSE

    def _scorer(self, cohort: Cohort, repeat: int, index: int) -> Scorer:
        spec, method = (
            self.spec.fitted().fit_spec(model="tissue"),
            functools.partial(_baselines, seed=self.spec.seed),
        )
        return functools.partial(_score_method, cohort, None, spec, method)


class RidgeValidationTask(FoldsTask):
    """The kernel ridge. With `widely` it learns from all the data set's lines, and otherwise from the cohort's.

    Its result adds `covered`: for each group, the held-out values inside their 95% intervals, and all of them. For
    new lines it keeps the first repeat's predictions as `held_out`, drugs x lines.
    """

    widely: bool = True

    def title(self) -> str:
        return f"Kernel ridge, {SETTINGS[self.setting].lower()}: {self.subject()}"

    def builds_on(self) -> list[Task]:
        return [RidgeTask(spec=self.spec)]

    def former_identity(self) -> None:
        return None

    def effort(self) -> Effort:
        return Effort(self.repeats * self.fold_count(), self._fit_seconds())

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        parts = list(batches)
        result = {**super().combine(parts), "covered": np.sum([part["covered"] for part in parts], axis=0)}
        if self.setting != 1:
            return result
        first = parts[: self.fold_count()]
        kept = {
            name: np.concatenate([part[name] for part in first], axis=-1) for name in ("held_out", "lines")
        }
        return result | kept | {"drugs": first[0]["drugs"]}

    def _fit_seconds(self) -> float:
        spec = everything.whole_spec(self.spec) if self.widely else self.spec.fitted()
        seconds = ridge_seconds(spec, drugs=self.setting in (2, 4), lines=self.setting != 2)
        # Entries are predicted again with some hidden, to scale their intervals.
        return 2 * seconds if self.setting == 3 else seconds

    def _scorer(self, cohort: Cohort, repeat: int, index: int) -> Scorer:
        whole = (
            everything.select_whole(self.spec)
            if self.widely
            else everything.with_compounds(cohort, self.spec)
        )
        return functools.partial(_score_ridge, cohort, whole, self.spec.model.fits_tissues_together)


@functools.lru_cache(maxsize=256)
def _most_folds(dataset: Dataset, spec: FitSpec) -> int:
    sizes = dataset.lines.tissue[select_lines(spec)].value_counts().to_numpy() // LINES_PER_FOLD
    return int(min(sizes, default=0) if spec.model.fits_tissues_together else np.maximum(sizes, 1).sum())


def _macau(split: held_out.Split, progress: Progress, **options: Any) -> np.ndarray:
    predicted = held_out.macau(split, progress, **options)
    return np.concatenate([predicted[: held_out.CHAINS].mean(axis=0, keepdims=True), predicted])


def _baselines(split: held_out.Split, progress: Progress, *, seed: int) -> np.ndarray:
    from macau_explorer.engine.trust.validation import baselines

    return baselines.predict(split, progress, seed=seed)


def _score_method(
    cohort: Cohort, whole: Cohort | None, spec: FitSpec, method: held_out.FoldMethod, plan: Plan, repeat: int,
    index: int, progress: Progress | None,
) -> Arrays:  # fmt: skip
    fold = plan.fold(repeat, index)
    levels, centred = held_out.predict_fold(cohort, spec, fold, method, progress or (lambda _: None), whole)
    return _score_fold(cohort, plan, fold, index, levels, centred, by_tissue=spec.model.fits_tissues_together)


def _score_ridge(
    cohort: Cohort,
    whole: Cohort,
    by_tissue: bool,
    plan: Plan,
    repeat: int,
    index: int,
    _progress: Progress | None,
) -> Arrays:
    fold = plan.fold(repeat, index)
    (mean, sd), test = ridge.predict(cohort, whole, fold), fold.test(cohort)
    scored = _score_fold(cohort, plan, fold, index, mean[None], mean[None], by_tissue=by_tissue)
    errors, tissues = abs(test.response.to_numpy(float) - mean), test.tissues.to_numpy(str)
    by_line = np.array([errors <= Z_95 * sd, np.isfinite(errors)]).sum(axis=1)
    scored["covered"] = np.array(
        [by_line[:, (tissues == group) | (group == "")].sum(axis=1) for group in scored["groups"]]
    )
    if plan.setting == 1 and not repeat:
        drugs, lines = (labels.to_numpy(str) for labels in test.response.axes)
        scored |= {"held_out": mean.astype(np.float32), "drugs": drugs, "lines": lines}
    return scored


def _score_fold(
    cohort: Cohort, plan: Plan, fold: Fold, index: int, levels: np.ndarray, centred: np.ndarray, *, by_tissue: bool
) -> dict[str, np.ndarray]:  # fmt: skip
    test = fold.test(cohort)
    observed, tissues = test.response.to_numpy(float), test.tissues.to_numpy(str)
    strata = test.strata.to_numpy(str)
    groups = ["", *np.unique(plan.tissues)] if by_tissue else [""]
    rng = np.random.default_rng(index)
    pooled, sums, points, names = [], [], [], []
    for group in groups:
        members = (tissues == group) | (group == "")
        block = observed[:, members]
        left, block_sums = scores.interactions(block, centred[..., members], strata[members])
        pooled.append(scores.pooled_r(block, levels[..., members], plan.setting))
        sums.append(block_sums)
        drugs, lines = rng.permutation(np.argwhere(np.isfinite(block)))[: _POINTS_KEPT // plan.folds].T
        points.append(
            np.array([block, levels[0][:, members], left[0], left[1]], np.float32)[:, drugs, lines].T
        )
        labels = [[group] * len(drugs), test.response.index[drugs], test.response.columns[members][lines]]
        names.append(np.array(labels, str).T)
    return {
        "groups": np.array(groups),
        "pooled": np.array(pooled),
        "sums": np.array(sums),
        "points": np.concatenate(points),
        "point_names": np.concatenate(names),
    }
