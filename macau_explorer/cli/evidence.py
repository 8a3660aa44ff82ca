"""The command that writes the evidence test's results."""

from typing import Annotated, Literal

import typer

import macau_explorer
from macau_explorer.cli.analyses import DatasetName, DrugFeatures, Merge, Mutation, WildType
from macau_explorer.cli.common import Out, options, write_table


def findings(
    dataset: DatasetName,
    out: Out,
    tissue: Annotated[
        str | None,
        typer.Option(help="A tissue id, all (one test across tissues; the default) or each (every tissue)."),
    ] = None,
    line_features: Annotated[
        str | None,
        typer.Option(help="pathways (the default), mutations, subtypes, or another imported kind."),
    ] = None,
    effect: Annotated[
        Literal["total", "direct"],
        typer.Option(
            help="direct holds the other pathways fixed. Mutations are always tested one at a time."
        ),
    ] = "total",
    ranked: Annotated[
        bool,
        typer.Option(
            "--ranked",
            help="Write the start page's table instead: a row for each finding, in every tissue and of every "
            "kind, unless --tissue or --line-features names one.",
        ),
    ] = False,
    drug_features: DrugFeatures = "targets",
    merge: Merge = None,
    mutation: Mutation = "",
    wild_type: WildType = False,
) -> None:
    """Write the evidence for each target and feature. It needs no fit."""
    write_table(macau_explorer.findings(**options(locals())), out)
