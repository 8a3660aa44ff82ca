"""What the value of a well is, and how it becomes a fraction of the vehicle's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing.report import Report

SIGNAL = "signal"
# Vehicle wells that are further than this from 100%, and further than chance, show what 100% really is.
_VEHICLE_SLACK = 0.1
# Where the least affected tenth of the wells must begin, as a fraction.
_CREDIBLE_TOP = (0.15, 2.5)
_RISING_CORRELATION = 0.2


@dataclass(frozen=True)
class Reading:
    """Viability is slope x value + offset. `columns` finds its column by the key of a header, `settles` by its text."""

    label: str
    columns: str
    settles: str
    slope: float = 1
    offset: float = 0


_VIABILITY = "viab|surviv|control|ctrl|dmso|vehicle"
_PERCENT = "(?=.*(%|percent|pct))"
READINGS = {
    "viability_percent": Reading("Wells: viability (%)", _VIABILITY, f"{_PERCENT}.*({_VIABILITY})", 0.01),
    "viability_fraction": Reading("Wells: viability (fraction)", _VIABILITY, f"(?=.*frac).*({_VIABILITY})"),
    "inhibition_percent": Reading("Wells: inhibition (%)", "inhibition", f"{_PERCENT}.*inhibition", -0.01, 1),
    SIGNAL: Reading("Wells: raw signal", "signal|lumin|fluor|absorb|intensity|rlu|rfu|raw|count", "$^"),
}


def settled_by(headers: Iterable[str]) -> str | None:
    named = {
        name
        for name, reading in READINGS.items()
        for header in headers
        if re.match(reading.settles, header.casefold())
    }
    return named.pop() if len(named) == 1 else None


def as_fractions(wells: pd.DataFrame, measure: str, file: str, report: Report) -> pd.Series:
    """`wells` has drug, line, dose, value, plate and replicate. A vehicle well that drugs share has no drug."""
    reading = READINGS[measure]
    wells = wells.assign(value=reading.slope * wells["value"] + reading.offset)
    _check_direction(wells, measure, file)
    if measure == SIGNAL:
        return wells["value"] / _signal_of_vehicle(wells, file)
    _check_scale(wells["value"], measure, file)
    vehicle = _vehicle(wells, by_replicate=False)
    distance = (vehicle["mean"] - 1).abs()
    is_off = (
        (distance > _VEHICLE_SLACK) & (distance > 4 * vehicle["error"]) & (vehicle["mean"] > _CREDIBLE_TOP[0])
    )
    report.tally(
        "Responses",
        "rescaled",
        "Lines whose vehicle wells are clearly not at 100%, so that their wells are divided by those",
        wells["line"][is_off].unique().tolist(),
        warning=True,
    )
    return wells["value"] / vehicle["mean"].where(is_off, 1)


def _signal_of_vehicle(wells: pd.DataFrame, file: str) -> pd.Series:
    signal = _vehicle(wells, by_replicate=True)["mean"]
    if not (signal > 0).all():
        first = wells[~(signal > 0)].iloc[0]
        plate = f" on plate {first['plate']}" if first["plate"] else ""
        raise UserError(
            f"{file} has no vehicle well with a signal for {first['line']}{plate}. A raw signal is divided by that of "
            "wells with a dose of 0, or with the drug DMSO."
        )
    return signal


def _vehicle(wells: pd.DataFrame, *, by_replicate: bool) -> pd.DataFrame:
    """For each well, the mean of the vehicle wells that are most like it, and its standard error."""
    groupings = [["drug", "line"], ["line"]]
    if wells["plate"].ne("").any():
        groupings = [["plate", "line"]]
    elif by_replicate:
        groupings = [["replicate", "drug", "line"], ["drug", "line"], ["replicate", "line"], ["line"]]
    values = wells["value"].where(wells["dose"] == 0)
    found = pd.DataFrame(np.nan, wells.index, ["mean", "error"])
    for columns in groupings if values.count() else []:
        groups = values.groupby([wells[column] for column in columns])
        spread = np.sqrt(groups.var().mean()) if groups.count().max() > 1 else values.std()
        found = found.fillna(
            pd.DataFrame(
                {
                    "mean": groups.transform("mean"),
                    "error": spread / np.sqrt(groups.transform("count").where(lambda count: count > 0)),
                }
            )
        )
    return found


def _check_direction(wells: pd.DataFrame, measure: str, file: str) -> None:
    treated = wells[wells["dose"] > 0]
    both = pd.DataFrame({"x": np.log(treated["dose"]), "y": treated["value"]})
    within = both - both.groupby([treated["drug"], treated["line"]]).transform("mean")
    if (within["x"] @ within["y"]) > _RISING_CORRELATION * np.sqrt((within**2).sum().prod()):
        other = "viability_percent" if READINGS[measure].slope < 0 else "inhibition_percent"
        raise OptionError(
            f"Read as {measure}, viability in {file} would rise with the dose. Choose another measure",
            Option("measure", (other,)),
            ".",
        )


def _check_scale(viability: pd.Series, measure: str, file: str) -> None:
    top, is_inhibition = viability.quantile(0.9), READINGS[measure].slope < 0
    if is_inhibition and viability.between(0.98, 1.02).all():
        raise UserError(f"No inhibition in {file} is over 2%. If these are fractions, multiply them by 100.")
    if not _CREDIBLE_TOP[0] <= top <= _CREDIBLE_TOP[1]:
        others = tuple(name for name in READINGS if name != measure)
        raise OptionError(
            f"Read as {measure}, the least affected wells of {file} would be {top:,.1%} viable. Choose another measure",
            Option("measure", others),
            ".",
        )
