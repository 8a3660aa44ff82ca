"""The joint model's design. A line's features come in three blocks, whose shrinkage is learnt apart.

common    its scores, centred within its tissue
tissue    the same scores again, in columns that its tissue alone fills
context   products of its uncentred scores, which let one pathway's effect depend on the others' activity,
          so that tissues with similar profiles get similar weights

A tissue's weights are the slope of all three, averaged over its lines. The shared part is the mean of the
tissues' weights, and a tissue's own part is what it adds to that.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.layers import Layer

MOST_FEATURES = 50
# The context has a column for each pair of axes. Wider features give only their principal ones.
_MOST_AXES = 14
# The shrinkage's prior keeps coefficients from being tiny, so features are made small enough to need large ones.
_FEATURE_SIZE = 0.05


@dataclass(frozen=True, eq=False)
class PooledScaler:
    """Centres within each tissue, and divides by one standard deviation within tissues, pooled over all.

    A weight then has one unit everywhere, and a tissue where a pathway barely varies cannot inflate it.
    """

    means: pd.DataFrame
    unit: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, tissues: np.ndarray) -> "PooledScaler":
        table = pd.DataFrame(values, dtype=float)
        groups = table.groupby(tissues)
        freedom = (groups.count() - 1).clip(lower=0)
        deviation = np.sqrt((groups.var() * freedom).sum() / freedom.sum())
        unit = deviation.where(deviation > 1e-9 * table.abs().max(), np.inf)
        return cls(groups.mean().fillna(table.mean()).fillna(0), unit.to_numpy())

    def scores(self, values: np.ndarray, tissues: np.ndarray) -> np.ndarray:
        """A missing value, a constant feature and an unseen tissue give 0."""
        return np.nan_to_num((values - self.means.reindex(tissues).to_numpy()) / self.unit)

    def offsets(self, tissues: np.ndarray) -> np.ndarray:
        """How far each tissue's mean lies from the average tissue's."""
        return np.nan_to_num(((self.means - self.means.mean()) / self.unit).reindex(tissues).to_numpy())


@dataclass(frozen=True, eq=False)
class Context:
    """Products of a line's coordinates, for each pair of axes, less their mean in its tissue."""

    axes: np.ndarray
    means: pd.DataFrame

    @classmethod
    def learn(cls, profiles: np.ndarray, tissues: np.ndarray) -> "Context":
        axes = np.linalg.svd(profiles, full_matrices=False).Vh[:_MOST_AXES].T
        groups = pd.DataFrame(_products(profiles @ axes, profiles @ axes)).groupby(tissues)
        # Together the products vary as much as the scores do.
        size = np.sqrt(groups.var().mean().sum() / len(axes)) or 1
        return cls(axes / np.sqrt(size), groups.mean() / size)

    def columns(self, profiles: np.ndarray, tissues: np.ndarray) -> np.ndarray:
        coordinates = profiles @ self.axes
        return np.nan_to_num(_products(coordinates, coordinates) - self.means.reindex(tissues).to_numpy())

    def slopes(self, profile: np.ndarray) -> np.ndarray:
        """Columns x scores: the derivatives at one profile. At a tissue's mean, they are its lines' mean ones."""
        return 2 * _products(self.axes, (profile @ self.axes)[None]).T


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each row's symmetric outer product, as a triangle weighted so that turning the axes changes no prior."""
    a, b = np.triu_indices(left.shape[1])
    return np.asarray((left[:, a] * right[:, b] + left[:, b] * right[:, a]) / np.where(a == b, 2, np.sqrt(2)))


@dataclass(frozen=True, eq=False)
class JointEncoding:
    """`tissues` are those with weights of their own."""

    tissues: tuple[str, ...]
    scaler: PooledScaler
    context: Context

    @classmethod
    def learn(cls, values: np.ndarray, tissues: np.ndarray, *, reported: tuple[str, ...]) -> "JointEncoding":
        if values.shape[1] > MOST_FEATURES:
            raise UserError(
                f"The joint model takes up to {MOST_FEATURES} line features, such as pathways, and these are "
                f"{values.shape[1]:,}. Choose the per-tissue model."
            )
        scaler = PooledScaler.learn(values, tissues)
        context = Context.learn(scaler.scores(values, tissues) + scaler.offsets(tissues), tissues)
        return cls(tuple(sorted(set(reported) & set(tissues))), scaler, context)

    def encode(self, values: np.ndarray, tissues: np.ndarray) -> np.ndarray:
        scores = self.scaler.scores(values, tissues)
        by_tissue = [scores * (tissues == tissue)[:, None] for tissue in self.tissues]
        context = self.context.columns(scores + self.scaler.offsets(tissues), tissues)
        return _FEATURE_SIZE * np.hstack([scores, *by_tissue, context], dtype=np.float32)

    def blocks(self) -> np.ndarray:
        width = len(self.scaler.unit)
        return np.repeat([0, 1, 2], [width, width * len(self.tissues), self.context.means.shape[1]])

    def layers(self, values: np.ndarray, tissues: np.ndarray) -> dict[Layer, np.ndarray | None]:
        scores, identity = self.scaler.scores(values, tissues), np.eye(len(self.scaler.unit))
        direct = {
            tissue: _FEATURE_SIZE
            * np.vstack(
                [
                    identity,
                    *(identity * (other == tissue) for other in self.tissues),
                    self.context.slopes(offset),
                ]
            )
            for tissue, offset in zip(self.tissues, self.scaler.offsets(np.array(self.tissues)), strict=True)
        }
        shared = np.mean(list(direct.values()), axis=0)
        layers: dict[Layer, np.ndarray | None] = {
            Layer("direct", PAN_CANCER): shared,
            Layer("total", PAN_CANCER): shared @ _regressions(scores),
        }
        for tissue, readout in direct.items():
            layers[Layer("direct", tissue)] = readout
            layers[Layer("total", tissue)] = readout @ _regressions(scores[tissues == tissue])
            layers[Layer("own", tissue)] = readout - shared
        return layers


def _regressions(scores: np.ndarray) -> np.ndarray:
    """How far each centred score (row) moves with one unit of each (column). A constant one moves no other."""
    products = scores.T @ scores
    squares = products.diagonal()
    return np.asarray(np.divide(products, squares, out=np.eye(len(squares)), where=squares > 1e-9))
