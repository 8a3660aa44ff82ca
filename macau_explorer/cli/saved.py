"""The command that writes a collection's report."""

from pathlib import Path
from typing import Annotated

import typer

import macau_explorer
from macau_explorer.cli.common import options, writable, write


def report(
    collection: Annotated[str, typer.Argument(help="Its name, as on the Saved page.")],
    out: Annotated[Path, typer.Option(dir_okay=False, callback=writable, help="The HTML file to write.")],
    version: Annotated[int | None, typer.Option(min=1, help="An earlier version of it.")] = None,
    server: Annotated[str, typer.Option(help="The app's address, for links back to each view.")] = "",
) -> None:
    """Write a collection of saved views as one HTML file, with figures, numbers and methods."""
    write([macau_explorer.report(**options(locals())).encode()], out)
