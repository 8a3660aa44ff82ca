"""The tail of a sum over a few carriers, where the normal curve would be wrong by orders of magnitude.

    T = sum over lines of residual x carrier

Under the null, the carriers are shuffled within each stratum. Skovgaard's double saddlepoint gives that tail with
each stratum's number of carriers held fixed. It follows the residuals' own distribution, so a rare mutation with
extreme responses keeps its evidence, and a single outlier makes none.

The saddlepoint is the fit of a logistic regression of carrier on residual: its slope is the tilt, and each stratum
has its own odds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, expit, logit

from macau_explorer.engine.evidence.strata import Strata

_MOST_STEPS = 60
# A cell is settled when a step would add less than this to twice its log likelihood.
_TOLERANCE = 1e-5
_LONGEST_STEP = 2
# The approximation puts 1 / sqrt(2 pi variance) for a probability. Below this variance, that would exceed 1.
_LEAST_VARIANCE = 1 / (2 * np.pi)


@dataclass(frozen=True, eq=False)
class _Groups:
    """The strata that have both genotypes, for many cells, laid end to end.

    residuals               by line
    sizes, carriers, cells  by group
    """

    residuals: np.ndarray
    sizes: np.ndarray
    carriers: np.ndarray
    cells: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    def sums(self, by_line: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_line, self.starts).astype(float)

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return by_group.astype(np.float32).repeat(self.sizes)

    def only(self, kept: np.ndarray) -> "_Groups":
        lines = kept.repeat(self.sizes)
        return _Groups(self.residuals[lines], self.sizes[kept], self.carriers[kept], self.cells[kept])


def tail_z(residuals: np.ndarray, genotypes: np.ndarray, strata: Strata) -> np.ndarray:
    """The normal deviate with the same tail as each cell's sum. Both are cells x lines, NaN where unknown."""
    count, order = len(residuals), np.argsort(strata.codes, kind="stable")
    residuals, genotypes = residuals[:, order], genotypes[:, order]
    known = np.isfinite(residuals + genotypes)
    carries, starts = known & (genotypes == 1), strata.sizes.cumsum() - strata.sizes
    sizes, carriers = (np.add.reduceat(lines, starts, axis=1, dtype=np.int32) for lines in (known, carries))
    mixed = (carriers > 0) & (carriers < sizes)
    used = known & mixed.repeat(strata.sizes, axis=1)
    groups = _Groups(residuals[used].astype(np.float32), sizes[mixed], carriers[mixed], np.nonzero(mixed)[0])
    groups.residuals[:] -= groups.spread(groups.sums(groups.residuals) / groups.sizes)
    totals = np.bincount(groups.cells, groups.sums(groups.residuals * carries[used]), count)
    tilt, odds, variance, count_variances = _saddlepoint(groups, totals)

    share = groups.carriers / groups.sizes
    tilted = groups.spread(odds) + groups.spread(tilt[groups.cells]) * groups.residuals
    # This is log(1 + exp(x)), several times faster than logaddexp.
    cumulant = groups.sums(np.maximum(tilted, 0) + np.log1p(np.exp(-abs(tilted))))
    gain = groups.carriers * (odds - logit(share)) - cumulant - groups.sizes * np.log1p(-share)
    root = np.sqrt(np.maximum(2 * (tilt * totals + np.bincount(groups.cells, gain, count)), 1e-6))
    # Tilting makes a group's count of carriers likelier, but at most certain.
    log_chance = -np.log1p(groups.sizes) - betaln(groups.carriers + 1, groups.sizes - groups.carriers + 1)
    log_chance += groups.carriers * logit(share) + groups.sizes * np.log1p(-share)
    narrowing = np.maximum(np.log(count_variances / (groups.carriers * (1 - share))), 2 * log_chance)
    log_wald = np.log(np.maximum(tilt**2 * variance, _LEAST_VARIANCE))
    log_wald += np.bincount(groups.cells, narrowing, count)
    # Barndorff-Nielsen's correction divides by the root, and is of no use near zero.
    deviate = np.where(root > 1, root + (log_wald / 2 - np.log(root)) / root, 0)
    return np.asarray(np.sign(totals) * np.maximum(deviate, 0))


def _saddlepoint(
    groups: _Groups, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """By Newton's steps: the tilts, the groups' log odds, and the variances there of the totals and the counts."""
    count, unsettled = len(totals), np.arange(len(groups.cells))
    tilt, variance, largest = np.zeros(count), np.zeros(count), np.full(count, 1e-9)
    odds, count_variances = logit(groups.carriers / groups.sizes), np.zeros(len(unsettled))
    np.maximum.at(largest, groups.cells, np.maximum.reduceat(abs(groups.residuals), groups.starts))
    means = np.zeros(len(unsettled))
    for _ in range(_MOST_STEPS):
        cells, values = groups.cells, groups.residuals
        chances = expit(groups.spread(odds[unsettled]) + groups.spread(tilt[cells]) * values)
        weights = chances * (1 - chances)
        count_variances[unsettled] = weight = np.maximum(groups.sums(weights), 1e-6)
        # Where the tilt has parted carriers from the rest, the weights are rounding, and the last mean stands.
        means = np.where(weight > 1e-4, groups.sums(weights * values) / weight, means)
        scatter = groups.sums(weights * (values - groups.spread(means)) ** 2)
        variance[cells] = np.bincount(cells, scatter, count)[cells]
        missing = groups.carriers - groups.sums(chances)
        short = totals - np.bincount(cells, groups.sums(chances * values) + means * missing, count)
        step = short / np.maximum(variance, 1e-12)
        moves = step * short + np.bincount(cells, missing**2 / weight, count) > _TOLERANCE
        if not (moving := moves[cells]).any():
            break
        longest = _LONGEST_STEP / largest + abs(tilt) / 2
        step = np.clip(step, -longest, longest)[cells] * moving
        tilt[cells] += step
        odds[unsettled] += np.clip(missing / weight, -_LONGEST_STEP, _LONGEST_STEP) * moving - means * step
        if not moving.all():
            groups, unsettled, means = groups.only(moving), unsettled[moving], means[moving]
    return tilt, odds, variance, count_variances
