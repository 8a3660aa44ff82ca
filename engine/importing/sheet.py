"""A file in its role: which column is which, and its contents as records or as a matrix."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, layouts, limits
from macau_explorer.engine.importing.opening import open_table
from macau_explorer.engine.importing.options import COMBINATIONS, EXPRESSION, RESPONSE, Options, Source
from macau_explorer.engine.importing.report import FileReading, Report
from macau_explorer.engine.importing.table import Row
from macau_explorer.engine.text import some

_BLOCK_CELLS = 300_000
_MOST_HEADINGS_OFFERED = 200
# The roles that can name a matrix's rows, the best first.
_NAMING = ("gene", "gene_id", "drug_id", "drug", "line_id", "cosmic_id", "line")


@dataclass(frozen=True)
class Inputs:
    """All that one import works from, and the report that it fills in."""

    files: Mapping[str, Source]
    options: Options
    report: Report = field(default_factory=Report)
    progress: Callable[[float], None] = lambda _: None

    def kinds(self, prefix: str) -> list[str]:
        return sorted(role.removeprefix(prefix) for role in self.files if role.startswith(prefix))


class Sheet:
    """One file of an import. `kind` says which aliases its columns go by, and defaults to the file's role."""

    def __init__(self, inputs: Inputs, role: str, kind: str | None = None) -> None:
        source, self._options, self.report = inputs.files[role], inputs.options, inputs.report
        self.name = source.name
        self.reading = FileReading(role=role, name=source.name)
        inputs.report.files.append(self.reading)
        sizes = [file.path.stat().st_size for file in inputs.files.values() if file.path.is_file()]
        self.table = open_table(
            source,
            self.reading,
            self._options.sheets.get(role),
            inputs.report,
            # The largest file takes nearly all of the time.
            lambda share: inputs.progress(0.95 * share * source.path.stat().st_size / max(sizes)),
        )
        self.header = list(self.table.header)
        self.layout = layouts.recognise(kind or role, self.header)
        self.numbers = cells.Numbers(
            self._options.decimal, flags=role not in (RESPONSE, EXPRESSION), missing=self._options.missing
        )
        self.reading.layout, self.reading.header = self.layout.title, self.header[:_MOST_HEADINGS_OFFERED]
        wanted = self._options.where if role in (RESPONSE, COMBINATIONS, EXPRESSION) else {}
        keys = list(map(key, self.header))
        only = [self.layout.only] if self.layout.only else []
        # The value that marks the rows to use, by column.
        self._only = {
            keys.index(key(name)): value for name, value in [*only, *wanted.items()] if key(name) in keys
        }
        self._ignored = set(map(key, self._options.ignore))
        passed = (heading for heading in self.header if heading and key(heading) in self._ignored)
        self.report.tally("Files", "ignored", f"Columns of {self.name}, ignored as asked", passed)
        self._positions: dict[str, list[int]] = {}
        for position, heading in enumerate(self.header):
            if key(heading) not in self._ignored:
                self._positions.setdefault(key(heading), []).append(position)
        self.roles: dict[str, int] = {}
        self._runners_up: set[int] = set()
        self._read_as_values: set[int] = set()
        self._assign_roles(layouts.ALIASES[kind or role])

    def find(self, headings: str) -> list[int]:
        """The positions of those of the space-separated headings that are there."""
        return [position for name in headings.split() for position in self._positions.get(key(name), ())]

    def assign(self, role: str, position: int) -> None:
        repeated = self.header[position] and self.header.count(self.header[position]) > 1
        if repeated and role != layouts.TARGETS_ROLE:
            raise UserError(f"{self.name} has several columns called “{self.header[position]}”. Keep one.")
        self.roles[role] = position
        if role in self.reading.columns:
            self.reading.columns[role] = self.header[position]

    def release(self, role: str) -> None:
        if self.roles.pop(role, None) is not None:
            self.reading.columns[role] = ""

    def name_column(self, position: int, heading: str) -> None:
        self._positions[""].remove(position)
        self._positions.setdefault(key(heading), []).append(position)
        self.header[position] = heading

    def set_aside(self, positions: Iterable[int], reason: str) -> None:
        """Leave these columns out of a matrix."""
        aside = list(positions)
        self._runners_up.update(aside)
        self._tally_once(
            "set aside", f"Columns of {self.name} that are {reason}", [self.header[p] for p in aside]
        )

    def unnamed(self) -> list[int]:
        """The columns that have numbers and no heading."""
        blank = self._positions.get("", ())
        return [p for p in blank if any(self.numbers.accepts(row[p]) for row in self.table.sample)]

    def unread(self) -> list[int]:
        """The named columns that have no role, and were not read as values."""
        return [position for position in self._spare() if position not in self._read_as_values]

    def note_unread(self) -> None:
        unread = sorted({*self.unread(), *self._runners_up} - {*self.roles.values()})
        self._tally_once(
            "unread columns", f"Columns of {self.name}, not used", [self.header[p] for p in unread]
        )

    def texts(self, positions: Sequence[int]) -> pd.DataFrame:
        """These columns by line number, with "" for whatever marks a gap. It reads the file once more."""
        read = functools.cache(lambda cell: "" if cells.is_missing(cell) else cells.label(cell))
        rows = (
            {line: [read(row[p]) for p in positions] for line, row in self._wanted_rows()}
            if positions
            else {}
        )
        return pd.DataFrame(list(rows.values()), list(rows), list(positions), dtype=str)

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def column_option(self, role: str) -> Option:
        return Option("column", ("HEADER",), keys=(self.reading.role, role))

    def lacks(self, role: str, what: str) -> OptionError:
        return OptionError(
            f"Which column of {self.name} has {what}? Its columns are: {some(filter(None, self.header), 12)}. "
            "Choose one",
            self.column_option(role),
            f", or call it “{role}”.",
        )

    def spare(self, *, numeric: bool) -> list[int]:
        """The named columns that have no role and hold numbers (or nothing), or else hold text."""
        return [position for position, is_numeric in self._spare().items() if is_numeric == numeric]

    def records(
        self, values: Sequence[int] = (), keep: Callable[[list[str]], object] = lambda _: True
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The text of the columns that have a role, by line number, and the numbers in the columns `values`."""
        return self._read(values, keep, np.float64)

    def row_names(self) -> int:
        """The column that names a matrix's rows."""
        for role in _NAMING:
            if role in self.roles:
                return self.roles[role]
        heeded = (p for p, heading in enumerate(self.header) if key(heading) not in self._ignored)
        used = (p for p in heeded if any(row[p].strip() for row in self.table.sample))
        first = next(used, 0)
        if any(
            "." in row[first].removesuffix(".0") and cells.is_number(row[first]) for row in self.table.sample
        ):
            return next((p for p in used if not self._is_numeric(p)), first)
        return first

    def headings(self) -> dict[int, str]:
        """The names of a matrix's columns, by position."""
        names, pattern = self.row_names(), self.layout.heading
        headings = {
            position: self.header[position] for position in self.spare(numeric=True) if position != names
        }
        if pattern:
            return {
                position: found[1]
                for position, text in headings.items()
                if (found := pattern.fullmatch(text))
            }
        return headings

    def matrix(
        self,
        *,
        keep_row: Callable[[str], object] | None = None,
        keep_column: Callable[[str], object] | None = None,
        dtype: type = np.float64,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The matrix, whose names may repeat, and the text that its rows have in the columns with a role."""
        self.roles["name"] = names = self.row_names()
        headings = self.headings()
        if not headings:
            raise OptionError(
                f"{self.name} has no columns of numbers beside its names. Its header was taken to be: "
                f"{some(filter(None, self.header), 8)}.",
                unnamed=Option("column"),
            )
        kept = {position: name for position, name in headings.items() if not keep_column or keep_column(name)}
        notes, values = self._read(
            list(kept), lambda row: not keep_row or keep_row(cells.label(row[names])), dtype
        )
        self.require_names(notes["name"] != "", values)
        named = (notes["name"] != "").to_numpy()
        if not named.all():
            notes, values = notes[named], values[named]
        index = pd.Index(notes.pop("name").to_numpy(), dtype=str)
        return pd.DataFrame(values, index, pd.Index(list(kept.values()), dtype=str), copy=False), notes

    def require_names(self, named: pd.Series, values: np.ndarray) -> None:
        for line, row in zip(named.index[~named], values[~named.to_numpy()], strict=True):
            if np.isfinite(row).any():
                raise UserError(
                    f"{self.table.place(line)} has values, but a name is missing. If cells are merged, "
                    "unmerge them and repeat the name on every row."
                )

    def rows_are(self, one: str, other: str, *, as_rows: float, as_columns: float, hint: bool | None) -> bool:
        """Whether the rows are `one` rather than `other`.

        The user's choice goes first. Next come `as_rows` and `as_columns`, which say how much the labels of each
        axis look like `one`. If they are close, `hint` decides: it is what the corner cell says about the rows.
        """
        self.reading.row_choices = [one, other]
        chosen = self._options.rows.get(self.reading.role)
        if chosen is None and max(as_rows, as_columns) > 2 * min(as_rows, as_columns):
            chosen = one if as_rows > as_columns else other
        elif chosen is None and (hint is not None or not as_rows):
            chosen = other if hint is False else one
        if chosen not in (one, other):
            raise OptionError(
                f"Are the rows of {self.name} {one} or {other}? Say which",
                Option("rows", (one, other), keys=(self.reading.role,)),
                ".",
            )
        self.reading.rows = chosen
        return chosen == one

    def unused_text(self) -> list[str]:
        """The columns that a matrix has beside its names and numbers."""
        names = self.row_names()
        return [self.header[position] for position in self.spare(numeric=False) if position != names]

    def note_unused(self) -> None:
        if self.layout is layouts.PLAIN:
            self.report.tally(
                "Files", "text columns", f"Columns of text in {self.name}, not used", self.unused_text()
            )
            unnamed = [f"column {p + 1}" for p in self.unnamed() if p > self.row_names()]
            self._tally_once("unnamed columns", f"Columns of {self.name} with no heading, not used", unnamed)

    def _assign_roles(self, aliases: layouts.Aliases) -> None:
        chosen = self._options.columns.get(self.reading.role, {})
        self.reading.columns = dict.fromkeys(aliases, "")
        for role, heading in chosen.items():
            if role not in aliases:
                raise UserError(f"“{role}” is no role for a column of {self.name}: {', '.join(aliases)} are.")
            if heading and key(heading) not in self._positions:
                raise UserError(f"{self.name} has no column “{heading}”. It has: {some(self.header, 12)}.")
            if heading:
                exact = heading in self.header
                self.assign(role, self.header.index(heading) if exact else self._positions[key(heading)][0])
        for role, headings in {**aliases, **self.layout.columns}.items():
            free = [position for position in self.find(headings) if position not in self.roles.values()]
            if free and role not in chosen:
                self.assign(role, free[0])
                # A second column of ids, such as Entrez beside Ensembl, is no column of values.
                self._runners_up.update(free[1:])
        if (
            layouts.TARGETS_ROLE in aliases
            and layouts.TARGETS_ROLE not in chosen
            and self.layout is layouts.PLAIN
        ):
            self._assign_more_targets(aliases[layouts.TARGETS_ROLE])

    def _assign_more_targets(self, aliases: str) -> None:
        """Such as "target 2". Those of 0 and 1 belong to a numeric table."""
        named = [
            p
            for name, found in self._positions.items()
            if layouts.TARGET_HEADING.fullmatch(name)
            for p in found
        ]
        for position in sorted({*named, *self.find(aliases)} - {*self.roles.values()}):
            if not all(cells.is_value(row[position]) for row in self.table.sample) or self.has(
                layouts.TARGETS_ROLE
            ):
                role = layouts.TARGETS_ROLE + (f"_{position}" if self.has(layouts.TARGETS_ROLE) else "")
                self.roles[role] = position
                shown = self.reading.columns[layouts.TARGETS_ROLE]
                self.reading.columns[layouts.TARGETS_ROLE] = "”, “".join(
                    filter(None, [shown, self.header[position]])
                )

    def _spare(self) -> dict[int, bool]:
        taken = {*self.roles.values(), *self._runners_up, *self._only}
        free = sorted(p for name, found in self._positions.items() if name for p in found if p not in taken)
        return {position: self._numeric[position] for position in free}

    @functools.cached_property
    def _numeric(self) -> list[bool]:
        return [self._is_numeric(position) for position in range(len(self.header))]

    def _is_numeric(self, position: int) -> bool:
        column = [row[position] for row in self.table.sample]
        return any(map(self.numbers.accepts, column)) or all(map(self.numbers.is_missing, column))

    def _wanted_rows(self) -> Iterator[Row]:
        if not self._only:
            yield from self.table.rows()
            return
        spell = functools.cache(
            lambda cell: "" if cells.is_missing(cell) else cells.label(cell).casefold().removesuffix(".0")
        )
        skipped = 0
        for line, row in self.table.rows():
            if all(spell(row[position]) == spell(wanted) for position, wanted in self._only.items()):
                yield line, row
            else:
                skipped += 1
        reasons = " or ".join(
            f"{self.header[p]} is not {wanted or 'empty'}" for p, wanted in self._only.items()
        )
        self._tally_once("filtered", f"Rows of {self.name} left out because {reasons}", skipped)

    def _read(
        self, values: Sequence[int], keep: Callable[[list[str]], object], dtype: type
    ) -> tuple[pd.DataFrame, np.ndarray]:
        label = functools.cache(cells.label)
        texts: dict[str, list[str]] = {
            role: [] for role in self.roles if role not in ("value", "score", "weight")
        }
        # In a cell of targets, each may have a line of its own.
        listing = functools.cache(lambda cell: cells.label("; ".join(cell.strip().splitlines())))
        text_columns = [
            (self.roles[role], column, listing if role.startswith(layouts.TARGETS_ROLE) else label)
            for role, column in texts.items()
        ]
        pick = operator.itemgetter(*values) if len(values) > 1 else lambda row: [row[p] for p in values]
        lines: list[int] = []
        block: list[str] = []
        # Grown in place, where joining blocks at the end would need the memory twice.
        numbers = bytearray()

        def convert() -> None:
            first = len(lines) - len(block) // len(values)
            where = lambda at: self.table.place(lines[first + at // len(values)], values[at % len(values)])  # noqa: E731
            with np.errstate(over="ignore"):
                numbers.extend(self.numbers.gather(block, where).astype(dtype).data)
            block.clear()
            limits.check(len(lines) * len(values), limits.KEPT_VALUES, self.name, "values to keep")

        for line, row in self._wanted_rows():
            if keep(row):
                lines.append(line)
                for position, column, read in text_columns:
                    column.append(read(row[position]))
                block.extend(pick(row))
                if len(block) >= _BLOCK_CELLS:
                    convert()
        if block:
            convert()
        self._read_as_values.update(values)
        self.report.offers.unreadable = list(self.numbers.unreadable)
        self.numbers.refuse_unreadable()
        self._tally_once("summary rows", f"Summary rows of {self.name}, not used", list(self.table.summaries))
        matrix: np.ndarray = np.frombuffer(numbers, dtype).reshape(len(lines), len(values))
        return pd.DataFrame(texts, index=lines, dtype=str), matrix

    def _tally_once(self, code: str, text: str, what: int | list[str]) -> None:
        if all(finding.text != text for finding in self.report.findings):
            self.report.tally("Files", code, text, what)
