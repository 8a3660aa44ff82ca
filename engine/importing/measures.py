"""The measures of response, what a header says of them, and a scale on which lower means more sensitive."""

import math
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing.report import Report

LN_IC50 = "ln IC50 (µM)"
_LN_10 = math.log(10)
# From 1 pM to 1 M. Beyond that an IC50 is an artefact of curve fitting; GDSC's lie within it.
_LIMIT = 6 * _LN_10
_MOST_CAPPED = 0.4
# No screen's typical IC50 is under 100 pM or over 100 mM.
_USUAL = (-4 * _LN_10, 5 * _LN_10)
_LOGS = {"ln": 1.0, "log10": _LN_10, "log2": math.log(2)}
# Each unit as a power of ten of 1 µM.
_POWERS = {"pM": -6, "nM": -3, "µM": 0, "mM": 3, "M": 6}
_UNIT = re.compile(
    r"(?<![a-z])(?:(?P<mass>[munp]?g ?[/_] ?[mu]?l)"
    r"|(?P<prefix>pico|nano|micro|milli|[pnum]|) ?(?:molar|mol(?:[/_ ]?l)?|m))(?![a-z])"
)
# What is left of µM by a program that cannot write µ. It is not mol/L.
_GARBLED_UNIT = re.compile(r"(?:[?\ufffd]+|\.\.\.|(?<![a-z])m_|b5\.|bc\.)m(?:ol)?(?![a-z])")
_AMOUNT = re.compile(r"(?<![a-z\d])\d[\d.,]* ?[a-z/]+")
_LONE_M = re.compile(r"(?<![a-z(\[])m(?![a-z])")
_PREFIXES = {"pico": "p", "nano": "n", "micro": "µ", "u": "µ", "milli": "m"}
_HALFWAY = re.compile(r"(?P<p>(?<![a-z])p)?(?:ic|ec|gi|gr|lc|ld|cc|ed)[ _]?50(?!\d)")
_OTHER_LEVEL = re.compile(r"(?<![a-z])(?:ic|ec|gi|lc|ld|ed)[ _]?(?!50)[1-9][05](?!\d)")
_KILLING = re.compile(r"inhibition|killing|death")
_LOG = re.compile(
    # R reads a leading minus as "X.".
    r"(?P<minus>^\W*-\W*|^x\.|(?<![a-z\d])-\(?|(?:neg(?:ative)?|minus)[ _.]*)?(?:(?<![a-z])|(?<=neg)|(?<=minus))"
    r"(?:(?P<natural>ln|log[ _]?e|natural[ _]log)|log[ _]?(?P<base>10|2)?|lg)(?![a-z])"
)
# Figures that are worked out from a measure, and units with a factor. Only the user knows what they are.
_DERIVED = re.compile(r"fold|(?<![a-z])(ratio|shift|delta|diff)|δ|z[-_ ]?score|10 ?[-^]+ ?\d|\de-\d")
_RECIPROCAL = re.compile(r"(?<!\d)1 ?/")
_AREAS = {
    "AUC": re.compile(r"(?<![a-z])auc(?![a-z])|area[ _.]?under"),
    "AAC": re.compile(r"(?<![a-z])(aac|aoc|dss)(?![a-z])|area[ _.]?(above|over)|act(ivity)?[ _.]?area"),
}


@dataclass(frozen=True)
class Measure:
    """A measure of response, or as much of one as a header tells.

    It is stored as slope x value + offset, after taking the log of a concentration. `log` is "log" where the
    base is not told.
    """

    quantity: str = "IC50"
    unit: str = ""
    log: str = ""
    negated: bool = False

    @property
    def label(self) -> str:
        if self == MEASURES["pic50"]:
            return "pIC50"
        unit = f" ({self.unit})" if self.unit else ""
        return f"{'−' * self.negated}{self.log} {self.quantity}{unit}".strip()

    @property
    def stored(self) -> str:
        return {"IC50": LN_IC50, "AUC": "AUC", "AAC": "negated AAC"}[self.quantity]

    @property
    def concentration(self) -> bool:
        return self.quantity == "IC50" and not self.log

    @property
    def slope(self) -> float:
        return _LOGS.get(self.log, 1.0) * (-1 if self.negated or self.quantity == "AAC" else 1)

    @property
    def offset(self) -> float:
        return _POWERS.get(self.unit, 0) * _LN_10

    @property
    def is_settled(self) -> bool:
        return self.quantity != "IC50" or (self.unit in _POWERS and self.log != "log")

    def admits(self, chosen: "Measure") -> bool:
        """Whether a column with this header could hold `chosen`. A bare "IC50" is often put over logs."""
        if self.quantity != chosen.quantity or self == Measure(self.quantity):
            return self.quantity == chosen.quantity
        logs_agree = self.log == chosen.log or (self.log == "log" and bool(chosen.log))
        return logs_agree and self.negated == chosen.negated and self.unit in ("", chosen.unit)


