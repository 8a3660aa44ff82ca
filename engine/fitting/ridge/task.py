"""The kernel ridge of a whole data set, learnt once and stored."""

import functools
from typing import Any

import numpy as np

from macau_explorer.engine.fitting import everything
from macau_explorer.engine.fitting.cohort import Cohort, select_lines
from macau_explorer.engine.fitting.ridge.model import KernelRidge
from macau_explorer.engine.fitting.ridge.regression import MOST_ROWS
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress

_SECONDS_PER_RESPONSE, _SECONDS_PER_PAIR, _SECONDS_PER_PRODUCT = 5e-7, 5e-7, 5e-11


class RidgeTask(SpecTask):
    """Its result has all that `KernelRidge` learns, and the `mean` and `sd` of the data set's own entries."""

    @classmethod
    def of(cls, spec: FitSpec) -> "RidgeTask":
        return cls(spec=everything.whole_spec(spec))

    def title(self) -> str:
        return f"Kernel ridge: {self.subject()}"

    def identity(self) -> dict[str, Any]:
        return super().identity() | everything.identity(self.spec)

    def effort(self) -> Effort:
        return Effort(1, 2 * ridge_seconds(self.spec))

    def batches(self) -> list[Batch]:
        return [functools.partial(_learn, everything.select_whole(self.spec), len(self.spec.data().response))]


def ridge_seconds(spec: FitSpec, *, drugs: bool = True, lines: bool = True) -> float:
    """A guess at learning it from the spec's lines, with kernels between drugs, between lines, or both."""
    dataset, sizes = spec.data(), (everything.drug_count(spec), len(select_lines(spec)))
    main = dataset.features("line", spec.plain().line_features)
    tables = [main, *(everything.line_blocks(dataset).values() if spec.uses_everything else ())]
    widths = dataset.features("drug", spec.drug_features).shape[1], sum(table.shape[1] for table in tables)
    return _SECONDS_PER_RESPONSE * sizes[0] * sizes[1] + sum(
        min(size, MOST_ROWS) ** 2 * (_SECONDS_PER_PAIR + _SECONDS_PER_PRODUCT * width)
        for size, width, is_needed in zip(sizes, widths, (drugs, lines), strict=True)
        if is_needed
    )


def _learn(whole: Cohort, own_drugs: int, _progress: Progress | None) -> Arrays:
    model = KernelRidge(whole)
    mean, sd = (values[:own_drugs].astype(np.float32) for values in model.entries())
    # Predicting once makes it learn all that later predictions need.
    first = whole.part(slice(1), slice(1))
    model.new_lines(model.lines_of(first))
    model.new_drugs(model.drugs_of(first))
    drugs, lines = (labels.to_numpy(str) for labels in whole.response.axes)
    return model.learnt | {"mean": mean, "sd": sd, "drugs": drugs[:own_drugs], "lines": lines}
