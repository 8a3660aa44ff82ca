"""The view of the page about a lab's own screen, which its sections share."""

from typing import Any, Self

from pydantic import Field

from macau_explorer.components.links import link
from macau_explorer.components.views import About, FitView
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.reference.overlap import Overlap, overlap

PATH = "screen"


class ScreenView(FitView):
    """`like` is the target that the drug is plotted against. `lines` is the tissue to choose the next lines from."""

    reference: str = Field("", max_length=60)
    drug: str = ""
    like: str = ""
    lines: str = ""

    @classmethod
    def opening(cls, dataset: str | None) -> dict[str, Any]:
        own = sorted(
            map(library.DATASETS.describe, library.DATASETS.imported()), key=lambda item: item.imported
        )
        return {
            "dataset": dataset or (own[-1].name if own else library.default_dataset()),
            "tissue": PAN_CANCER,
        }

    def completed(self) -> Self:
        """It is about the whole screen."""
        return self.changed(tissue=PAN_CANCER, merge=None, mutation=None, wild_type=None)

    def overlap(self) -> Overlap:
        return overlap(self.data(), self.reference)

    def about(self) -> About:
        return {"Data set": self.data().title, "Reference": self.reference}

    def about_drug(self, drug: str, *, with_lines: bool = False) -> About:
        lines = tissue_label(self.lines) if with_lines and self.lines else ""
        return {"Drug": self.data().drug_labels[drug], "Cohort": lines}

    def to_drug(self, drug: str) -> str:
        return link(PATH, self, drug=drug, like=None)

    def in_reference(self, **changes: Any) -> FitView:
        """For links to the reference's own pages."""
        return FitView(**{"dataset": self.overlap().reference.name, "tissue": PAN_CANCER} | changes)
