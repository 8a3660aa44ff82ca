"""What the sampler will take, from the sizes of its inputs. The rates are fitted to docs/performance.md."""

import functools

import numpy as np

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.spec import FitSpec

# Seconds for a batch of 1,000 sweeps.
_PER_DRUG_OR_LINE = 7e-4
_PER_MEASUREMENT = 1.72e-5
_PER_FEATURE = 2.5e-4
_PER_FEATURE_VALUE = 2.5e-6


def batch_seconds(spec: FitSpec, sweeps: int | None = None) -> float:
    """For one batch of chains on the spec's cohort, with its own number of sweeps unless another is given."""
    dataset, lines = spec.data(), len(select_lines(spec.fitted()))
    drugs, line_width = len(dataset.response), dataset.features("line", spec.line_features).shape[1]
    drug_width, drug_values = _drug_feature_sizes(dataset, spec.drug_features)
    seconds = (
        _PER_DRUG_OR_LINE * (drugs + lines)
        + _PER_MEASUREMENT * drugs * lines * _measured_share(dataset)
        + _PER_FEATURE * (drug_width + line_width)
        + _PER_FEATURE_VALUE * (drug_values + lines * line_width)
    )
    return seconds * (sweeps or spec.sweeps) / 1000 * spec.model.cost


def response_count(spec: FitSpec) -> int:
    """Drugs times lines in the spec's cohort, measured or not."""
    return len(spec.data().response) * len(select_lines(spec.fitted()))


@functools.lru_cache(maxsize=8)
def _measured_share(dataset: Dataset) -> float:
    return float(np.isfinite(dataset.response.to_numpy()).mean())


@functools.lru_cache(maxsize=8)
def _drug_feature_sizes(dataset: Dataset, kind: str) -> tuple[int, int]:
    table = dataset.features("drug", kind)
    return table.shape[1], int(np.count_nonzero(table.to_numpy()))
