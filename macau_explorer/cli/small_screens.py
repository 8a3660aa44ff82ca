"""The commands that lean on a reference, so that a small screen is enough."""

from typing import Annotated, Literal

import typer

import macau_explorer
from macau_explorer.cli.analyses import DatasetName
from macau_explorer.cli.common import Out, options, write_table

Reference = Annotated[
    str,
    typer.Option(
        help="The data set to lean on. By default the atlas, or a simulated one for simulated data."
    ),
]


def predict(
    dataset: DatasetName,
    out: Out,
    tissue: Annotated[str, typer.Option(help="Keep the lines of this tissue id.")] = "all",
    reference: Reference = "",
) -> None:
    """Write each drug's predicted response, with its interval, in every line of the atlas."""
    write_table(macau_explorer.predict(**options(locals())), out)


def resembles(
    dataset: DatasetName,
    out: Out,
    among: Annotated[Literal["targets", "compounds"], typer.Option(help="What to rank.")] = "targets",
    reference: Reference = "",
) -> None:
    """Write how much each drug resembles each target of the atlas, over the lines that they share."""
    write_table(macau_explorer.resembles(**options(locals())), out)
