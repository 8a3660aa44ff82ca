"""A task that computes nothing worth keeping, and lets a test watch and steer its batches."""

import functools
from typing import ClassVar

import numpy as np

from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Task


class Toy(Task):
    ran: ClassVar[list] = []
    # Called with each batch's task, index and progress.
    hooks: ClassVar[list] = []

    name: str = "toy"
    parts: int = 4
    extensible: bool = False
    after: str = ""
    seconds: float = 600

    def title(self):
        return self.name

    def effort(self):
        return Effort(self.parts, self.seconds)

    def tier(self):
        return "quick" if self.name.startswith("quick") else "long"

    def prerequisites(self):
        return [Toy(name=self.after)] if self.after else []

    def batch_identity(self):
        return self.identity() | ({"parts": None} if self.extensible else {})

    def batches(self):
        return [functools.partial(self._draw, index) for index in range(self.parts)]

    def combine(self, batches):
        return {"values": np.concatenate([batch["values"] for batch in batches])}

    def expected(self):
        return [value for index in range(self.parts) for value in np.random.default_rng(index).random(3)]

    def _draw(self, index, progress):
        for hook in self.hooks:
            hook(self, index, progress)
        self.ran.append((self.name, index))
        return {"values": np.random.default_rng(index).random(3)}
