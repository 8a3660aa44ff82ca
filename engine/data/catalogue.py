"""Finding a data set by name: GDSC, the simulated ones, and those that were imported."""

import functools
import re
from pathlib import Path

from filelock import FileLock

from engine import settings
from engine.data import folders, gdsc, storage
from engine.data.dataset import Dataset
from engine.data.simulation import Simulation, simulate
from engine.errors import UserError

DEMO = "demo"
NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
SIMULATED = {DEMO: (0, "Demo (simulated)"), "demo2": (1, "Demo 2 (simulated)")}


def root() -> Path:
    """The folder of stored data sets, each in a folder of its name."""
    return settings.folder("datasets")


def is_stored(name: str) -> bool:
    return bool(NAME_PATTERN.fullmatch(name)) and (root() / name).is_dir()


def names() -> list[str]:
    """Those that open without a download, the default first."""
    stored = sorted(path.name for path in root().iterdir() if is_stored(path.name))
    first = [gdsc.NAME] if gdsc.NAME in stored else [DEMO]
    return list(dict.fromkeys([*first, *stored, *SIMULATED]))


def default() -> str:
    return gdsc.NAME if is_stored(gdsc.NAME) else DEMO


def title(name: str) -> str:
    """A data set's title, without opening its tables. One that cannot be read goes by its name."""
    if name in SIMULATED:
        return SIMULATED[name][1]
    try:
        return str(folders.read_about(root() / name)["title"])
    except UserError:
        return name


def load(name: str) -> Dataset:
    """Open a data set, fetching GDSC if this is its first use."""
    if name in SIMULATED:
        return simulation(name).dataset
    if name == gdsc.NAME and not is_stored(name):
        _store_gdsc()
    if not is_stored(name):
        raise UserError(f"There is no data set called “{name}”. There are: {', '.join(names())}.")
    folder = root() / name
    return _read(folder, folder.stat().st_mtime_ns)


@functools.cache
def simulation(name: str) -> Simulation:
    seed, label = SIMULATED[name]
    return simulate(name, seed=seed, title=label)


@functools.lru_cache(maxsize=8)
def _read(folder: Path, _written: int) -> Dataset:
    return storage.read_dataset(folder)


def _store_gdsc() -> None:
    with FileLock(settings.folder("locks") / gdsc.NAME):
        if not is_stored(gdsc.NAME):
            storage.write_gdsc(root() / gdsc.NAME)
