"""A cohort as the sampler sees it, and how to read weights back from the sampler."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from macau_explorer.engine.fitting.cohort import Cohort, select_cohort
from macau_explorer.engine.fitting.joint import JointEncoding, with_minor_tissues
from macau_explorer.engine.fitting.layers import Layer, plain_layers
from macau_explorer.engine.fitting.scaling import (
    FITTED_SPREAD,
    DrugScaler,
    Standardiser,
    damping,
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
    cohort = with_minor_tissues(select_cohort(spec))
    return cohort, build_design(cohort, spec, spread=spec.data().spread)


def build_design(cohort: Cohort, spec: FitSpec, *, spread: float, within_tissue: bool = True) -> Design:
    """Everything is learnt from `cohort` and `spread` alone.

    A cohort of several tissues is scaled and centred within each, unless `within_tissue` is off,
    so that differences between tissues do not pass for pathway effects.
    """
    tissues = cohort.tissues.to_numpy(str)
    mixed = spec.model == "joint" or (within_tissue and len(set(tissues)) > 1)
    scale = FITTED_SPREAD / spread
    response = cohort.response.to_numpy(float) * scale

    def groups_of(labels: np.ndarray) -> np.ndarray:
        return labels if mixed else np.zeros(len(labels), str)

    raw = cohort.line_features.to_numpy()
    encode_lines: Callable[[np.ndarray, np.ndarray], np.ndarray]
    line_damping = 1.0
    if spec.model == "joint":
        minor = set() if cohort.minor is None else set(cohort.minor.tissues)
        joint = JointEncoding.learn(raw, tissues, reported=tuple(set(cohort.tissues) - minor))
        encode_lines = joint.encode
        lines = Features(encode_lines(raw, tissues), blocks=joint.blocks())
        layers = joint.layers(raw, tissues)
    else:
        standardiser = Standardiser.learn(raw, groups_of(tissues))
        line_damping = damping(standardiser.apply(raw, groups_of(tissues)))

        def encode_lines(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
            return line_damping * standardiser.apply(values, groups_of(labels))

        lines = Features(encode_lines(raw, tissues))
        layers = plain_layers(lines.values)

    drug_scaler = DrugScaler.learn(cohort.drug_features.to_numpy())
    problem = Problem(
        response=(remove_means(response, tissues) if mixed else response).astype(np.float32),
        drug_features=Features(drug_scaler.apply(cohort.drug_features.to_numpy())),
        line_features=lines,
        burn_in=spec.burn_in,
        kept=spec.sweeps - spec.burn_in,
        independent_dimensions=spec.model == "joint",
    )
    weight_scale = scale / (line_damping * drug_scaler.damping)
    return Design(problem, scale, weight_scale, groups_of(tissues), layers, encode_lines, drug_scaler.apply)


def shuffled_within(groups: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """Lines x `count` row orders, each of which keeps every line in its group."""
    orders = np.empty((len(groups), count), np.intp)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        orders[members] = rng.permuted(np.tile(members[:, None], count), axis=0)
    return orders
