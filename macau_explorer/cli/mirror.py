"""The command that copies the public files, for machines with no internet."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from macau_explorer.cli import common


def mirror(folder: Annotated[Path, typer.Argument(file_okay=False, help="Made if it is missing.")]) -> None:
    """Copy GDSC and the other public files into a folder that MACAU_MIRROR can point to."""
    from macau_explorer.engine.data import downloads

    files = [file for file in vars(downloads).values() if isinstance(file, downloads.PublicFile)]
    for file in files:
        checked, copy = file.fetch(), folder / file.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(checked, copy)
    common.report(f"Copied {len(files)} files. Set MACAU_MIRROR to {folder.absolute()} to use them.")
