"""Assembling a screen of combinations from its files."""

import re

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PATHWAYS, TARGETS, CombinationScreen
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, options, repeats, rosters
from macau_explorer.engine.importing.drugs import DrugFiles
from macau_explorer.engine.importing.lines import describe_lines, has_scores
from macau_explorer.engine.importing.responses import report_cells
from macau_explorer.engine.importing.rosters import DRUG, LINE
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.tissues import with_sizes

_NO_DRUG = ["", "NULL", "\\N"]
_THIRD_DRUG = "drug_c drug_3 compound_c compound_3 third_drug"
# The surest first. A hyphen or an underscore may be part of a name.
_JOINERS = (" + ", " - ", " – ", " & ", " / ", " and ", "+", "&", ";", "|", ":", "/", ",", "_", "-")
# Ratios for which 1 is additive, and less is synergy.
_INDEX = re.compile(
    r"c(omb[a-z]*)? ?ind(ex|ices)|interaction ?index|(?<![a-z])(log|mean)?(ci|σ?fici?|cdi)(value|index)?(?![a-z])"
)
_LOG = re.compile(r"(?P<minus>^[-−] ?|(neg|minus)[a-z]* ?)?(?:(?<![a-z])|(?<=neg)|(?<=minus))(ln|log)")
_INTERVAL = re.compile(r"9[059] ?%? ?ci|ci ?9[059] ?%|± ?ci")


def read_combinations(inputs: Inputs) -> CombinationScreen:
    """The combination screen, as yet without a name or a title."""
    report = inputs.report
    self_contained = has_scores(inputs) or options.LINES in inputs.files
    drug_files = DrugFiles(inputs, self_contained=self_contained)
    sheet = Sheet(inputs, options.COMBINATIONS)
    in_one_column = sheet.has("pair") and not sheet.has("drug_a", "drug_b")
    for role, what in (("drug_a", "the first drug"), ("drug_b", "the second drug")):
        if not sheet.has(role) and not in_one_column:
            raise sheet.lacks(role, what)
    if not sheet.has(*LINE.roles):
        raise sheet.lacks("line", "the lines")
    if not in_one_column:
        sheet.release("pair")
    _refuse_triples(sheet)
    columns = _score_columns(sheet)
    notes, values = sheet.records(columns)
    sheet.note_unread()
    values, measure = _as_synergy(values, sheet.header[columns[0]], inputs)
    if in_one_column:
        notes["drug_a"], notes["drug_b"] = _split(notes["pair"], sheet)
    report_cells(sheet, inputs)

    line_ids, screened_lines = rosters.enrol(notes, LINE)
    sheet.require_names(line_ids != "", values)
    both = pd.concat([notes.drug_a, notes.drug_b], ignore_index=True)
    drug_ids, screened_drugs = rosters.enrol(both.mask(both.isin(_NO_DRUG), "").to_frame("drug"), DRUG)
    first, second = drug_ids.array[: len(notes)], drug_ids.array[len(notes) :]
    means = pd.DataFrame(values).mean(axis=1).to_numpy()
    scores = pd.DataFrame(
        {"drug_a": first, "drug_b": second, "line": line_ids.array, "score": means}, notes.index
    )
    single = (scores.drug_a == "") | (scores.drug_b == "") | (scores.drug_a == scores.drug_b)
    report.tally("Responses", "monotherapy", "Rows with a single drug, left out", int(single.sum()))
    scores = scores[~single].dropna()
    if scores.empty:
        raise UserError(f"{sheet.name} has no score for any pair of drugs.")
    repeats.check_repeats(sheet, _in_order(scores).drop(columns="score"), sheet.unread())

    lines = describe_lines(
        inputs,
        screened_lines,
        set(scores.line.unique()),
        rosters.by_id(notes, "tissue", line_ids),
        use_gdsc=not self_contained if inputs.options.gdsc is None else inputs.options.gdsc,
        need_scores=False,
    )
    scores = scores.assign(line=scores.line.map(lines.ids)).dropna()
    paired = {*scores.drug_a.unique(), *scores.drug_b.unique()}
    # Pairs are ranked by their targets, so a drug that the table of them lacks is of no use.
    drugs = drug_files.describe(
        screened_drugs, paired, None, keep_unlisted=options.TARGETS not in inputs.files
    )
    # A combination screen has no table of drugs, so they go by their names where those are distinct.
    labels = drugs.table["name"].mask(
        drugs.table["name"].duplicated(keep=False), drugs.table.index.to_series()
    )
    scores = scores.assign(drug_a=scores.drug_a.map(labels), drug_b=scores.drug_b.map(labels)).dropna()
    if scores.empty:
        raise UserError("No pair of drugs has both of them in the table of targets.")
    replicates = _in_order(scores).groupby(["drug_a", "drug_b", "line"]).score
    text = "Measured more than once, in either order of the drugs, and averaged"
    report.tally("Responses", "repeated", text, int((replicates.size() > 1).sum()))
    scores = replicates.mean().reset_index()
    report.tally(
        "Tissues",
        "tissues",
        "Tissues",
        with_sizes(lines.table.tissue.value_counts().drop("", errors="ignore")),
    )
    report.summary = (
        f"{len(scores):,} scores of {len(scores[['drug_a', 'drug_b']].drop_duplicates()):,} pairs of "
        f"{len(labels):,} drugs on {scores.line.nunique():,} lines"
    )
    return CombinationScreen(
        name="",
        title="",
        measure=measure,
        scores=scores,
        targets=drugs.features[TARGETS].ne(0).astype("float32").rename(index=labels),
        lines=lines.table,
        pathways=lines.features.get(PATHWAYS),
        simulated=sheet.name.startswith(options.SIMULATED_PREFIX),
    )


