"""The limit on wrong passwords."""

import math
import threading
import time
from collections import deque

_WINDOW_SECONDS = 60
# A client's own address can be forged, so the machine that it connects from has a limit too, as has everyone.
_MOST_FROM_CLIENT, _MOST_FROM_PEER, _MOST_IN_ALL = 10, 40, 160


class Attempts:
    """Counts by client, so that one person's typing does not lock out all who share a proxy."""

    def __init__(self) -> None:
        self._failures: deque[tuple[float, str, str]] = deque()
        self._lock = threading.Lock()

    def wait_after(self, *, correct: bool, peer: str, client: str) -> int:
        """Record an attempt, and return 0. Past the limit, return the seconds to wait, even if it is correct."""
        now = time.monotonic()
        with self._lock:
            while self._failures and self._failures[0][0] <= now - _WINDOW_SECONDS:
                self._failures.popleft()
            from_peer = [failure for failure in self._failures if failure[1] == peer]
            from_client = [failure for failure in from_peer if failure[2] == client]
            for failures, most in (
                (from_client, _MOST_FROM_CLIENT),
                (from_peer, _MOST_FROM_PEER),
                (self._failures, _MOST_IN_ALL),
            ):
                if len(failures) >= most:
                    return math.ceil(failures[0][0] + _WINDOW_SECONDS - now)
            if not correct:
                self._failures.append((now, peer, client))
            return 0
