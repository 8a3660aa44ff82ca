"""How much work a task is, and the tier that this earns it.

Seconds here are those of one core of the machine in docs/performance.md, so every server decides alike.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

# Each tier has its own worker, so a job waits only for batches about as long as its own.
Tier = Literal["quick", "stepwise", "medium", "long", "files"]

# It covers a default joint fit of GDSC, or all of its tissues, twice over.
SHORT_SECONDS = 45
_QUICK_SECONDS = 5
_STEPWISE_BATCH_SECONDS = 2.5
_MEDIUM_BATCH_SECONDS = 12


class Effort(NamedTuple):
    batches: int
    batch_seconds: float

    @property
    def seconds(self) -> float:
        return self.batches * self.batch_seconds

    def wall_seconds(self, cores: int) -> float:
        return math.ceil(self.batches / cores) * self.batch_seconds


def total_seconds(efforts: Iterable[Effort]) -> float:
    return sum(effort.seconds for effort in efforts)


def tier_for(efforts: Sequence[Effort]) -> Tier:
    """The tier of a job, from the efforts of its task and of that task's prerequisites."""
    # A job makes way only between batches, so the longest of them is what others may have to wait for.
    total, longest = total_seconds(efforts), max(effort.batch_seconds for effort in efforts)
    if total <= _QUICK_SECONDS:
        return "quick"
    if total > SHORT_SECONDS or longest > _MEDIUM_BATCH_SECONDS:
        return "long"
    return "stepwise" if longest <= _STEPWISE_BATCH_SECONDS else "medium"
