"""The joint model's design. A line's features come in three blocks, whose shrinkage is learnt apart.

common    its scores, centred within its stratum: its tissue, or its subtype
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
    """Centres within each stratum, and divides by one standard deviation within strata, pooled over all.

    A weight then has one unit everywhere, and a tissue where a pathway barely varies cannot inflate it.
    """

    tissue_means: pd.DataFrame
    stratum_means: pd.DataFrame
    unit: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray) -> "PooledScaler":
        table = pd.DataFrame(values, dtype=float)
        groups = table.groupby(strata)
        freedom = (groups.count() - 1).clip(lower=0)
        deviation = np.sqrt((groups.var() * freedom).sum() / freedom.sum())
        unit = deviation.where(deviation > 1e-9 * table.abs().max(), np.inf)
        return cls(
            table.groupby(tissues).mean().fillna(table.mean()).fillna(0), groups.mean(), unit.to_numpy()
        )

    def scores(self, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """A missing value, a constant feature and an unseen tissue give 0."""
        return np.nan_to_num((values - self._centres(tissues, strata)) / self.unit)

    def offsets(self, tissues: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """How far the mean of each line's stratum lies from the average tissue's."""
        return np.nan_to_num(
            (self._centres(tissues, strata) - self.tissue_means.mean().to_numpy()) / self.unit
        )

    def _centres(self, tissues: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """A stratum that is unseen takes its tissue's mean."""
        own = self.stratum_means.reindex(strata).to_numpy()
        return np.where(np.isnan(own), self.tissue_means.reindex(tissues).to_numpy(), own)


@dataclass(frozen=True, eq=False)
class Context:
    """Products of a line's coordinates, for each pair of axes, less their mean in its stratum."""

    axes: np.ndarray
    means: pd.DataFrame

    @classmethod
    def learn(cls, profiles: np.ndarray, strata: np.ndarray) -> "Context":
        axes = np.linalg.svd(profiles, full_matrices=False).Vh[:_MOST_AXES].T
        groups = pd.DataFrame(_products(profiles @ axes, profiles @ axes)).groupby(strata)
        # Together the products vary as much as the scores do.
        size = np.sqrt(groups.var().mean().sum() / len(axes)) or 1
        return cls(axes / np.sqrt(size), groups.mean() / size)

    def columns(self, profiles: np.ndarray, strata: np.ndarray) -> np.ndarray:
        coordinates = profiles @ self.axes
        return np.nan_to_num(_products(coordinates, coordinates) - self.means.reindex(strata).to_numpy())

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
    def learn(
        cls, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray, *, reported: tuple[str, ...]
    ) -> "JointEncoding":
        if values.shape[1] > MOST_FEATURES:
            raise UserError(
                f"The joint model takes up to {MOST_FEATURES} line features, such as pathways, and these are "
                f"{values.shape[1]:,}. Choose the per-tissue model."
            )
        scaler = PooledScaler.learn(values, tissues, strata)
        context = Context.learn(
            scaler.scores(values, tissues, strata) + scaler.offsets(tissues, strata), strata
        )
        return cls(tuple(sorted(set(reported) & set(tissues))), scaler, context)

    def encode(self, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray) -> np.ndarray:
        scores = self.scaler.scores(values, tissues, strata)
        by_tissue = [np.where((tissues == tissue)[:, None], scores, 0) for tissue in self.tissues]
        context = self.context.columns(scores + self.scaler.offsets(tissues, strata), strata)
        return _FEATURE_SIZE * np.hstack([scores, *by_tissue, context], dtype=np.float32)

    def blocks(self) -> np.ndarray:
        width = len(self.scaler.unit)
        return np.repeat([0, 1, 2], [width, width * len(self.tissues), self.context.means.shape[1]])

    def layers(
        self, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray
    ) -> dict[Layer, np.ndarray | None]:
        scores, identity = self.scaler.scores(values, tissues, strata), np.eye(len(self.scaler.unit))
        offsets = self.scaler.offsets(tissues, strata)
        direct = {
            tissue: _FEATURE_SIZE
            * np.vstack(
                [
                    identity,
                    *(identity if other == tissue else np.zeros_like(identity) for other in self.tissues),
                    self.context.slopes(offsets[tissues == tissue].mean(axis=0)),
                ]
            )
            for tissue in self.tissues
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
