"""Delta PA: a formula that ranks samples by how much synergy to expect from a combination.

Model 1 (similar targets)   mean(sensitive pathways) − mean(resistant pathways) + mutation terms
Model 2 (opposite targets)  the negative of that
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import UserError

GROUP_THRESHOLD = 0.7
LARGEST_GROUP = 3
DETERMINED_BEYOND = 0.4


@dataclass(frozen=True)
class Formula:
    model: int
    sensitive: tuple[str, ...]
    resistant: tuple[str, ...]
    plus: tuple[str, ...] = ()
    minus: tuple[str, ...] = ()

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys([*self.plus, *self.minus]))

    def coefficients(self, columns: Sequence[str]) -> np.ndarray:
        """The formula as a weight for each of these pathways and terms."""
        weights = dict.fromkeys(columns, 0.0)
        parts = [
            (self.sensitive, 1 / max(len(self.sensitive), 1)),
            (self.resistant, -1 / max(len(self.resistant), 1)),
        ]
        for names, weight in [*parts, (self.plus, 1), (self.minus, -1)]:
            for name in names:
                if name not in weights:
                    raise UserError(f"The formula uses “{name}”, which these samples have no values for.")
                weights[name] += weight
        return np.array(list(weights.values())) * (1 if self.model == 1 else -1)

    def apply(self, samples: pd.DataFrame) -> pd.Series:
        """Delta PA of the samples that have every pathway and term that it uses."""
        weights = self.coefficients(list(samples.columns))
        return samples.loc[:, weights != 0].dropna() @ weights[weights != 0]

    def __str__(self) -> str:
        up, down = ("+", "−") if self.model == 1 else ("−", "+")
        groups = sorted([(up, self.sensitive), (down, self.resistant)])
        parts = [
            f"{sign} mean({', '.join(names)})" if names[1:] else f"{sign} {names[0]}"
            for sign, names in groups
            if names
        ]
        parts += [f"{up} {term}" for term in self.plus] + [f"{down} {term}" for term in self.minus]
        return "Delta PA = " + (" ".join(parts).removeprefix("+ ") or "0")


def model_for(similarity: float) -> int | None:
    """None when the case is undetermined."""
    return None if abs(similarity) < DETERMINED_BEYOND else 1 if similarity > 0 else 2


def group(
    profile: pd.Series,
    threshold: float,
    *,
    known: Collection[str] = (),
    significant: Collection[str] | None = None,
) -> tuple[str, ...]:
    """The top pathway and those within `threshold` of it; for the resistant group, negate the profile.

    A `known` pathway on this side joins, with those above it as far as there is room. With `significant`
    given, lesser pathways that are neither in it nor known are dropped.
    """
    values = profile.to_numpy()
    order = np.argsort(-values, kind="stable")
    ranked = profile.index.to_numpy()[order[: max((values > 0).sum(), 1)]].tolist()
    joining = [name for name in ranked if name in known]
    size = max([(values >= threshold * values.max()).sum(), 1, *(ranked.index(name) + 1 for name in joining)])
    kept = list(dict.fromkeys([ranked[0], *joining, *ranked[:size]]))[:LARGEST_GROUP]
    if significant is not None:
        kept = [name for name in kept if name == ranked[0] or name in significant or name in known]
    return tuple(name for name in ranked if name in kept)
