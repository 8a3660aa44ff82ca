"""Samples with pathway scores and no responses, such as patients or organoids."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from engine import settings
from engine.data import folders
from engine.data.catalogue import NAME_PATTERN
from engine.data.dataset import fingerprint_of
from engine.errors import UserError
from engine.files import staged

FOLDER = "samples"


@dataclass(frozen=True, eq=False)
class Samples:
    """`scores` is samples x pathways, z-scored across these samples; `scaled_against` says so in a sentence."""

    name: str
    title: str
    scores: pd.DataFrame
    scaled_against: str

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of({"scores": self.scores})


def names() -> list[str]:
    stored = settings.folder(FOLDER).iterdir()
    return sorted(path.name for path in stored if path.is_dir() and NAME_PATTERN.fullmatch(path.name))


def load(name: str) -> Samples:
    if name not in names():
        raise UserError(f"There is no set of scored samples called “{name}”.")
    return read(settings.folder(FOLDER) / name)


def read(folder: Path) -> Samples:
    about = folders.read_about(folder)
    scores = folders.read_table(folder / "scores.parquet", about)
    return Samples(folder.name, about["title"], scores, about["scaled_against"])


def write(scores: pd.DataFrame, folder: Path, *, scaled_against: str, provenance: Mapping[str, Any]) -> None:
    with staged(folder) as draft:
        draft.mkdir()
        scores.to_parquet(draft / "scores.parquet")
        folders.seal(
            draft, {"title": folder.name, "scaled_against": scaled_against, "provenance": provenance}
        )
