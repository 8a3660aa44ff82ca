"""How many sweeps a chain runs, and of which kind."""

from dataclasses import replace
from typing import NamedTuple

from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.macau.problem import Problem, outnumber

# Raise it when a hastened run would give different numbers.
HASTENED_VERSION = 1
_OVERRELAXATION = 0.8
# These stand in for the papers' 400 and 600 sweeps. `benchmarks.permutations precision` compares them.
_HASTY_SWEEPS = 120, 240
# The joint model learns several shrinkages, which take longer to settle.
_HASTY_JOINT_SWEEPS = 160, 320


class Schedule(NamedTuple):
    burn_in: int
    kept: int
    overrelaxation: float = 0

    @property
    def sweeps(self) -> int:
        return self.burn_in + self.kept

    def applied_to(self, problem: Problem) -> Problem:
        return replace(problem, burn_in=self.burn_in, kept=self.kept, overrelaxation=self.overrelaxation)


def plain(spec: FitSpec) -> Schedule:
    """The papers' sampler, for as long as the spec says."""
    return Schedule(spec.burn_in, spec.sweeps - spec.burn_in)


def hastened(spec: FitSpec) -> Schedule:
    """Posterior means as precise as the plain ones, from a third to a half of the sweeps.

    Overrelaxed draws keep each conditional, but cross the posterior faster, and their errors partly cancel.
    A run that is short already keeps the plain sampler. So do features that outnumber their entities, as their
    shrinkage settles slowly, and overrelaxation does not help that.
    """
    full = plain(spec)
    burn_in, kept = _HASTY_JOINT_SWEEPS if spec.model.fits_tissues_together else _HASTY_SWEEPS
    if full.burn_in <= burn_in or _has_too_many_features(spec):
        return full
    return Schedule(
        _fewer(full.burn_in, burn_in, Problem.burn_in), _fewer(full.kept, kept, Problem.kept), _OVERRELAXATION
    )


def for_fit(spec: FitSpec) -> Schedule:
    """The papers' model keeps the papers' sampler."""
    return hastened(spec) if spec.model.independent_dimensions else plain(spec)


def _has_too_many_features(spec: FitSpec) -> bool:
    dataset = spec.data()
    return outnumber(
        dataset.features("drug", spec.drug_features).shape[1], len(dataset.response)
    ) or outnumber(dataset.features("line", spec.line_features).shape[1], len(select_lines(spec.fitted())))


def _fewer(sweeps: int, hasty: int, usual: int) -> int:
    return min(sweeps, max(hasty, sweeps * hasty // usual))
