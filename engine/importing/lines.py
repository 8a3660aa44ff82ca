"""What is known about a screen's lines: from the lab's own files first, and then from GDSC."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data import dataset, gdsc, progeny
from macau_explorer.engine.data.public_screens import CTRP_LINE_NAMES
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, layouts, rosters
from macau_explorer.engine.importing.expression import score_expression
from macau_explorer.engine.importing.features import FeatureFile, FeatureTable, one_row_each, rows_for
from macau_explorer.engine.importing.options import EXPRESSION, LINE_FEATURES, LINES, PATHWAYS
from macau_explorer.engine.importing.rosters import LINE, Roster, by_id
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.tissues import is_broad, narrowed, subtype_ids, tissue_ids
from macau_explorer.engine.text import some


@dataclass(frozen=True)
class Lines:
    """The lines that are kept, in the tables that a data set holds.

    ids       a line of the screen's file -> its id in the tables; lines that were left out are absent
    separate  the tissues to fit one by one, if the file of lines says
    subtypes  by id, or None if the file of lines has none and GDSC was not asked
    """

    ids: dict[str, str]
    table: pd.DataFrame
    features: dict[str, pd.DataFrame]
    separate: set[str] | None
    subtypes: pd.Series | None


def has_scores(inputs: Inputs) -> bool:
    return PATHWAYS in inputs.files or EXPRESSION in inputs.files


def gdsc_lines() -> pd.DataFrame:
    """GDSC's lines, with the names that the Broad Institute has for some of them as synonyms."""
    lines = _gdsc().lines
    others = {own: other for other, own in CTRP_LINE_NAMES.items()}
    return lines.assign(
        synonyms=[others.get(line, others.get(name, "")) for line, name in lines["name"].items()]
    )


def _gdsc(remedy: str = "their own pathway scores or expression") -> dataset.Dataset:
    try:
        return library.DATASETS.load(gdsc.NAME)
    except UserError as error:
        raise UserError(f"The lines are to be looked up in GDSC, unless you add {remedy}. {error}") from error


def describe_lines(
    inputs: Inputs,
    screened: Roster,
    measured: set[str],
    tissues: pd.Series | None,
    *,
    use_gdsc: bool,
    need_scores: bool,
) -> Lines:
    """`tissues` are the labels that the screen's file has beside its values, if any."""
    known = _Knowledge(inputs, screened, measured)
    if LINES in inputs.files:
        known.add_annotations()
    if tissues is not None:
        known.add_tissues(tissue_ids(tissues, "The screen's file", inputs.report))
    if has_scores(inputs):
        known.add_scores(required=need_scores)
    for kind in inputs.kinds(LINE_FEATURES):
        sheet = Sheet(inputs, LINE_FEATURES + kind, "line features")
        table = FeatureFile(inputs, sheet, LINE).orient(known.roster, inputs.options.line_matches)
        known.add_features(kind, table.values, known.find(table.roster, table.file))
    if use_gdsc:
        known.add_gdsc(scores=need_scores and not has_scores(inputs), subtypes=need_scores)
    return known.finish(need_scores=need_scores)


