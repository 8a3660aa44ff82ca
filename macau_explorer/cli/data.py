"""Importing screens and samples, and looking after what has been imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import macau_explorer
from macau_explorer.cli.common import Out, options, report, writable, write_table
from macau_explorer.engine.errors import UserError

# The options that are given as NAME=VALUE.
_PAIRED = ("drug_features", "line_features", "match_line", "match_drug", "rows", "column", "sheet", "where")


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


def _pairs(shape: str, text: str) -> Any:
    return typer.Option(metavar=shape, help=f"{text} Repeatable.")


Name = Annotated[str, typer.Argument(help="Letters, digits, - and _.")]
Title = Annotated[str, typer.Option(help="What pages call it. The default is its name.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")]
Redo = Annotated[
    str | None,
    typer.Option(
        metavar="EARLIER",
        help="Read this import's stored files again, with its options but for those given here. "
        "If it is NAME too, the result is the next version, NAME-v2.",
    ),
]
Afresh = Annotated[
    bool, typer.Option("--afresh", help="With --redo, take its files but none of its options.")
]
Model = Annotated[
    Literal["11", "14", "14-mouse"] | None, typer.Option(help="The PROGENy model, by default 11.")
]
Weights = Annotated[Path | None, _file("Your own genes by pathways, in place of PROGENy's.")]
Scale = Annotated[
    Literal["log", "linear", "counts"] | None,
    typer.Option(help="The expression's scale, if it is misjudged."),
]
MinCoverage = Annotated[
    float | None, typer.Option(help="The share of its genes that a pathway needs, by default 0.2.")
]
Rows = Annotated[list[str] | None, _pairs("ROLE=WHAT", "What a file's rows are, such as response=lines.")]
Column = Annotated[
    list[str] | None, _pairs("ROLE.COLUMN=HEADER", "A column to use, such as response.value=AUC.")
]
Sheet = Annotated[list[str] | None, _pairs("ROLE=SHEET", "The sheet of a workbook; * stacks them all.")]
Ignore = Annotated[list[str] | None, _pairs("HEADER", "A column to pass over, in any file.")]
Where = Annotated[list[str] | None, _pairs("HEADER=VALUE", "The rows to use, such as time=72.")]
Missing = Annotated[list[str] | None, _pairs("TEXT", "A text that means that a value is missing.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, typer.Option(help="The decimal mark, where 1,234 is unclear.")
]


def import_(
    name: Name,
    *,
    response: Annotated[
        Path | None, _file("Drugs by lines, the reverse, drug,line,value, or wells with a dose.")
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            help="ln_ic50_um, log10_ic50_um, ic50_um, ic50_nm, ic50_m, log10_ic50_m, pic50, "
            "auc or aac, unless a header says. "
            "For wells: viability_percent, viability_fraction, inhibition_percent or signal."
        ),
    ] = None,
    combinations: Annotated[Path | None, _file("drug_a,drug_b,line,score, in place of --response.")] = None,
    targets: Annotated[
        Path | None, _file("drug,targets, or a numeric table of drugs by targets. Known drugs need none.")
    ] = None,
    pathways: Annotated[Path | None, _file("Lines by pathways. Not needed for GDSC's lines.")] = None,
    expression: Annotated[Path | None, _file("Genes by lines or the reverse, to score with PROGENy.")] = None,
    lines: Annotated[Path | None, _file("line,tissue,subtype, with any other ids and 0/1 mutations.")] = None,
    drugs: Annotated[Path | None, _file("drug_id,drug, where one file has ids and another names.")] = None,
    experiments: Annotated[
        Path | None, _file("experiment_id,line, where responses go by experiment.")
    ] = None,
    drug_features: Annotated[
        list[str] | None, _pairs("KIND=FILE", "Another numeric table about drugs.")
    ] = None,
    line_features: Annotated[
        list[str] | None, _pairs("KIND=FILE", "Another one about lines, such as mutations.")
    ] = None,
    keep_expression: Annotated[
        bool | None, typer.Option(help="Keep all genes as features. By default they are not.")
    ] = None,
    gdsc: Annotated[
        bool | None,
        typer.Option(help="Look the lines up in GDSC. By default, only if their scores are needed."),
    ] = None,
    model: Model = None,
    weights: Weights = None,
    scale: Scale = None,
    min_coverage: MinCoverage = None,
    match_line: Annotated[
        list[str] | None, _pairs("NAME=ID", "Which line a name is; NAME= leaves it out.")
    ] = None,
    match_drug: Annotated[list[str] | None, _pairs("NAME=ID", "Likewise for a drug.")] = None,
    known_targets: Annotated[
        bool | None,
        typer.Option(help="Drugs with no target take the atlas's. By default, those that no file lists."),
    ] = None,
    overrule: Annotated[
        bool | None, typer.Option(help="Hold to --measure even where the file says, or looks, otherwise.")
    ] = None,
    replicates: Annotated[
        bool | None,
        typer.Option(help="Columns such as A_1 and A_2 are replicates of A, where that is unclear."),
    ] = None,
    synergy: Annotated[
        Literal["higher", "lower"] | None,
        typer.Option(
            help="Which scores are the more synergistic. By default higher, and for an index lower."
        ),
    ] = None,
    rows: Rows = None,
    column: Column = None,
    sheet: Sheet = None,
    ignore: Ignore = None,
    decimal: Decimal = None,
    where: Where = None,
    missing: Missing = None,
    redo: Redo = None,
    afresh: Afresh = False,
    title: Title = "",
    dry_run: DryRun = False,
) -> None:
    """Import a screen of single drugs or of combinations. Reports what it understood, and never prompts."""
    macau_explorer.import_screen(**_options(locals() | {"measure": measure.lower() if measure else None}))


def score(
    name: Name,
    *,
    expression: Annotated[Path | None, _file("Genes by samples, or the reverse.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", callback=writable, help="Also write the scores as CSV; - is standard output."
        ),
    ] = None,
    model: Model = None,
    weights: Weights = None,
    scale: Scale = None,
    min_coverage: MinCoverage = None,
    rows: Rows = None,
    column: Column = None,
    sheet: Sheet = None,
    ignore: Ignore = None,
    decimal: Decimal = None,
    where: Where = None,
    missing: Missing = None,
    redo: Redo = None,
    afresh: Afresh = False,
    title: Title = "",
    dry_run: DryRun = False,
) -> None:
    """Score samples such as patients or organoids with PROGENy, to rank them or predict their responses."""
    if out and dry_run:
        raise UserError("--dry-run writes nothing, so it does not go with --out.")
    scores = macau_explorer.score(**_options(locals()))
    if out:
        write_table(scores.reset_index(), out, digits=None)


def curves(
    dataset: Annotated[str, typer.Argument(help="A screen that was imported from wells.")], out: Out
) -> None:
    """Write the area, IC50 and flag of each dose-response curve."""
    write_table(macau_explorer.curves(dataset), out)


def pool(
    name: Name,
    datasets: Annotated[
        list[str],
        typer.Argument(metavar="DATASET DATASET...", help="Where they disagree, the earlier prevails."),
    ],
    *,
    title: Title = "",
    dry_run: DryRun = False,
) -> None:
    """Stack data sets into one, with lines, compounds and targets matched. Each drug keeps its screen and unit."""
    macau_explorer.pool(name, datasets, title=title, dry_run=dry_run)


def datasets() -> None:
    """List the data sets, combination screens and scored samples."""
    items = macau_explorer.datasets()
    width = items["name"].str.len().max()
    for item in items.itertuples():
        origin = f"imported {item.imported}" if item.imported else "built in"
        print(f"{item.name:{width}}  {item.kind}, {origin}: {item.summary}")


def export(
    name: Name,
    out: Annotated[Path, typer.Option(help="A new folder for the CSV files, or a file that ends in .zip.")],
) -> None:
    """Write a data set, a combination screen or scored samples as CSV files that can be imported again."""
    macau_explorer.export(name, out=out)
    report(f"Wrote {out}. Its README.txt says what is in it.")


def delete(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False
) -> None:
    """Delete something that was imported, its files and all results computed from it."""
    from macau_explorer.engine import library

    shelf = library.deletable(name)
    if not yes:
        typer.confirm(f"Delete the {shelf.noun} “{name}” and its results for good?", abort=True, err=True)
    macau_explorer.delete(name)
    report(f"Deleted {name}.")


def mirror(folder: Annotated[Path, typer.Argument(file_okay=False, help="Made if it is missing.")]) -> None:
    """Copy GDSC and the other public files into a folder that MACAU_MIRROR can point to."""
    files = macau_explorer.mirror(folder)
    report(f"Copied {len(files)} files. Set MACAU_MIRROR to {folder.absolute()} to use them.")


def _options(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _split(value) if name in _PAIRED else value for name, value in options(given).items()}


def _split(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise UserError(f"“{pair}” needs an equals sign. See --help for the form.")
    return dict(pair.split("=", 1) for pair in pairs)
