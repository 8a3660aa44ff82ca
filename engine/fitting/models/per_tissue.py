"""The papers' model: one fit for each cohort, on z-scored line features."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset, tissue_label
from macau_explorer.engine.fitting.layers import EffectName, plain_layers
from macau_explorer.engine.fitting.models.base import LineEncoding, Model
from macau_explorer.engine.fitting.scaling import Standardiser, damping


class PerTissueModel(Model):
    name, label = "tissue", "Each tissue alone"
    fits_tissues_together = independent_dimensions = False
    cost = 1

    methods = ""
    tissues_note = (
        "Small tissues are noisy and win such rankings by chance: check the intervals, or fit the "
        "tissues together."
    )

    def fitted_tissues(self, tissue: str, merge: Collection[str], mutation: str) -> list[str]:
        return [PAN_CANCER] if tissue == PAN_CANCER else sorted({tissue, *merge})

    def all_lines(self, dataset: Dataset, lines: pd.Index) -> pd.Index:
        return lines

    def all_label(self, dataset: Dataset) -> str:
        return tissue_label(PAN_CANCER) if dataset.tissues else "All lines"

    def check(self, dataset: Dataset, tissue: str) -> None:
        """Any cohort that is large enough will do."""

    def identity(self, dataset: Dataset) -> dict[str, Any]:
        return {}

    def encoding(
        self, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray, *, minor: Collection[str]
    ) -> LineEncoding:
        standardiser = Standardiser.learn(values, tissues, strata)
        factor = damping(standardiser.apply(values, tissues, strata))

        def encode(raw: np.ndarray, its_tissues: np.ndarray, its_strata: np.ndarray) -> np.ndarray:
            return factor * standardiser.apply(raw, its_tissues, its_strata)

        return LineEncoding(encode, plain_layers(encode(values, tissues, strata)), damping=factor)

    def effects(self, tissue: str) -> tuple[EffectName, ...]:
        return "direct", "total"

    def part(self, tissue: str) -> str:
        return ""

    def note(self, tissue: str) -> str:
        return ""
