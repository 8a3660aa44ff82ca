"""Assembling a screen of single drugs from its files."""

import pandas as pd

from macau_explorer.engine.data.dataset import (
    PATHWAYS,
    SMALLEST_COHORT,
    TARGETS,
    Dataset,
    supported,
)
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import options, rosters
from macau_explorer.engine.importing.drugs import DrugFiles
from macau_explorer.engine.importing.lines import Lines, describe_lines, gdsc_lines, has_scores
from macau_explorer.engine.importing.measures import LN_IC50
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.responses import as_matrix, read_responses
from macau_explorer.engine.importing.sheet import Inputs
from macau_explorer.engine.importing.tissues import with_sizes
from macau_explorer.engine.importing.wells.responses import fitted
from macau_explorer.engine.text import counted, some

# With fewer, lines cannot be compared at all.
FEWEST_LINES = 3


def read_screen(inputs: Inputs) -> Dataset:
    """The data set, as yet without a name or a title."""
    report, use_gdsc = inputs.report, inputs.options.gdsc
    if use_gdsc is False and not has_scores(inputs):
        raise UserError("Without GDSC, the lines' pathway scores or expression are needed.")
    use_gdsc = use_gdsc or not has_scores(inputs)
    drug_files = DrugFiles(inputs, self_contained=not use_gdsc)
    given = read_responses(inputs, drug_files.labels(), gdsc_lines if use_gdsc else None)
    observations = given.observations
    lines = describe_lines(
        inputs,
        given.lines,
        set(observations.line.unique()),
        given.tissues,
        use_gdsc=use_gdsc,
        need_scores=True,
    )
    measured = set(observations.drug[observations.line.isin(list(lines.ids))].unique())
    drugs = drug_files.describe(given.drugs, measured, given.targets, keep_unlisted=True)
    _refuse_lines_as_targets(drugs.features[TARGETS], given.lines, inputs)
    curves: dict[str, pd.DataFrame] = {}
    if "dose" in observations:
        observations, curves = fitted(observations, drugs.table, lines.table, lines.ids, inputs)
    response, repeated = as_matrix(observations, drugs.table.index, lines.ids)
    how = " on the log scale" if given.measure == LN_IC50 else ""
    report.tally("Responses", "repeated", f"Measured more than once, and averaged{how}", repeated)
    count = int(response.count().sum())

    scored = response.columns.intersection(lines.features[PATHWAYS].index)
    if len(scored) < FEWEST_LINES:
        raise UserError(
            f"The screen has {counted(len(scored), 'line')} with both responses and pathway scores, and at "
            f"least {FEWEST_LINES} are needed."
        )
    if len(scored) < SMALLEST_COHORT:
        text = f"With fewer than {SMALLEST_COHORT} lines the screen is not fitted alone. It can be pooled with others."
        report.say("Lines", "few lines", text, warning=True)
    if response.min(axis=None) == response.max(axis=None):
        raise UserError("Every response is the same, so there is nothing to fit.")
    shared = supported(drugs.features[TARGETS])
    if shared.empty:
        text = (
            "No two drugs share a target, so this screen alone has results for drugs, and none for targets."
        )
        report.say("Drugs", "no shared target", text)
    report.tally("Drugs", "supported", "Targets of at least two drugs, which results are given for", shared)
    report.summary = (
        f"{counted(len(response), 'drug')} on {response.shape[1]:,} lines, with {count:,} responses "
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
        tissues=_fitted_tissues(lines, scored, report),
        simulated=inputs.files[options.RESPONSE].name.startswith(options.SIMULATED_PREFIX),
        own_subtypes=_subtypes(lines, report),
        curves=curves,
    )


def _refuse_lines_as_targets(targets: pd.DataFrame, lines: rosters.Roster, inputs: Inputs) -> None:
    named = targets.columns.intersection([label for line in lines.values() for label in line.labels])
    if options.TARGETS in inputs.files and 2 * len(named) > max(targets.shape[1], FEWEST_LINES):
        raise UserError(
            f"The targets in {inputs.files[options.TARGETS].name} would be the screen's lines ({some(named, 3)}). "
            "Give the table or the sheet that has the targets, or none."
        )


def _fitted_tissues(lines: Lines, measured: pd.Index, report: Report) -> list[str]:
    sizes = lines.table.tissue[measured].value_counts()
    unlabelled, sizes = int(sizes.get("", 0)), sizes.drop("", errors="ignore")
    if sizes.empty:
        report.say("Tissues", "one cohort", "No line has a tissue label, so the screen is one cohort.")
        return []
    large = sizes[sizes >= SMALLEST_COHORT]
    fitted = large if lines.separate is None else large[large.index.isin(lines.separate)]
    report.tally("Tissues", "tissues", "Fitted one by one", with_sizes(fitted))
    text = f"With fewer than {SMALLEST_COHORT} lines, so not fitted alone"
    report.tally("Tissues", "small tissues", text, with_sizes(sizes.drop(large.index)), warning=True)
    report.tally(
        "Tissues", "unlabelled", "Lines with no tissue label, which form one group there", unlabelled
    )
    return sorted(fitted.index)


def _subtypes(lines: Lines, report: Report) -> pd.Series | None:
    if lines.subtypes is not None:
        sizes = lines.subtypes.value_counts().drop("", errors="ignore")
        report.tally("Tissues", "subtypes", "Subtypes, within which lines are compared", with_sizes(sizes))
    return lines.subtypes
