"""What a long computation must say about itself to be queued, resumed and cached."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from engine.jobs.effort import Effort, Lane, lane_for

Arrays = Mapping[str, np.ndarray]
Progress = Callable[[float], None]
Batch = Callable[[Progress | None], Arrays]


class Task(BaseModel):
    """A request, as bounded JSON fields. It may come from a browser, so it never holds a path."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Raise it when the same request would give different numbers.
    version: ClassVar[int] = 1
    # Whether batches need nothing but their arguments, and are worth sending to a cluster.
    distributable: ClassVar[bool] = False
    # Whether batches must run one after another.
    serial: ClassVar[bool] = False

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def batches(self) -> Sequence[Batch]:
        """The work, in parts that are saved one by one. Each is seeded by its index."""

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        """The result. `batches` reads from disk at each access, so iterating keeps memory flat."""
        return batches[0]

    def effort(self) -> Effort:
        """A guess from sizes alone, since pages ask. A task that makes none is taken to be long."""
        return Effort(batches=1, batch_seconds=600)

    def lane(self) -> Lane:
        return lane_for([task.effort() for task in (self, *self.prerequisites())])

    def prerequisites(self) -> Sequence["Task"]:
        """Tasks whose results `batches` or `combine` read."""
        return ()

    def fingerprint(self) -> str:
        """That of the data set which the result belongs to, and is deleted with."""
        return "unowned"

    def identity(self) -> dict[str, Any]:
        """Everything but the data that determines the result."""
        return self.model_dump(mode="json")

    def batch_identity(self) -> dict[str, Any]:
        """If it differs from `identity`, batches are kept for other tasks that share it."""
        return self.identity()

    @property
    def id(self) -> str:
        return self._digest(self.identity())

    @property
    def batches_id(self) -> str:
        return self._digest(self.batch_identity())

    def _digest(self, identity: dict[str, Any]) -> str:
        described = json.dumps(
            [type(self).__name__, self.version, self.fingerprint(), identity], sort_keys=True
        )
        return hashlib.sha256(described.encode()).hexdigest()[:24]
