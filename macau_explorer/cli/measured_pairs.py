"""The command that ranks measured combinations."""

from typing import Annotated, Literal

import typer

import macau_explorer
from macau_explorer.cli.analyses import DatasetName, Merge, Mutation, WildType
from macau_explorer.cli.common import Out, options, write_table


def combinations(
    dataset: DatasetName,
    out: Out,
    tissue: Annotated[str, typer.Option(help="A tissue id, or all.")] = "all",
    screen: Annotated[
        str, typer.Option(help="A combination screen. By default, the one that says most.")
    ] = "",
    drug: Annotated[str, typer.Option(help="Keep the pairs with this drug.")] = "",
    target: Annotated[str, typer.Option(help="Keep the pairs that hit this target.")] = "",
    table: Annotated[
        Literal["pairs", "lines", "markers", "screens"],
        typer.Option(
            help="The ranking, each measurement, the features that go with synergy, or the screens' agreement."
        ),
    ] = "pairs",
    merge: Merge = None,
    mutation: Mutation = "",
    wild_type: WildType = False,
) -> None:
    """Rank the drug pairs that a combination screen measured. It needs no fit."""
    write_table(macau_explorer.combinations(**options(locals())), out)
