"""All the curves of a screen, as the two tables that a data set keeps.

WELLS  a row for each well: drug, line, dose in µM (0 for vehicle), viability as a fraction
FITS   a row for each drug and line, in the same order:
       wells, doses, lowest, highest  how many wells and doses it has, and the ends of those, vehicle aside
       midpoint, slope, floor         the Hill curve
       error                          the root mean square distance of its wells from it
       area, area_from, area_to       the response that is stored, and the doses that it is taken between
       flag                           one of FLAGS, or ""

An empty drug in WELLS marks a vehicle well that serves every drug on its line.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from macau_explorer.engine.curves import areas, hill
from macau_explorer.engine.curves.hill import Hill
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.errors import UserError

WELLS, FITS = "wells", "fits"
FEWEST_DOSES = 3
_POOR_ERROR = 0.15
_LEAST_FALL = 0.15
FEW_DOSES, OUT_OF_RANGE, POOR, FLAT = "too few doses", "out of range", "poor fit", "flat"
# A curve has the first that applies.
FLAGS = {
    FEW_DOSES: f"Curves with under {FEWEST_DOSES} doses, not fitted and so missing",
    OUT_OF_RANGE: "Curves whose doses cover too little of their drug's range, so missing",
    POOR: f"Poor fits, with wells typically over {_POOR_ERROR:.0%} from the curve; their areas are kept",
    FLAT: f"Flat curves, which fall by under {_LEAST_FALL:.0%}; their areas are kept",
}
_PAIR = ["drug", "line"]


def fit_curves(wells: pd.DataFrame, progress: Callable[[float], None] = lambda _: None) -> pd.DataFrame:
    """The FITS of these WELLS. The order of the wells makes no difference."""
    treated = wells[wells["dose"] > 0].sort_values([*_PAIR, "dose", "viability"])
    fits = treated.groupby(_PAIR, sort=False)["dose"].agg(
        wells="size", doses="nunique", lowest="min", highest="max"
    )
    fits, ends = fits.reset_index(), np.cumsum(fits["wells"].to_numpy())
    x, viability = (
        np.split(values, ends)
        for values in (np.log(treated["dose"].to_numpy()), treated["viability"].to_numpy())
    )
    fitted = np.full((len(fits), 4), np.nan)
    for row in np.flatnonzero(fits["doses"] >= FEWEST_DOSES):
        curve = hill.fit(x[row], viability[row])
        fitted[row] = *curve, np.sqrt(np.mean((curve.at(x[row]) - viability[row]) ** 2))
        if row % 200 == 0:
            progress(row / len(fits))
    fits[[*Hill._fields, "error"]] = fitted
    fits[["area", "area_from", "area_to"]] = np.nan
    for _, own in fits.dropna(subset="slope").groupby("drug"):
        area, low, high = areas.shared_areas(curves_of(own), *log_ends(own))
        fits.loc[own.index, ["area", "area_from", "area_to"]] = np.stack(
            np.broadcast_arrays(area, np.exp(low), np.exp(high)), axis=1
        )
    first, last = map(curves_of(fits).at, log_ends(fits))
    applies = [
        fits["slope"].isna(),
        fits["area"].isna(),
        fits["error"] > _POOR_ERROR,
        first - last < _LEAST_FALL,
    ]
    return fits.assign(flag=np.select(applies, list(FLAGS), ""))


def curves_of(fits: pd.DataFrame) -> Hill:
    return Hill(*(fits[name].to_numpy() for name in Hill._fields))


def log_ends(fits: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return np.log(fits["lowest"].to_numpy()), np.log(fits["highest"].to_numpy())


def stored(dataset: Dataset, table: str) -> pd.DataFrame:
    if table not in dataset.curves:
        raise UserError(f"{dataset.title} was not imported from wells, so it has no curves.")
    return dataset.curves[table]


def wells_of(dataset: Dataset, fits: pd.DataFrame) -> list[pd.DataFrame]:
    """The wells of each of a few curves, with the vehicle wells that serve it."""
    wells = stored(dataset, WELLS)
    near = wells[wells["drug"].isin([*fits["drug"], ""]) & wells["line"].isin(fits["line"])]
    drugs, lines = near["drug"].to_numpy(str), near["line"].to_numpy(str)
    return [
        near[((drugs == drug) | (drugs == "")) & (lines == line)] for drug, line in fits[_PAIR].to_numpy()
    ]


def summary(dataset: Dataset, fits: pd.DataFrame) -> pd.DataFrame:
    """Some of its FITS, for people. An IC50 beyond the tested doses is given as the nearest of them, with a bound."""
    curves, (low, high) = curves_of(fits), log_ends(fits)
    half_way = curves.half_way()
    # A curve that does not level off within its doses says little about its EC50.
    has_midpoint = (low <= curves.midpoint) & (curves.midpoint <= high) & (fits["flag"] != FLAT)
    columns = {
        "drug": fits["drug"].map(dataset.drug_labels),
        "line": fits["line"].map(dataset.line_labels),
        "area": fits["area"],
        "ic50_bound": np.select([half_way > high, half_way < low], [">", "<"], ""),
        "ic50_um": np.clip(np.exp(half_way), fits["lowest"], fits["highest"]),
        "flag": fits["flag"],
        "ec50_um": np.exp(fits["midpoint"]).where(has_midpoint),
        "hill_slope": fits["slope"].where(has_midpoint),
        "viability_at_highest": curves.at(high),
        "rmse": fits["error"],
        "wells": fits["wells"],
        "doses": fits["doses"],
        **{f"{name}_um": fits[name] for name in ("lowest", "highest", "area_from", "area_to")},
        "drug_id": fits["drug"],
        "line_id": fits["line"],
    }
    return pd.DataFrame(columns, fits.index)
