"""The public data sets, each fetched and converted when it is first needed.

GDSC is kept among the lab's data sets. The others have a folder of their own, since a lab may use their names.
"""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from macau_explorer.engine import settings
from macau_explorer.engine.data import atlas, downloads, gdsc
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.data.public_screens import SCREENS
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import remove
from macau_explorer.engine.library import folders, formats
from macau_explorer.engine.library.shelf import read_once
from macau_explorer.engine.text import sentences

_RETRY_SECONDS = 3600
_FILES = {gdsc.NAME: gdsc.FILES} | {
    name: (*gdsc.PANEL_FILES, *screen.files) for name, screen in SCREENS.items()
}
_log = logging.getLogger(__name__)


def folder_of(name: str) -> Path:
    return settings.folder("datasets" if name == gdsc.NAME else "built-in") / name


def is_stored(name: str) -> bool:
    return folder_of(name).is_dir()


def load_gdsc() -> Dataset:
    folder = folder_of(gdsc.NAME)
    if not folder.is_dir():
        with _lock(gdsc.NAME):
            if not folder.is_dir():
                formats.write_gdsc(folder)
    return read_once(formats.read_dataset, folder)


def load_screen(name: str) -> Dataset:
    return _load(name, lambda: _write(SCREENS[name].convert(_panel()), _FILES[name]))


def load_atlas(*, retry: bool = False) -> Dataset:
    """What it lacks is tried again if asked, if its supply has changed, and otherwise once an hour."""
    stored = _load(atlas.NAME, _write_atlas)
    if not stored.caveat or not (retry or _is_worth_retrying()):
        return stored
    # Nobody waits for another's attempt, and one that fails leaves the atlas as it is.
    with suppress(Timeout, UserError), _lock(atlas.NAME).acquire(timeout=0):
        _write_atlas(unless_only=set(stored.screens))
    return _load(atlas.NAME, _write_atlas)


def prepare_built_ins() -> None:
    """Fetch and convert whichever are not stored yet. What cannot be had is logged, and never raised."""
    try:
        load_gdsc()
    except UserError as error:
        _log.warning("Starting without GDSC. %s", error)
    try:
        # A new atlas has just tried every download.
        if caveat := load_atlas(retry=is_stored(atlas.NAME)).caveat:
            _log.warning("%s", caveat)
    except UserError as error:
        _log.warning("Starting without the atlas. %s", error)


def _load(name: str, write: Callable[[], None]) -> Dataset:
    """One that is missing or damaged is made from the downloads."""
    with suppress(FileNotFoundError, folders.Damaged):
        return read_once(_read_whole, folder_of(name))
    with _lock(name):
        # Another process may have made it meanwhile.
        with suppress(FileNotFoundError, folders.Damaged):
            return read_once(_read_whole, folder_of(name))
        write()
        return read_once(_read_whole, folder_of(name))


def _read_whole(folder: Path) -> Dataset:
    """With its features, since the folder may be replaced while the data set is in use."""
    dataset = formats.read_dataset(folder)
    return replace(
        dataset, drug_features=dict(dataset.drug_features), line_features=dict(dataset.line_features)
    )


def _write(dataset: Dataset, files: Iterable[downloads.PublicFile]) -> None:
    remove(folder_of(dataset.name))
    provenance = {"files": {file.path: file.sha256 for file in files}}
    formats.write_dataset(dataset, folder_of(dataset.name), provenance=provenance)


def _panel() -> gdsc.Panel:
    """A stored GDSC spares the downloads."""
    return gdsc.Panel.of(load_gdsc()) if is_stored(gdsc.NAME) else gdsc.Panel.download()


def _write_atlas(unless_only: set[str] | None = None) -> None:
    """`unless_only` are the titles of the screens that the stored atlas has already."""
    parts, missing = [], []
    try:
        # No screen is of use without the lines' scores, so the network is not tried once for each.
        _panel()
        for name, title in atlas.PARTS.items():
            try:
                parts.append(load_gdsc() if name == gdsc.NAME else load_screen(name))
            except UserError as error:
                missing.append(f"The atlas lacks {title}. {error}")
    finally:
        with suppress(OSError):
            _last_attempt().write_text(_supply())
    if not parts:
        raise UserError(missing[0])
    if unless_only is None or {atlas.PARTS[part.name] for part in parts} > unless_only:
        files = [file for part in parts for file in _FILES[part.name]]
        _write(replace(atlas.assemble(parts), caveat=sentences(*missing)), files)


def _is_worth_retrying() -> bool:
    try:
        age = time.time() - _last_attempt().stat().st_mtime
        return age > _RETRY_SECONDS or _last_attempt().read_text() != _supply()
    except FileNotFoundError:
        return True


def _supply() -> str:
    """All that can be known of the screens' availability without the network."""
    mirrored = [file.mirrored_at() for files in _FILES.values() for file in files]
    return repr([settings.mirror(), mirrored, [is_stored(name) for name in atlas.PARTS]])


def _last_attempt() -> Path:
    return settings.folder("locks") / "atlas-attempt"


def _lock(name: str) -> FileLock:
    return FileLock(settings.folder("locks") / name)
