"""Reading a stored validation: scores with their spread, and the verdict."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.task import Arrays
from macau_explorer.engine.trust.validation.held_out import BASELINES, CHAINS
from macau_explorer.engine.trust.validation.scores import correlation_from
from macau_explorer.engine.trust.validation.tasks import (
    BaselineTask,
    FoldsTask,
    RidgeValidationTask,
    ValidationTask,
)

MACAU, KERNEL_RIDGE = "macau", "kernel_ridge"
_METHODS: dict[type[FoldsTask], tuple[str, ...]] = {
    ValidationTask: (MACAU,), RidgeValidationTask: (KERNEL_RIDGE,), BaselineTask: BASELINES,
}  # fmt: skip
_EACH_CHAIN, _CONTROLS = slice(1, 1 + CHAINS), slice(1 + CHAINS, None)


class Score(NamedTuple):
    """Standard deviations are over folds, and for `shuffled` over the controls."""

    method: str
    pooled_r: float
    interaction_r: float
    pooled_sd: float
    interaction_sd: float


@dataclass(frozen=True, eq=False)
class Validation:
    """One cohort's view of a stored validation."""

    task: FoldsTask
    arrays: Arrays

    @property
    def _group(self) -> str:
        spec = self.task.spec
        return "" if spec.tissue == PAN_CANCER else spec.model.part(spec.tissue)

    def _of_group(self, name: str) -> np.ndarray:
        """Folds x predictions."""
        return self.arrays[name][:, self.arrays["groups"].tolist().index(self._group)]

    def scores(self) -> list[Score]:
        """One for each method; the model's own is followed by that of its controls, if any were run."""
        methods = _METHODS[type(self.task)]
        pooled, sums = (self._of_group(name)[:, : len(methods)] for name in ("pooled", "sums"))
        whole = correlation_from(sums.reshape(self.task.repeats, -1, len(methods), 3).sum(axis=1)).mean(
            axis=0
        )
        spreads = _sd(_scored(pooled)), _sd(correlation_from(sums))
        found = list(map(Score, methods, _scored(pooled).mean(axis=0), whole, *spreads))
        if len(controls := self.controls()):
            shuffled = _scored(self._of_group("first_pooled"))[:, _CONTROLS].mean(axis=0)
            found.append(
                Score(
                    "shuffled", shuffled.mean(), controls.mean(), shuffled.std(ddof=1), controls.std(ddof=1)
                )
            )
        return found

    def controls(self) -> np.ndarray:
        """The interaction_r of each shuffled control."""
        return correlation_from(self._of_group("first_sums")[:, _CONTROLS].sum(axis=0))

    def like_for_like(self) -> float:
        """The model's interaction_r on a control's terms: single chains, on the first repeat."""
        return float(correlation_from(self._of_group("first_sums")[:, _EACH_CHAIN].sum(axis=0)).mean())

    def beats_controls(self) -> bool:
        return bool(self.like_for_like() > self.controls().max())

    def coverage(self) -> float | None:
        """The share of held-out values inside their 95% intervals, if the method's were checked."""
        if "covered" not in self.arrays:
            return None
        inside, count = self.arrays["covered"][self.arrays["groups"].tolist().index(self._group)]
        return float(inside / max(count, 1))

    def points(self) -> pd.DataFrame:
        """A random sample of the held-out entries."""
        groups, drugs, lines = self.arrays["point_names"].T
        columns = ["observed", "predicted", "observed_interaction", "predicted_interaction"]
        points = pd.DataFrame(self.arrays["points"], columns=columns).assign(drug=drugs, line=lines)
        return points[groups == self._group]


def find_validation(task: FoldsTask) -> Validation | None:
    arrays = store.find(task)
    return None if arrays is None else Validation(task, arrays)


def compared_tasks(task: ValidationTask, *, baselines: bool) -> list[FoldsTask]:
    """With all features the kernel ridge is what predicts, so it is scored even without the baselines."""
    if baselines:
        return [task, task.baselines(), task.ridge()]
    return [task, task.ridge()] if task.spec.uses_everything else [task]


def method_table(task: ValidationTask, *, baselines: bool) -> pd.DataFrame:
    """The model, its control and, if asked for, the baselines. Raises store.Pending."""
    tasks = compared_tasks(task, baselines=baselines)
    validations = map(Validation, tasks, store.require(*tasks))
    return pd.DataFrame([score for validation in validations for score in validation.scores()])


def _scored(pooled: np.ndarray) -> np.ndarray:
    """The folds that were large enough for a pooled r. With none, the score is 0."""
    return pooled[np.isfinite(pooled[:, 0])] if np.isfinite(pooled).any() else np.zeros(pooled.shape)


def _sd(by_fold: np.ndarray) -> np.ndarray:
    return np.asarray(by_fold.std(axis=0, ddof=len(by_fold) > 1))
