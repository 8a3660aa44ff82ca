"""Whether measured synergy supports what the second paper's method says."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from macau_explorer.engine.correlation import Correlation, correlate, correlation_p
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy.delta_pa import Formula
from macau_explorer.engine.synergy.enrichment import enrichment, relation
from macau_explorer.engine.synergy.measured import Measured, measured_everywhere
from macau_explorer.engine.synergy.stratification import StratifySpec, against_measured, chosen_combinations
from macau_explorer.engine.trust.significance import P_THRESHOLD


@dataclass(frozen=True)
class RankingCheck:
    """How one screen's synergy goes with |similarity|, over pairs that are made of this many `targets`."""

    relation: Correlation
    targets: int

    @classmethod
    def of(cls, pairs: pd.DataFrame) -> "RankingCheck":
        """For the rows of `enrichment`."""
        return cls(relation(pairs), pd.concat([pairs["target_a"], pairs["target_b"]]).nunique())

    @property
    def supports(self) -> bool:
        """Pairs share targets, so their own p is optimistic. The r must hold with each target as one point."""
        points = min(self.targets, self.relation.n)
        return supports(self.relation) and correlation_p(self.relation.pearson, points) < P_THRESHOLD


def supports(found: Correlation) -> bool:
    return not found.problem and found.pearson > 0 and found.p < P_THRESHOLD


def check_ranking(cohort: FitSpec, fits: Sequence[Fit]) -> dict[str, RankingCheck]:
    """By the name of each screen that can tell."""
    specs = tuple(fit.spec for fit in fits)
    checks = {name: _check(measured, specs) for name, measured in measured_everywhere(cohort).items()}
    return {name: check for name, check in checks.items() if not check.relation.problem}


@functools.lru_cache(maxsize=100)
def _check(measured: Measured, specs: tuple[FitSpec, ...]) -> RankingCheck:
    return RankingCheck.of(enrichment(read_fits(specs), measured))


def check_formula(
    spec: StratifySpec, formula: Formula, measured: Measured, *, own_scores: bool
) -> Correlation:
    """Of Delta PA with measured synergy, over lines. Its `problem` is a whole reason why there is no check."""
    try:
        if spec.combinations == ():
            raise UserError("No combination is included.")
        if measured.synergy.index.intersection(chosen_combinations(spec, measured)).empty:
            raise UserError(
                f"{measured.screen.title} has no measurement of these combinations in this cohort."
            )
        lines = against_measured(spec, formula, measured, own_scores=own_scores)
    except UserError as error:
        return Correlation(0, problem=str(error))
    found = correlate(lines["delta_pa"], lines["observed"])
    if found.problem:
        return Correlation(
            found.n, problem=f"{found.n} lines have both a measurement and a score. {found.problem}"
        )
    return found
