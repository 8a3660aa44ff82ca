"""The two drugs of a combination screen that best stand for a pair of drugs or of targets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy.measured import Measured, measured_everywhere

# From fewer combinations than this, nothing can be learnt about another.
FEWEST_COMBINATIONS = 10


@dataclass(frozen=True)
class StandIn:
    screen: str
    title: str
    drugs: tuple[str, str]


def stand_in(spec: FitSpec, sides: Sequence[Sequence[str]], drug_ids: Sequence[str] = ()) -> StandIn | None:
    """The compounds themselves come first, then a measured pair against the targets, then an untested one.

    Only screens with lines of the cohort count. Among equals, the pair with the most lines is taken.
    """
    compounds = spec.data().drugs.compound[list(drug_ids)].tolist()
    found = [
        (merit, StandIn(name, measured.screen.title, drugs))
        for name, measured in measured_everywhere(spec).items()
        if len(measured.synergy) >= FEWEST_COMBINATIONS
        for merit, drugs in _candidates(measured, sides, compounds)
    ]
    return max(found, key=lambda each: each[0])[1] if found else None


def _candidates(
    measured: Measured, sides: Sequence[Sequence[str]], compounds: Sequence[str]
) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
    own = [measured.compounds.index[measured.compounds == compound] for compound in compounds]
    if len(own) == 2 and all(map(len, own)) and own[0][0] != own[1][0]:
        lines = measured.line_counts[measured.of_compounds(*compounds)].sum()
        yield (2, lines), (own[0][0], own[1][0])
    hitting = [measured.hitting(side).intersection(measured.compounds.index) for side in sides[:2]]
    # A drug that hits both sides tests neither of them apart.
    first, second = hitting[0].difference(hitting[1]), hitting[1].difference(hitting[0])
    if len(tested := measured.pairing(first, second)):
        counts = measured.line_counts[tested]
        yield (1, counts.max()), tuple(measured.drugs.loc[counts.idxmax()])
    elif len(first) and len(second):
        yield (
            (0, measured.synergy.shape[1]),
            (_most_selective(measured, first), _most_selective(measured, second)),
        )


def _most_selective(measured: Measured, drugs: pd.Index) -> str:
    return str(measured.screen.targets.loc[drugs].sum(axis=1).idxmin())
