"""The command that predicts a combination screen's untested pairs and lines."""

from typing import Annotated

import typer

import macau_explorer
from macau_explorer.cli.analyses import DatasetName
from macau_explorer.cli.common import Out, options, write_table


def combine(
    dataset: DatasetName,
    screen: Annotated[str, typer.Option(help="The combination screen to learn from.")],
    out: Out,
    tissue: Annotated[str, typer.Option(help="Keep the lines of this tissue, or all.")] = "all",
    drug: Annotated[list[str] | None, typer.Option(help="Keep the pairs with this drug. Repeatable.")] = None,
    ranked: Annotated[
        bool,
        typer.Option("--ranked", help="Write a row for each pair instead, with its mean over the lines."),
    ] = False,
    seed: int = 0,
) -> None:
    """Predict every pair of a combination screen's drugs in each of its lines, with intervals."""
    write_table(macau_explorer.combine(**options(locals())), out)
