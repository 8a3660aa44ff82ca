"""The commands that compute."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import macau_explorer
from macau_explorer.cli.common import Out, options, write, write_table

DatasetName = Annotated[str, typer.Argument(metavar="DATASET", help="gdsc, demo or an imported name.")]
Tissue = Annotated[str, typer.Option(help="A tissue id, all (one pan-cancer fit) or each (every tissue).")]
Model = Annotated[
    Literal["tissue", "joint"], typer.Option(help="Fit each tissue alone, or all in one model.")
]
Within = Annotated[
    Literal["tissue", "subtype"],
    typer.Option(help="Compare lines within each tissue, as the papers do, or only within each subtype."),
]
Merge = Annotated[list[str] | None, typer.Option(help="Another tissue to add to the cohort. Repeatable.")]
Mutation = Annotated[str, typer.Option(help="Keep the lines with this mutation, such as KRAS_mut.")]
WildType = Annotated[bool, typer.Option("--wild-type", help="Keep the lines without the mutation instead.")]
LineFeatures = Annotated[str, typer.Option(help="pathways, mutations or expression.")]
DrugFeatures = Annotated[str, typer.Option(help="targets, or another imported kind.")]
Chains = Annotated[int, typer.Option(help="A multiple of 16.")]
Sweeps = Annotated[int, typer.Option(help="Per chain; the first 40% are burn-in.")]
Permutations = Annotated[
    int, typer.Option(min=0, help="How many refits the permutation test makes; 0 for no test.")
]
Names = list[str] | None


def _names(text: str) -> object:
    return typer.Option(help=f"{text} Repeatable.", show_default=False)


def fit(
    dataset: DatasetName,
    tissue: Tissue,
    out: Out,
    model: Model = "tissue",
    within: Within = "tissue",
    permutations: Permutations = 0,
    null: Annotated[
        Literal["lines", "published"], typer.Option(help="published is not calibrated.")
    ] = "lines",
    line_features: LineFeatures = "pathways",
    drug_features: DrugFeatures = "targets",
    merge: Merge = None,
    mutation: Mutation = "",
    wild_type: WildType = False,
    seed: int = 0,
    chains: Chains = 32,
    sweeps: Sweeps = 1000,
) -> None:
    """Write each supported target's weight with each pathway."""
    write_table(macau_explorer.fit(**options(locals())), out)


def validate(
    dataset: DatasetName,
    tissue: Tissue,
    setting: Annotated[
        int, typer.Option(min=1, max=4, help="Hold out 1: lines, 2: drugs, 3: entries, 4: drugs and lines.")
    ],
    out: Out,
    model: Model = "tissue",
    within: Within = "tissue",
    folds: Annotated[int, typer.Option(help="At most a third of the lines are used.")] = 10,
    repeats: Annotated[int, typer.Option()] = 1,
    holdout: Annotated[float, typer.Option(help="The share of entries that setting 3 holds out.")] = 0.1,
    controls: Annotated[bool, typer.Option(help="Also fit 19 controls with shuffled lines.")] = True,
    baselines: Annotated[
        bool, typer.Option(help="Also fit means, linear models, trees and the kernel ridge.")
    ] = True,
    line_features: Annotated[
        str,
        typer.Option(
            help="pathways, mutations, expression, or all: everything known, with the rest of the atlas."
        ),
    ] = "pathways",
    drug_features: DrugFeatures = "targets",
    merge: Merge = None,
    mutation: Mutation = "",
    wild_type: WildType = False,
    seed: int = 0,
    sweeps: Sweeps = 1000,
) -> None:
    """Score the model, its shuffled controls and baselines on held-out data."""
    write_table(macau_explorer.validate(**options(locals())), out)


def synergy(
    dataset: DatasetName,
    tissue: Tissue,
    out: Out,
    model: Model = "tissue",
    within: Within = "tissue",
    max_targets: Annotated[int | None, typer.Option(min=1, help="Leave out drugs with more targets.")] = None,
    merge: Merge = None,
    mutation: Mutation = "",
    wild_type: WildType = False,
    seed: int = 0,
    chains: Chains = 32,
    sweeps: Sweeps = 1000,
) -> None:
    """Write every eligible target pair, ranked by functional similarity."""
    write_table(macau_explorer.synergy(**options(locals())), out)


def stratify(
    dataset: DatasetName,
    tissue: Tissue,
    out: Out,
    target: Annotated[Names, _names("A target; give two or more. The first two decide the model.")] = None,
    drug: Annotated[Names, _names("Instead of targets, a drug by name or id; give two.")] = None,
    mechanism: Annotated[Literal["auto", "1", "2"], typer.Option(help="Model 1 or 2 of the paper.")] = "auto",
    sensitive_threshold: float = 0.7,
    resistant_threshold: float = 0.7,
    known: Annotated[Names, _names("A pathway known from the literature.")] = None,
    sensitive: Annotated[Names, _names("A pathway of the sensitive group, in place of the rule's.")] = None,
    resistant: Annotated[Names, _names("A pathway of the resistant group, in place of the rule's.")] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop lesser pathways that are not significant.")
    ] = False,
    plus: Annotated[Names, _names("A mutation or copy-number term that sensitises.")] = None,
    minus: Annotated[Names, _names("One that protects.")] = None,
    carrying: Annotated[str, typer.Option(help="Rank only the lines with this mutation.")] = "",
    samples: Annotated[str, typer.Option(help="Rank these scored samples instead of the lines.")] = "",
    screen: Annotated[str, typer.Option(help="A combination screen to check the formula against.")] = "",
    combination: Annotated[Names, _names("A combination of that screen, as A.B.")] = None,
    at_least: Annotated[int, typer.Option(help="The fewest combinations measured in a line.")] = 1,
    model: Model = "tissue",
    within: Within = "tissue",
    merge: Merge = None,
    mutation: Mutation = "",
    wild_type: WildType = False,
    seed: int = 0,
    chains: Chains = 32,
    sweeps: Sweeps = 1000,
) -> None:
    """Rank cell lines for a combination by Delta PA."""
    write_table(macau_explorer.stratify(**options(locals())), out)


def precompute(
    dataset: DatasetName, model: Model = "tissue", within: Within = "tissue", permutations: Permutations = 0
) -> None:
    """Fit every tissue, and all of them together, so that pages open at once."""
    macau_explorer.precompute(**options(locals()))


def recompute(
    manifest: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="The manifest.json of a bundle.")
    ],
    out: Out,
    pubmed: Annotated[
        bool, typer.Option("--pubmed", help="Allow names to be sent to NCBI for publication counts.")
    ] = False,
) -> None:
    """Compute the numbers of a downloaded bundle again, and say whether they are the same."""
    from macau_explorer.engine.tables import csv_blocks

    table = macau_explorer.recompute(manifest, pubmed=pubmed)
    write(csv_blocks(table), out)
    if table.attrs["matches"] is False:
        raise typer.Exit(1)
