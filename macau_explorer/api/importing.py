"""The functions that read a lab's tables, from files or from memory."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

from macau_explorer.api.arguments import Names, Screen, names, unstored_name, with_shared_options
from macau_explorer.api.work import ProgressOption, Work, working
from macau_explorer.engine import library, settings
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import importer, kept, options
from macau_explorer.engine.importing.layouts import is_heading
from macau_explorer.engine.importing.options import Options, Source
from macau_explorer.engine.importing.report import TOPICS, Report
from macau_explorer.engine.importing.sheet import Inputs
from macau_explorer.engine.tables import exact_csv
from macau_explorer.engine.text import some

# A file, or a table in memory. A table is read just as its CSV file would be.
Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Measure = options.SummaryMeasure
ProgenyModel = Literal["11", "14", "14-mouse"]
Scale = Literal["log", "linear", "counts"]
Synergy = Literal["higher", "lower"]
Decimal = Literal["point", "comma"]


@with_shared_options
def import_screen(
    name: str | None = None, *, response: Table | None = None, measure: Measure | options.WellMeasure | None = None,
    combinations: Table | None = None, targets: Table | None = None, pathways: Table | None = None,
    expression: Table | None = None, lines: Table | None = None, drugs: Table | None = None,
    drug_features: Mapping[str, Table] | None = None, line_features: Mapping[str, Table] | None = None,
    keep_expression: bool | None = None, gdsc: bool | None = None, model: ProgenyModel | None = None,
    weights: Table | None = None, scale: Scale | None = None, min_coverage: float | None = None,
    match_line: Mapping[str, str] | None = None, match_drug: Mapping[str, str] | None = None,
    rows: Mapping[str, str] | None = None, column: Mapping[str, str] | None = None,
    sheet: Mapping[str, str] | None = None, ignore: Names = (), decimal: Decimal | None = None,
    where: Mapping[str, str] | None = None, missing: Names = (), overrule: bool | None = None,
    replicates: bool | None = None, synergy: Synergy | None = None, known_targets: bool | None = None,
    experiments: Table | None = None, redo: str | None = None, afresh: bool = False, title: str = "",
    dry_run: bool = False, progress: ProgressOption = True,
) -> Screen:  # fmt: skip
    """Read a screen of single drugs or of combinations. Each table is a DataFrame or the path of a file.

    name: What to store it under, for pages and commands. Without one it stays in memory.
    response: Drugs by lines, the reverse, or the columns drug, line and value. Wells also have a dose.
    measure: What the responses are, unless a header says.
    combinations: In place of responses, the columns drug_a, drug_b, line and score.
    targets: The columns drug and targets, or a numeric table of drugs by targets. The atlas's drugs need none.
    pathways: Lines by pathways. GDSC's lines need none.
    expression: In place of pathways, lines by genes or the reverse, to score with PROGENy.
    lines: The columns line, tissue and subtype, with any other ids and 0/1 mutations.
    drugs: The columns drug_id and drug, where one table has ids and another names.
    drug_features: Other numeric tables about drugs, by kind.
    line_features: Other numeric tables about lines, by kind, such as "mutations".
    keep_expression: Keep all genes as line features.
    gdsc: Whether to look the lines up in GDSC. By default, only if their scores are needed.
    match_line: Which line a name stands for. "" leaves it out.
    match_drug: Which drug a name stands for.
    overrule: Hold to `measure` even where the file says, or looks, otherwise.
    replicates: Whether columns such as A_1 and A_2 are replicates of A, where that is unclear.
    synergy: Which scores of combinations are the more synergistic. By default higher, and for an index lower.
    known_targets: Whether drugs with no target take the atlas's. By default, those that no table lists.
    experiments: The columns experiment_id and line, where responses go by experiment, as CTRPv2's do.
    model, weights, scale, min_coverage, rows, column, sheet, ignore, decimal, where, missing: As in `score`.
    redo, afresh, title, dry_run: Likewise.
    """
    arguments = dict(locals())
    if response is None and combinations is None and not redo:
        raise UserError("Give responses or combinations. To score samples that have no responses, use score.")
    with working(progress) as work:
        if redo and library.find(redo) is library.SAMPLES:
            raise UserError(f"“{redo}” is a set of samples. To redo it, use score.")
        data, report = _import(work, arguments)
    findings = pd.DataFrame([finding.model_dump() for finding in report.findings])
    return Screen(report.summary, work.annotated(findings), data)


@with_shared_options
def score(
    name: str | None = None, *, expression: Table | None = None, model: ProgenyModel | None = None,
    weights: Table | None = None, scale: Scale | None = None, min_coverage: float | None = None,
    rows: Mapping[str, str] | None = None, column: Mapping[str, str] | None = None,
    sheet: Mapping[str, str] | None = None, ignore: Names = (), decimal: Decimal | None = None,
    where: Mapping[str, str] | None = None, missing: Names = (), redo: str | None = None, afresh: bool = False,
    title: str = "", dry_run: bool = False, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """PROGENy scores of samples such as patients or organoids: samples by pathways, z-scored across the samples.

    name: What to store them under, for pages and commands. Without one they are only returned.
    expression: Samples by genes, as from AnnData's `to_df()`, or the reverse. A DataFrame or a path.
    model: The PROGENy model, by default "11".
    weights: Your own genes by pathways, in place of PROGENy's.
    scale: The expression's scale, if it is misjudged.
    min_coverage: The share of its genes that a pathway needs, by default 0.2.
    rows: What a table's rows are, such as {"expression": "samples"}.
    column: Columns to use, such as {"expression.gene": "Symbol"}.
    sheet: The sheets of workbooks, such as {"expression": "TPM"}. "*" stacks them all.
    ignore: Headers of columns to pass over, in any table.
    decimal: The decimal mark, where 1,234 is unclear.
    where: The rows to use, by a header and its value, such as {"time": "72"}.
    missing: Texts that mean that a value is missing, beside the usual ones.
    redo: The name of an import whose stored files and options are read again, but for those that are given here.
        If it is `name` too, the result is stored as the next version, such as ours-v2.
    afresh: With `redo`, take only its files, and none of its options.
    title: What pages call it. The default is its name.
    dry_run: Check the name too, but store nothing.
    """
    arguments = dict(locals())
    with working(progress) as work:
        if redo and library.find(redo) is not library.SAMPLES:
            raise UserError(f"“{redo}” is a screen. To redo it, use import.")
        samples, _ = _import(work, arguments)
        return work.annotated(samples.scores.rename_axis("sample"))


def _import(work: Work, arguments: Mapping[str, Any]) -> tuple[Any, Report]:
    name, title, dry_run = arguments["name"], arguments["title"], arguments["dry_run"]
    if not isinstance(name, str | None):
        raise UserError("The first argument is a name. Give tables by their roles, as in response=table.")
    with tempfile.TemporaryDirectory(dir=settings.folder("scratch")) as scratch:
        tables = _tables(arguments).items()
        files = {
            role: _source(role, table, Path(scratch) / str(number))
            for number, (role, table) in enumerate(tables)
        }
        inputs = _inputs(work, files, arguments)
        if name and name == arguments["redo"]:
            name = kept.next_version(name)
        try:
            if name is not None:
                library.check_name(options.shelf_for(inputs.files), name)
            data = importer.read(inputs)
            _note_findings(work, inputs.report)
        finally:
            _note_questions(work, inputs.report)
        if name is not None:
            importer.store(name, data, inputs, title=title, dry_run=dry_run, redoes=arguments["redo"] or "")
    if name is None or dry_run:
        outcome = "Read" if name is None else f"Would store {name}"
        work.note(f"{outcome}: {inputs.report.summary}.")
        return replace(data, name=unstored_name(), title=title or name or "Your screen"), inputs.report
    work.note(f"Stored {name}: {inputs.report.summary}.")
    return replace(data, name=name, title=title or name), inputs.report


def _inputs(work: Work, files: Mapping[str, Source], arguments: Mapping[str, Any]) -> Inputs:
    given, redo = _options(arguments), arguments["redo"]
    if not redo:
        if arguments["afresh"]:
            raise UserError("afresh goes with redo, which names the import whose files are to be read again.")
        return Inputs(files, given)
    earlier = kept.earlier_import(redo)
    again = replace(earlier, options=Options()) if arguments["afresh"] else earlier
    again = again.corrected(files, given)
    work.note(f"Redoing {redo}, with the options {again.options.model_dump_json(exclude_defaults=True)}.")
    return Inputs(again.files, again.options)


def _tables(arguments: Mapping[str, Any]) -> dict[str, Table]:
    """By role."""
    roles = (
        "response",
        "combinations",
        "targets",
        "pathways",
        "expression",
        "lines",
        "drugs",
        "weights",
        "experiments",
    )
    tables = {role: arguments[role] for role in roles if arguments.get(role) is not None}
    for side in ("drug", "line"):
        tables |= {
            f"{side}:{kind}": table for kind, table in (arguments.get(f"{side}_features") or {}).items()
        }
    return tables


def _source(role: str, table: Table, scratch: Path) -> Source:
    """A table in memory goes through a file, so that one set of rules reads both."""
    if isinstance(table, str | os.PathLike):
        return Source(Path(table).expanduser(), Path(table).name)
    if not isinstance(table, pd.DataFrame):
        raise UserError(
            f"“{role}” takes a DataFrame or a path, not {type(table).__name__}. For AnnData, use to_df()."
        )
    if table.empty:
        raise UserError(f"“{role}” is empty.")
    if table.columns.nlevels > 1:
        # `unstack` leaves the name of the values as a level above the columns.
        table = table.droplevel(
            [level for level, size in enumerate(table.columns.levshape[:-1]) if size == 1], axis=1
        )
        if table.columns.nlevels > 1:
            raise UserError(f"“{role}” has several rows of column names. Keep one.")
    if _only_counts_rows(table):
        table = table.set_index(table.columns[0])
    with scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(exact_csv(table))
    return Source(scratch, f"“{role}”", from_frame=True)


def _only_counts_rows(table: pd.DataFrame) -> bool:
    """An unnamed index of whole numbers holds ids, unless a column names the rows."""
    first = str(table.columns[0])
    has_names = (
        table.select_dtypes(exclude=["number", "bool"]).size or is_heading(first) or first == "Unnamed: 0"
    )
    return bool(table.index.names == [None] and table.index.dtype.kind in "iu" and has_names)


def _options(arguments: Mapping[str, Any]) -> Options:
    columns: dict[str, dict[str, str]] = {}
    for place, header in (arguments["column"] or {}).items():
        role, _, column_role = place.partition(".")
        columns.setdefault(role, {})[column_role] = header
    options = {name: value for name, value in arguments.items() if name in Options.model_fields} | {
        "columns": columns,
        "sheets": arguments["sheet"],
        "ignore": names(arguments["ignore"]) or None,
        "missing": names(arguments["missing"]) or None,
        "line_matches": arguments.get("match_line"),
        "drug_matches": arguments.get("match_drug"),
    }
    return Options(**{name: value for name, value in options.items() if value is not None})


def _note_findings(work: Work, report: Report) -> None:
    for topic in TOPICS:
        lines = [f"   {file.name}: {file.describe()}" for file in report.files if topic == "Files"]
        for finding in report.about(topic):
            counted = "" if finding.count is None else f": {finding.count:,}"
            named = f" ({some(finding.names, 16)})" if finding.names else ""
            lines.append(f" {'!' if finding.warning else ' '} {finding.text}{counted}{named}")
        if topic == "Pathways" and report.coverage:
            shares = (f"{entry.pathway} {entry.found}/{entry.genes}" for entry in report.coverage)
            lines.append(f"   Gene coverage: {', '.join(shares)}")
        if lines:
            work.note("\n".join([topic, *lines]))


def _note_questions(work: Work, report: Report) -> None:
    for question in report.questions:
        side, name, first = question.side, question.name, next(iter(question.candidates))
        work.note(
            f"Ambiguous: the {side} “{question.label}” could be {' or '.join(question.candidates.values())}. "
            f"To choose, add --match-{side} '{name}={first}' or the like; "
            f"in Python, match_{side}={ {name: first} }."
        )
