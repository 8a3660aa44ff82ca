"""Which of the reference's targets and compounds does a drug resemble, by its profile over the shared lines?

Only the measurements count: neither a drug's name nor its annotated targets. docs/small-screens.md has the method.
"""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.reference.profiles import standardised

# With this many other drugs, their mean says as much about general sensitivity as the reference does.
_DRUGS_WORTH_THE_REFERENCE = 5
_FOCUSED_BELOW = 0.01
# How closely a target's soft maximum over its compounds follows the best of them.
_SHARPNESS = 10
# In Fisher's z, on up to this many lines. With more, the measurements need less help.
_FOR_COMPOUNDS, _AGAINST_OVERLAP, _FADES_BEYOND = 0.18, 0.2, 24
_AGAINST_INCOHERENCE = 0.1
_NEGLIGIBLE_SKEWNESS = 0.05
_MOST_EQUAL = 0.3
_NEARLY_ONE = 0.999999


@dataclass(frozen=True, eq=False)
class Resemblance:
    """Drugs x targets, or x compounds. `q` is that of `r`, and allows for all that one drug was compared with.

    A target whose compounds disagree has no `q`: a drug that is like some of them need not share the target.
    """

    similarity: pd.DataFrame
    r: pd.DataFrame
    q: pd.DataFrame

    def ranked(self, drug: str) -> pd.DataFrame:
        columns = {"similarity": self.similarity.loc[drug], "r": self.r.loc[drug], "q": self.q.loc[drug]}
        return pd.DataFrame(columns).sort_values("similarity", ascending=False, kind="stable")


@functools.lru_cache(maxsize=4)
def to_compounds(shared: Overlap) -> Resemblance:
    r, p = _compared(specific(shared), _general(shared), shared.profiles.compounds)
    return Resemblance(r, r, _adjusted(p))


@functools.lru_cache(maxsize=4)
def to_targets(shared: Overlap) -> Resemblance:
    """A few lines leave many targets about equally correlated, so `similarity` also weighs four other things.

    The drug may be like only some of a target's compounds. Targets with many compounds are the ones that drugs
    often have, and those whose compounds disagree say less. And a target that shares its compounds with a better one
    adds little to the list.
    """
    r, p = _compared(specific(shared), _general(shared), shared.profiles.targets)
    q = _adjusted(p[shared.profiles.coherent]).reindex(columns=p.columns)
    hits = shared.profiles.hits.to_numpy(float)
    sizes = hits.sum(axis=0)
    of_best = np.log(np.exp(_SHARPNESS * to_compounds(shared).r.to_numpy()) @ hits / sizes) / _SHARPNESS
    help_needed = _FADES_BEYOND / shared.sensitivity.count(axis=1).to_numpy().clip(_FADES_BEYOND)[:, None]
    commonness = np.log(sizes) - np.log(sizes).sum() / max(len(sizes), 1)
    scores = np.arctanh((r.to_numpy() + of_best) / 2) + help_needed * _FOR_COMPOUNDS * commonness
    scores -= _AGAINST_INCOHERENCE * ~r.columns.isin(shared.profiles.coherent)
    scores = _discounted(scores, hits.T @ hits / sizes, help_needed * _AGAINST_OVERLAP)
    return Resemblance(pd.DataFrame(np.tanh(scores), r.index, r.columns), r, q)


@functools.lru_cache(maxsize=4)
def specific(shared: Overlap) -> pd.DataFrame:
    """`Overlap.sensitivity`, without the lines' general sensitivity."""
    return _without(shared.sensitivity, _general(shared))


@functools.lru_cache(maxsize=4)
def for_ranks(shared: Overlap) -> pd.DataFrame:
    """`specific`, except for drugs with many equal values, such as IC50s at the highest dose.

    Taking general sensitivity from equal values would rank them by it alone.
    """
    own = shared.sensitivity
    equal = own.rank(axis=1, method="max") - own.rank(axis=1, method="min") + 1
    return specific(shared).mask(equal.max(axis=1) > _MOST_EQUAL * own.count(axis=1), own, axis=0)


def alongside(shared: Overlap, drug: str, profile: pd.Series) -> pd.DataFrame:
    """By line, the points whose correlation is `r`: the profile as `x`, and the drug as `y`."""
    own = specific(shared).loc[[drug]]
    theirs = own * 0 + profile[own.columns]
    return pd.DataFrame(
        {"x": _without(theirs, _general(shared).loc[[drug]]).iloc[0], "y": own.iloc[0]}
    ).dropna()