class _Knowledge:
    """What the files say about each line, by its id in the screen's file. What is added first prevails."""

    def __init__(self, inputs: Inputs, screened: Roster, measured: set[str]) -> None:
        self._inputs, self._report, self._choices = inputs, inputs.report, inputs.options.line_matches
        self.roster = screened
        rosters.check_choices(self._report, LINE, screened, self._choices)
        # Whether the tissues are a public list's lineages, of which GDSC divides some.
        self._lineages = False
        declined = [line for line in screened if rosters.choice_for(line, screened, self._choices) == ""]
        self._drop(declined, "lines declined", "Left out as asked")
        self._drop(
            [line for line in self.roster if line not in measured],
            "lines empty",
            "With no values, so left out",
        )
        self._ids: dict[str, str] = {}
        self._ambiguous: set[str] = set()
        self._tissues: dict[str, str] = {}
        self._features: dict[str, pd.DataFrame] = {}
        self._separate: set[str] | None = None
        self._subtypes: dict[str, str] | None = None

    def find(self, known: Roster | pd.DataFrame, where: str, *, offer: bool = False) -> dict[str, str]:
        """`offer` marks the table whose ids the lines take, and which they can be matched to by hand."""
        table = known if isinstance(known, pd.DataFrame) else rosters.as_table(known)
        found = rosters.link(self.roster, table, LINE, self._choices)
        self._ambiguous.update(found.ambiguous)
        rosters.report_links(self._report, found, self.roster, table, LINE, where)
        if offer:
            rosters.offer(self._report, LINE, self.roster, table, [*found.unmatched, *found.ambiguous])
        self._report.say(
            "Lines", "lines matched", f"{len(found.matched):,} of {len(self.roster):,} lines are in {where}."
        )
        if not found.matched and where != "GDSC":
            raise OptionError(
                f"None of the screen's lines ({some(self.roster)}) is in {where}, which has {some(table['name'])}. "
                "If one file has ids and the other names, add a list with both",
                Option("lines"),
                ".",
            )
        return found.matched

    def add_annotations(self) -> None:
        sheet = Sheet(self._inputs, LINES)
        if not sheet.has(*LINE.roles):
            sheet.assign("line", sheet.row_names())
        flags = sheet.spare(numeric=True) if sheet.layout is layouts.PLAIN else []
        flags = [position for position in flags if _looks_binary(sheet, position)]
        if not sheet.has("tissue", "subtype") and not flags and sum(map(sheet.has, LINE.roles)) < 2:
            raise sheet.lacks("tissue", "the tissues")
        notes, values = sheet.records(flags)
        ids, listed = rosters.enrol(notes, LINE, public=sheet.layout is not layouts.PLAIN)
        self._lineages = sheet.layout.lineages
        if sheet.has("tissue") and sheet.has("disease"):
            notes["tissue"] = narrowed(notes["tissue"], notes["disease"], notes.get("disease_subtype", ""))
        rows = self.find(listed, sheet.name)
        self.roster = rosters.enriched(self.roster, listed, rows)
        if (labels := by_id(notes, "tissue", ids)) is not None:
            tissues = tissue_ids(labels[labels.index.isin(list(rows.values()))], sheet.name, self._report)
            self.add_tissues(tissues, rows)
            if (wishes := by_id(notes, "fit_separately", ids)) is not None:
                self._separate = set(
                    tissues[tissues.index.isin(wishes.index[wishes.str.casefold() == "yes"])]
                )
        if (labels := by_id(notes, "subtype", ids)) is not None:
            self._add_subtypes(subtype_ids(labels[labels.index.isin(list(rows.values()))], sheet.name), rows)
        missing = np.isnan(values)
        binary = (np.isin(values, (0, 1)) | missing).all(axis=0) & ~missing.all(axis=0)
        used = [position for position, is_binary in zip(flags, binary, strict=True) if is_binary]
        if used:
            mutations = pd.DataFrame(
                values[:, binary], ids.array, [sheet.header[p] for p in used], np.float32
            )
            self.add_features(
                dataset.MUTATIONS, one_row_each(mutations[mutations.index != ""], sheet.name), rows
            )
        if sheet.layout is layouts.PLAIN:
            unused = sorted({*sheet.spare(numeric=True), *sheet.spare(numeric=False)} - set(used))
            text = f"Columns of {sheet.name} that are not 0 or 1, so not used as mutations"
            self._report.tally("Files", "text columns", text, (sheet.header[p] for p in unused))

    def add_tissues(self, tissues: pd.Series, rows: Mapping[str, str] | None = None) -> None:
        known = tissues.to_dict()
        for line in self.roster:
            if tissue := known.get(line if rows is None else rows.get(line)):
                self._tissues.setdefault(line, tissue)

    def _add_subtypes(self, subtypes: pd.Series, rows: Mapping[str, str]) -> None:
        known = subtypes.to_dict()
        found = {line: known[row] for line, row in rows.items() if known.get(row)}
        self._subtypes = found | (self._subtypes or {})

    def add_scores(self, *, required: bool) -> None:
        transcriptome = None
        if EXPRESSION in self._inputs.files:
            scores, transcriptome = score_expression(self._inputs)
        else:
            sheet = Sheet(self._inputs, PATHWAYS, "line features")
            file = FeatureFile(self._inputs, sheet, LINE, np.float64)
            scores = file.orient(self.roster, self._choices, "pathways")
            scores = FeatureTable(scores.file, progeny.with_usual_names(scores.values), scores.roster)
            ids, _ = rosters.enrol_axis(file.matrix.index, file.notes, LINE)
            if (labels := by_id(file.notes, "tissue", ids)) is not None:
                rows = rosters.link(self.roster, rosters.as_table(scores.roster), LINE, self._choices).matched
                self.add_tissues(tissue_ids(labels, scores.file, self._report), rows)
        self._ids = self.find(scores.roster, scores.file, offer=True)
        self.roster = rosters.enriched(self.roster, scores.roster, self._ids)
        self.add_features(dataset.PATHWAYS, scores.values, self._ids)
        if transcriptome is not None and required:
            self.add_features(dataset.EXPRESSION, transcriptome, self._ids)

    def add_features(self, kind: str, values: pd.DataFrame, rows: Mapping[str, str]) -> None:
        listed = set(values.index)
        table = rows_for(values, {line: row for line, row in rows.items() if row in listed})
        if kind in self._features:
            table = self._features[kind].combine_first(table).astype(np.float32)
        has_values = ~np.isnan(table.to_numpy()).all(axis=1)
        self._features[kind] = table if has_values.all() else table[has_values]

    def add_gdsc(self, *, scores: bool, subtypes: bool) -> None:
        reference = _gdsc() if scores else _gdsc("a table of their tissues")
        rows = self.find(gdsc_lines(), "GDSC", offer=scores or not self._ids)
        if scores and not rows:
            raise OptionError(
                f"None of the screen's lines ({some(self.roster)}) is in GDSC, so their pathway scores",
                Option("pathways"),
                " or expression",
                Option("expression"),
                " are needed. If they go by other ids, add a list with their names",
                Option("lines"),
                ".",
            )
        taken = "tissues and mutations"
        if subtypes and rows:
            taken = "tissues, subtypes and mutations"
            # A GDSC in format 1 has none stored. If its list cannot be had, they are left until they are needed.
            with suppress(UserError) if self._subtypes is None else nullcontext():
                self._add_subtypes(reference.subtypes, rows)
        if scores:
            taken = f"pathway scores, {taken}"
        self._report.say("Lines", "gdsc", f"GDSC supplies their ids, and the {taken} that the files do not.")
        self._ids |= rows
        for line, row in rows.items():
            if (name := reference.lines["name"][row]) != row:
                self.roster[line] = replace(self.roster[line], name=name)
        for line, row in rows.items():
            if reference.lines.tissue[row] and is_broad(self._tissues.get(line, ""), lineage=self._lineages):
                del self._tissues[line]
        self.add_tissues(reference.lines.tissue, rows)
        self.add_features(dataset.MUTATIONS, reference.line_features[dataset.MUTATIONS], rows)
        if scores:
            self.add_features(dataset.PATHWAYS, reference.pathways, rows)

    def finish(self, *, need_scores: bool) -> Lines:
        if dataset.PATHWAYS in self._features:
            self._clean_pathways()
        unscored = self._without_scores() if need_scores else set()
        ids = {line: self._ids.get(line, line) for line in self.roster}
        # Lines that the user has matched to one id are one line from here on. One with scores speaks for them.
        first = {
            ids[line]: line for line in sorted(ids, key=lambda line: (line in unscored, line), reverse=True)
        }
        table = pd.DataFrame(
            {
                identity: (self.roster[line].name, self._tissues.get(line, ""))
                for identity, line in first.items()
            },
            index=["name", "tissue"],
            dtype=str,
        ).T.sort_index()
        features = {}
        for kind, values in sorted(self._features.items(), key=lambda item: item[0] != dataset.PATHWAYS):
            listed = set(values.index)
            if rows := {identity: line for identity, line in first.items() if line in listed}:
                features[kind] = rows_for(values, rows)
                if kind != dataset.PATHWAYS and need_scores:
                    text = f"Features of the kind “{kind}”, for {len(rows):,} lines"
                    self._report.tally("Lines", "line features", text, values.shape[1])
        self._report.tally("Lines", "lines kept", "Lines kept", len(table))
        subtypes = None
        if self._subtypes is not None:
            subtypes = pd.Series({i: self._subtypes.get(first[i], "") for i in table.index}, dtype=str)
        return Lines(ids, table, features, self._separate, subtypes)

    def _without_scores(self) -> set[str]:
        """They are kept, unless it is in doubt which line they are."""
        unscored = set(self.roster).difference(self._features[dataset.PATHWAYS].index)
        doubted = [line for line in self.roster if line in unscored and line in self._ambiguous]
        self._drop(doubted, "lines undecided", "Left out until you say which line they are")
        names = rosters.names_of([line for line in self.roster if line in unscored], self.roster)
        text = "With no pathway scores, so kept with their responses but in no fit"
        self._report.tally("Lines", "lines unmatched", text, names, warning=True)
        return unscored

    def _clean_pathways(self) -> None:
        scores = self._features[dataset.PATHWAYS]
        useless = (
            scores.columns[(scores.nunique() < 2) | (scores.isna().mean() > 0.5)] if len(scores) > 1 else []
        )
        text = "Constant, or missing in most lines, so left out"
        self._report.tally("Pathways", "constant pathways", text, useless, warning=True)
        scores = scores.drop(columns=useless)
        if scores.columns.empty:
            raise UserError("No pathway varies between the screen's lines.")
        gaps = scores.index[scores.isna().any(axis=1)]
        text = "Lines that lack the score of some pathway"
        self._report.tally(
            "Pathways", "incomplete scores", text, rosters.names_of(gaps, self.roster), warning=True
        )
        self._features[dataset.PATHWAYS] = scores.drop(index=gaps)
        self._report.tally("Pathways", "pathways", "Pathways", scores.columns)

    def _drop(self, lines: list[str], code: str, text: str) -> None:
        self._report.tally("Lines", code, text, rosters.names_of(lines, self.roster), warning=True)
        dropped = set(lines)
        self.roster = {line: entry for line, entry in self.roster.items() if line not in dropped}


def _looks_binary(sheet: Sheet, position: int) -> bool:
    """Whether a column starts with nothing but 0, 1, yes, no and gaps."""
    try:
        values = cells.Numbers(None, flags=True).read([row[position] for row in sheet.table.sample], str)
    except UserError:
        return False
    return bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
