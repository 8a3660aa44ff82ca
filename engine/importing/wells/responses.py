"""From a screen's wells to its curves, and to the matrix of their areas that is stored as its responses."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from macau_explorer.engine.curves import table
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import limits
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.sheet import Inputs

_MOST_CURVES = 500_000


def fitted(
    wells: pd.DataFrame, drugs: pd.DataFrame, lines: pd.DataFrame, line_ids: Mapping[str, str], inputs: Inputs
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Each curve's drug, line and area, under the file's own ids, and the tables of curves under the final ones.

    Curves are fitted once lines are matched, so that two spellings of a line make one curve.
    """
    wells = wells.assign(
        drug=wells["drug"].astype(str), line=wells["line"].astype(str).map(line_ids)
    ).dropna()
    wells = wells[wells["drug"].isin([*drugs.index, ""])].sort_values(list(wells), ignore_index=True)
    limits.check(len(wells[["drug", "line"]].drop_duplicates()), _MOST_CURVES, "The screen", "curves")
    if wells[wells["dose"] > 0].groupby(["drug", "line"])["dose"].nunique().lt(table.FEWEST_DOSES).all():
        raise UserError(
            f"No drug has {table.FEWEST_DOSES} doses on a line, so no curve can be fitted. For a screen at a single "
            "dose, ignore the column of doses and import the viabilities as AUCs: in both, lower is more sensitive."
        )
    fits = table.fit_curves(wells, inputs.progress)
    _report(wells, fits, fits["drug"].map(drugs["name"]), fits["line"].map(lines["name"]), inputs.report)
    as_given = {final: given for given, final in line_ids.items()}
    areas = pd.DataFrame({"drug": fits["drug"], "line": fits["line"].map(as_given), "value": fits["area"]})
    return areas.dropna().astype({"drug": "category", "line": "category"}), {
        table.WELLS: wells,
        table.FITS: fits,
    }


def _report(
    wells: pd.DataFrame, fits: pd.DataFrame, drugs: pd.Series, lines: pd.Series, report: Report
) -> None:
    report.say(
        "Responses",
        "curves",
        f"{fits['slope'].count():,} curves were fitted to {len(wells):,} wells, of which "
        f"{(wells['dose'] == 0).sum():,} are vehicle. Each is stored as its area (AUC): the mean viability over the "
        "doses that the drug's lines share. Lower is more sensitive, and a positive weight means sensitivity.",
    )
    never = table.curves_of(fits).half_way() > np.log(fits["highest"])
    report.tally(
        "Responses",
        "no ic50",
        "Curves that never reach 50%, which have an area but no IC50",
        int(never.sum()),
    )
    ends = fits.dropna(subset="slope").groupby(drugs)[["lowest", "highest", "area_from", "area_to"]]
    uneven = ends.first()[(ends.max() > 1.1 * ends.min()).any(axis=1)]
    report.tally(
        "Responses",
        "shared doses",
        "Drugs whose lines had different doses, with the range that their areas are taken over",
        (f"{drug} ({row.area_from:.3g} to {row.area_to:.3g} µM)" for drug, row in uneven.iterrows()),
    )
    for flag, text in table.FLAGS.items():
        report.tally(
            "Responses",
            flag,
            text,
            (drugs + " on " + lines)[fits["flag"] == flag].tolist(),
            warning=flag != table.FLAT,
        )
