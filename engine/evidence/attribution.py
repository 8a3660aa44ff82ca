"""Crediting an effect to one target, when several share the drugs that show it.

Within each feature, targets are taken from the strongest down. Each keeps its drugs, and the others that share any
of them are tested again without those. A target keeps the weaker of its z-scores. One that loses its evidence
this way is not cleared: it cannot be told from the stronger one.

An effect also shows faintly on correlated features, where chance can put the wrong target first. So a target that
lost its drugs on the feature where it is strongest is tested without them on those features too.
"""

import numpy as np

from macau_explorer.engine.evidence.study import Study

# A target claims its drugs if it could be found or is this strong. One this strong is worth testing again.
_CLAIMS_BEYOND, _RETESTED_BEYOND = 3, 1.96
# A feature echoes another if their correlation accounts for this much of its z.
_ECHOES_BEYOND = 1
_SETS_AT_ONCE = 2000


def attribute(study: Study, plain: np.ndarray, weakest_find: float) -> tuple[np.ndarray, np.ndarray]:
    """For targets x features: the z that is left, and the target that took the most of it, or -1.

    `weakest_find` is the least z that would be found without attribution.
    """
    sign, strength = np.sign(plain), np.nan_to_num(abs(plain))
    claimant, largest_loss = np.full(plain.shape, -1), np.zeros(plain.shape)
    claims_beyond = np.clip(weakest_find, _RETESTED_BEYOND, _CLAIMS_BEYOND)

    def retest(targets: np.ndarray, features: np.ndarray, rivals: np.ndarray, free: np.ndarray) -> None:
        """`free` is drugs x cells."""
        for part in (slice(start, start + _SETS_AT_ONCE) for start in range(0, len(targets), _SETS_AT_ONCE)):
            cells = targets[part], features[part]
            rest = study.z(study.hits[:, cells[0]] & free[:, part], cells[1])
            # Once a target has had its turn, it can only lose.
            most = np.where(is_open[cells], abs(plain[cells]), strength[cells])
            left = np.clip(np.nan_to_num(rest) * sign[cells], 0, most)
            loss = strength[cells] - left
            claimant[cells] = np.where(loss > largest_loss[cells], rivals[part], claimant[cells])
            largest_loss[cells], strength[cells] = np.maximum(loss, largest_loss[cells]), left

    is_open = strength >= _RETESTED_BEYOND
    unclaimed = np.ones((len(study.hits), plain.shape[1]), bool)
    drugs_by_target = study.hits.T.astype(np.float32)
    # All features take their turns side by side.
    while len(features := np.flatnonzero((is_open & (strength >= claims_beyond)).any(axis=0))):
        best = np.where(is_open, strength, 0)[:, features].argmax(axis=0)
        is_open[best, features] = False
        claimed = study.hits[:, best] & unclaimed[:, features]
        unclaimed[:, features] &= ~claimed
        targets, turns = np.nonzero(is_open[:, features] & (drugs_by_target @ claimed > 0))
        retest(targets, features[turns], best[turns], unclaimed[:, features[turns]])
    if not study.regression.direct:
        targets, features = np.nonzero(strength >= claims_beyond)
        sources = _sources(study, plain, targets, features)
        lost = strength[targets, sources] < claims_beyond
        targets, features, sources = targets[lost], features[lost], sources[lost]
        retest(targets, features, claimant[targets, sources], unclaimed[:, sources])
    return sign * strength, claimant


def _sources(study: Study, plain: np.ndarray, targets: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For each cell, its target's strongest feature among those that it echoes, which include its own."""
    x, z = study.regression.x, np.nan_to_num(plain)
    unit = x / np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    distinct, numbers = np.unique(features, return_inverse=True)
    implied = (unit[:, distinct].T @ unit)[numbers] * z[targets] * np.sign(z[targets, features])[:, None]
    return np.asarray(np.where(implied >= _ECHOES_BEYOND, abs(z[targets]), 0).argmax(axis=1))