@functools.lru_cache(maxsize=4)
def _general(shared: Overlap) -> pd.DataFrame:
    """Drugs x lines: general sensitivity, from the reference and from the screen's other drugs.

    In a screen that is focused on one mechanism, the drugs' mean is that mechanism, so it is not used.
    """
    own = shared.sensitivity
    lent, mean = shared.profiles.general[own.columns].to_frame(0).T, own.mean().to_frame(0).T
    _, p = _compared(_without(mean, lent), lent, shared.profiles.targets)
    q = _adjusted(p[shared.profiles.coherent])
    others = (own.count() - own.notna()) * (not (q < _FOCUSED_BELOW).any(axis=None))
    of_others = standardised(((own.sum() - own.fillna(0)) / others.where(others > 0)).to_numpy())
    share = others / (others + _DRUGS_WORTH_THE_REFERENCE)
    return share * np.nan_to_num(of_others) + (1 - share) * standardised(lent.to_numpy())


def _without(rows: pd.DataFrame, general: pd.DataFrame) -> pd.DataFrame:
    """Each row's residuals on its own row of `general`."""
    held = _unit_rows(general.where(rows.notna()))
    centred = rows.sub(rows.mean(axis=1), axis=0)
    return centred - held * np.nansum(centred * held, axis=1, keepdims=True)


def _unit_rows(rows: pd.DataFrame) -> np.ndarray:
    """Centred and of length 1, with 0 for what is missing."""
    lengths = np.sqrt(rows.count(axis=1).to_numpy().clip(1))[:, None]
    return np.asarray(np.nan_to_num(standardised(rows.to_numpy())) / lengths)


def _compared(
    drugs: pd.DataFrame, general: pd.DataFrame, profiles: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Correlations over each drug's own lines with `general` held fixed, which `drugs` are free of, and their p."""
    seen, own = drugs.notna().to_numpy(float), _unit_rows(drugs)
    theirs, lines = profiles[drugs.columns].to_numpy().T, seen.sum(axis=1, keepdims=True)
    mean, second, third = (seen @ theirs**power / lines for power in (1, 2, 3))
    squares = np.maximum(lines * (second - mean**2), 1e-9)
    left = np.maximum(squares - (_unit_rows(general.where(drugs.notna())) @ theirs) ** 2, 1e-9)
    r = (own @ theirs / np.sqrt(left)).clip(-_NEARLY_ONE, _NEARLY_ONE)
    cubes = (
        (own**3).sum(axis=1, keepdims=True) * lines * (third - 3 * mean * second + 2 * mean**3) / squares**1.5
    )
    p = _p_value(r, cubes * lines * np.sqrt(lines - 1) / (lines - 2), lines)
    return pd.DataFrame(r, drugs.index, profiles.index), pd.DataFrame(p, drugs.index, profiles.index)


def _adjusted(p: pd.DataFrame) -> pd.DataFrame:
    """Each drug's q-values."""
    # It takes a quarter of a second to import, which most commands do not need.
    from scipy.stats import false_discovery_control

    if p.empty:
        return p
    return pd.DataFrame(false_discovery_control(p, axis=1).reshape(p.shape), p.index, p.columns)


def _p_value(r: np.ndarray, skewness: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """One-sided. `skewness` is that of r when the lines are shuffled.

    Drugs and profiles often have a few very sensitive lines, which coincide by chance more often than Student's t
    allows. So a gamma tail of that skewness is taken where it is larger.
    """
    student = special.stdtr(lines - 3, -r * np.sqrt((lines - 3) / (1 - r**2)))
    is_skewed = skewness > _NEGLIGIBLE_SKEWNESS
    shape = 4 / np.where(is_skewed, skewness, 1) ** 2
    skewed = special.gammaincc(shape, (shape + r * np.sqrt((lines - 2) * shape)).clip(0))
    return np.asarray(np.where(is_skewed, np.maximum(student, skewed), student))


def _discounted(scores: np.ndarray, overlaps: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """From each drug's best target down, each loses `cost` times the largest share of its compounds in a better one."""
    drugs, left = np.arange(len(scores)), scores.copy()
    final, shares = np.empty_like(scores), np.zeros_like(scores)
    for _ in range(scores.shape[1]):
        current = left - cost * shares
        best = current.argmax(axis=1)
        final[drugs, best], left[drugs, best] = current[drugs, best], -np.inf
        shares = np.maximum(shares, overlaps[best])
    return final
