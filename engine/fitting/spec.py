"""Which model to fit to which cell lines."""

from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS, TARGETS, Dataset, tissue_label
from macau_explorer.engine.fitting.models import PER_TISSUE, ModelField
from macau_explorer.engine.jobs.task import Arrays, Task
from macau_explorer.engine.macau.problem import LANES

Within = Literal["tissue", "subtype"]
# As `line_features`: all that is known of the lines, and the rest of the atlas. It predicts, and has no heatmap.
EVERYTHING = "all"
_BURN_IN_SHARE = 0.4


class FitSpec(BaseModel):
    """The options that every analysis of a fit shares. Views extend it with their own."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    dataset: str
    tissue: str = PAN_CANCER
    merge: tuple[str, ...] = Field((), max_length=100)
    mutation: str = ""
    wild_type: bool = False
    model: ModelField = PER_TISSUE
    within: Within = "tissue"
    line_features: str = PATHWAYS
    drug_features: str = TARGETS
    seed: int = Field(0, ge=0, le=2**32 - 1)
    chains: int = Field(32, ge=LANES, le=256, multiple_of=LANES)
    sweeps: int = Field(1000, ge=50, le=10_000)

    @property
    def burn_in(self) -> int:
        return round(self.sweeps * _BURN_IN_SHARE)

    def data(self) -> Dataset:
        return library.DATASETS.load(self.dataset)

    @property
    def uses_everything(self) -> bool:
        """A lab's own table of that name keeps its meaning."""
        return self.line_features == EVERYTHING and EVERYTHING not in self.data().line_features

    def plain(self) -> "FitSpec":
        """These options alone, with pathways in place of everything."""
        return self.fit_spec(line_features=PATHWAYS) if self.uses_everything else self.fit_spec()

    def without_sampler(self) -> "FitSpec":
        """For a model in closed form, whose result must not depend on the sampler's options."""
        return FitSpec(**self.model_dump(include=set(FitSpec.model_fields) - {"chains", "sweeps"}))

    def strata(self) -> pd.Series:
        """By line id, the groups whose lines the fit compares with each other."""
        return self.data().strata if self.within == "subtype" else self.data().lines.tissue

    def centres(self, tissues: pd.Series) -> bool:
        """Whether lines of these tissues lose their strata's means. The papers fit one tissue as it is."""
        return self.model.fits_tissues_together or self.within == "subtype" or tissues.nunique() > 1

    def fit_spec(self, **changes: Any) -> "FitSpec":
        """These options alone, without those of a view, and with any changes."""
        return FitSpec(**{name: getattr(self, name) for name in FitSpec.model_fields} | changes)

    def each_tissue(self) -> list["FitSpec"]:
        """The same model in each of the data set's tissues."""
        return [self.fit_spec(tissue=tissue, merge=()) for tissue in self.data().tissues or [PAN_CANCER]]

    def fitted(self) -> "FitSpec":
        """One spelling for all the options that lead to the same fit."""
        first, *others = self.model.fitted_tissues(self.tissue, self.merge, self.mutation)
        return self.fit_spec(
            tissue=first, merge=tuple(others), wild_type=self.wild_type and bool(self.mutation)
        )

    def cohort_label(self) -> str:
        if self.tissue != PAN_CANCER:
            label = " + ".join(map(tissue_label, dict.fromkeys([self.tissue, *self.merge])))
        else:
            label = self.model.all_label(self.data())
        return (
            f"{label}, {'without' if self.wild_type else 'with'} {self.mutation}" if self.mutation else label
        )


class SpecTask(Task):
    """A task on one fit's inputs. Its result follows the data's content, whatever the data set is called."""

    spec: FitSpec

    def fingerprint(self) -> str:
        return self.spec.data().fingerprint

    def identity(self) -> dict[str, Any]:
        # Without defaults, so that a new option leaves the ids of stored results as they are.
        options = self.spec.fitted().model_dump(mode="json", exclude={"dataset"}, exclude_defaults=True)
        own = self.model_dump(mode="json", exclude={"spec"})
        if self.spec.within == "subtype":
            own["subtypes"] = self.spec.data().subtypes_fingerprint
        return own | {"spec": options} | self.spec.model.identity(self.spec.data())

    def former_identity(self) -> dict[str, Any] | None:
        """Release 0.1.0 left out the model's own part."""
        left_out = self.spec.model.identity(self.spec.data())
        return (
            {name: value for name, value in self.identity().items() if name not in left_out}
            if left_out
            else None
        )

    def recognises(self, result: Arrays) -> bool:
        return self.tissues_in(result) == set(self.spec.data().tissues)

    def tissues_in(self, result: Arrays) -> set[str]:
        """The tissues that a joint result has parts of its own for."""
        # Arrays are named as in `Layer.key`.
        return {bytes.fromhex(name.partition("-own-")[2]).decode() for name in result if "-own-" in name}

    def subject(self) -> str:
        """What the task is about, for its title."""
        spec = self.spec.fitted()
        parts = [spec.data().title, spec.cohort_label()]
        if spec.model != PER_TISSUE:
            parts.append(f"{spec.model} model")
        if spec.within == "subtype":
            parts.append("within subtypes")
        kinds = "all line features" if spec.uses_everything else spec.line_features, spec.drug_features
        parts += [kind for kind in kinds if kind not in (PATHWAYS, TARGETS)]
        return " · ".join(parts)
