"""A reference's compounds and targets, each as a profile: how sensitive every line is to it."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import SMALLEST_COHORT, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.hits import hits

# A target is coherent if its compounds correlate at least this much with each other, on average.
LEAST_COHERENCE = 0.1
# A drug that agrees with none of its target's other compounds still counts a little.
_LEAST_WEIGHT = 0.03
_RANK, _ROUNDS = 40, 15
# How much noisier a line's own value is than what its tissue, subtype and pathways say of it.
_NOISE_OVER_KIND = 3
_KIND_IN_GENERAL, _KIND_IN_EXPECTED, _KIND_IN_LIKENESS = 1.5, 0.5, 0.33
# Most assays tell sensitive lines apart better than resistant ones.
_CURVATURE = 0.05


@dataclass(frozen=True, eq=False)
class Profiles:
    """Higher means more sensitive. Every profile has a mean of 0 and a standard deviation of 1.

    general    by line, its sensitivity to drugs at large
    compounds  compounds x lines, without general sensitivity
    targets    targets that have two compounds x lines, likewise
    coherent   those of the targets whose compounds agree. Only their profiles can be put down to the target
    hits       compounds x those targets, as booleans
    expected   compounds and then coherent targets x lines, drawn towards what lines of the same kind do
    likeness   lines x lines: their covariance over the drugs without general sensitivity, and by kind
    """

    general: pd.Series
    compounds: pd.DataFrame
    targets: pd.DataFrame
    coherent: pd.Index
    hits: pd.DataFrame
    expected: np.ndarray
    likeness: np.ndarray

    @property
    def lines(self) -> pd.Index:
        return self.general.index


@functools.lru_cache(maxsize=3)
def profiles(reference: Dataset, screens: tuple[str, ...]) -> Profiles:
    """From the drugs of these of its screens."""
    response = reference.response[reference.screens[reference.response.index].isin(screens)]
    response = response[(response.count(axis=1) >= SMALLEST_COHORT) & (response.std(axis=1) > 0)]
    response = response.dropna(axis=1, how="all")
    if len(response) < SMALLEST_COHORT:
        raise UserError(
            f"{reference.title} is too small for a reference, which needs {SMALLEST_COHORT} drugs that were "
            f"each measured on {SMALLEST_COHORT} lines."
        )
    drugs, lines = response.index, response.columns
    filled = _filled(standardised(-response.to_numpy(float)))
    specific, screen_of = np.empty_like(filled), reference.screens[drugs].to_numpy(object)
    for screen in set(screen_of):
        own = filled[screen_of == screen]
        specific[screen_of == screen] = _without(
            own, np.median(own if len(own) >= SMALLEST_COHORT else filled, axis=0)
        )
    codes, names = pd.factorize(reference.drugs["compound"][drugs])
    copies = codes == np.arange(len(names))[:, None]
    measured = response.notna().mean(axis=1).to_numpy()
    drug_hits = hits(reference).loc[drugs, sorted(reference.supported_features())]
    agreement = _agreement_within_targets(specific, drug_hits, codes)
    weights = (agreement.clip(0) + _LEAST_WEIGHT).fillna(0)
    is_coherent = (agreement.mean(axis=1) >= LEAST_COHERENCE).to_numpy()
    compounds = standardised((copies * measured) @ specific)
    targets = standardised((weights.to_numpy() * measured) @ specific)
    kinship = _kinship(reference, lines)
    rows = np.vstack([_general(filled, measured), compounds, targets[is_coherent]])
    of_kind = (
        rows - _NOISE_OVER_KIND * np.linalg.solve(kinship + _NOISE_OVER_KIND * np.eye(len(lines)), rows.T).T
    )
    expected = standardised(rows[1:] + _KIND_IN_EXPECTED * of_kind[1:])
    return Profiles(
        general=pd.Series(standardised(rows[0] + _KIND_IN_GENERAL * of_kind[0]), lines),
        compounds=pd.DataFrame(compounds, names, lines),
        targets=pd.DataFrame(targets, weights.index, lines),
        coherent=weights.index[is_coherent],
        hits=drug_hits[weights.index].groupby(codes).any().set_axis(names),
        expected=standardised(expected + _CURVATURE * expected**2),
        likeness=specific.T @ specific / len(specific) + _KIND_IN_LIKENESS * kinship,
    )


def standardised(rows: np.ndarray) -> np.ndarray:
    """Each row on its own. What is missing stays so, and a constant row becomes 0."""
    seen = np.isfinite(rows)
    counts = seen.sum(axis=-1, keepdims=True).clip(1)
    known = np.where(seen, rows, 0)
    centred = np.where(seen, known - known.sum(axis=-1, keepdims=True) / counts, 0)
    spread = np.sqrt((centred**2).sum(axis=-1, keepdims=True) / counts)
    varies = spread > 1e-9 * abs(known).max(axis=-1, keepdims=True, initial=0)
    return np.where(seen, centred / np.where(varies, spread, np.inf), np.nan)


def _filled(scaled: np.ndarray) -> np.ndarray:
    """Gaps take the values of a shrunken low-rank fit, whose subspace is refined as they are."""
    seen, filled = np.isfinite(scaled), np.nan_to_num(scaled)
    rank = min(_RANK, min(scaled.shape) // 3)
    basis = np.random.default_rng(0).standard_normal((rank + 1, scaled.shape[1]))
    for _ in range(_ROUNDS):
        left = np.linalg.qr(filled @ basis.T)[0]
        turn, sizes, basis = np.linalg.svd(left.T @ filled, full_matrices=False)
        shrunken = sizes - sizes[-1] ** 2 / np.maximum(sizes, 1e-12)
        filled = np.where(seen, scaled, (left @ turn * shrunken) @ basis)
    return standardised(filled)


def _general(filled: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A mean in which the drugs that follow the plain mean most closely, such as cytotoxic ones, count most."""
    following = (filled @ standardised(filled.mean(axis=0))).clip(0)
    return standardised((following**2 * measured) @ filled)


def _kinship(reference: Dataset, lines: pd.Index) -> np.ndarray:
    """Lines x lines: how alike they are in kind, by pathways, tissue and subtype in equal parts."""
    scores = np.nan_to_num(standardised(reference.pathways.reindex(lines).to_numpy(float).T))
    groups = (pd.factorize(labels[lines])[0] for labels in (reference.lines.tissue, reference.strata))
    parts = [scores.T @ scores / max(len(scores), 1), *(codes[:, None] == codes for codes in groups)]
    return np.asarray(np.mean(parts, axis=0))


def _without(rows: np.ndarray, general: np.ndarray) -> np.ndarray:
    general = standardised(general)
    return standardised(rows - np.outer(rows @ general / len(general), general))


def _agreement_within_targets(
    specific: np.ndarray, drug_hits: pd.DataFrame, compounds: np.ndarray
) -> pd.DataFrame:
    """Targets that have two compounds x drugs: the mean r of each of a target's drugs with its other compounds."""
    agreement = {}
    for target, hit in zip(drug_hits.columns, drug_hits.to_numpy().T, strict=True):
        others = compounds[hit][:, None] != compounds[hit]
        if others.any():
            correlations = specific[hit] @ specific[hit].T / specific.shape[1]
            agreement[target] = np.full(len(hit), np.nan)
            agreement[target][hit] = (correlations * others).sum(axis=1) / others.sum(axis=1)
    return pd.DataFrame(agreement, drug_hits.index, dtype=float).T