MEASURES = {
    "ln_ic50_um": Measure(unit="µM", log="ln"),
    "log10_ic50_um": Measure(unit="µM", log="log10"),
    "ic50_um": Measure(unit="µM"),
    "ic50_nm": Measure(unit="nM"),
    "ic50_m": Measure(unit="M"),
    "log10_ic50_m": Measure(unit="M", log="log10"),
    "pic50": Measure(unit="M", log="log10", negated=True),
    "auc": Measure("AUC"),
    "aac": Measure("AAC"),
}


def stated(header: str) -> Measure | None:
    """What a header says of the values under it. EC50, GI50 and their like count as IC50s."""
    text = _plain(header)
    if _DERIVED.search(text):
        return None
    if not (halfway := _HALFWAY.search(text)):
        return _stated_area(text)
    before, after = text[: halfway.start()], text[halfway.end() :]
    unit, log = unit_in(after) or unit_in(before), _LOG.search(f"{before} ic {after}")
    if halfway["p"]:
        return Measure(unit=unit or "M", log="log10", negated=True)
    inverted = bool(_RECIPROCAL.search(before))
    if not log:
        return None if inverted else Measure(unit=unit)
    base = "ln" if log["natural"] else f"log{log['base'] or ''}"
    return Measure(unit=unit, log=base, negated=bool(log["minus"]) != inverted)


def ruled_out(header: str) -> list[str]:
    """The measures that a header contradicts although it names none of them, as "% inhibition" does AUC."""
    text = _plain(header)
    if _OTHER_LEVEL.search(text):
        return list(MEASURES)
    return [name for name in MEASURES if name != "aac"] if _KILLING.search(text) else []


def _stated_area(text: str) -> Measure | None:
    areas = [area for area, pattern in _AREAS.items() if pattern.search(text)]
    # The area under a curve of inhibition is the area above one of viability.
    if len(areas) != 1 or re.search("inhib|kill|death|neg|minus", text):
        return None
    is_reversed = bool(re.match(r"\W*(1|100)? ?- ?\(?a", text))
    return Measure("AUC" if (areas == ["AUC"]) != is_reversed else "AAC")


def unit_in(text: str) -> str:
    """The unit of concentration that a text names, if any. A mass per volume stays as it is written."""
    if not (found := _UNIT.search(_GARBLED_UNIT.sub("", _plain(text)))):
        return ""
    return found["mass"] or f"{_PREFIXES.get(found['prefix'], found['prefix'])}M"


def unit_of_values(prose: str) -> str:
    """The unit that a title or a label gives the values. That of a dose, as in "up to 10 µM", is not it."""
    text = _HALFWAY.sub("ic50,", _plain(prose))
    return unit_in(_LONE_M.sub("", _AMOUNT.sub("", text)))


def in_micromolar(values: np.ndarray, units: pd.Series, file: str) -> np.ndarray:
    """Convert concentrations that each have their own unit. `values` has a row for each of `units`."""
    powers = units.map({text: _POWERS.get(unit_in(text), np.nan) for text in units.unique()}).to_numpy(float)
    if (unknown := np.isnan(powers) & ~np.isnan(values).all(axis=1)).any():
        raise UserError(
            f"{file}, line {units.index[unknown][0]}: “{units[unknown].iloc[0][:60]}” is not one of the units "
            "pM, nM, µM, mM and M."
        )
    return values * 10.0 ** powers[:, None]


