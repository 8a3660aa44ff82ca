"""Doses as people write them, in µM. The unit may be in a cell, in a column of units, in a header or in a title."""

import itertools
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells

VEHICLES = re.compile(
    r"(\d*(dmso|vehicle|veh|untreated|nodrug|neg(ative)?)(control|ctrl|only)?|control|ctrl)\d*"
)
_MICROMOLAR = {"pM": 1e-6, "nM": 1e-3, "µM": 1, "mM": 1e3, "M": 1e6}
_PREFIXES = {
    "p": "pM",
    "pico": "pM",
    "n": "nM",
    "nano": "nM",
    "u": "µM",
    "μ": "µM",
    "micro": "µM",
    "m": "mM",
    "milli": "mM",
    "": "M",
}
_MOLAR = rf"({'|'.join(_PREFIXES)})(?:m|molar|mol[/_ ]?l)"
_UNIT = re.compile(rf"(?<![^\W\d_]){_MOLAR}(?![^\W_])")
_MASS = re.compile(r"(?<![^\W\d_])[pnuμm]?g ?[/_] ?[muμ]?l\b")
_LOG = re.compile(r"(?<![a-z])(ln|log_?2|log)")
_BASES = {"ln": math.e, "log2": 2, "log": 10}
_DOSE = "(dose|dosage|conc|concentration)s?"
_HEADER = re.compile(
    rf"(ln|log\d*)?(drug|compound|cpd|final|treatment|inhibitor|agonist)?({_DOSE}(in)?(ln|log\d*)?({_MOLAR}|[pnuμm]?gml)?|{_MOLAR})"
)
_CELL = re.compile(
    rf"(?:(?:{_DOSE}|x)[_ ]?)?(?P<number>[-+−]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?)[_ ]?(?P<unit>{_MOLAR})?"
    r"(?:[-_ ]+\(?(?:rep|replicate|r)[_ ]?\d+\)?|_\d|:y\d+)?"
)
# In µM. A screen whose highest dose is outside these is in another unit.
_CREDIBLE = (1e-3, 1e6)


@dataclass(frozen=True)
class Scale:
    """What a header or a title says of the doses. `base` is that of their logarithm, or 0."""

    unit: str = ""
    base: float = 0


def is_header(header: str) -> bool:
    return bool(_HEADER.fullmatch(key(header))) and key(header) != "m"


def heads_doses(row: list[str]) -> bool:
    """Whether a row is the header of a table with doses in rows, which may be blank over replicates."""
    return len(set(filter(str.strip, row))) > 2 and any(is_header(cell) for cell in row[:2] if len(cell) > 2)


def is_dose(text: str) -> bool:
    return bool(_CELL.fullmatch(text.casefold()) or VEHICLES.fullmatch(key(text)))


def scale_of(header: str, titles: Iterable[list[str]], file: str) -> Scale:
    """`titles` are the rows above the header, whose word counts only where the header has none."""
    rows = list(titles)
    headings = [text for text in (header, *itertools.chain(*rows)) if text == header or is_header(text)]
    logs = [found[1].replace("_", "") for text in headings if (found := _LOG.search(text.casefold()))]
    about_doses = [" ".join(row) for row in rows if re.search(f"{_DOSE}|unit", " ".join(row).casefold())]
    units = _units_in([header], file) or _units_in([*headings, *about_doses], file)
    if len(units) > 1:
        raise UserError(
            f"{file} gives its doses in {' and in '.join(sorted(units))}. Put the unit beside each dose."
        )
    return Scale(min(units, default=""), _BASES[logs[0]] if logs else 0)


def _units_in(texts: Iterable[str], file: str) -> set[str]:
    # A unit may follow a word directly, as in ConcnM. After a number it is that of a stock or a single dose.
    folded = re.sub(rf"({_DOSE}|log\d*)(?={_MOLAR}\b)", r"\1 ", " ; ".join(texts).casefold())
    folded = re.sub(r"(?<![\w.])\d[\d.,]* ?[^\W\d_]+(/\w+)?", "", folded)
    _refuse_mass(folded, file)
    return {_PREFIXES[prefix] for prefix in _UNIT.findall(folded)}


def in_micromolar(
    texts: pd.Series,
    units: pd.Series | None,
    scale: Scale,
    *,
    decimal: str | None,
    place: Callable[[int], str],
) -> tuple[np.ndarray, list[str]]:
    """The doses, with 0 for vehicle and NaN for none, and the units that the file names. `texts` go by line number."""
    given = pd.DataFrame({"text": texts, "unit": "" if units is None else units})
    distinct = given.drop_duplicates()
    numbers, named = [], []
    for line, text, unit in distinct.itertuples():
        number, own = _parts(text, place(line))
        said = {scale.unit, own, _unit_in_column(unit, place(line))} - {""}
        if len(said) > 1 and number:
            raise UserError(
                f"{place(line)}: the dose is said to be in {' and in '.join(sorted(said))}. Keep one."
            )
        numbers.append(number)
        named.append(min(said, default=""))
    values = cells.Numbers(decimal).read(numbers, lambda at: place(distinct.index[at]))
    if (values < 0).any() and not scale.base:
        raise UserError(
            f"{place(distinct.index[values < 0][0])}: a dose is negative. If the doses are logs, say so in their "
            "header or in a title above it, as in “log10 dose (M)”."
        )
    values = scale.base**values if scale.base else values
    stated = sorted(set(named) - {""})
    if (bare := (np.array(named) == "") & (values > 0)).any() and set(stated) - {"µM"}:
        raise UserError(
            f"{place(distinct.index[bare][0])}: this dose has no unit, and others are in {stated[0]}."
        )
    values = values * [_MICROMOLAR[unit or "µM"] for unit in named]
    values[[bool(VEHICLES.fullmatch(key(text))) for text in distinct["text"]]] = 0
    if (values > 0).any() and not _CREDIBLE[0] <= np.nanmax(values) <= _CREDIBLE[1]:
        raise UserError(
            f"{place(distinct.index[np.nanargmax(values)])}: the highest dose would be {np.nanmax(values):.3g} µM. "
            "Give the doses' unit in their header or in a title above it, as in “dose (M)”."
        )
    # Rounded, so that 100 nM is the same dose as 0.1 µM.
    rounded = np.array([float(f"{value:.9g}") for value in values])
    return rounded[given.groupby(["text", "unit"], sort=False).ngroup().to_numpy()], stated


def _parts(text: str, place: str) -> tuple[str, str]:
    """A cell's number and its unit."""
    if cells.is_missing(text) or VEHICLES.fullmatch(key(text)):
        return "", ""
    _refuse_mass(text.casefold(), place)
    if not (found := _CELL.fullmatch(text.casefold())):
        raise UserError(f"{place}: “{text[:60]}” is not a dose, such as 0.1 or 100 nM.")
    return found["number"], _unit_in_column(found["unit"] or "", place)


def _unit_in_column(text: str, place: str) -> str:
    # Such a column may be about the values instead.
    if cells.is_missing(text) or key(text) in ("%", "percent", "rlu", "rfu", "od"):
        return ""
    _refuse_mass(text.casefold(), place)
    if not (found := _UNIT.fullmatch(text.casefold())):
        raise UserError(f"{place}: “{text[:60]}” is not one of the units {', '.join(_MICROMOLAR)}.")
    return _PREFIXES[found[1]]


def _refuse_mass(folded: str, place: str) -> None:
    if found := _MASS.search(folded):
        raise UserError(f"{place}: doses in {found[0]} need the drugs' molar masses. Convert them to µM.")
