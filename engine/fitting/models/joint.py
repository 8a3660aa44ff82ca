"""One model for all tissues, in which each borrows strength from the others. joint_encoding.py has its design."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.fitting.models.base import LineEncoding, Model
from macau_explorer.engine.fitting.models.joint_encoding import JointEncoding


class JointModel(Model):
    name, label = "joint", "Tissues together"
    fits_tissues_together = independent_dimensions = True
    # Each line has many more columns.
    cost = 2

    methods = (
        "Unlike in that paper, all tissues were fitted in one model, with features scaled by their pooled standard "
        "deviation, independent latent dimensions, and learnt shrinkage of common effects, tissues' own effects and "
        "products of features."
    )
    tissues_note = "All tissues were fitted together, which draws each towards what they share."

    def fitted_tissues(self, tissue: str, merge: Collection[str], mutation: str) -> list[str]:
        if merge or mutation:
            raise UserError(
                "The joint model fits whole tissues. To merge tissues or to narrow one by a mutation, "
                "choose the per-tissue model."
            )
        return [PAN_CANCER]

    def all_lines(self, dataset: Dataset, lines: pd.Index) -> pd.Index:
        return lines[dataset.lines.tissue[lines].isin(dataset.tissues)]

    def all_label(self, dataset: Dataset) -> str:
        return "All tissues"

    def check(self, dataset: Dataset, tissue: str) -> None:
        if len(dataset.tissues) < 2:
            raise UserError(
                f"The joint model needs two tissues or more, which {dataset.title} does not have."
            )
        if tissue not in (*dataset.tissues, PAN_CANCER):
            raise UserError(f"The joint model of {dataset.title} has: {', '.join(dataset.tissues)}.")

    def identity(self, dataset: Dataset) -> dict[str, Any]:
        return {"joint_tissues": sorted(dataset.tissues)}

    def encoding(
        self, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray, *, minor: Collection[str]
    ) -> LineEncoding:
        joint = JointEncoding.learn(values, tissues, strata, reported=tuple(set(tissues) - set(minor)))
        return LineEncoding(joint.encode, joint.layers(values, tissues, strata), blocks=joint.blocks())

    def effects(self, tissue: str) -> tuple[EffectName, ...]:
        return ("direct", "total") if tissue == PAN_CANCER else ("direct", "total", "own")

    def part(self, tissue: str) -> str:
        return tissue

    def note(self, tissue: str) -> str:
        if tissue == PAN_CANCER:
            return "These are the effects that all tissues share."
        return "All tissues were fitted together, so this one borrows strength from the others."
