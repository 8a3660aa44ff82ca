"""What a long computation must say about itself to be queued, resumed and cached."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from macau_explorer.engine.jobs.effort import Effort, Tier, tier_for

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
        """A guess at the work. Pages ask for it, so it goes by sizes alone. By default a task counts as long."""
        return Effort(batches=1, batch_seconds=600)

    def tier(self) -> Tier:
        return tier_for([task.effort() for task in (self, *self.prerequisites())])

    def prerequisites(self) -> Sequence["Task"]:
        """Tasks whose results `batches` or `combine` read."""
        return ()

    def builds_on(self) -> Sequence["Task"]:
        """Tasks whose results or methods it uses. A new version of any of them changes its id."""
        return self.prerequisites()

    def fingerprint(self) -> str:
        """The fingerprint of the data set that the task reads. Deleting that data set deletes the result."""
        return "unowned"

    def identity(self) -> dict[str, Any]:
        """The options that, together with the data, determine the result."""
        return self.model_dump(mode="json")

    def batch_identity(self) -> dict[str, Any]:
        """What determines the batches. If it differs from `identity`, they are kept for other tasks to use."""
        return self.identity()

    def dump(self) -> dict[str, Any]:
        """The task as JSON, with the name of its class."""
        return {"kind": type(self).__name__, "fields": self.model_dump(mode="json")}

    def needs(self) -> list[str]:
        """The ids of the results and batches that the cap must spare until this result has been read."""
        below = [name for task in self.prerequisites() for name in task.needs()]
        return [self.id, self.batches_id, *below]

    def former_identity(self) -> dict[str, Any] | None:
        """The identity under which an earlier release stored this result, if that one left an option out."""
        return None

    def recognises(self, result: Arrays) -> bool:
        """Whether a result that was stored under the former identity was computed with this task's options."""
        return False

    @property
    def former_id(self) -> str | None:
        identity = self.former_identity()
        return None if identity is None else self._digest(identity)

    @property
    def id(self) -> str:
        return self._digest(self.identity())

    @property
    def batches_id(self) -> str:
        return self._digest(self.batch_identity())

    def _digest(self, identity: dict[str, Any]) -> str:
        described = [type(self).__name__, self.version, self.fingerprint(), identity]
        # Version 1 is left out, which keeps the ids of results that are already stored.
        described += sorted((kind, version) for kind, version in self._versions_below() if version > 1)
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:24]

    def _versions_below(self) -> set[tuple[str, int]]:
        versions = set()
        for task in self.builds_on():
            versions |= {(type(task).__name__, task.version), *task._versions_below()}
        return versions