def _in_order(scores: pd.DataFrame) -> pd.DataFrame:
    a, b = scores.drug_a, scores.drug_b
    return scores.assign(drug_a=a.where(a < b, b), drug_b=b.where(a < b, a))


def _score_columns(sheet: Sheet) -> list[int]:
    """Several are replicates."""
    if sheet.has("score"):
        return [sheet.roles["score"]]
    numeric = [p for p in sheet.spare(numeric=True) if not repeats.is_bookkeeping(sheet.header[p])]
    columns = numeric or sheet.spare(numeric=True)
    if not columns or not repeats.are_replicates([sheet.header[position] for position in columns]):
        raise sheet.lacks("score", "the synergy scores")
    sheet.assign("score", columns[0])
    return columns


def _as_synergy(values: np.ndarray, header: str, inputs: Inputs) -> tuple[np.ndarray, str]:
    """The scores on a scale on which higher is more synergistic, and its name."""
    measure = header.replace("_", " ")
    words = _INTERVAL.sub("", measure.casefold().replace(".", " "))
    index, log = _INDEX.search(words), _LOG.search(words)
    negated = bool(log["minus"] if log else words.startswith(("-", "−")))
    lower = inputs.options.synergy == "lower" if inputs.options.synergy else bool(index) and not negated
    if not lower:
        text = f"Scores are read from “{measure}”. Higher is taken to mean more synergistic."
        inputs.report.say("Responses", "measure", text)
        return values, measure
    if index and not log:
        if (values < 0).any():
            raise OptionError(
                f"“{header}” has negative values, which a combination index cannot be. If they are logs, say so in "
                "the header. If higher is more synergistic, choose that",
                Option("synergy", ("higher",)),
                ".",
            )
        inputs.report.tally("Responses", "zero", "Indices of 0, taken as missing", int((values == 0).sum()))
        values, stored = -np.log2(np.where(values > 0, values, np.nan)), f"−log2 {measure}"
    else:
        values, stored = -values, f"negated {measure}"
    text = f"In “{measure}” lower is more synergistic, so it is stored as {stored}, where higher is."
    inputs.report.say("Responses", "measure", text)
    return values, stored


def _split(pairs: pd.Series, sheet: Sheet) -> tuple[pd.Series, pd.Series]:
    """The two drugs of "A + B". A cell with one name is a single drug."""
    given = [text for text in pairs.unique() if text]
    joiner = next(
        (joiner for joiner in _JOINERS if 2 * sum(joiner in text for text in given) > len(given)), None
    )
    unclear = [text for text in given if joiner is None or text.count(joiner) > 1]
    # A name such as MK-2206 is no pair, so a bare hyphen must have words on both sides.
    if joiner in ("-", "_"):
        unclear += [text for text in given if not re.fullmatch(r"[^\W\d_]\w{3,}[-_][^\W\d_]\w{3,}", text)]
    if unclear or joiner is None:
        raise UserError(
            f"“{sheet.header[sheet.roles['pair']]}” in {sheet.name} has cells that are not plainly two drugs, such as "
            f"“{[*unclear, ''][0][:80]}”. Write them as A + B, or use the columns drug_a and drug_b."
        )
    parts = pairs.str.partition(joiner)
    return parts[0].str.strip(), parts[2].str.strip()


def _refuse_triples(sheet: Sheet) -> None:
    for position, texts in sheet.texts(sheet.find(_THIRD_DRUG)).items():
        if not all(map(cells.is_missing, texts.unique())):
            raise repeats.ask_about(sheet, position, texts, "is to hold pairs, but has a third drug")
