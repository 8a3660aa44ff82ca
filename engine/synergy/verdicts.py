"""Whether measured synergy supports what the second paper's method says."""

from collections.abc import Sequence
from dataclasses import dataclass

from macau_explorer.engine.correlation import Correlation, correlate
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy.delta_pa import Formula
from macau_explorer.engine.synergy.enrichment import enrichment, relation
from macau_explorer.engine.synergy.measured import Measured, measured_everywhere
from macau_explorer.engine.synergy.stratification import StratifySpec, against_measured, chosen_combinations
from macau_explorer.engine.trust.significance import P_THRESHOLD


@dataclass(frozen=True, eq=False)
class RankingCheck:
    """By the name of each screen that can tell: how its synergy goes with |similarity|."""

    relations: dict[str, Correlation]

    @property
    def supporting(self) -> list[str]:
        """Each further screen is a further chance of a small p, which is allowed for."""
        return [name for name, found in self.relations.items() if supports(found, among=len(self.relations))]


def supports(found: Correlation, *, among: int = 1) -> bool:
    return not found.problem and found.pearson > 0 and found.p < P_THRESHOLD / among


def check_ranking(cohort: FitSpec, fits: Sequence[Fit]) -> RankingCheck:
    found = {name: relation(enrichment(fits, screen)) for name, screen in measured_everywhere(cohort).items()}
    return RankingCheck({name: each for name, each in found.items() if not each.problem})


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
