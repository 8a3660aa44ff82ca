"""The joint model's permutation null: shuffled decoys, fitted beside the real features.

Refitting with shuffled features alone would remove all signal. The learnt shrinkage would then pull every null
weight towards zero, and a pair with no effect would stand out whenever other pairs have one. A decoy is a
shuffled copy of a feature that shares the real one's shrinkage, in a fit that still holds the real effects.

A pair has no effect if its pathway or its target is beside the point, so it must beat two nulls:

weights         its target with a decoy pathway, whose lines are shuffled within tissue
target_weights  its pathway with a decoy target, whose drugs are shuffled

Both are compared with the real pair's weight in those same fits.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from macau_explorer.engine.fitting.design import shuffled_within
from macau_explorer.engine.fitting.fit import Reporting
from macau_explorer.engine.jobs.task import Arrays, Progress
from macau_explorer.engine.macau.problem import LANES, Features, Problem

NULLS = ("weights", "target_weights")


def with_decoys(features: Features, columns: np.ndarray, orders: np.ndarray) -> Features:
    """The features, followed by a copy of these columns whose rows are in each lane's own order."""
    real = sp.csr_array(features.values)
    copied = real[:, columns]
    lanes = sp.vstack([sp.hstack([real, copied[order]]) for order in orders.T], format="csr")
    rows = np.arange(lanes.shape[0]).reshape(LANES, -1).T
    blocks = None if features.blocks is None else np.append(features.blocks, features.blocks[columns])
    return Features(lanes, order=rows, blocks=blocks)


def refit(
    problem: Problem,
    reporting: Reporting,
    groups: np.ndarray,
    seed: tuple[int, ...],
    progress: Progress | None,
) -> Arrays:
    """Each lane's two nulls, and the `observed` weights averaged over lanes, as layers x targets x pathways."""
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Weights

    rng, drugs, lines = np.random.default_rng([*seed, 1]), problem.drug_features, problem.line_features
    assert drugs is not None
    assert lines is not None
    doubled = replace(
        problem,
        drug_features=with_decoys(
            drugs, reporting.rows, shuffled_within(np.zeros(drugs.entities), rng, LANES)
        ),
        line_features=with_decoys(lines, np.arange(lines.width), shuffled_within(groups, rng, LANES)),
    )
    # Means alone are needed, so the layers are read out once, at the end.
    weights = Weights(np.append(reporting.rows, drugs.width + np.arange(len(reporting.rows))), spread=False)
    run_batch(doubled, seed=seed, summaries=[weights], progress=progress)
    real_targets, decoy_targets = np.split(weights.mean[0] / np.float32(reporting.scale), 2, axis=1)

    def layers(by_feature: np.ndarray) -> np.ndarray:
        return np.stack(list(reporting.split(by_feature @ reporting.readout).values()), axis=1)

    return {
        "observed": layers(real_targets[..., : lines.width]).mean(axis=0),
        "weights": layers(real_targets[..., lines.width :]),
        "target_weights": layers(decoy_targets[..., : lines.width]),
    }
