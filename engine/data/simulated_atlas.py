"""A simulated reference, so that the demo studies have an atlas to lean on without a network."""

import functools

import numpy as np
import pandas as pd

from macau_explorer.engine.data import simulation
from macau_explorer.engine.data.dataset import TARGETS, Dataset

NAME, TITLE = "demo-atlas", "Demo atlas (simulated)"
_ASSAY_NOISE = 0.8


@functools.cache
def build() -> Dataset:
    """The lines of both studies, and for each target one selective compound of each study, screened again.

    A study's drug was never simulated on the other's lines. There, the drug in the same position stands in for
    it, since that has the same single target.
    """
    rng, count = np.random.default_rng(len(simulation.STUDIES)), len(simulation.TARGET_NAMES)
    studies = [simulation.study(name).dataset for name in simulation.STUDIES]
    turns = [(study, slice(turn * count, (turn + 1) * count)) for turn, study in enumerate(studies)]
    drugs = pd.concat([study.drugs[rows] for study, rows in turns])
    parts = [study.response[: len(drugs)].set_axis(drugs.index) for study in studies]
    response = pd.concat([part.sub(part.mean(axis=1), axis=0) for part in parts], axis=1)
    return Dataset.build(
        name=NAME,
        title=TITLE,
        measure=studies[0].measure,
        response=response + rng.normal(0, _ASSAY_NOISE, response.shape),
        drugs=drugs,
        lines=pd.concat([study.lines for study in studies]),
        drug_features={TARGETS: pd.concat([study.targets[rows] for study, rows in turns])},
        line_features={
            kind: pd.concat([study.line_features[kind] for study in studies])
            for kind in studies[0].line_features
        },
        simulated=True,
    )
