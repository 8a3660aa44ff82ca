"""A cohort as the sampler sees it, and how to read weights back from the sampler."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from macau_explorer.engine.fitting.cohort import Cohort, select_cohort
from macau_explorer.engine.fitting.layers import Layer
from macau_explorer.engine.fitting.scaling import (
    FITTED_SPREAD,
    DrugScaler,
    remove_means,
    without_lone_entries,
)
from macau_explorer.engine.fitting.screens import common_spread
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.macau.problem import Features, Problem


@dataclass(frozen=True, eq=False)
class Design:
    """problem       what the sampler fits
    scale         fitted response = response x scale
    weight_scale  likewise for weights; it differs when many features were damped
    layers        the matrices of weights that are reported, each with its readout
    encode_lines  raw line features, tissues and strata -> the sampler's features, for new lines too
    encode_drugs  likewise for drugs
    """

    problem: Problem
    scale: float
    weight_scale: float
    layers: dict[Layer, np.ndarray | None]
    encode_lines: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    encode_drugs: Callable[[np.ndarray], np.ndarray]

    def readout(self) -> np.ndarray | None:
        """All layers side by side; None stands for the identity, which wide features use."""
        readouts = [readout for readout in self.layers.values() if readout is not None]
        return np.hstack(readouts).astype(np.float32) if readouts else None


def design_for(spec: FitSpec) -> tuple[Cohort, Design]:
    cohort = select_cohort(spec).with_minor_tissues()
    return cohort, build_design(cohort, spec, spread=common_spread(spec.data()))


def build_design(cohort: Cohort, spec: FitSpec, *, spread: float, keep_means: bool = False) -> Design:
    """Everything is learnt from `cohort` and `spread` alone.

    Features and responses are centred within strata, so that differences between those do not pass for pathway
    effects. With `keep_means` the lines are one group, and the model predicts responses.
    """
    centred = not keep_means and spec.centres(cohort.tissues)

    def grouped(labels: np.ndarray) -> np.ndarray:
        return labels if centred else np.zeros(len(labels), str)

    def encode_lines(values: np.ndarray, its_tissues: np.ndarray, its_strata: np.ndarray) -> np.ndarray:
        return lines.encode(values, grouped(its_tissues), grouped(its_strata))

    raw, tissues, strata = cohort.line_arrays()
    minor = set() if cohort.minor is None else set(cohort.minor.tissues)
    lines = spec.model.encoding(raw, grouped(tissues), grouped(strata), minor=minor)
    drugs = DrugScaler.learn(cohort.drug_features.to_numpy())
    scale = FITTED_SPREAD / spread
    response = cohort.response.to_numpy(float) * scale
    if centred and spec.within == "subtype":
        response = without_lone_entries(response, strata)
    problem = Problem(
        response=(remove_means(response, strata) if centred else response).astype(np.float32),
        drug_features=Features(drugs.apply(cohort.drug_features.to_numpy())),
        line_features=Features(encode_lines(raw, tissues, strata), blocks=lines.blocks),
        burn_in=spec.burn_in,
        kept=spec.sweeps - spec.burn_in,
        independent_dimensions=spec.model.independent_dimensions,
    )
    weight_scale = scale / (lines.damping * drugs.damping)
    return Design(problem, scale, weight_scale, lines.layers, encode_lines, drugs.apply)


def shuffled_within(groups: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """Lines x `count` row orders, each of which keeps every line in its group."""
    orders = np.empty((len(groups), count), np.intp)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        orders[members] = rng.permuted(np.tile(members[:, None], count), axis=0)
    return orders
