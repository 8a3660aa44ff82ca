"""What commands share: passing their options to the function of the same name, and writing its table."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from macau_explorer.engine.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


def writable(path: Path | None) -> Path | None:
    if path and not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent} to write {path.name} in.")
    return path


Out = Annotated[
    Path, typer.Option(dir_okay=False, callback=writable, help="The CSV file to write; - is standard output.")
]


def options(given: Mapping[str, Any]) -> dict[str, Any]:
    """A command's `locals()`, without where it writes and without the options that were left out."""
    return {name: value for name, value in given.items() if name != "out" and value is not None}


def write_table(table: "pd.DataFrame", out: Path, *, digits: int | None = 6) -> None:
    from macau_explorer.engine.tables import text_blocks

    write(map(str.encode, text_blocks(table, digits)), out)


def write(blocks: Iterable[bytes], out: Path) -> None:
    if out == Path("-"):
        sys.stdout.buffer.writelines(blocks)
    else:
        with out.open("wb") as file:
            file.writelines(blocks)
        report(f"Wrote {out}.")


def report(text: str) -> None:
    print(text, file=sys.stderr)
