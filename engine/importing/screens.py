"""Assembling a screen of single drugs, or of combinations, from its files."""

import pandas as pd

from macau_explorer.engine.data.dataset import (
    PATHWAYS,
    SMALLEST_COHORT,
    TARGETS,
    CombinationScreen,
    Dataset,
    supported,
    tissue_label,
)
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import options, rosters
from macau_explorer.engine.importing.drugs import DrugFiles
from macau_explorer.engine.importing.lines import Lines, describe_lines, has_scores
from macau_explorer.engine.importing.measures import LN_IC50
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.responses import as_matrix, by_id, read_responses, report_cells
from macau_explorer.engine.importing.rosters import DRUG, LINE
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.wells.responses import fitted
from macau_explorer.engine.text import counted

_NO_DRUG = ["", "NULL", "\\N"]


def read_screen(inputs: Inputs) -> Dataset:
    """The data set, as yet without a name or a title."""
    report, use_gdsc = inputs.report, inputs.options.gdsc
    if use_gdsc is False and not has_scores(inputs):
        raise UserError("Without GDSC, the lines' pathway scores or expression are needed.")
    drug_files = DrugFiles(inputs)
    given = read_responses(inputs, drug_files.labels())
    observations = given.observations
    lines = describe_lines(
        inputs,
        given.lines,
        set(observations.line.unique()),
        given.tissues,
        use_gdsc=use_gdsc or not has_scores(inputs),
        need_scores=True,
    )
    measured = set(observations.drug[observations.line.isin(list(lines.ids))].unique())
    drugs = drug_files.describe(given.drugs, measured, given.targets)
    curves: dict[str, pd.DataFrame] = {}
    if "dose" in observations:
        observations, curves = fitted(observations, drugs.table, lines.table, lines.ids, inputs)
    response, repeated = as_matrix(observations, drugs.table.index, lines.ids)
    how = " on the log scale" if given.measure == LN_IC50 else ""
    report.tally("Responses", "repeated", f"Measured more than once, and averaged{how}", repeated)
    count = int(response.count().sum())

    if response.shape[1] < SMALLEST_COHORT:
        raise UserError(
            f"Only {response.shape[1]} lines have both responses and pathway scores, and a fit needs at least "
            f"{SMALLEST_COHORT}."
        )
    if response.min(axis=None) == response.max(axis=None):
        raise UserError("Every response is the same, so there is nothing to fit.")
    shared = supported(drugs.features[TARGETS])
    if shared.empty:
        raise UserError("No two drugs share a target, so a target's effect cannot be told from a drug's.")
    report.tally("Drugs", "supported", "Targets of at least two drugs, which results are given for", shared)
    report.summary = (
        f"{len(response):,} drugs on {response.shape[1]:,} lines, with {count:,} responses "
        f"({1 - count / response.size:.0%} missing), {counted(len(shared), 'supported target')} and "
        f"{lines.features[PATHWAYS].shape[1]:,} pathways"
    )
    return Dataset.build(
        name="",
        title="",
        measure=given.measure,
        response=response,
        drugs=drugs.table,
        lines=lines.table,
        drug_features=drugs.features,
        line_features=lines.features,
        tissues=_fitted_tissues(lines, response.columns, report),
        simulated=inputs.files[options.RESPONSE].name.startswith(options.SIMULATED_PREFIX),
        own_subtypes=_subtypes(lines, report),
        curves=curves,
    )


