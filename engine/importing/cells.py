"""The text of a cell as a label or as a number."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from macau_explorer.engine.errors import Option, OptionError, UserError

MISSING = frozenset({
    "", "na", "n/a", "n.a.", "nd", "n/d", "n.d.", "nt", "nan", "null", "\\n", "none", "missing", "-", "--",
    "–", "—", ".", "?", "not determined", "not tested", "not available", "inf", "+inf", "-inf", "infinity",
    "-infinity", "∞", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
})  # fmt: skip
_FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
# The inverse of the guard in engine.tables.
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
_NUMBER = re.compile(
    r"(?P<bound>[<>≤≥]=?)? ?(?P<sign>[-+]?)(?P<digits>[.,]?\d[\d.,' ]*)(?P<power>e[-+]?\d+)?%?"
)
_GROUPED = r"[1-9]\d{0,2}(?:[%s' ]\d{3})+"
_READINGS = {
    "point": re.compile(rf"(?P<whole>\d*|{_GROUPED % ','})(?:\.(?P<part>\d*))?"),
    "comma": re.compile(rf"(?P<whole>\d*|{_GROUPED % '.'})(?:,(?P<part>\d*))?"),
}
_COMMONLY_MISSING = pa.array(["", "NA", "NULL", "\\N"])


def label(cell: str) -> str:
    """The text of a cell, without the characters and spaces that a spreadsheet does not show."""
    text = _GUARD.sub("", unicodedata.normalize("NFC", cell)).translate(_FULL_WIDTH)
    return " ".join(_INVISIBLE.sub("", text).split())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_folded(cell)))


def is_missing(cell: str) -> bool:
    return _folded(cell) in MISSING


def is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


class Numbers:
    """Reads blocks of cells, and counts those that were bounds or were marked as missing.

    `flags` also accepts yes, no, true and false.
    """

    def __init__(self, decimal: str | None, *, flags: bool = False) -> None:
        self._decimal = decimal
        self._flags = _FLAGS if flags else {}
        self.censored = 0
        self.marked_missing = 0

    def accepts(self, cell: str) -> bool:
        return is_number(cell) or _folded(cell) in self._flags

    def read(self, cells: Sequence[str], where: Callable[[int], str]) -> np.ndarray:
        """`where` says where a cell is in the file, for a refusal."""
        texts = pa.array(cells, pa.string())
        values = self._read_plain(texts) if self._decimal != "comma" else None
        if values is None:
            values = self._read_any(texts, where)
        values = np.where(np.isfinite(values), values, np.nan)
        blank = pc.sum(pc.equal(pc.utf8_trim_whitespace(texts), "")).as_py() or 0
        self.marked_missing += int(np.isnan(values).sum()) - blank
        return values

    def _read_plain(self, texts: pa.Array) -> np.ndarray | None:
        try:
            known = pc.if_else(pc.is_in(texts, _COMMONLY_MISSING), None, texts)
            return np.asarray(known.cast(pa.float64()).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            return None

    def _read_any(self, texts: pa.Array, where: Callable[[int], str]) -> np.ndarray:
        encoded = texts.dictionary_encode()
        codes, distinct = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
        folded = [_folded(text) for text in distinct]
        readings = [self._readings(text) for text in folded]
        marks = {self._decimal} if self._decimal else _marks_in_use(folded, readings)
        values = np.empty(len(distinct))
        for code, reading in enumerate(readings):
            possible = set(reading.values())
            if len(possible) > 1:
                possible = {reading[mark] for mark in marks or reading}
            if len(possible) != 1:
                raise _unreadable(where(int(np.argmax(codes == code))), distinct[code], possible)
            values[code] = possible.pop()
        self.censored += int(np.array([text.startswith(tuple("<>≤≥")) for text in folded])[codes].sum())
        return values[codes]

    def _readings(self, text: str) -> dict[str, float]:
        """The cell's value under each decimal mark that makes sense of it."""
        if text in MISSING or text in self._flags:
            return dict.fromkeys(_READINGS, self._flags.get(text, math.nan))
        if not (number := _NUMBER.fullmatch(text)):
            return {}
        return {
            mark: float(
                f"{number['sign']}0{_digits(parts['whole'])}.{parts['part'] or 0}{number['power'] or ''}"
            )
            for mark, pattern in _READINGS.items()
            if (parts := pattern.fullmatch(number["digits"]))
        }


def _marks_in_use(texts: list[str], readings: list[dict[str, float]]) -> set[str]:
    """The decimal marks that other cells prove, which settle whether 1,234 is about one or a thousand."""
    proven = {mark for reading in readings if len(reading) == 1 for mark in reading}
    if not proven and not any("," in text for text in texts):
        return {"point"}
    return proven


def _unreadable(place: str, cell: str, possible: set[float]) -> UserError:
    if possible:
        return OptionError(
            f"{place}: “{cell}” could be {min(possible):g} or {max(possible):g}. "
            "Say whether the decimal mark is a point or a comma",
            Option("decimal"),
            ".",
        )
    return OptionError(
        f"{place}: “{label(cell)[:60]}” is not a number. Correct it, or leave the cell empty.",
        unnamed=Option("column"),
    )


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _folded(cell: str) -> str:
    return label(cell).casefold().replace("−", "-").replace("’", "'")
