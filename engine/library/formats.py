"""Screens and samples on disk: a folder of plain files, written once and checked whenever they are read."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from filelock import FileLock

from macau_explorer.engine import settings
from macau_explorer.engine.data import gdsc
from macau_explorer.engine.data.dataset import (
    CombinationScreen,
    Dataset,
    Samples,
    dataset_fingerprint,
    fingerprint_of,
)
from macau_explorer.engine.files import staged
from macau_explorer.engine.library.folders import (
    ABOUT,
    Damaged,
    map_matrix,
    read_about,
    read_table,
    seal,
    write_matrix,
)

_Result = TypeVar("_Result")
_SUBTYPES = "subtypes.parquet"


def write_dataset(dataset: Dataset, folder: Path, *, provenance: Mapping[str, Any]) -> None:
    """`provenance` is kept as JSON: where the tables came from, with the hashes of the files."""
    with staged(folder) as draft:
        draft.mkdir()
        dataset.lines.to_parquet(draft / "lines.parquet")
        dataset.drugs.to_parquet(draft / "drugs.parquet")
        if dataset.own_subtypes is not None:
            dataset.subtypes.to_frame().to_parquet(draft / _SUBTYPES)
        write_matrix(dataset.response, draft / "response.npz")
        for side, tables in (("drug", dataset.drug_features), ("line", dataset.line_features)):
            for kind, path in _feature_paths(draft, side, list(tables)).items():
                write_matrix(tables[kind], path)
        details = {
            "fingerprint": dataset.fingerprint,
            "tissues": dataset.tissues,
            "drug_features": list(dataset.drug_features),
            "line_features": list(dataset.line_features),
        }
        if dataset.caveat:
            details["caveat"] = dataset.caveat
        if dataset.curves:
            for table, path in _curve_paths(draft, dataset.curves).items():
                dataset.curves[table].to_parquet(path)
            details |= {"curves": list(dataset.curves), "curves_fingerprint": fingerprint_of(dataset.curves)}
        seal(draft, _described(dataset, provenance) | details)


def write_gdsc(folder: Path) -> None:
    """Convert the public files, in place of any earlier copy. The caller holds the lock named after it."""
    dataset = gdsc.convert()
    shutil.rmtree(folder, ignore_errors=True)
    write_dataset(dataset, folder, provenance={"files": {file.path: file.sha256 for file in gdsc.FILES}})


def read_dataset(folder: Path) -> Dataset:
    return _rebuilding_gdsc(folder, lambda: _read_dataset(folder))


def _read_dataset(folder: Path) -> Dataset:
    about = read_about(folder)
    dataset = Dataset(
        name=folder.name,
        title=about["title"],
        measure=about["measure"],
        simulated=about["simulated"],
        fingerprint=about["fingerprint"],
        tissues=tuple(about["tissues"]),
        response=read_table(folder / "response.npz", about),
        drugs=read_table(folder / "drugs.parquet", about),
        lines=read_table(folder / "lines.parquet", about),
        drug_features=_StoredTables(_feature_paths(folder, "drug", about["drug_features"])),
        line_features=_StoredTables(_feature_paths(folder, "line", about["line_features"])),
        own_subtypes=_own_subtypes(folder, about),
        caveat=about.get("caveat", ""),
        curves=_StoredTables(_curve_paths(folder, about.get("curves", ()))),
    )
    if about["format"] == 1:
        _check_whole(dataset, folder, about)
    return dataset


def _own_subtypes(folder: Path, about: Mapping[str, Any]) -> pd.Series | None:
    if _SUBTYPES in about.get("sha256", {}):
        return read_table(folder / _SUBTYPES, about)["subtype"]
    # Format 1 has no subtypes, but it does record that an import was to do without GDSC.
    if about["provenance"].get("options", {}).get("gdsc") is False:
        return pd.Series(dtype=str)
    return None


def _check_whole(dataset: Dataset, folder: Path, about: Mapping[str, Any]) -> None:
    """Format 1 has one fingerprint for all its tables, so none can be checked without the others."""
    paths = [_feature_paths(folder, side, about[f"{side}_features"]) for side in ("drug", "line")]
    features = [{kind: map_matrix(path) for kind, path in side.items()} for side in paths]
    tables = {"response": dataset.response, "drugs": dataset.drugs, "lines": dataset.lines}
    if dataset_fingerprint(tables, *features) != dataset.fingerprint:
        # A damaged matrix names itself when it is read.
        for side in paths:
            for path in side.values():
                read_table(path, about)
        raise Damaged(folder, "lines.parquet", "drugs.parquet", ABOUT)
    if not set(dataset.tissues) <= set(dataset.lines.tissue):
        raise Damaged(folder, ABOUT)


def write_combinations(screen: CombinationScreen, folder: Path, *, provenance: Mapping[str, Any]) -> None:
    with staged(folder) as draft:
        draft.mkdir()
        screen.lines.to_parquet(draft / "lines.parquet")
        screen.scores.to_parquet(draft / "scores.parquet")
        write_matrix(screen.targets, draft / "targets.npz")
        if screen.pathways is not None:
            write_matrix(screen.pathways, draft / "pathways.npz")
        seal(draft, _described(screen, provenance) | {"own_pathways": screen.pathways is not None})


def read_combinations(folder: Path) -> CombinationScreen:
    about = read_about(folder)
    return CombinationScreen(
        name=folder.name,
        title=about["title"],
        measure=about["measure"],
        simulated=about["simulated"],
        scores=read_table(folder / "scores.parquet", about),
        targets=read_table(folder / "targets.npz", about),
        lines=read_table(folder / "lines.parquet", about),
        pathways=read_table(folder / "pathways.npz", about) if about["own_pathways"] else None,
    )


def write_samples(
    scores: pd.DataFrame, folder: Path, *, scaled_against: str, provenance: Mapping[str, Any]
) -> None:
    with staged(folder) as draft:
        draft.mkdir()
        scores.to_parquet(draft / "scores.parquet")
        seal(draft, {"title": folder.name, "scaled_against": scaled_against, "provenance": provenance})


def read_samples(folder: Path) -> Samples:
    about = read_about(folder)
    return Samples(
        folder.name, about["title"], read_table(folder / "scores.parquet", about), about["scaled_against"]
    )


class _StoredTables(Mapping[str, pd.DataFrame]):
    """Tables read on first use, since a transcriptome or a screen's wells are large and seldom needed."""

    def __init__(self, paths: dict[str, Path]) -> None:
        self._paths = paths
        self._tables: dict[str, pd.DataFrame] = {}

    def __getitem__(self, kind: str) -> pd.DataFrame:
        if kind not in self._tables:
            path = self._paths[kind]
            # The description is read again, since rebuilding GDSC writes a new one.
            self._tables[kind] = _rebuilding_gdsc(
                path.parent, lambda: read_table(path, read_about(path.parent))
            )
        return self._tables[kind]

    def __contains__(self, kind: object) -> bool:
        return kind in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _feature_paths(folder: Path, side: str, kinds: list[str]) -> dict[str, Path]:
    # Files are numbered because a kind's name is the user's text.
    return {kind: folder / f"{side}-features-{number}.npz" for number, kind in enumerate(kinds)}


def _curve_paths(folder: Path, tables: Iterable[str]) -> dict[str, Path]:
    return {table: folder / f"curve-{table}.parquet" for table in tables}


def _described(screen: Dataset | CombinationScreen, provenance: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "title": screen.title,
        "measure": screen.measure,
        "simulated": screen.simulated,
        "provenance": provenance,
    }


def _rebuilding_gdsc(folder: Path, read: Callable[[], _Result]) -> _Result:
    """Unlike a lab's own screen, a damaged GDSC can be made again from the downloads."""
    try:
        return read()
    except Damaged:
        if folder.name != gdsc.NAME:
            raise
    with FileLock(settings.folder("locks") / gdsc.NAME):
        try:
            # Another process may have rebuilt it meanwhile.
            return read()
        except Damaged:
            write_gdsc(folder)
        return read()