def read_combinations(inputs: Inputs) -> CombinationScreen:
    """The combination screen, as yet without a name or a title."""
    report = inputs.report
    drug_files = DrugFiles(inputs)
    sheet = Sheet(inputs, options.COMBINATIONS)
    for role, what in (("drug_a", "the first drug"), ("drug_b", "the second drug")):
        if not sheet.has(role):
            raise sheet.lacks(role, what)
    if not sheet.has(*LINE.roles):
        raise sheet.lacks("line", "the lines")
    if not sheet.has("score"):
        if len(numeric := sheet.spare(numeric=True)) != 1:
            raise sheet.lacks("score", "the synergy scores")
        sheet.assign("score", numeric[0])
    measure = sheet.header[sheet.roles["score"]].replace("_", " ")
    report.say(
        "Responses", "measure", f"Scores are read from “{measure}”. Higher must mean more synergistic."
    )
    notes, values = sheet.records([sheet.roles["score"]])
    report_cells(sheet, inputs)

    line_ids, screened_lines = rosters.enrol(notes, LINE)
    sheet.require_names(line_ids != "", values)
    both = pd.concat([notes.drug_a, notes.drug_b], ignore_index=True)
    drug_ids, screened_drugs = rosters.enrol(both.mask(both.isin(_NO_DRUG), "").to_frame("drug"), DRUG)
    first, second = drug_ids.array[: len(notes)], drug_ids.array[len(notes) :]
    scores = pd.DataFrame({"drug_a": first, "drug_b": second, "line": line_ids.array, "score": values[:, 0]})
    single = (scores.drug_a == "") | (scores.drug_b == "") | (scores.drug_a == scores.drug_b)
    report.tally("Responses", "monotherapy", "Rows with a single drug, left out", int(single.sum()))
    scores = scores[~single].dropna()
    if scores.empty:
        raise UserError(f"{sheet.name} has no score for any pair of drugs.")

    self_contained = has_scores(inputs) or options.LINES in inputs.files
    lines = describe_lines(
        inputs,
        screened_lines,
        set(scores.line.unique()),
        by_id(notes, "tissue", line_ids),
        use_gdsc=not self_contained if inputs.options.gdsc is None else inputs.options.gdsc,
        need_scores=False,
    )
    scores = scores.assign(line=scores.line.map(lines.ids)).dropna()
    drugs = drug_files.describe(screened_drugs, {*scores.drug_a.unique(), *scores.drug_b.unique()}, None)
    # A combination screen has no table of drugs, so they go by their names where those are distinct.
    labels = drugs.table["name"].mask(
        drugs.table["name"].duplicated(keep=False), drugs.table.index.to_series()
    )
    scores = scores.assign(drug_a=scores.drug_a.map(labels), drug_b=scores.drug_b.map(labels)).dropna()
    if scores.empty:
        raise UserError("No pair of drugs has both of them in the table of targets.")
    a, b = scores.drug_a, scores.drug_b
    scores = scores.assign(drug_a=a.where(a < b, b), drug_b=b.where(a < b, a))
    repeats = scores.groupby(["drug_a", "drug_b", "line"]).score
    text = "Measured more than once, in either order of the drugs, and averaged"
    report.tally("Responses", "repeated", text, int((repeats.size() > 1).sum()))
    scores = repeats.mean().reset_index()
    report.tally(
        "Tissues",
        "tissues",
        "Tissues",
        _with_sizes(lines.table.tissue.value_counts().drop("", errors="ignore")),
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


def _fitted_tissues(lines: Lines, measured: pd.Index, report: Report) -> list[str]:
    sizes = lines.table.tissue[measured].value_counts()
    unlabelled, sizes = int(sizes.get("", 0)), sizes.drop("", errors="ignore")
    if sizes.empty:
        report.say("Tissues", "one cohort", "No line has a tissue label, so the screen is one cohort.")
        return []
    large = sizes[sizes >= SMALLEST_COHORT]
    fitted = large if lines.separate is None else large[large.index.isin(lines.separate)]
    report.tally("Tissues", "tissues", "Fitted one by one", _with_sizes(fitted))
    text = f"With fewer than {SMALLEST_COHORT} lines, so not fitted alone"
    report.tally("Tissues", "small tissues", text, _with_sizes(sizes.drop(large.index)), warning=True)
    report.tally(
        "Tissues", "unlabelled", "Lines with no tissue label, which form one group there", unlabelled
    )
    return sorted(fitted.index)


def _subtypes(lines: Lines, report: Report) -> pd.Series | None:
    if lines.subtypes is not None:
        sizes = lines.subtypes.value_counts().drop("", errors="ignore")
        report.tally("Tissues", "subtypes", "Subtypes, within which lines are compared", _with_sizes(sizes))
    return lines.subtypes


def _with_sizes(sizes: pd.Series) -> list[str]:
    return [f"{tissue_label(str(tissue))} ({size})" for tissue, size in sizes.sort_index().items()]
