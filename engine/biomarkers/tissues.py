"""The same weights in every tissue: which pairs are highest, divergent, conserved or antagonistic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from macau_explorer.engine.biomarkers.selection import TOP_SHARE
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import Z_95, Fit
from macau_explorer.engine.fitting.layers import EffectName

Ranking = Literal["highest", "divergent", "conserved"]
PAIRS_SHOWN = 30
# The paper's limits, on the fitted scale.
_ANTAGONISTIC_RANGE, _ANTAGONISTIC_BALANCE = 0.8, 0.2


@dataclass(frozen=True, eq=False)
class AcrossTissues:
    """Weights and the half-widths of their 95% intervals, as (target, pathway) x tissues."""

    weights: pd.DataFrame
    margins: pd.DataFrame
    scale: float

    @classmethod
    def of(cls, fits: Sequence[Fit], effect: EffectName = "direct") -> "AcrossTissues":
        """Over the pathways that every tissue has."""
        pathways = fits[0].pathways
        for fit in fits:
            pathways = pathways.intersection(fit.pathways)
        if pathways.empty:
            raise UserError(f"None of the {fits[0].spec.line_features} could be fitted in every tissue.")
        pairs = pd.MultiIndex.from_product([fits[0].targets, pathways])
        effects = {fit.spec.tissue: (fit.effect(effect), fit.pathways.get_indexer(pathways)) for fit in fits}
        weights, deviations = (
            pd.DataFrame(
                {
                    tissue: getattr(found, name).to_numpy()[:, at].ravel()
                    for tissue, (found, at) in effects.items()
                },
                pairs,
            )
            for name in ("weight", "sd")
        )
        return cls(weights, Z_95 * deviations, fits[0].scale)

    def ranked(self, ranking: Ranking) -> pd.DataFrame:
        """Z-scores within tissue, of the pairs that lead among those in some tissue's top 5%."""
        values = self.weights.to_numpy()
        scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
        strong = np.flatnonzero((abs(scores) >= np.quantile(abs(scores), 1 - TOP_SHARE, axis=0)).any(axis=1))
        variance = scores[strong].var(axis=1)
        order = {"highest": -scores[strong].mean(axis=1), "divergent": -variance, "conserved": variance}[
            ranking
        ]
        chosen = strong[np.argsort(order, kind="stable")[:PAIRS_SHOWN]]
        return pd.DataFrame(scores[chosen], self.weights.index[chosen], self.weights.columns)

    def leading(self, target: str, pathway: str) -> tuple[str, str]:
        """The pair with the largest weight in any tissue, among those with this target and pathway, if given."""
        targets, pathways = (self.weights.index.get_level_values(level) for level in (0, 1))
        candidates = self.weights[
            targets.isin([target] if target else targets) & pathways.isin([pathway] if pathway else pathways)
        ]
        if candidates.empty:
            raise UserError(f"“{pathway}” was not fitted in every tissue.")
        pair: tuple[str, str] = candidates.abs().max(axis=1).idxmax()
        return pair

    def of_pair(self, pair: tuple[str, str]) -> pd.DataFrame:
        """By tissue, the highest first: value, low, high."""
        weight, margin = self.weights.loc[pair], self.margins.loc[pair]
        rows = pd.DataFrame({"value": weight, "low": weight - margin, "high": weight + margin})
        return rows.sort_values("value", ascending=False)

    def antagonistic(self) -> pd.DataFrame:
        """Pairs with about equal and opposite weights in two tissues, the widest apart first.

        A pair is `clear` if both of its intervals exclude zero.
        """
        values, margins = self.weights.to_numpy(), self.margins.to_numpy()
        high, low = values.max(axis=1) * self.scale, values.min(axis=1) * self.scale
        rows = np.flatnonzero((high - low > _ANTAGONISTIC_RANGE) & (abs(high + low) < _ANTAGONISTIC_BALANCE))
        rows = rows[np.argsort((low - high)[rows])]
        columns = {}
        for end, tissues in (
            ("sensitive", values[rows].argmax(axis=1)),
            ("resistant", values[rows].argmin(axis=1)),
        ):
            columns[f"{end}_tissue"] = self.weights.columns[tissues]
            columns |= {f"{end}_weight": values[rows, tissues], f"{end}_margin": margins[rows, tissues]}
        clear = (columns["sensitive_weight"] > columns["sensitive_margin"]) & (
            -columns["resistant_weight"] > columns["resistant_margin"]
        )
        return pd.DataFrame(columns | {"clear": clear}, self.weights.index[rows])


def mean_effect(fits: Sequence[Fit], target: str) -> pd.DataFrame:
    """One target's direct weight with each pathway, averaged over the fits: value, low, high."""
    effects = [fit.effect() for fit in fits]
    weights = pd.DataFrame([effect.weight.loc[target] for effect in effects])
    squares = pd.DataFrame([effect.sd.loc[target] ** 2 for effect in effects])
    # Separate fits have independent errors. The joint model's tissues share most of theirs.
    margin = Z_95 * np.sqrt(
        squares.mean() / (1 if fits[0].spec.model.fits_tissues_together else squares.count())
    )
    return pd.DataFrame(
        {"value": weights.mean(), "low": weights.mean() - margin, "high": weights.mean() + margin}
    )
