"""The files that something was imported from, kept in its folder so that a mistaken import can be redone.

They may hold more than was imported, such as a column of patients' names. So nothing but a new import reads them:
no export, bundle or pool has them, and the server has no route to them.
"""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing.options import COMBINATIONS, EXPRESSION, RESPONSE, Options, Source
from macau_explorer.engine.library import folders

_BY_ROLE = ("rows", "columns", "sheets")
# What was said of the file in a role, and need not hold for another.
_ABOUT_VALUES = ("measure", "overrule", "replicates", "synergy", "where")
_ABOUT_THE_FILE = {RESPONSE: _ABOUT_VALUES, COMBINATIONS: _ABOUT_VALUES, EXPRESSION: ("scale",)}
_VERSION = re.compile(r"-v(\d{1,4})$")


@dataclass(frozen=True)
class Earlier:
    """An import's files by role, and the options that they were read with."""

    files: dict[str, Source]
    options: Options

    def corrected(self, files: Mapping[str, Source], changes: Options) -> "Earlier":
        """With other files in some roles, and with whichever options are set in `changes`."""
        options = self.options.model_dump()
        for role in files:
            for name in _BY_ROLE:
                options[name].pop(role, None)
            for name in _ABOUT_THE_FILE.get(role, ()):
                options.pop(name, None)
        if changes.measure:
            options.pop("overrule", None)
        merged = _merged(options, changes.model_dump(exclude_unset=True))
        return Earlier({**self.files, **files}, Options(**merged))


def keep(draft: Path, files: Mapping[str, Source], **provenance: str) -> None:
    """Copy the files into a finished draft. They are numbered, since their names are the user's text."""
    copies = {role: f"source-{number}" for number, role in enumerate(files)}
    sources = {
        role: {"file": copies[role], "name": source.name, "from_frame": source.from_frame}
        for role, source in files.items()
    }
    paths = {copies[role]: source.path for role, source in files.items()}
    folders.add_files(draft, paths, provenance={"sources": sources, **provenance})


def earlier_import(name: str) -> Earlier:
    """Each of its files is checked."""
    shelf = library.find(name)
    if not shelf.describe(name).has_sources:
        # A damaged description says so itself.
        if shelf.is_stored(name):
            folders.read_about(shelf.root / name)
        raise UserError(
            f"“{name}” has no files to read again: it is built in, is a pool, or was imported by a release that "
            "did not keep them."
        )
    folder = shelf.root / name
    about = folders.read_about(folder)
    files = {
        role: Source(folders.checked(folder / source["file"], about), source["name"], source["from_frame"])
        for role, source in about["provenance"]["sources"].items()
    }
    return Earlier(files, Options(**about["provenance"]["options"]))


def next_version(name: str) -> str:
    """The first of NAME-v2, NAME-v3 and so on that follows this one and has never been given."""
    version = _VERSION.search(name)
    stem, first = (name[: version.start()], int(version[1]) + 1) if version else (name, 2)
    return next(filter(library.is_unused, (f"{stem[:54]}-v{number}" for number in itertools.count(first))))


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    return earlier | {
        name: _merged(earlier.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in later.items()
    }
