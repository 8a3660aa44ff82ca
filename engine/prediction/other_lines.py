"""A drug's response in every line of the reference, from the reference's profiles and the screen's own values.

    sensitivity = level + scale x (general sensitivity + slope x one profile + what like lines share + noise)

The profile is any one compound's or target's. Each profile and scale is weighed by how well it explains the
measured lines, and the drug's own compound, its targets and their other compounds start with most of the weight. The
rest is Gaussian, and is integrated exactly. docs/small-screens.md has the method, and how its constants were chosen.
"""

import functools

import numpy as np
import pandas as pd
from scipy import linalg, special

from macau_explorer.engine.reference.overlap import Overlap

# Means and variances, in units of the drug's scale.
_GENERAL, _GENERAL_VARIANCE = 0.35, 0.03
_SLOPE, _SLOPE_OF_OWN_COMPOUND, _SLOPE_VARIANCE = 0.35, 0.5, 0.02
_LIKENESS, _NOISE = 0.13, 0.7
# So wide that the level is left to the measurements.
_LEVEL_VARIANCE = 100
_SCALES = np.geomspace(0.4, 2.5, 25)
_SHARE_OF_RELATIVES, _SHARE_OF_OWN_TARGETS, _SHARE_OF_OWN_COMPOUND = 0.5, 0.7, 0.85
_PROFILES_KEPT = 60


@functools.lru_cache(maxsize=8)
def predict_lines(shared: Overlap, drug: str) -> pd.DataFrame:
    """By the reference's line id: predicted, low and high, as the screen stores its responses.

    The interval is for one new measurement, and is meant to hold 95% of them.
    """
    values = shared.sensitivity.loc[drug].dropna()
    mean, variance = _posterior(shared, drug, values)
    measured = shared.dataset.response.loc[drug, shared.shared_lines.index].astype(float)
    level, spread = measured.mean(), measured.std(ddof=0)
    freedom = len(values) - 1
    # The variance already has the uncertainty of the scale, so Student's t only gives the shape.
    margin = special.stdtrit(freedom, 0.975) * np.sqrt(variance * (freedom - 2) / freedom) * spread
    predicted = level - spread * mean
    table = {"predicted": predicted, "low": predicted - margin, "high": predicted + margin}
    return pd.DataFrame(table, shared.profiles.lines)


def with_measured(shared: Overlap, drug: str) -> pd.DataFrame:
    """Every line of the screen or the reference, by the screen's id if it has one.

    It has name, tissue, line_in_reference, measured and the columns of `predict_lines`, which are empty where
    nothing can be predicted.
    """
    lines = _all_lines(shared)
    measured = shared.dataset.response.loc[drug, shared.line_ids.index].set_axis(shared.line_ids)
    table = lines.assign(measured=measured.astype(float), predicted=np.nan, low=np.nan, high=np.nan)
    if drug in shared.sensitivity.index:
        table = table.assign(**predict_lines(shared, drug))
    return table.set_index("line")


@functools.lru_cache(maxsize=4)
def _all_lines(shared: Overlap) -> pd.DataFrame:
    """By the reference's id."""
    ids, columns = shared.line_ids, ["name", "tissue"]
    theirs = shared.reference.lines.loc[shared.profiles.lines, columns]
    lacking = ids[~ids.isin(theirs.index)]
    lines = pd.concat([theirs, shared.dataset.lines.loc[lacking.index, columns].set_axis(lacking)])
    own_ids = dict(zip(ids, ids.index, strict=True))
    # A lab's own id may be the reference's id of another line.
    labels = [own_ids.get(line, f"{line}'" if line in ids.index else line) for line in lines.index]
    return lines.assign(line=labels, line_in_reference=lines.index)


def _posterior(shared: Overlap, drug: str, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the standardised sensitivity in each line."""
    profiles, general = shared.profiles.expected, shared.profiles.general.to_numpy()
    at, y = shared.profiles.lines.get_indexer(values.index), values.to_numpy()
    likeness = shared.profiles.likeness
    across = _LIKENESS * likeness[at] + _GENERAL_VARIANCE * np.outer(general[at], general) + _LEVEL_VARIANCE
    root = linalg.cholesky(across[:, at] + _NOISE * np.eye(len(at)), lower=True)
    whitened = functools.partial(linalg.solve_triangular, root, lower=True, check_finite=False)

    # These are profiles x scales.
    left = whitened(y[:, None] / _SCALES - _GENERAL * general[at, None])
    candidates = whitened(profiles[:, at].T)
    prior, usual = _prior(shared, drug)
    slope_variance = 1 / (1 / _SLOPE_VARIANCE + (candidates**2).sum(axis=0))[:, None]
    slopes = slope_variance * (usual[:, None] / _SLOPE_VARIANCE + candidates.T @ left)
    fit = np.log(slope_variance) + slopes**2 / slope_variance - usual[:, None] ** 2 / _SLOPE_VARIANCE
    misfit = (left**2).sum(axis=0) / 2 + (len(at) - 1) * np.log(_SCALES)
    weights = special.softmax(np.log(prior)[:, None] + fit / 2 - misfit)

    # What the measured lines lead one to expect of each term is taken from it.
    carried = whitened(across)
    pulls, squares = (
        (weights * _SCALES * slopes).sum(axis=1),
        (weights * _SCALES**2 * (slopes**2 + slope_variance)).sum(axis=1),
    )
    of_profile = pulls @ profiles - (candidates @ pulls) @ carried
    of_general = _GENERAL * (general - whitened(general[at]) @ carried)
    mean = whitened(y) @ carried + (weights @ _SCALES).sum() * of_general + of_profile

    likeliest = np.argsort(squares)[-_PROFILES_KEPT:]
    beyond = profiles[likeliest] - candidates[:, likeliest].T @ carried
    between = squares[likeliest] @ beyond**2 * squares.sum() / squares[likeliest].sum() - of_profile**2
    alone = _LIKENESS * likeness.diagonal() + _GENERAL_VARIANCE * general**2 + _LEVEL_VARIANCE + _NOISE
    within = (weights @ _SCALES**2).sum() * (alone - (carried**2).sum(axis=0))
    return mean, within + between.clip(0)


def _prior(shared: Overlap, drug: str) -> tuple[np.ndarray, np.ndarray]:
    """For each profile, its probability and its expected slope before any measurement."""
    hits = shared.profiles.hits[shared.profiles.coherent]
    compounds, sizes = len(hits), hits.to_numpy().sum(axis=0)
    prior = np.concatenate([np.full(compounds, 1 / compounds), sizes / max(sizes.sum(), 1)])
    own_targets = np.concatenate(
        [np.zeros(compounds), shared.targets.loc[drug][hits.columns].to_numpy(float)]
    )
    own_compound = np.concatenate([hits.index == shared.compounds.get(drug), np.zeros(len(sizes))])
    relatives = np.concatenate([shared.relatives.loc[drug], np.zeros(len(sizes))])
    prior /= prior.sum()
    for own, share in (
        (relatives, _SHARE_OF_RELATIVES),
        (own_targets, _SHARE_OF_OWN_TARGETS),
        (own_compound, _SHARE_OF_OWN_COMPOUND),
    ):
        if own.any():
            prior = (1 - share) * prior + share * own / own.sum()
    return prior, np.where(own_compound, _SLOPE_OF_OWN_COMPOUND, _SLOPE)
