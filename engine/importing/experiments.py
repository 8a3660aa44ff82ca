"""Screens whose rows do not name their lines outright: CTRPv2's experiments, and PRISM's unverified lines."""

import pandas as pd

from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells
from macau_explorer.engine.importing.options import EXPERIMENTS
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.rosters import LINE
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.text import some


def with_their_lines(notes: pd.DataFrame, file: str, inputs: Inputs) -> pd.DataFrame:
    """Add the line of each row's experiment."""
    if EXPERIMENTS not in inputs.files:
        raise OptionError(
            f"{file} has experiments in place of lines. Add the list of experiments, which in CTRPv2 is "
            "v20.meta.per_experiment.txt",
            Option("experiments"),
            ", and that of lines, v20.meta.per_cell_line.txt",
            Option("lines"),
            ".",
        )
    sheet = Sheet(inputs, EXPERIMENTS)
    for role, any_of in (("experiment", ["experiment"]), ("line", LINE.roles)):
        if not sheet.has(*any_of):
            raise sheet.lacks(role, f"the {role}s")
    # An experiment is listed once for each day on which it ran.
    listed = sheet.records()[0].drop_duplicates().set_index("experiment")
    sheet.note_unread()
    if not listed.index.is_unique:
        twice = listed.index[listed.index.duplicated()]
        raise UserError(f"{sheet.name} gives more than one line for the experiments {some(twice)}.")
    if absent := sorted(set(notes["experiment"].unique()) - {"", *listed.index}):
        raise UserError(f"{sheet.name} lacks {len(absent):,} of the experiments in {file}: {some(absent)}.")
    return notes.join(listed, on="experiment").fillna("")


def with_unverified_apart(notes: pd.DataFrame, report: Report) -> pd.DataFrame:
    """A line that failed STR profiling is not the line that it is named after, so it gets a name of its own."""
    failed = notes["verified"].str.casefold().isin(["false", "0", "no"])
    named = notes["line_id"].mask(
        notes["line_id"].isin(list(filter(cells.is_missing, notes["line_id"].unique())))
    )
    own = named.fillna(notes.get("unverified_id", "unknown")).str.removesuffix("_FAILED_STR") + "_FAILED_STR"
    text = "Failed STR profiling, so not taken for the lines that they are named after"
    report.tally("Lines", "failed STR", text, own[failed], warning=True)
    return notes.assign(**{role: notes[role].mask(failed, own) for role in LINE.roles if role in notes})
