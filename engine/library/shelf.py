"""One kind of stored data, found by name."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from macau_explorer.engine import settings
from macau_explorer.engine.data.dataset import CombinationScreen, Dataset, Samples
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library import folders

NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
Stored = TypeVar("Stored", Dataset, CombinationScreen, Samples)


@dataclass(frozen=True)
class BuiltIn(Generic[Stored]):
    """One that `gives_way` is hidden for as long as the lab has stored its own under that name."""

    title: str
    load: Callable[[], Stored]
    simulated: bool = False
    gives_way: bool = False
    credits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Item:
    """An entry in a listing. `imported` is a date, and is empty for what comes with the product."""

    shelf: "Shelf[Any]"
    name: str
    title: str
    summary: str = ""
    imported: str = ""
    # None when the entry cannot be read.
    simulated: bool | None = None
    # Whose work a public data set is, or what had to be decided to make a pool.
    notes: tuple[str, ...] = ()
    # Whether the files that it was imported from are kept.
    has_sources: bool = False
    has_curves: bool = False
    is_pool: bool = False
    # The name of the import that this one redid, and the id of the upload that it came from.
    redoes: str = ""
    upload: str = ""


@dataclass(frozen=True, eq=False)
class Shelf(Generic[Stored]):
    """`key` names its folder in the home, and `read` opens one of the folders in that."""

    key: str
    noun: str
    read: Callable[[Path], Stored]
    built_in: Mapping[str, BuiltIn[Stored]] = field(default_factory=dict)
    _held: WeakValueDictionary[str, Stored] = field(default_factory=WeakValueDictionary)

    @property
    def root(self) -> Path:
        return settings.folder(self.key)

    def is_stored(self, name: str) -> bool:
        return bool(NAME_PATTERN.fullmatch(name)) and (self.root / name).is_dir()

    def is_built_in(self, name: str) -> bool:
        return name in self.built_in and not (self.built_in[name].gives_way and self.is_stored(name))

    def imported(self) -> list[str]:
        names = (path.name for path in self.root.iterdir())
        return sorted(name for name in names if self.is_stored(name) and not self.is_built_in(name))

    def names(self) -> list[str]:
        return [*filter(self.is_built_in, self.built_in), *self.imported()]

    def describe(self, name: str) -> Item:
        """Without opening its tables. An entry that cannot be read says why in its summary."""
        if self.is_built_in(name):
            known = self.built_in[name]
            return Item(self, name, known.title, simulated=known.simulated, notes=known.credits)
        if held := self._held.get(name):
            return Item(self, name, held.title, simulated=held.simulated)
        try:
            about = folders.read_about(self.root / name)
        except UserError as error:
            return Item(self, name, name, str(error), "unknown")
        provenance = about["provenance"]
        summary = provenance.get("report", {}).get("summary", "")
        return Item(
            self,
            name,
            about["title"],
            summary,
            about.get("imported", "unknown"),
            about.get("simulated", False),
            notes=tuple(provenance.get("notes", ())),
            has_sources="sources" in provenance,
            has_curves="curves" in about,
            is_pool="parts" in provenance,
            redoes=provenance.get("redoes", ""),
            upload=provenance.get("upload", ""),
        )

    def load(self, name: str) -> Stored:
        if self.is_built_in(name):
            return self.built_in[name].load()
        if held := self._held.get(name):
            return held
        if not self.is_stored(name):
            known = ", ".join(self.names()) or "none; import one on the Data page"
            raise UserError(f"There is no {self.noun} called “{name}”. There are: {known}.")
        return read_once(self.read, self.root / name)

    def hold(self, unstored: Stored) -> str:
        """Let this process load it by the name that is returned, for as long as something else refers to it."""
        self._held[unstored.name] = unstored
        return unstored.name

    def is_held(self, name: str) -> bool:
        return name in self._held

    def has(self, name: str) -> bool:
        return name in self.built_in or self.is_held(name) or self.is_stored(name)


def read_once(read: Callable[[Path], Stored], folder: Path) -> Stored:
    """Read a stored folder, or take it from memory if it has been read lately."""
    stored: Stored = _read_cached(read, folder, folder.stat().st_mtime_ns)
    return stored


@functools.lru_cache(maxsize=12)
def _read_cached(read: Callable[[Path], Any], folder: Path, _written: int) -> Any:
    return read(folder)
