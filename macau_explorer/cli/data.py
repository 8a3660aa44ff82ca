"""Importing screens and samples, and looking after what has been imported."""

import shutil
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from macau_explorer.cli.common import report
from macau_explorer.engine.errors import UserError

if TYPE_CHECKING:
    from macau_explorer.engine.importing.report import Report


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


def _pairs(shape: str, text: str) -> Any:
    return typer.Option(metavar=shape, help=f"{text} Repeatable.")


Name = Annotated[str, typer.Argument(help="Letters, digits, - and _.")]
Title = Annotated[str, typer.Option(help="What pages call it. The default is its name.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")]
Model = Annotated[Literal["11", "14", "14-mouse"], typer.Option(help="The PROGENy model.")]
Weights = Annotated[Path | None, _file("Your own genes by pathways, in place of PROGENy's.")]
Scale = Annotated[
    Literal["log", "linear", "counts"] | None,
    typer.Option(help="The expression's scale, if it is misjudged."),
]
MinCoverage = Annotated[float, typer.Option(help="The share of its genes that a pathway needs.")]
Rows = Annotated[list[str] | None, _pairs("ROLE=WHAT", "What a file's rows are, such as response=lines.")]
Column = Annotated[
    list[str] | None, _pairs("ROLE.COLUMN=HEADER", "A column to use, such as response.value=AUC.")
]
Sheet = Annotated[list[str] | None, _pairs("ROLE=SHEET", "The sheet of a workbook.")]
Ignore = Annotated[list[str] | None, _pairs("HEADER", "A column to pass over, in any file.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, typer.Option(help="The decimal mark, where 1,234 is unclear.")
]


def import_(
    name: Name,
    *,
    response: Annotated[Path | None, _file("Drugs by lines, the reverse, or drug,line,value.")] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            help="ln_ic50_um, log10_ic50_um, ic50_um, ic50_nm, pic50, auc or aac, unless a header says."
        ),
    ] = None,
    combinations: Annotated[Path | None, _file("drug_a,drug_b,line,score, in place of --response.")] = None,
    targets: Annotated[Path | None, _file("drug,targets, or a numeric table of drugs by targets.")] = None,
    pathways: Annotated[Path | None, _file("Lines by pathways. Not needed for GDSC's lines.")] = None,
    expression: Annotated[Path | None, _file("Genes by lines or the reverse, to score with PROGENy.")] = None,
    lines: Annotated[Path | None, _file("line,tissue, with any other ids and 0/1 mutations.")] = None,
    drugs: Annotated[Path | None, _file("drug_id,drug, where one file has ids and another names.")] = None,
    drug_features: Annotated[
        list[str] | None, _pairs("KIND=FILE", "Another numeric table about drugs.")
    ] = None,
    line_features: Annotated[
        list[str] | None, _pairs("KIND=FILE", "Another one about lines, such as mutations.")
    ] = None,
    keep_expression: Annotated[
        bool, typer.Option("--keep-expression", help="Keep all genes as features.")
    ] = False,
    gdsc: Annotated[
        bool | None,
        typer.Option(help="Look the lines up in GDSC. By default, only if their scores are needed."),
    ] = None,
    model: Model = "11",
    weights: Weights = None,
    scale: Scale = None,
    min_coverage: MinCoverage = 0.2,
    match_line: Annotated[
        list[str] | None, _pairs("NAME=ID", "Which line a name is; NAME= leaves it out.")
    ] = None,
    match_drug: Annotated[list[str] | None, _pairs("NAME=ID", "Likewise for a drug.")] = None,
    rows: Rows = None,
    column: Column = None,
    sheet: Sheet = None,
    ignore: Ignore = None,
    decimal: Decimal = None,
    title: Title = "",
    dry_run: DryRun = False,
) -> None:
    """Import a screen of single drugs or of combinations. Reports what it understood, and never prompts."""
    files = {
        "response": response, "combinations": combinations, "targets": targets, "pathways": pathways,
        "expression": expression, "lines": lines, "drugs": drugs, "weights": weights,
    }  # fmt: skip
    if not (response or combinations):
        raise UserError(
            "Give --response or --combinations. To score samples that have no responses, use score."
        )
    for side, given in (("drug", drug_features), ("line", line_features)):
        files |= {f"{side}:{kind}": Path(path).expanduser() for kind, path in _split(given).items()}
    options = {
        "measure": measure and measure.lower(), "gdsc": gdsc, "keep_expression": keep_expression,
        "model": model, "scale": scale, "min_coverage": min_coverage,
        "line_matches": _split(match_line), "drug_matches": _split(match_drug),
    }  # fmt: skip
    _import(
        name, files, options | _reading(rows, column, sheet, ignore, decimal), title=title, dry_run=dry_run
    )


