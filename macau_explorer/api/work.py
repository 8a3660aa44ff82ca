"""One call of a function: the tasks that it computes, their progress, and what it has to tell the caller."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import pandas as pd
from pydantic import ValidationError
from tqdm import tqdm

from macau_explorer.engine.errors import UserError, explain
from macau_explorer.engine.jobs import cap, runner, store
from macau_explorer.engine.jobs.task import Progress, Task

# True shows bars and notes on standard error. A function is given each task's title and the share that is done.
ProgressOption = bool | Callable[[str, float], None]
_Result = TypeVar("_Result")


class Work:
    def __init__(self, progress: ProgressOption, scope: ExitStack) -> None:
        self.notes: list[str] = []
        # The library forgets unstored data that nothing else refers to.
        self.held: list[object] = []
        self._progress, self._scope = progress, scope

    def compute(self, tasks: Iterable[Task]) -> None:
        """Run the tasks whose results are missing. The cap spares all of them until the call ends."""
        distinct = {task.id: task for task in tasks}.values()
        self._scope.enter_context(cap.keeping(distinct))
        for task in distinct:
            if store.find(task) is None:
                with self.following(task.title()) as progress:
                    runner.run(task, progress=progress)

    def read(self, reader: Callable[..., _Result], *arguments: Any) -> _Result:
        """Call `reader`, and compute whatever it finds missing."""
        while True:
            try:
                return reader(*arguments)
            except store.Pending as pending:
                self.compute(pending.tasks)

    def note(self, text: str) -> None:
        self.notes.append(text)
        if self._progress is True:
            print(text, file=sys.stderr)

    def annotated(self, table: pd.DataFrame, **facts: Any) -> pd.DataFrame:
        table.attrs = {"notes": self.notes, **facts}
        return table

    @contextmanager
    def following(self, title: str) -> Iterator[Progress]:
        if callable(report := self._progress):
            yield lambda share: report(title, share)
            return
        # A log gets the start and the end of a bar, and none of the steps between.
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        with tqdm(
            desc=title,
            total=1,
            disable=not self._progress,
            mininterval=0.2 if watched else math.inf,
            maxinterval=math.inf,
            bar_format="{l_bar}{bar:30}| {elapsed}<{remaining}",
        ) as bar:
            yield lambda share: bar.update(share - bar.n)


@contextmanager
def working(progress: ProgressOption = False) -> Iterator[Work]:
    try:
        with ExitStack() as scope:
            yield Work(progress, scope)
    except ValidationError as error:
        raise UserError(explain(error)) from error


def computed(reader: Callable[..., _Result], *arguments: Any) -> _Result:
    """`Work.read`, for a caller that needs nothing else."""
    with working() as work:
        return work.read(reader, *arguments)
