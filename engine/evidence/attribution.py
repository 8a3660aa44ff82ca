"""Crediting an effect to one target, when several share the drugs that show it.

Within each feature, targets are taken from the strongest down. Each keeps its drugs, and the others that share any
of them are tested again without those. A target keeps the weaker of its z-scores. One that loses its evidence
this way is not cleared: it cannot be told from the stronger one.
"""

import numpy as np

from macau_explorer.engine.evidence.study import Study

# A target must be this strong to claim its drugs, and another this strong to be worth testing again.
_CLAIMS_BEYOND, _RETESTED_BEYOND = 3, 1.96
_SETS_AT_ONCE = 2000


def attribute(study: Study, plain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For targets x features: the z that is left, and the target that took the most of it, or -1."""
    sign, strength = np.sign(plain), np.nan_to_num(abs(plain))
    claimant, largest_loss = np.full(plain.shape, -1), np.zeros(plain.shape)
    is_open = strength >= _RETESTED_BEYOND
    unclaimed = np.ones((len(study.hits), plain.shape[1]), bool)
    drugs_by_target = study.hits.T.astype(np.float32)
    # All features take their turns side by side.
    while len(features := np.flatnonzero((is_open & (strength >= _CLAIMS_BEYOND)).any(axis=0))):
        best = np.where(is_open, strength, 0)[:, features].argmax(axis=0)
        is_open[best, features] = False
        claimed = study.hits[:, best] & unclaimed[:, features]
        unclaimed[:, features] &= ~claimed
        targets, turns = np.nonzero(is_open[:, features] & (drugs_by_target @ claimed > 0))
        for part in (slice(start, start + _SETS_AT_ONCE) for start in range(0, len(targets), _SETS_AT_ONCE)):
            cells = targets[part], features[turns[part]]
            rest = study.z(study.hits[:, cells[0]] & unclaimed[:, cells[1]], cells[1])
            left = np.clip(np.nan_to_num(rest) * sign[cells], 0, abs(plain[cells]))
            loss = strength[cells] - left
            claimant[cells] = np.where(loss > largest_loss[cells], best[turns[part]], claimant[cells])
            largest_loss[cells], strength[cells] = np.maximum(loss, largest_loss[cells]), left
    return sign * strength, claimant
