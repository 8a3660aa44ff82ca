"""What the functions accept, and how that becomes the engine's names and specs."""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

import pandas as pd

from macau_explorer.api.work import Work
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, CombinationScreen, Dataset, Samples
from macau_explorer.engine.data.progeny import with_usual_names
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import check_fittable, fittable
from macau_explorer.engine.fitting.spec import FitSpec

EACH_TISSUE = "each"
ModelName = Literal["tissue", "joint"]
# One name, or several.
Names = str | Sequence[str]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_SHARED_OPTIONS = {
    "dataset": '"gdsc", the simulated "demo", an imported name, or what `import_screen` returned.',
    "tissue": 'A tissue id, "all" for one pan-cancer fit, or "each" for every tissue in one table.',
    "model": '"tissue" fits each tissue alone, as the papers do. "joint" fits all of them together.',
    "within": '"subtype" compares only lines of one subtype, so that differences between subtypes do not pass for '
    'effects. "tissue" is as in the papers.',
    "line_features": '"pathways", "mutations", "expression", or another imported kind.',
    "drug_features": '"targets", or another imported kind.',
    "merge": "Other tissues to add to the cohort.",
    "mutation": 'Keep only the lines with this mutation, such as "KRAS_mut".',
    "wild_type": "Keep the lines without the mutation instead.",
    "seed": "The same seed gives the same numbers.",
    "chains": "How many Gibbs chains to run, a multiple of 16.",
    "sweeps": "The length of each chain. The first 40% are burn-in. Joint fits and the default null need fewer.",
    "progress": "True shows bars and notes, False nothing. A function is given a title and the share done.",
}


@dataclass(frozen=True)
class Screen:
    """An imported screen. Pass it wherever a function takes the name of one.

    `report` has what the import understood, a finding to a row.
    """

    summary: str
    report: pd.DataFrame = field(repr=False)
    _data: Dataset | CombinationScreen = field(repr=False)

    @property
    def data(self) -> Any:
        """A copy of its tables, such as `data.response`, `data.targets` and `data.pathways`."""
        return copied(self._data)


def copied(stored: Any) -> Any:
    """Results are kept under the hash of the tables, so a caller must never be able to change those."""

    def copy(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {kind: copy(table) for kind, table in value.items()}
        # pandas copies the values too, once either side is written to.
        return value.copy(deep=False) if isinstance(value, pd.DataFrame | pd.Series) else value

    return replace(stored, **{part.name: copy(getattr(stored, part.name)) for part in fields(stored)})


def with_shared_options(function: _Function) -> _Function:
    """Add to a function's documentation the options that it shares with others, so each is described once."""
    documentation = f"{(function.__doc__ or '').rstrip()}\n"
    for name, text in _SHARED_OPTIONS.items():
        has_its_own = re.search(rf"^ *(\w+, )*{name}(, \w+)*:", documentation, re.MULTILINE)
        if name in function.__annotations__ and not has_its_own:
            documentation += f"    {name}: {text}\n"
    function.__doc__ = documentation
    return function


def unstored_name() -> str:
    """The colon keeps it apart from every name in the library."""
    return f"unstored:{secrets.token_hex(6)}"


def names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def name_of(given: object, work: Work) -> str:
    """What the library knows it by. A table is taken to be the pathway scores of samples."""
    if isinstance(given, str | None):
        return given or ""
    if isinstance(given, Screen):
        data = given._data
        shelf: library.Shelf[Any] = library.DATASETS if isinstance(data, Dataset) else library.COMBINATIONS
        return data.name if shelf.has(data.name) else shelf.hold(data)
    if not isinstance(given, pd.DataFrame):
        raise UserError("Give a name, or what `import_screen` or `score` returned.")
    texts = given.select_dtypes(exclude="number").columns
    by_sample = given.set_index(texts[0]) if len(texts) and given.index.dtype.kind in "iu" else given
    scores = with_usual_names(by_sample.select_dtypes("number").rename(index=str, columns=str))
    if scores.index.has_duplicates:
        raise UserError(f"The sample “{scores.index[scores.index.duplicated()][0]}” has more than one row.")
    samples = Samples(unstored_name(), "your samples", scores, "Their scores are taken as they were given.")
    work.held.append(samples)
    return library.SAMPLES.hold(samples)


def cohorts(work: Work, arguments: Mapping[str, Any]) -> list[FitSpec]:
    """The cohorts that a function's arguments name, checked before anything is computed."""
    if not isinstance(arguments["dataset"], str | Screen):
        raise UserError("`dataset` takes a name, or what `import_screen` makes of your tables.")
    options = {name: value for name, value in arguments.items() if name in FitSpec.model_fields}
    spec = FitSpec(
        **options | {"dataset": name_of(options["dataset"], work), "merge": names(options.get("merge", ()))}
    )
    if spec.merge and spec.tissue in (EACH_TISSUE, PAN_CANCER):
        raise UserError(f"Tissues are merged with one tissue, not with {spec.tissue}.")
    if spec.tissue != EACH_TISSUE:
        check_fittable(spec)
        return [spec]
    kept = fittable(spec.each_tissue())
    for tissue in spec.each_tissue():
        if tissue not in kept:
            work.note(f"Left out, as too small to fit: {tissue.cohort_label()}.")
    return kept
