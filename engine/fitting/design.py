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
)
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.macau.problem import Features, Problem


@dataclass(frozen=True, eq=False)
class Design:
    """problem       what the sampler fits
    scale         fitted response = response x scale
    weight_scale  likewise for weights; it differs when many features were damped
    groups        for each line, the group that it was scaled within, and may be shuffled within
    layers        the matrices of weights that are reported, each with its readout
    encode_lines  raw line features and tissues -> the sampler's features, for new lines too
    encode_drugs  likewise for drugs
    """

    problem: Problem
    scale: float
    weight_scale: float
    groups: np.ndarray
    layers: dict[Layer, np.ndarray | None]
    encode_lines: Callable[[np.ndarray, np.ndarray], np.ndarray]
    encode_drugs: Callable[[np.ndarray], np.ndarray]

    def readout(self) -> np.ndarray | None:
        """All layers side by side; None stands for the identity, which wide features use."""
        readouts = [readout for readout in self.layers.values() if readout is not None]
        return np.hstack(readouts).astype(np.float32) if readouts else None


def design_for(spec: FitSpec) -> tuple[Cohort, Design]:
    cohort = select_cohort(spec).with_minor_tissues()
    return cohort, build_design(cohort, spec, spread=spec.data().spread)


def build_design(cohort: Cohort, spec: FitSpec, *, spread: float, within_tissue: bool = True) -> Design:
    """Everything is learnt from `cohort` and `spread` alone.

    A cohort of several tissues is scaled and centred within each, unless `within_tissue` is off,
    so that differences between tissues do not pass for pathway effects.
    """
    tissues, raw = cohort.tissues.to_numpy(str), cohort.line_features.to_numpy()
    minor = set() if cohort.minor is None else set(cohort.minor.tissues)
    lines = spec.model.encoding(raw, tissues, minor=minor, within_tissue=within_tissue)
    drugs = DrugScaler.learn(cohort.drug_features.to_numpy())
    scale = FITTED_SPREAD / spread
    response = cohort.response.to_numpy(float) * scale
    problem = Problem(
        response=(remove_means(response, tissues) if lines.centred else response).astype(np.float32),
        drug_features=Features(drugs.apply(cohort.drug_features.to_numpy())),
        line_features=Features(lines.encode(raw, tissues), blocks=lines.blocks),
        burn_in=spec.burn_in,
        kept=spec.sweeps - spec.burn_in,
        independent_dimensions=spec.model.independent_dimensions,
    )
    groups = tissues if lines.centred else np.zeros(len(tissues), str)
    weight_scale = scale / (lines.damping * drugs.damping)
    return Design(problem, scale, weight_scale, groups, lines.layers, lines.encode, drugs.apply)


def shuffled_within(groups: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """Lines x `count` row orders, each of which keeps every line in its group."""
    orders = np.empty((len(groups), count), np.intp)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        orders[members] = rng.permuted(np.tile(members[:, None], count), axis=0)
    return orders
