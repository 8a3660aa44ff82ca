"""What a second combination screen makes of a screen's pairs. Only ranks cross between screens, never scores."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from macau_explorer.engine.correlation import Correlation, correlate
from macau_explorer.engine.synergy.measured import Measured
from macau_explorer.engine.synergy.pair_ranking import ranked_pairs

SAME_DRUGS, SAME_TARGETS = "same drugs", "same targets"
# A percentile among fewer pairs says nothing.
FEWEST_PAIRS = 10
# Two drugs have the same targets if they share this much of all that either hits.
_SHARED_TARGETS = 0.5


@dataclass(frozen=True, eq=False)
class Agreement:
    """`pairs` has, for each combination that the other screen can speak to, its percentile `here` and `there`,
    and what it was `matched` by. Among several pairs with the same targets, `there` is their mean.
    """

    pairs: pd.DataFrame

    def relation(self, matched: str) -> Correlation:
        pairs = self.pairs[self.pairs["matched"] == matched]
        return correlate(pairs["here"], pairs["there"])


@functools.lru_cache(maxsize=100)
def agreement(measured: Measured, other: Measured) -> Agreement:
    by_drug = _percentiles(measured, other, _same_compound(measured, other))
    there = by_drug.fillna(_percentiles(measured, other, _same_targets(measured, other)))
    pairs = pd.DataFrame(
        {
            "here": ranked_pairs(measured)["percentile"].reindex(there.index),
            "there": there if len(other.synergy) >= FEWEST_PAIRS else np.nan,
            "matched": np.where(by_drug.notna(), SAME_DRUGS, SAME_TARGETS),
        }
    )
    return Agreement(pairs.dropna())


def _same_compound(measured: Measured, other: Measured) -> sparse.csr_array:
    codes, compounds = pd.factorize(pd.concat([measured.compounds, other.compounds]))
    members = sparse.eye_array(len(compounds), format="csr")[codes]
    return members[: len(measured.compounds)] @ members[len(measured.compounds) :].T


def _same_targets(measured: Measured, other: Measured) -> sparse.csr_array:
    ours, theirs = measured.all_targets, other.all_targets
    common = ours.columns.intersection(theirs.columns)
    left, right = (sparse.csr_array(table[common].to_numpy(np.float32)) for table in (ours, theirs))
    shared = (left @ right.T).tocoo()
    either = ours.to_numpy().sum(axis=1)[shared.row] + theirs.to_numpy().sum(axis=1)[shared.col] - shared.data
    shared.data = (shared.data >= _SHARED_TARGETS * either).astype(np.float32)
    return shared.tocsr()


def _percentiles(measured: Measured, other: Measured, alike: sparse.csr_array) -> pd.Series:
    """For each combination, the mean percentile of the other's whose two drugs are `alike` its two."""
    first, second = (alike[drugs] for drugs in measured.sides)

    def summed(values: np.ndarray) -> np.ndarray:
        one_way = sparse.csr_array((values, tuple(other.sides)), shape=(len(other.compounds),) * 2)
        return np.asarray((first @ (one_way + one_way.T) * second).sum(axis=1))

    theirs = ranked_pairs(other)["percentile"].reindex(other.synergy.index).to_numpy()
    counts = pd.Series(summed(np.ones(len(theirs))), measured.synergy.index)
    return summed(theirs) / counts.where(counts > 0)
