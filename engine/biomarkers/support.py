"""What the evidence test says about each of a fit's weights, and the rows that it picks for a heatmap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.biomarkers.selection import clustered
from macau_explorer.engine.evidence.cells import CORRELATED_BEYOND, FOUND_BELOW, evidence_for
from macau_explorer.engine.evidence.differences import Z_95, differences
from macau_explorer.engine.evidence.grades import agreeing, everywhere
from macau_explorer.engine.fitting.layers import EffectName, correlation
from macau_explorer.engine.fitting.spec import FitSpec

# Another weight must be at least this share of one to be said to oppose it.
_OPPOSING_SHARE = 0.5
# A weight under this share of the largest prints as zero, and a mark on it would say nothing.
_NO_COLOUR_BELOW = 0.005


@dataclass(frozen=True, eq=False)
class Support:
    """Tables in the shape of the weights. A weight whose sign the measurements contradict has no support.

    slope   the evidence test's own estimate, with the half-width of its 95% interval as `margin`
    found   in this cohort or, for a tissue's own part, as a difference from the other tissues
    agrees  found across tissues, and this one leans the same way
    rank    higher is more believable
    """

    slope: pd.DataFrame
    margin: pd.DataFrame
    p: pd.DataFrame
    q: pd.DataFrame
    found: pd.DataFrame
    agrees: pd.DataFrame
    rank: pd.DataFrame

    @classmethod
    def of(cls, spec: FitSpec, effect: EffectName, weights: pd.DataFrame) -> "Support":
        tables = _differing(spec) if effect == "own" else _tested(spec, effect)
        slope, margin, p, q, p_across = (table.reindex_like(weights).astype(float) for table in tables)
        same_way = np.sign(slope) * weights > _NO_COLOUR_BELOW * weights.abs().max(axis=None)
        found = same_way & (q < FOUND_BELOW)
        agrees = same_way & p_across.notna() & ~found
        surprise = -np.log10(np.fmin(p, p_across).clip(lower=1e-300)).fillna(0)
        # No surprise reaches 1,000, so every supported cell ranks above every other.
        return cls(slope, margin, p, q, found, agrees, surprise * same_way + 1000 * (found | agrees))

    def leading_rows(self, spec: FitSpec, count: int) -> pd.Index:
        """Of targets with the same drugs, only the first."""
        groups = evidence_for(spec).groups
        ranks = self.rank.max(axis=1).reindex(groups.index[~groups.duplicated()]).dropna()
        return ranks.nlargest(count).index

    def leading_columns(self, count: int) -> pd.Index:
        return self.rank.max().nlargest(count).index


def by_correlation(spec: FitSpec, features: pd.Index) -> pd.Index:
    """Ordered so that those which vary together in the cohort are neighbours."""
    return clustered(_correlations(spec, features))


def opposing(spec: FitSpec, direct: pd.Series, feature: str) -> tuple[str, float] | None:
    """Among one target's direct weights, a feature that varies with this one and cancels it, with their correlation.

    There is none if the total effect is found by itself.
    """
    q = evidence_for(spec).q
    if feature not in q or not evidence_for(spec, "direct").study.regression.direct:
        return None
    together = _correlations(spec, direct.index)[feature].drop(feature)
    cancelled = -(together * direct / direct[feature])[together.index[together.abs() >= CORRELATED_BEYOND]]
    if (
        q[feature].get(direct.name, 1) < FOUND_BELOW
        or not (cancelled >= _OPPOSING_SHARE * CORRELATED_BEYOND).any()
    ):
        return None
    return cancelled.idxmax(), together[cancelled.idxmax()]


def _correlations(spec: FitSpec, features: pd.Index) -> pd.DataFrame:
    study = evidence_for(spec).study
    within = pd.DataFrame(study.regression.x, columns=study.features.columns).reindex(
        columns=features, fill_value=0
    )
    return pd.DataFrame(correlation(within.to_numpy()), features, features)


def _tested(spec: FitSpec, effect: str) -> list[pd.DataFrame]:
    """Slopes, margins, p, q, and the p across tissues of the cells that agree with a find there."""
    here, wider = evidence_for(spec, effect), everywhere(spec)
    p = here.p
    across = evidence_for(wider, effect).p if wider else p
    return [
        here.effect,
        here.table(Z_95 * here.errors),
        p,
        here.q,
        across.reindex_like(p).where(here.table(agreeing(spec, effect))),
    ]


def _differing(spec: FitSpec) -> list[pd.DataFrame]:
    table = differences(spec, "direct")
    own = table[table["tissue"] == spec.tissue].set_index(["target", "feature"])
    own["margin"] = own["high"] - own["difference"]
    return [*(own[column].unstack() for column in ("difference", "margin", "p", "q")), pd.DataFrame()]
