"""The text of a cell as a label or as a number."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from macau_explorer.engine.errors import Option, OptionError, UserError

MISSING = frozenset({
    "", "na", "n/a", "n.a.", "nd", "n/d", "n.d.", "nt", "nan", "null", "\\n", "none", "missing", "-", "--",
    "–", "—", ".", "?", "not determined", "not tested", "not available", "unstable", "interrupted",
    "not converged", "no fit", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
})  # fmt: skip
_INFINITE = {
    f"{sign}{word}": float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")
}
_FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
# The inverse of the guard in engine.tables.
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
# Prism puts a ~ before a value that is ill determined. A spread, an interval or a footnote's mark may follow.
_NUMBER = re.compile(
    r"(?P<bound>[<>≤≥]=?)? ?(?P<about>[~≈] ?)?(?P<sign>[-+]?)(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.,])?)"
    r"(?P<power>e[-+]?\d+)?(?: ?%)?[*†‡]{0,4}"
    r"(?P<spread> ?(?:±|\+/?-) ?\d[\d.,]*(?:e[-+]?\d+)?%?| [(\[][-–±\d.,; eto+]+[)\]])?[*†‡]{0,4}"
)
_QUALIFIER = re.compile(r"[~≈±(\[*†‡]|\+/?-")
_GROUPED = r"[1-9]\d{0,2}(?:[%s' ]\d{3})+"
_READINGS = {
    "point": re.compile(rf"(?P<whole>\d*|{_GROUPED % ','})(?:\.(?P<part>\d*))?"),
    "comma": re.compile(rf"(?P<whole>\d*|{_GROUPED % '.'})(?:,(?P<part>\d*))?"),
}
_COMMONLY_MISSING = pa.array(["", "NA", "NULL", "\\N"])
_MOST_KEPT = 2000
_MOST_NAMED = 30


def label(cell: str) -> str:
    """The text of a cell, without the characters and spaces that a spreadsheet does not show."""
    text = _GUARD.sub("", unicodedata.normalize("NFC", cell)).translate(_FULL_WIDTH)
    return " ".join(_INVISIBLE.sub("", text).split())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_folded(cell)))


def is_missing(cell: str) -> bool:
    return _folded(cell) in MISSING


def is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell) or _folded(cell) in _INFINITE


class Numbers:
    """Reads blocks of cells, and counts those that were bounds, had a spread or were marked as missing.

    `flags` also accepts yes, no, true and false. `missing` are the user's own marks.
    """

    def __init__(self, decimal: str | None, *, flags: bool = False, missing: Iterable[str] = ()) -> None:
        self._decimal = decimal
        self._words = {**dict.fromkeys(MISSING, math.nan), **_INFINITE, **(_FLAGS if flags else {})}
        self._own_marks = set(map(_folded, missing))
        self.keeps_infinite = False
        self.censored = self.qualified = self.marked_missing = 0
        # For each text that is no number: where it first is, and how often.
        self.unreadable: dict[str, tuple[str, int]] = {}
        self._unreadable_cells = 0

    def accepts(self, cell: str) -> bool:
        return is_number(cell) or not math.isnan(self._words.get(_folded(cell), math.nan))

    def is_missing(self, cell: str) -> bool:
        return is_missing(cell) or _folded(cell) in self._own_marks

    def read(self, cells: Sequence[str], where: Callable[[int], str]) -> np.ndarray:
        """`where` says where a cell is in the file, for a refusal."""
        values = self.gather(cells, where)
        self.refuse_unreadable()
        return values

    def gather(self, cells: Sequence[str], where: Callable[[int], str]) -> np.ndarray:
        """As `read`, but what is no number is kept for `refuse_unreadable`, so that all are reported at once."""
        texts = pa.array(cells, pa.string())
        values = self._read_plain(texts) if self._decimal != "comma" and not self._own_marks else None
        if values is None:
            values = self._read_any(texts, where)
        if not self.keeps_infinite:
            values = np.where(np.isfinite(values), values, np.nan)
        blank = pc.sum(pc.equal(pc.utf8_trim_whitespace(texts), "")).as_py() or 0
        self.marked_missing += int(np.isnan(values).sum()) - blank
        return values

    def refuse_unreadable(self) -> None:
        if not self.unreadable:
            return
        named = [
            f"{place}: “{text[:60]}”" + (f" ({count:,} times)" if count > 1 else "")
            for text, (place, count) in list(self.unreadable.items())[:_MOST_NAMED]
        ]
        others = self._unreadable_cells - sum(
            count for _, count in list(self.unreadable.values())[:_MOST_NAMED]
        )
        lead = (
            "This cell is not a number"
            if self._unreadable_cells == 1
            else (f"{self._unreadable_cells:,} cells are not numbers")
        )
        raise OptionError(
            f"{lead}. {'; '.join(named)}{f'; and {others:,} more' if others else ''}. Say which texts mean that a "
            "value is missing",
            Option("missing", (next(iter(self.unreadable))[:60],)),
            ", or correct each, or leave the cell empty.",
            unnamed=Option("column"),
        )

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
        values, counts = np.full(len(distinct), np.nan), np.bincount(codes)
        for code, reading in enumerate(readings):
            possible = set(reading.values())
            if len(possible) > 1:
                possible = {reading[mark] for mark in marks or reading}
            if len(possible) > 1:
                raise _ambiguous(where(int(np.argmax(codes == code))), distinct[code], possible)
            if possible:
                values[code] = possible.pop()
                continue
            self._unreadable_cells += int(counts[code])
            if (text := label(distinct[code])) in self.unreadable or len(self.unreadable) < _MOST_KEPT:
                place, count = self.unreadable.get(text) or (where(int(np.argmax(codes == code))), 0)
                self.unreadable[text] = (place, count + int(counts[code]))
        read = ~np.isnan(values)
        self.censored += int(counts[read & [text.startswith(tuple("<>≤≥")) for text in folded]].sum())
        self.qualified += int(counts[read & [bool(_QUALIFIER.search(text)) for text in folded]].sum())
        return values[codes]

    def _readings(self, text: str) -> dict[str, float]:
        """The cell's value under each decimal mark that makes sense of it."""
        if text in self._own_marks or text in self._words:
            return dict.fromkeys(_READINGS, math.nan if text in self._own_marks else self._words[text])
        # A column of decimals has the mark -999 as -999.0.
        if re.sub(r"[.,]0{1,2}$", "", text) in self._own_marks:
            return dict.fromkeys(_READINGS, math.nan)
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


def _ambiguous(place: str, cell: str, possible: set[float]) -> UserError:
    return OptionError(
        f"{place}: “{cell}” could be {min(possible):g} or {max(possible):g}. "
        "Say whether the decimal mark is a point or a comma",
        Option("decimal"),
        ".",
    )


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _folded(cell: str) -> str:
    return label(cell).casefold().replace("−", "-").replace("’", "'")
