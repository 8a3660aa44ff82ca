"""The kinds of weight that a fit reports. Each is the sampler's weights times a readout matrix.

direct  the effect of a pathway with the others held fixed
total   direct x the pathways' correlation matrix: the effect with the others varying as they do
own     joint model only: what a tissue adds to the part that all tissues share
"""

from typing import Literal, NamedTuple

import numpy as np

EffectName = Literal["direct", "total", "own"]
# Past this many line features, their correlation matrix is not formed and there is no total effect.
MOST_CORRELATED = 1000


class Layer(NamedTuple):
    effect: EffectName
    # Set in the joint model, whose one fit reports every tissue.
    tissue: str = ""

    def key(self, quantity: str) -> str:
        """The name of one of this layer's arrays in a stored result. Tissue ids are users' text."""
        return f"{quantity}-{self.effect}-{self.tissue.encode().hex()}"


def plain_layers(scores: np.ndarray) -> dict[Layer, np.ndarray | None]:
    if scores.shape[1] > MOST_CORRELATED:
        return {Layer("direct"): None}
    return {Layer("direct"): np.eye(scores.shape[1]), Layer("total"): correlation(scores)}


def correlation(scores: np.ndarray) -> np.ndarray:
    """Of centred columns; one that is constant correlates with itself alone."""
    norms = np.linalg.norm(scores, axis=0)
    unit = scores / np.where(norms > 0, norms, 1)
    matrix = unit.T @ unit
    np.fill_diagonal(matrix, 1)
    return np.asarray(matrix)
