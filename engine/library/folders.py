"""A folder of stored tables. Its about.json holds the SHA-256 of each of them, and of itself.

Format 1 has none of these, so only its matrices, which are zip files, carry checksums.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from pyarrow.parquet import ParquetFile

from macau_explorer.engine.arrays import map_array, read_array
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import FORMAT_VERSION, check_format, staged

ABOUT = "about.json"
# Those of samples, of a combination screen and of a data set.
_FORMAT_1_KEYS = (
    {"title", "provenance", "scaled_against"},
    {"title", "provenance", "measure", "simulated", "own_pathways"},
    {
        "title",
        "provenance",
        "measure",
        "simulated",
        "fingerprint",
        "tissues",
        "drug_features",
        "line_features",
    },
)


class Damaged(UserError):
    """One of the named files is not as it was written."""

    def __init__(self, folder: Path, *names: str) -> None:
        super().__init__(
            f"The file {' or '.join(names)} of the data set “{folder.name}” is missing or damaged. "
            "Restore it from a backup, or import it again under a new name."
        )


def seal(folder: Path, about: Mapping[str, Any]) -> None:
    """Describe a folder whose tables have all been written."""
    hashes = {path.name: _sha256(path) for path in sorted(folder.iterdir())}
    write_about(folder / ABOUT, {"format": FORMAT_VERSION, **about, "sha256": hashes})


def add_files(draft: Path, files: Mapping[str, Path], *, provenance: Mapping[str, Any]) -> None:
    """Copy files, by their new names, into a sealed folder that has yet to be adopted."""
    about = read_about(draft)
    for name, path in files.items():
        with staged(draft / name, make_parent=False) as copy:
            shutil.copyfile(path, copy)
        about["sha256"][name] = _sha256(draft / name)
    about["provenance"] |= provenance
    with staged(draft / ABOUT, make_parent=False) as file:
        write_about(file, about)


def write_about(path: Path, about: Mapping[str, Any]) -> None:
    # As it will be read, since JSON turns every key into text.
    plain = json.loads(json.dumps(about))
    path.write_text(json.dumps(plain | {"checksum": _checksum(plain)}, indent=1))


def read_about(folder: Path) -> dict[str, Any]:
    """A folder's description, without its tables."""
    with _blaming(folder / ABOUT):
        about: dict[str, Any] = json.loads((folder / ABOUT).read_bytes())
        check_format(int(about["format"]), f"The data set “{folder.name}”")
        if about["format"] == 1:
            sound = any(keys <= about.keys() for keys in _FORMAT_1_KEYS)
        else:
            sound = about["checksum"] == _checksum(about)
    if not sound:
        raise Damaged(folder, ABOUT)
    return about


def write_matrix(table: pd.DataFrame, path: Path) -> None:
    # Not Parquet, which is slow with tens of thousands of columns.
    np.savez(
        path, values=table.to_numpy(), rows=table.index.to_numpy(str), columns=table.columns.to_numpy(str)
    )


def checked(path: Path, about: Mapping[str, Any]) -> Path:
    with _blaming(path):
        if about["format"] > 1 and _sha256(path) != about["sha256"][path.name]:
            raise Damaged(path.parent, path.name)
    return path


def read_table(path: Path, about: Mapping[str, Any]) -> pd.DataFrame:
    checked(path, about)
    with _blaming(path), path.open("rb") as file:
        if path.suffix == ".parquet":
            # On this thread alone: Arrow's own would let go of the file after the read has returned.
            table: pd.DataFrame = ParquetFile(file, pre_buffer=False).read(use_threads=False).to_pandas()
            return table
        with ZipFile(file) as archive:
            return _labelled(read_array(archive, "values"), archive)


def map_matrix(path: Path) -> pd.DataFrame:
    """A matrix whose values stay on disk, unchecked."""
    with _blaming(path), ZipFile(path) as archive:
        return _labelled(map_array(path, "values"), archive)


def _labelled(values: np.ndarray, archive: ZipFile) -> pd.DataFrame:
    return pd.DataFrame(values, read_array(archive, "rows"), read_array(archive, "columns"), copy=False)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksum(about: Mapping[str, Any]) -> str:
    covered = {key: value for key, value in about.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # The readers raise a dozen kinds, depending on which byte is wrong.
        raise Damaged(path.parent, path.name) from error
