"""How long a running job has left, and whether that is more than a shared server should spend on it."""

import threading
import time

from macau_explorer.engine import settings
from macau_explorer.engine.errors import UserError

_MOST_HOURS = 48
_SPELL_SECONDS = 3
# Compiling a kernel makes one spell slow, or two.
_SLOW_SPELLS = 4


class Pace:
    def __init__(self) -> None:
        self.seconds_left: float | None = None
        self._cores = settings.workers()
        self._lock = threading.Lock()
        self._resumed_at: float | None = None
        self._first_step: tuple[float, float] | None = None
        self._spell = 0.0, 0.0
        self._slow_spells = 0

    def record(self, share: float) -> None:
        """Note the share that is done. Refuse a job that would take days, which bounded options can add up to."""
        # The refusal goes by CPU time, since other work on the server does not inflate it.
        now, used = time.monotonic(), time.process_time() / self._cores
        with self._lock:
            if self._resumed_at is None:
                self._resumed_at = share
            elif self._first_step is None:
                # Timed from the first step, so that loading does not count.
                if share > self._resumed_at:
                    self._first_step, self._spell = (now, share), (used, share)
            elif share > self._spell[1]:
                self.seconds_left = _left(self._first_step, now, share)
                if used - self._spell[0] >= _SPELL_SECONDS:
                    self._end_spell(used, share)

    def _end_spell(self, used: float, share: float) -> None:
        hours = _left(self._spell, used, share) / 3600
        self._spell = used, share
        self._slow_spells = self._slow_spells + 1 if hours > _MOST_HOURS else 0
        if self._slow_spells >= _SLOW_SPELLS:
            raise UserError(
                f"It would take this server about {hours:,.0f} hours, and the limit is {_MOST_HOURS}. "
                "Ask for fewer permutations, chains or sweeps, or use the command line, which has no limit."
            )


def _left(earlier: tuple[float, float], seconds: float, share: float) -> float:
    return (seconds - earlier[0]) * (1 - share) / (share - earlier[1])
