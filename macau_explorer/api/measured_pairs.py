"""The function that ranks measured combinations. It needs no fit."""

from typing import Literal

import pandas as pd

from macau_explorer.api.arguments import Names, Screen, name_of, names, with_shared_options
from macau_explorer.api.work import ProgressOption, working
from macau_explorer.engine.data.combination_screens import naming_note
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.synergy.selection import MeasuredSpec, Selection

_TABLES = {
    "pairs": Selection.pair_table,
    "lines": Selection.line_table,
    "markers": Selection.marker_table,
    "screens": lambda selection: selection.screen_table().reset_index(),
}


@with_shared_options
def combinations(
    dataset: str | Screen, tissue: str = "all", *, screen: str | Screen = "", drug: str = "", target: str = "",
    table: Literal["pairs", "lines", "markers", "screens"] = "pairs", merge: Names = (), mutation: str = "",
    wild_type: bool = False, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """The pairs that a screen measured, the surest synergy first: `synergy`, from `low` to `high`, over `lines`.

    tissue: A tissue id, or "all".
    screen: A combination screen. By default, the one that says most about this choice; the notes name it.
    drug: Keep the pairs with this drug.
    target: Keep the pairs that hit this target. With `drug`, its partner must.
    table: "pairs" is the ranking, and "lines" has each measurement. "markers" has the pathways and mutations that
        are `found` to go with synergy, and otherwise the best of each. "screens" has the screens' agreement.
    """
    with working(progress) as work:
        if table not in _TABLES:
            raise UserError(f"“table” must be one of: {', '.join(_TABLES)}.")
        spec = MeasuredSpec(
            dataset=name_of(dataset, work), tissue=tissue, screen=name_of(screen, work), drug=drug, target=target,
            merge=names(merge), mutation=mutation, wild_type=wild_type,
        )  # fmt: skip
        selection = spec.selection()
        chosen = selection.measured.screen
        if selection.pairs.empty:
            # It refuses a tissue that does not exist, and names those that do.
            select_lines(spec)
            others = [name for name, other in spec.selections().items() if len(other.pairs)]
            raise UserError(
                f"{chosen.title} has no such pair in {spec.cohort_label()}. "
                + (f"These screens have: {', '.join(others)}." if others else "Nor has any other screen.")
            )
        work.note(f"The scores are {chosen.title}'s, as {chosen.measure}. Higher is more synergistic.")
        if naming := naming_note(chosen):
            work.note(naming)
        if chosen.simulated:
            work.note("These data are simulated.")
        found = work.read(_TABLES[table], selection).reset_index(drop=True)
        return work.annotated(
            found, screen=selection.screen, measure=chosen.measure, simulated=chosen.simulated
        )
