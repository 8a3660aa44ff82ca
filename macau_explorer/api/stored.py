"""The functions that look after what is stored."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from macau_explorer.api.arguments import Screen, copied, name_of, with_shared_options
from macau_explorer.api.work import ProgressOption, working
from macau_explorer.engine import library
from macau_explorer.engine.curves import table
from macau_explorer.engine.data import downloads
from macau_explorer.engine.data.dataset import CombinationScreen, Dataset, Samples
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import uploads
from macau_explorer.engine.importing.exporting import write_archive


def datasets() -> pd.DataFrame:
    """The data sets, combination screens and scored samples. `imported` is a date, or empty if it is built in."""
    rows = [(item.name, item.shelf.noun, item.title, item.imported, item.summary) for item in library.items()]
    return pd.DataFrame(rows, columns=["name", "kind", "title", "imported", "summary"])


def load(name: str) -> Dataset | CombinationScreen | Samples:
    """Anything that is built in or stored, with copies of its tables as attributes."""
    stored: Dataset | CombinationScreen | Samples = copied(library.find(name).load(name))
    return stored


def curves(dataset: str | Screen) -> pd.DataFrame:
    """The dose-response curves of a screen that was imported from wells: area, IC50 and flag, a curve to a row.

    dataset: An imported name, or what `import_screen` returned.
    """
    with working() as work:
        data = library.DATASETS.load(name_of(dataset, work))
        return work.annotated(table.summary(data, table.stored(data, table.FITS)), simulated=data.simulated)


@with_shared_options
def pool(
    name: str,
    datasets: str | Screen | Sequence[str | Screen],
    *others: str | Screen,
    title: str = "",
    dry_run: bool = False,
    progress: ProgressOption = True,
) -> pd.DataFrame:
    """Stack data sets into one, and list its drugs with their screens, units and compounds.

    name: What to store it under, for pages and commands.
    datasets, others: Names, or what `import_screen` returned, in a list or one by one. Where they disagree, the
        earlier prevails.
    title: What pages call it. The default is its name.
    dry_run: Report, and store nothing.
    """
    given = [datasets] if isinstance(datasets, str | Screen) else list(datasets)
    if not all(isinstance(part, str | Screen) for part in [*given, *others]):
        raise UserError("`datasets` takes names, or what `import_screen` makes of your tables.")
    with working(progress) as work:
        library.check_name(library.DATASETS, name)
        pooled = library.pool_of([name_of(part, work) for part in [*given, *others]])
        for note in pooled.notes:
            work.note(note)
        if not dry_run:
            library.store_pool(name, pooled, title=title)
        work.note(f"{'Would store' if dry_run else 'Stored'} {name}: {pooled.summary}.")
    drugs = pooled.dataset.drugs.rename(columns={"name": "drug", "measure": "unit"})
    return work.annotated(drugs[["drug", "screen", "unit", "compound"]].reset_index(names="drug_id"))


def export(name: str | Screen, *, out: str | os.PathLike[str]) -> None:
    """Write a screen or stored samples as CSV files that can be imported again.

    out: A new folder, or a file that ends in .zip.
    """
    out = Path(out)
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise UserError(f"{out} is there already. Choose a new name, so that nothing is overwritten.")
    with working() as work, tempfile.TemporaryFile() as packed:
        write_archive(name_of(name, work), packed)
        packed.seek(0)
        if out.suffix.lower() == ".zip":
            with out.open("wb") as file:
                shutil.copyfileobj(packed, file)
        else:
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(out)


def delete(name: str) -> None:
    """Delete something that was imported, its files and all results computed from it. It does not ask first."""
    library.delete(name)
    uploads.sweep()


def mirror(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """Copy GDSC and the other public files into a folder that MACAU_MIRROR can point to, and list them."""
    files = [file for file in vars(downloads).values() if isinstance(file, downloads.PublicFile)]
    for file in files:
        checked, copy = file.fetch(), Path(folder, file.path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(checked, copy)
    return pd.DataFrame(files)