def score(
    name: Name,
    *,
    expression: Annotated[Path, _file("Genes by samples, or the reverse.")],
    out: Annotated[Path | None, _file("Also write the scores as CSV; - is standard output.")] = None,
    model: Model = "11",
    weights: Weights = None,
    scale: Scale = None,
    min_coverage: MinCoverage = 0.2,
    rows: Rows = None,
    column: Column = None,
    sheet: Sheet = None,
    ignore: Ignore = None,
    decimal: Decimal = None,
    title: Title = "",
    dry_run: DryRun = False,
) -> None:
    """Score samples such as patients or organoids with PROGENy, to rank them or predict their responses."""
    from macau_explorer.cli.common import write_text
    from macau_explorer.engine import library
    from macau_explorer.engine.tables import to_csv

    if out and dry_run:
        raise UserError("--dry-run writes nothing, so it does not go with --out.")
    if out and not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent} to write {out.name} in.")
    options = {"model": model, "scale": scale, "min_coverage": min_coverage}
    options |= _reading(rows, column, sheet, ignore, decimal)
    _import(name, {"expression": expression, "weights": weights}, options, title=title, dry_run=dry_run)
    if out:
        write_text(
            to_csv(library.SAMPLES.load(name).scores.rename_axis("sample"), index=True, digits=None), out
        )


def datasets() -> None:
    """List the data sets, combination screens and scored samples."""
    from macau_explorer.engine import library

    items = library.items()
    width = max(len(item.name) for item in items)
    for item in items:
        origin = f"imported {item.imported}" if item.imported else "built in"
        print(f"{item.name:{width}}  {item.shelf.noun}, {origin}: {item.summary}")


def export(
    name: Name,
    out: Annotated[Path, typer.Option(help="A new folder for the CSV files, or a file that ends in .zip.")],
) -> None:
    """Write a data set, a combination screen or scored samples as CSV files that can be imported again."""
    import zipfile

    from macau_explorer.engine.importing.exporting import write_archive

    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise UserError(f"{out} is there already. Choose a new name, so that nothing is overwritten.")
    with tempfile.TemporaryFile() as packed:
        write_archive(name, packed)
        packed.seek(0)
        if out.suffix.lower() == ".zip":
            with out.open("wb") as file:
                shutil.copyfileobj(packed, file)
        else:
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(out)
    report(f"Wrote {out}. Its README.txt says what is in it.")


def delete(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False
) -> None:
    """Delete something that was imported, and all results computed from it."""
    from macau_explorer.engine import library

    shelf = library.deletable(name)
    if not yes:
        typer.confirm(f"Delete the {shelf.noun} “{name}” and its results for good?", abort=True, err=True)
    library.delete(name)
    report(f"Deleted {name}.")


def _import(
    name: str, files: dict[str, Path | None], options: dict[str, Any], *, title: str, dry_run: bool
) -> None:
    from macau_explorer.engine.importing.importer import import_files
    from macau_explorer.engine.importing.options import Options, Source
    from macau_explorer.engine.importing.sheet import Inputs

    inputs = Inputs(
        {role: Source(path, path.name) for role, path in files.items() if path}, Options(**options)
    )
    try:
        import_files(name, inputs, title=title, dry_run=dry_run)
    except UserError:
        _print_questions(inputs.report)
        raise
    _print_report(inputs.report)
    report(f"{'Would store' if dry_run else 'Stored'} {name}: {inputs.report.summary}.")


def _print_report(found: "Report") -> None:
    from macau_explorer.engine.importing.report import TOPICS, some

    for topic in TOPICS:
        lines = [f"  {file.name}: {file.describe()}" for file in found.files if topic == "Files"]
        for finding in found.about(topic):
            counted = "" if finding.count is None else f": {finding.count:,}"
            named = f" ({some(finding.names, 16)})" if finding.names else ""
            lines.append(f"{'!' if finding.warning else ' '} {finding.text}{counted}{named}")
        if topic == "Pathways" and found.coverage:
            shares = (f"{entry.pathway} {entry.found}/{entry.genes}" for entry in found.coverage)
            lines.append(f"  Gene coverage: {', '.join(shares)}")
        if lines:
            report("\n".join([topic, textwrap.indent("\n".join(lines), " ")]))
    _print_questions(found)


def _print_questions(found: "Report") -> None:
    for question in found.questions:
        report(
            f"Ambiguous: the {question.side} “{question.name}” could be {' or '.join(question.candidates.values())}. "
            f"To choose, add --match-{question.side} '{question.name}={next(iter(question.candidates))}' or the like."
        )


def _reading(
    rows: list[str] | None,
    column: list[str] | None,
    sheet: list[str] | None,
    ignore: list[str] | None,
    decimal: str | None,
) -> dict[str, Any]:
    columns: dict[str, dict[str, str]] = {}
    for place, header in _split(column).items():
        role, _, column_role = place.partition(".")
        columns.setdefault(role, {})[column_role] = header
    return {
        "rows": _split(rows),
        "columns": columns,
        "sheets": _split(sheet),
        "ignore": ignore or (),
        "decimal": decimal,
    }


def _split(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise UserError(f"“{pair}” needs an equals sign. See --help for the form.")
    return dict(pair.split("=", 1) for pair in pairs or ())
