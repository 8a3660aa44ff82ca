"""A view is all that a page's address says. Each page extends one of these with its own options."""

from typing import Any, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS, CombinationScreen, Dataset, Samples
from macau_explorer.engine.fitting.models import JOINT, PER_TISSUE
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.significance import (
    DEFAULT_PERMUTATIONS,
    MOST_PERMUTATIONS,
    Null,
    PermutationTask,
)

Source = Dataset | CombinationScreen | Samples
# Labels and values, such as "Cohort": "Skin". An empty value is left out.
About = dict[str, str]

_FIT_SETTINGS = {"within", "line_features", "drug_features", "seed", "chains", "sweeps"}


class View(BaseModel):
    """`figure` is the key of the panel that the other options style. Sizes are in pixels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    figure: str = Field("", max_length=100)
    figure_title: str = Field("", max_length=300)
    figure_width: int | None = Field(None, ge=240, le=4000)
    figure_height: int | None = Field(None, ge=160, le=8000)
    figure_font: int | None = Field(None, ge=6, le=36)
    figure_limit: float | None = Field(None, ge=0.0001, le=100_000)

    def changed(self, **changes: Any) -> Self:
        """None returns an option to its default."""
        options = dict(self) | changes
        return type(self)(**{name: value for name, value in options.items() if value is not None})

    def completed(self) -> Self:
        """With the choices filled in that depend on what the server holds, so that its link lasts."""
        return self

    def sources(self) -> list[Source]:
        """The stored data that its numbers come from."""
        return []

    def about(self) -> About:
        """What it is about. Exports carry this in their titles, columns and file names."""
        return {}

    def is_simulated(self) -> bool:
        return any(source.simulated for source in self.sources())


class FitView(FitSpec, View):
    """The options that stay the same from page to page, also through pages that do not use them all."""

    permutations: int = Field(DEFAULT_PERMUTATIONS, ge=1, le=MOST_PERMUTATIONS)
    null: Null = "lines"

    @classmethod
    def opening(cls, dataset: str | None) -> dict[str, Any]:
        """The options of a link that names this data set, or none, and nothing else."""
        name = dataset or library.default_dataset()
        return {"dataset": name, "tissue": default_tissue(library.DATASETS.load(name))}

    def shared(self, **changes: Any) -> "FitView":
        """These options alone, for a link to another page. Heatmaps stay about pathways, so "all" stays behind."""
        own = {name: getattr(self, name) for name in SHARED_OPTIONS}
        return FitView(**own | ({"line_features": PATHWAYS} if self.uses_everything else {}) | changes)

    def permutation_task(self, spec: FitSpec | None = None) -> PermutationTask:
        return PermutationTask(spec=(spec or self).fit_spec(), permutations=self.permutations, null=self.null)

    def test_label(self) -> str:
        """Empty for the default test."""
        is_default = (self.permutations, self.null) == (DEFAULT_PERMUTATIONS, "lines")
        return "" if is_default else f"{self.permutations} permutations, {self.null} null"

    def sources(self) -> list[Source]:
        return [self.data()]

    def about(self) -> About:
        settings = self.model_dump(include=_FIT_SETTINGS, exclude_defaults=True)
        return {
            "Data set": self.data().title,
            "Cohort": self.cohort_label(),
            "Model": self.model.label,
            "Settings": ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items()),
        }


SHARED_OPTIONS = [name for name in FitView.model_fields if name not in View.model_fields]


class WholeTissueView(FitView):
    """A view of the measurements in one whole tissue or in all of them, which is where it opens."""

    @classmethod
    def opening(cls, dataset: str | None) -> dict[str, Any]:
        return recommended_options() if dataset is None else {"dataset": dataset, "tissue": PAN_CANCER}

    def completed(self) -> Self:
        return self.changed(merge=None, mutation=None, wild_type=None)

    def cohort(self, kind: str = PATHWAYS) -> FitSpec:
        """For the evidence test of this kind of features."""
        return FitSpec(dataset=self.dataset, tissue=self.tissue, line_features=kind)

    def in_tissue(self, lines: pd.Index) -> pd.Index:
        """Those of these line ids that the view is about."""
        return lines if self.tissue == PAN_CANCER else lines[self.data().lines.tissue[lines] == self.tissue]

    def cohort_label(self) -> str:
        return "All tissues" if self.tissue == PAN_CANCER else super().cohort_label()

    def about(self) -> About:
        return {"Data set": self.data().title, "Cohort": self.cohort_label()}


def default_tissue(dataset: Dataset) -> str:
    return "breast" if "breast" in dataset.tissues else next(iter(dataset.tissues), PAN_CANCER)


def recommended_options(dataset: str | None = None) -> dict[str, Any]:
    """The most believable way to look at a data set, or at the best one there is. The app's own links begin here."""
    name = dataset or library.recommended_dataset()
    model = JOINT if len(library.DATASETS.load(name).tissues) > 1 else PER_TISSUE
    return {"dataset": name, "tissue": PAN_CANCER, "model": model.name, "within": "subtype"}
