"""Telling replicates, which are averaged, from conditions and statistics, which never are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from macau_explorer.engine.errors import Option, OptionError
from macau_explorer.engine.importing import cells, layouts, measures
from macau_explorer.engine.importing.sheet import Sheet
from macau_explorer.engine.text import some

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STATISTICS = frozenset({
    "sd", "se", "sem", "std", "stdev", "stderr", "error", "err", "deviation", "variance", "cv", "ci", "lower",
    "upper", "rmse", "pvalue", "zscore", "fold", "ratio",
})  # fmt: skip
# These number the repeats of an experiment, unless their cells name conditions.
_RUNS = frozenset({"plate", "run", "batch", "experiment", "exp", "expt", "block"})
# What may differ between replicates without making them different things.
_BOOKKEEPING = _RUNS | {
    "rep", "reps", "replicate", "repeat", "biorep", "techrep", "well", "date", "barcode", "n", "no", "number",
    "row", "col", "column", "index", "unnamed", "comment", "comments", "note", "notes", "operator", "passage",
    "qc", "flag", "slope", "hill", "r", "emax", "top", "bottom",
}  # fmt: skip
_CONDITIONS = frozenset({
    "time", "timepoint", "h", "hr", "hrs", "hour", "hours", "day", "days", "duration", "dose", "conc",
    "concentration", "condition", "medium", "media", "serum", "oxygen", "treatment", "assay", "method", "schedule",
})  # fmt: skip
_DURATION = re.compile(r"(?<![a-z\d])\d+ ?(h|hrs?|hours?|days?)(?![a-z\d])", re.IGNORECASE)
_REPLICATE = re.compile(
    r"[-_ .(]*(?<![a-z])rep(?:licate)?[-_ .#]*(\d{1,2}|[a-h])(?![a-z\d])\)?", re.IGNORECASE
)
_NUMBERED = re.compile(r"(?:^|[_ .(#]+)(?:(?:r|n|exp|run)[_ .=]?)?(\d)\)?(?= ?\([^()]*\)$|$)", re.IGNORECASE)
_FEW_VALUES = 10
_MOST_OFFERED = 200


def is_statistic(header: str) -> bool:
    return not _STATISTICS.isdisjoint(_words(header))


def is_condition(header: str) -> bool:
    return not _CONDITIONS.isdisjoint(_words(header))


def is_bookkeeping(header: str) -> bool:
    return bool(words := _words(header)) and words <= _BOOKKEEPING | {"id", "name", "biological", "technical"}


def marked_stems(names: Iterable[str]) -> list[str]:
    """The names without "rep 2", or the ".1" that R and pandas put after a name that they have had."""
    stems = [_REPLICATE.sub("", name) or name for name in names]
    present = set(stems)
    bare = (re.sub(r"(?<=[^\W\d])(.*)\.[1-9]$", r"\1", stem) for stem in stems)
    return [short if short in present else stem for short, stem in zip(bare, stems, strict=True)]


def numbered_stems(names: Sequence[str]) -> list[str] | None:
    """The names without their numbers, if all are numbered from 1 and most have a second: A_1, A_2, B_1, B_2."""
    numbers = defaultdict(set)
    for name in names:
        if not (found := _REPLICATE.search(name) or _NUMBERED.search(name)) or not found[1].isdecimal():
            return None
        numbers[name[: found.start()] + name[found.end() :]].add(int(found[1]))
    in_order = all(own == set(range(1, len(own) + 1)) for own in numbers.values())
    if not in_order or sum(map(len, numbers.values())) < 1.5 * len(numbers):
        return None
    return [(_REPLICATE if _REPLICATE.search(name) else _NUMBERED).sub("", name, count=1) for name in names]


def are_replicates(headers: Sequence[str]) -> bool:
    """Whether these columns of a long table hold one thing, measured several times."""
    if len(set(marked_stems(headers))) == 1 or all(map(_REPLICATE.fullmatch, headers)):
        return True
    stems = set(numbered_stems(headers) or ())
    if len(stems) != 1:
        return False
    (stem,) = stems
    last = set(_WORD.findall(stem.casefold())[-1:])
    known = measures.stated(stem) or stem.casefold() in ("", "value", "response", "score", "synergy")
    return bool(known) and last.isdisjoint(_CONDITIONS)


def check_repeats(sheet: Sheet, keys: pd.DataFrame, columns: Iterable[int]) -> None:
    """Ask about the first of `columns` that tells rows with the same `keys` apart. Both go by line number."""
    suspects = [
        position
        for position in columns
        for header in [sheet.header[position]]
        if not (is_bookkeeping(header) or is_statistic(header) or measures.stated(header))
        or _words(header) <= _RUNS
    ]
    if (
        sheet.layout is not layouts.PLAIN
        or not suspects
        or not (repeated := keys.duplicated(keep=False)).any()
    ):
        return
    keys = keys[repeated]
    groups = keys.groupby(list(keys), sort=False, observed=True).ngroup()
    for position, texts in sheet.texts(suspects).loc[keys.index].items():
        if is_bookkeeping(sheet.header[position]) and not any(map(_names_a_condition, texts.unique())):
            continue
        # A column with another value on most rows is an outcome or a serial number.
        varied = texts.nunique() > max(_FEW_VALUES, len(texts) / 2) and not is_condition(
            sheet.header[position]
        )
        if not varied and (texts.groupby(groups).nunique() > 1).any():
            raise ask_about(sheet, position, texts, "has rows that would be averaged, but they differ")


def check_blocks(sheet: Sheet, titles: Iterable[str], replicates: bool | None) -> None:
    """Ask before averaging blocks of a table that have titles of their own, such as "24 h" and "72 h"."""
    telling = [
        title
        for title in titles
        if _DURATION.search(title) or not is_bookkeeping(_REPLICATE.sub(" rep", title))
    ]
    if telling and not replicates:
        raise OptionError(
            f"{sheet.name} repeats its drugs and lines in blocks with titles such as “{telling[0][:60]}”. Give "
            "each block a sheet or a file of its own or, if they are replicates to be averaged, say so",
            Option("replicates", (True,)),
            ".",
        )


def ask_about(sheet: Sheet, position: int, texts: pd.Series, trouble: str) -> OptionError:
    header, values = sheet.header[position], sorted(texts.unique())[:_MOST_OFFERED]
    sheet.report.offers.conditions[header] = values
    return OptionError(
        f"{sheet.name} {trouble} in the column “{header}”: {some((value or 'empty' for value in values), 6)}. "
        "Choose the rows to use",
        Option("where", (values[0],), keys=(header,)),
        " or, if it makes no difference, ignore the column",
        Option("ignore", (header,)),
        ".",
    )


def _names_a_condition(cell: str) -> bool:
    """Unlike "2", "B" or "Exp 2"."""
    is_a_word = len(cell.strip()) > 3 and not re.search(r"\d", cell) and not cells.is_missing(cell)
    return bool(_DURATION.search(cell)) or (is_a_word and _words(cell).isdisjoint(_BOOKKEEPING))


def _words(header: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(cells.label(header))}
