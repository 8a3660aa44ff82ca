"""The table of jobs, shared by the web process, the supervisor and the workers."""

import functools
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

from diskcache import Cache

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import database

State = Literal["queued", "running", "done", "failed", "cancelled"]
LONGEST_QUEUE = 200
MOST_CRASHES = 3
_FINISHED_KEPT = 300
_DATABASE = "jobs"
_QUEUE, _FINISHED = "queue", "finished"

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True, kw_only=True)
class Job:
    """A request for one result. Its id is the result's, so equal requests share it."""

    id: str
    task: dict[str, Any]
    title: str
    # A job that an earlier release queued has no tier, and must still resume.
    tier: str = "long"
    link: str = ""
    awaited: bool = True
    needs: list[str] = field(default_factory=list)
    batch_seconds: float = 0
    state: State = "queued"
    progress: float = 0
    seconds_left: float | None = None
    error: str = ""
    crashes: int = 0
    worker: int = 0
    submitted: float = field(default_factory=time.time)
    ended: float = 0

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def request(self) -> int:
        """A number that is shared by the jobs that one view asks for together, such as a fit of each tissue."""
        return zlib.crc32(f"{self.task.get('kind')} {self.link}".encode())


class _Place(NamedTuple):
    """An active job in the queue: what the processes poll for, without reading every job."""

    id: str
    tier: str
    state: State
    awaited: bool
    request: int = 0
    batch_seconds: float = 0
    # The number of its latest turn, or 0 before its first.
    turn: int = 0
    # The number of the latest turn that any job of its request had.
    request_turn: int = 0


def _operation(
    function: Callable[Concatenate[Cache, _Arguments], _Result],
) -> Callable[_Arguments, _Result]:
    """Pass the open table to `function`."""

    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return database.use(_DATABASE, lambda table: function(table, *args, **kwargs))

    return call


def get(job_id: str) -> Job | None:
    try:
        return database.use(_DATABASE, lambda table: _get(table, job_id))
    except UserError:
        # On a disk too full to open the table nothing is running, and stored views must still open.
        return None


@_operation
def active(table: Cache) -> list[Job]:
    """Queued and running jobs, in the order in which they are served."""
    return _jobs(table, [place.id for place in _queue(table)])


@_operation
def running(table: Cache) -> list[Job]:
    jobs = _jobs(table, [place.id for place in _queue(table) if place.state == "running"])
    return [job for job in jobs if job.state == "running"]


@_operation
def finished(table: Cache) -> list[Job]:
    """The jobs that have ended, the latest first."""
    return _jobs(table, table.get(_FINISHED, [])[::-1])


@_operation
def busy_tiers(table: Cache) -> set[str]:
    return {place.tier for place in _queue(table)}


@_operation
def is_wanted(table: Cache, tier: str) -> bool:
    """Whether someone is waiting for a job that is queued on this tier."""
    place = _next(table, tier)
    return place is not None and place.awaited


@_operation
def add(table: Cache, job: Job) -> None:
    """Queue a job, unless an equal one is under way; that one moves up if this one is awaited."""
    with table.transact():
        known = _get(table, job.id)
        if known is None or not known.active:
            # By tier, so that long runs never keep a page from its fit.
            if sum(place.tier == job.tier for place in _queue(table)) >= LONGEST_QUEUE:
                raise UserError(f"{LONGEST_QUEUE} jobs are waiting already. Let some finish, or cancel some.")
            _put(table, job)
        elif job.awaited and not known.awaited:
            _put(table, replace(known, awaited=True, tier=job.tier, link=job.link))


@_operation
def claim(table: Cache, tier: str, worker: int) -> Job | None:
    """Hand the tier's next job to a worker."""
    if _next(table, tier) is None:
        return None
    with table.transact():
        place = _next(table, tier)
        job = _get(table, place.id) if place else None
        if job is None:
            return None
        _count_turn(table, job)
        return _put(table, replace(job, state="running", worker=worker))


@_operation
def update(table: Cache, job_id: str, worker: int, **changes: Any) -> bool:
    """Change a job that `worker` is running. False if it is no longer that worker's to run."""
    with table.transact():
        job = _get(table, job_id)
        if job is None or (job.state, job.worker) != ("running", worker):
            return False
        _put(table, replace(job, **changes))
        return True


@_operation
def cancel(table: Cache, job_id: str) -> None:
    with table.transact():
        if (job := _get(table, job_id)) and job.active:
            _put(table, replace(job, state="cancelled", seconds_left=None))


@_operation
def remove(table: Cache, unwanted: Callable[[Job], bool]) -> None:
    """Take jobs off the table altogether. One that is running stops, as if it were cancelled."""
    with table.transact():
        queue, ended = _queue(table), table.get(_FINISHED, [])
        removed = {job.id for job in _jobs(table, [place.id for place in queue] + ended) if unwanted(job)}
        for job_id in removed:
            table.delete(f"job {job_id}")
        table[_QUEUE] = [place for place in queue if place.id not in removed]
        table[_FINISHED] = [job_id for job_id in ended if job_id not in removed]


def _get(table: Cache, job_id: str) -> Job | None:
    stored = table.get(f"job {job_id}")
    if stored is None:
        return None
    # Another release may have written fields that this one lacks.
    return Job(**{name: stored[name] for name in stored.keys() & Job.__dataclass_fields__})


def _jobs(table: Cache, ids: list[str]) -> list[Job]:
    return [job for job_id in ids if (job := _get(table, job_id))]


def _queue(table: Cache) -> list[_Place]:
    """Requests take turns, as do the jobs within each. Of newcomers, the quickest to make way goes first."""
    return sorted(
        (_Place(*place) for place in table.get(_QUEUE, [])),
        key=lambda place: (
            place.state != "running",
            not place.awaited,
            place.request_turn,
            place.turn,
            place.batch_seconds,
        ),
    )


def _next(table: Cache, tier: str) -> _Place | None:
    return next((place for place in _queue(table) if (place.state, place.tier) == ("queued", tier)), None)


def _count_turn(table: Cache, job: Job) -> None:
    places = {place.id: place for place in _queue(table)}
    turn = 1 + max(place.request_turn for place in places.values())
    places[job.id] = places[job.id]._replace(turn=turn)
    table[_QUEUE] = [
        place._replace(request_turn=turn) if place.request == job.request else place
        for place in places.values()
    ]


def _put(table: Cache, job: Job) -> Job:
    if not job.active:
        job = replace(job, ended=time.time())
    table[f"job {job.id}"] = asdict(job)
    places = {place.id: place for place in _queue(table)}
    former = places.get(job.id)
    place = _Place(job.id, job.tier, job.state, job.awaited, job.request, job.batch_seconds)
    if former:
        place = place._replace(turn=former.turn, request_turn=former.request_turn)
    if place == former:
        return job
    ended = [other for other in table.get(_FINISHED, []) if other != job.id]
    if job.active:
        places[job.id] = place
    else:
        places.pop(job.id, None)
        ended.append(job.id)
    for forgotten in ended[:-_FINISHED_KEPT]:
        table.delete(f"job {forgotten}")
    table[_QUEUE], table[_FINISHED] = list(places.values()), ended[-_FINISHED_KEPT:]
    return job
