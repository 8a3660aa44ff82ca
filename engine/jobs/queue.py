"""Asking for a task to be computed in the background."""

from collections.abc import Iterable

from macau_explorer.engine import settings
from macau_explorer.engine.jobs import store, table
from macau_explorer.engine.jobs.effort import SHORT_SECONDS, total_seconds
from macau_explorer.engine.jobs.task import Task

_LONGEST_TITLE = 300
_LONGEST_LINK = 8000


def submit(task: Task, *, link: str = "", awaited: bool = True) -> None:
    """Queue a task whose result is missing. `link` is the view that will show it.

    Work that nobody is waiting for goes last, in the long tier.
    """
    if store.has(task):
        return
    tier = task.tier() if awaited else "long"
    table.add(
        table.Job(
            id=task.id,
            task=task.dump(),
            title=task.title()[:_LONGEST_TITLE],
            tier=tier,
            link=link if len(link) <= _LONGEST_LINK else "",
            awaited=awaited,
            needs=task.needs(),
            batch_seconds=task.effort().batch_seconds,
        )
    )


def expected_seconds(tasks: Iterable[Task]) -> float:
    """Roughly how long this server needs for the results that are missing, if it does nothing else."""
    cores = settings.workers()
    return sum(task.effort().wall_seconds(1 if task.serial else cores) for task in _missing(tasks).values())


def starts_by_itself(tasks: Iterable[Task]) -> bool:
    """Whether the results that are missing are, all together, so little work that a link may ask for it."""
    return total_seconds(task.effort() for task in _missing(tasks).values()) <= SHORT_SECONDS


def _missing(tasks: Iterable[Task]) -> dict[str, Task]:
    """By id, the tasks that have no result, and their prerequisites that have none either."""
    missing: dict[str, Task] = {}
    for task in tasks:
        if not store.has(task):
            missing |= _missing(task.prerequisites()) | {task.id: task}
    return missing
