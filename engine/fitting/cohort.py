"""The lines, responses and features that a fit is about. A pool's responses are put on one scale."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from macau_explorer.engine.data import names
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, SMALLEST_COHORT, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.screens import screen_scale
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.text import counted

FEWEST_CARRIERS = 3
# Each stratum's mean uses up one line.
_FEWEST_COMPARISONS = 5


@dataclass(frozen=True, eq=False)
class Cohort:
    """Rows and columns are in an order of their own, so that the order in a file cannot change a fit."""

    response: pd.DataFrame
    tissues: pd.Series
    # The groups that the fit compares lines within: the tissues, or their subtypes.
    strata: pd.Series
    drug_features: pd.DataFrame
    line_features: pd.DataFrame
    # For the joint model: the lines of tissues that have no weights of their own. They inform what is shared.
    minor: "Cohort | None" = None
    # For a pool: the screen of each of its drugs.
    screens: pd.Series | None = None
    # For a model that learns from everything: each drug's compound, and further tables about lines, by line id.
    compounds: pd.Series | None = None
    blocks: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def with_minor_tissues(self) -> "Cohort":
        """Append the minor tissues' lines, for the cohort's own drugs."""
        if self.minor is None:
            return self
        return replace(
            self,
            response=self.response.join(self.minor.response),
            tissues=pd.concat([self.tissues, self.minor.tissues]),
            strata=pd.concat([self.strata, self.minor.strata]),
            line_features=pd.concat([self.line_features, self.minor.line_features])[
                self.line_features.columns
            ],
        )

    def line_arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lines' features, tissues and strata, as an encoding takes them."""
        return self.line_features.to_numpy(), self.tissues.to_numpy(str), self.strata.to_numpy(str)

    def part(self, drugs: np.ndarray | slice, lines: np.ndarray | slice) -> "Cohort":
        """By position."""
        return replace(
            self,
            response=self.response.iloc[drugs, lines],
            tissues=self.tissues.iloc[lines],
            strata=self.strata.iloc[lines],
            drug_features=self.drug_features.iloc[drugs],
            line_features=self.line_features.iloc[lines],
        )


def select_lines(spec: FitSpec) -> pd.Index:
    """The screened lines of the spec's tissues and mutation that have its features, however few."""
    return _select_lines(spec.data(), spec.plain())


@functools.lru_cache(maxsize=256)
def _select_lines(dataset: Dataset, spec: FitSpec) -> pd.Index:
    lines = dataset.measured_lines.intersection(dataset.features("line", spec.line_features).index)
    tissues = dataset.lines.tissue[lines]
    if spec.tissue != PAN_CANCER:
        for tissue in (spec.tissue, *spec.merge):
            if not (dataset.lines.tissue == tissue).any():
                known = ", ".join([*dataset.tissues, PAN_CANCER])
                raise UserError(f"{dataset.title} has no tissue “{tissue}”. It has: {known}.")
        lines = lines[tissues.isin([spec.tissue, *spec.merge])]
    else:
        lines = spec.model.all_lines(dataset, lines)
    if spec.mutation:
        status = mutation_status(dataset, spec.mutation).reindex(lines)
        lines = lines[status == (0 if spec.wild_type else 1)]
    return lines


def mutation_status(dataset: Dataset, mutation: str) -> pd.Series:
    """1 for carriers and 0 for the others, among the lines that were sequenced."""
    mutations = dataset.features("line", MUTATIONS)
    if mutation not in mutations.columns:
        raise UserError(f"{dataset.title} has no mutation or copy-number feature called “{mutation}”.")
    return mutations[mutation]


def check_fittable(spec: FitSpec) -> None:
    """Refuse, with the reason, what could not be fitted."""
    dataset, fitted = spec.data(), spec.fitted()
    spec.model.check(dataset, spec.tissue)
    lines = select_lines(fitted)
    if (count := len(lines)) < SMALLEST_COHORT:
        raise UserError(
            f"{spec.cohort_label()} has {counted(count, 'cell line')} with both responses and "
            f"{spec.line_features}, and a fit needs at least {SMALLEST_COHORT}. Choose a wider cohort."
        )
    if spec.within == "subtype" and spec.strata()[lines].duplicated().sum() < _FEWEST_COMPARISONS:
        raise UserError(
            f"Too few lines of {spec.cohort_label()} share a subtype to be compared within one. Fit within tissue."
        )
    if dataset.supported_features(spec.drug_features).empty:
        raise UserError(f"No two drugs of {dataset.title} share one of their {spec.drug_features}.")


def is_large_enough(spec: FitSpec) -> bool:
    return len(select_lines(spec)) >= SMALLEST_COHORT


def fittable(specs: list[FitSpec]) -> list[FitSpec]:
    """Those with enough lines. If none has, the first one's refusal is raised."""
    kept = list(filter(is_large_enough, specs))
    check_fittable((kept or specs)[0])
    return kept


def select_cohort(spec: FitSpec) -> Cohort:
    check_fittable(spec)
    dataset = spec.data()
    lines, drugs = _ordered(select_lines(spec.fitted())), _ordered(dataset.response.index)
    drug_features = dataset.features("drug", spec.drug_features)
    line_features = dataset.features("line", spec.line_features).loc[lines]
    varying = line_features.columns[informative(line_features.to_numpy())]
    if varying.empty:
        raise UserError(
            f"None of the {spec.line_features} varies enough in {spec.cohort_label()} to be fitted."
        )
    response = dataset.response.loc[drugs, lines]
    return Cohort(
        response=screen_scale(dataset).apply(response) if dataset.is_pool else response,
        tissues=dataset.lines.tissue[lines],
        strata=spec.strata()[lines],
        drug_features=drug_features.loc[drugs, _ordered(drug_features.columns)],
        line_features=line_features[_ordered(varying)],
        minor=_minor_tissues(spec) if spec.model.fits_tissues_together else None,
        screens=dataset.screens if dataset.is_pool else None,
    )


def _minor_tissues(spec: FitSpec) -> Cohort:
    """Lines without a tissue are left out, as they cannot be centred within one."""
    everyone = select_cohort(spec.fit_spec(model="tissue", tissue=PAN_CANCER))
    return everyone.part(slice(None), ~everyone.tissues.isin(["", *spec.data().tissues]).to_numpy())


def informative(values: np.ndarray) -> np.ndarray:
    """Features that vary; one that is 0 or 1 must have a few lines of each."""
    ones, zeros = (values == 1).sum(axis=0), (values == 0).sum(axis=0)
    binary = ones + zeros == np.isfinite(values).sum(axis=0)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return np.where(binary, np.minimum(ones, zeros) >= FEWEST_CARRIERS, varies)


def _ordered(labels: pd.Index) -> list[str]:
    return sorted(labels, key=lambda label: (names.key(label), label))
