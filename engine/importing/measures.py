"""The measures of response, and bringing each to a scale on which lower means more sensitive."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing.report import Report

LN_IC50 = "ln IC50 (µM)"
_LN_10 = math.log(10)
# From 1 pM to 1 M. Beyond that an IC50 is an artefact of curve fitting; GDSC's lie within it.
_LIMIT = 6 * _LN_10
_MOST_CAPPED = 0.4
_MICROMOLAR = {"pm": 1e-6, "nm": 1e-3, "um": 1, "mm": 1e3, "m": 1e6}


@dataclass(frozen=True)
class Measure:
    """A measure of response. It is stored as slope x value + offset, after taking the log of a concentration."""

    label: str
    headers: str
    stored: str = LN_IC50
    slope: float = 1
    offset: float = 0
    concentration: bool = False


MEASURES = {
    "ln_ic50_um": Measure(LN_IC50, "ln_ic50_um ln_ic50_μm ln_ic50"),
    "log10_ic50_um": Measure("log10 IC50 (µM)", "log10_ic50_um log10_ic50_μm", slope=_LN_10),
    "ic50_um": Measure("IC50 (µM)", "ic50_um ic50_μm", concentration=True),
    "ic50_nm": Measure("IC50 (nM)", "ic50_nm", offset=-3 * _LN_10, concentration=True),
    "pic50": Measure("pIC50", "pic50", slope=-_LN_10, offset=6 * _LN_10),
    "auc": Measure("AUC", "auc area_under_curve", stored="AUC"),
    "aac": Measure("AAC", "aac aac_recomputed", stored="negated AAC", slope=-1),
}
DOSE_HEADERS = "dose conc concentration dose_um conc_um concentration_um dose_nm conc_nm concentration_nm"
# Headers of a column of responses that do not say which measure it is.
UNSPECIFIC_HEADERS = "value response ic50 log_ic50 gi50 ec50"


def in_micromolar(values: np.ndarray, units: pd.Series, file: str) -> np.ndarray:
    """Convert concentrations that each have their own unit."""
    factors = units.str.casefold().str.replace("μ", "u").map(_MICROMOLAR).to_numpy(float)
    if (unknown := np.isnan(factors) & ~np.isnan(values)).any():
        raise UserError(
            f"{file}, line {units.index[unknown][0]}: “{units[unknown].iloc[0][:60]}” is not one of the units "
            "pM, nM, µM, mM and M."
        )
    return values * factors


def convert(values: pd.Series, drugs: pd.Series, measure: Measure, file: str, report: Report) -> pd.Series:
    direction = "Higher" if measure.slope < 0 else "Lower"
    kept_as = "" if measure.stored == measure.label else f", and stored as {measure.stored}"
    report.say(
        "Responses",
        "measure",
        f"Read as {measure.label}, from {values.min():.4g} to {values.max():.4g}{kept_as}. {direction} "
        "values in the file mean more sensitive, and a positive weight means sensitivity.",
    )
    negative = values < 0
    is_area = measure.stored != LN_IC50
    # No concentration is negative, though noise can make a few areas so.
    if (measure.concentration and negative.any()) or (is_area and negative.mean() > 0.1):
        raise UserError(
            f"{file} has {negative.sum():,} negative values, such as {values[negative].iloc[0]:.4g}, which "
            f"{measure.label} cannot be. They look like logs: if so, choose ln_ic50_um or log10_ic50_um."
        )
    if measure.concentration:
        report.tally("Responses", "zero", "Concentrations of 0, taken as missing", int((values == 0).sum()))
        values = np.log(values.where(values > 0))
    stored = measure.slope * values + measure.offset
    return _capped(stored, drugs, measure, file, report) if measure.stored == LN_IC50 else stored


def _capped(values: pd.Series, drugs: pd.Series, measure: Measure, file: str, report: Report) -> pd.Series:
    beyond = values.abs() > _LIMIT + 1e-9
    if beyond.sum() > _MOST_CAPPED * values.count():
        raise UserError(
            f"Read as {measure.label}, {beyond.sum() / values.count():.0%} of the values in {file} would be "
            "under 1 pM or over 1 M. They look like another measure or unit."
        )
    if not beyond.any():
        return values
    report.tally(
        "Responses",
        "capped",
        "IC50s under 1 pM or over 1 M, capped at the drug's lowest or highest value within that range",
        int(beyond.sum()),
        warning=True,
    )
    credible = values.mask(beyond).groupby(drugs)
    return values.clip(credible.transform("min").fillna(-_LIMIT), credible.transform("max").fillna(_LIMIT))