def convert(
    values: pd.Series,
    drugs: pd.Series,
    measure: Measure,
    file: str,
    report: Report,
    *,
    overrule: bool = False,
) -> pd.Series:
    """`overrule` accepts IC50s of an unusual size."""
    finite = values[np.isfinite(values)]
    _refuse_placeholders(finite, measure, file, report)
    direction = "Higher" if measure.slope < 0 else "Lower"
    kept_as = "" if measure.stored == measure.label else f", and stored as {measure.stored}"
    report.say(
        "Responses",
        "measure",
        f"Read as {measure.label}, from {finite.min():.6g} to {finite.max():.6g}{kept_as}. {direction} "
        "values in the file mean more sensitive, and a positive weight means sensitivity.",
    )
    negative = finite[finite < 0]
    is_area = measure.stored != LN_IC50
    # No concentration is negative, though noise can make a few areas so.
    if (measure.concentration and len(negative)) or (is_area and len(negative) > 0.1 * len(finite)):
        raise UserError(
            f"{file} has {len(negative):,} negative values, such as {negative.iloc[0]:.4g}, which "
            f"{measure.label} cannot be. They look like logs: if so, choose ln_ic50_um, log10_ic50_um or log10_ic50_m."
        )
    if measure.log and 0 < finite.abs().max() < 0.01:
        raise UserError(
            f"No value in {file} reaches 0.01, so they are no logs. If they are in mol/L, choose ic50_m."
        )
    if measure.concentration:
        report.tally("Responses", "zero", "Concentrations of 0, taken as missing", int((values == 0).sum()))
        values = np.log(values.where(values > 0))
    stored = measure.slope * values + measure.offset
    # An infinite IC50 was never reached. The other end is the log of 0.
    meaningless = np.isinf(stored) if is_area else np.isneginf(stored)
    report.tally("Responses", "infinite", "Infinite values, taken as missing", int(meaningless.sum()))
    stored = stored.mask(meaningless)
    if is_area:
        return stored
    _check_size(stored[np.isfinite(stored)], measure, file, report, overrule=overrule)
    return _capped(stored, drugs, report)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub("[−–‐]", "-", folded.replace("μ", "u"))


def _refuse_placeholders(values: pd.Series, measure: Measure, file: str, report: Report) -> None:
    """Capped, -999 would pass for the drug's most sensitive line."""
    impossible = [-99, -999, -9999, *([999, 9999] if measure.log else [])]
    if marks := [f"{value:g}" for value in values[values.isin(impossible)].unique()]:
        report.offers.unreadable = marks
        raise OptionError(
            f"{file} has the value {marks[0]}, which {measure.label} cannot be. If it marks a missing value, say so",
            Option("missing", (marks[0],)),
            ".",
        )


def _check_size(values: pd.Series, measure: Measure, file: str, report: Report, *, overrule: bool) -> None:
    beyond = values.abs() > _LIMIT + 1e-9
    if beyond.sum() > _MOST_CAPPED * len(values):
        raise UserError(
            f"Read as {measure.label}, {beyond.mean():.0%} of the values in {file} would be "
            "under 1 pM or over 1 M. They look like another measure or unit."
        )
    if len(values) and not overrule and not _USUAL[0] < values.median() < _USUAL[1]:
        report.offers.stated = "the values look otherwise"
        report.offers.disputed += [name for name, known in MEASURES.items() if known == measure]
        raise OptionError(
            f"Read as {measure.label}, the typical IC50 in {file} would be {math.exp(values.median()):.2g} µM. The "
            "values look like another measure or unit. Choose that, or this one all the same",
            Option("overrule", (True,)),
            ".",
        )


def _capped(values: pd.Series, drugs: pd.Series, report: Report) -> pd.Series:
    beyond = values.abs() > _LIMIT + 1e-9
    if not beyond.any():
        return values
    report.tally(
        "Responses",
        "capped",
        "IC50s that are infinite, over 1 M or under 1 pM, capped at the drug's highest or lowest value within that",
        int(beyond.sum()),
        warning=True,
    )
    credible = values.mask(beyond).groupby(drugs)
    return values.clip(credible.transform("min").fillna(-_LIMIT), credible.transform("max").fillna(_LIMIT))
