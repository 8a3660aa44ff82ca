"""How much work a task is, and the lane that this earns it.

Seconds here are those of one core of the machine in docs/performance.md, so every server decides alike.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

# Each lane has its own worker, so a job waits only for batches about as long as its own.
Lane = Literal["quick", "medium", "long", "files"]

# It covers a default joint fit of GDSC, or all of its tissues, twice over.
SHORT_SECONDS = 45
_QUICK_SECONDS = 5
_MEDIUM_BATCH_SECONDS = 12


class Effort(NamedTuple):
    batches: int
    batch_seconds: float

    @property
    def seconds(self) -> float:
        return self.batches * self.batch_seconds

    def wall_seconds(self, cores: int) -> float:
        return -(-self.batches // cores) * self.batch_seconds


def total_seconds(efforts: Iterable[Effort]) -> float:
    return sum(effort.seconds for effort in efforts)


def lane_for(efforts: Sequence[Effort]) -> Lane:
    """The lane of a job that is made of these."""
    if total_seconds(efforts) <= _QUICK_SECONDS:
        return "quick"
    # A job makes way only between batches.
    yields_soon = all(effort.batch_seconds <= _MEDIUM_BATCH_SECONDS for effort in efforts)
    return "medium" if yields_soon and total_seconds(efforts) <= SHORT_SECONDS else "long"
