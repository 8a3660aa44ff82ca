"""What the evidence for a target and a feature comes to, in a few plain grades."""

import enum
from collections.abc import Sequence

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER
from macau_explorer.engine.evidence import checks
from macau_explorer.engine.evidence.cells import Evidence, evidence_for
from macau_explorer.engine.evidence.differences import Z_95
from macau_explorer.engine.evidence.regression import p_value
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.fitting.spec import FitSpec

STRONG_BELOW = 0.01
# A tissue agrees with a find across tissues if its own estimate lies this many standard errors on the same side.
# A small tissue's errors are wide, so it also agrees if its slope is at least as steep.
AGREES_BEYOND = 1
_MOST_MUTATIONS_HELD = 5


class Grade(enum.StrEnum):
    STRONG = "strong"
    MODERATE = "moderate"
    ONE_COMPOUND = "one compound"
    ACROSS = "holds across tissues"
    SHADOWED = "cannot be told apart"
    SUBTYPE = "only a subtype"
    NONE = "no evidence"


def everywhere(spec: FitSpec) -> FitSpec | None:
    """The same cohort over all tissues, if that is a wider one. A subtype belongs to its own tissue."""
    if spec.tissue == PAN_CANCER or spec.line_features == SUBTYPES or len(spec.data().tissues) < 2:
        return None
    return spec.fit_spec(tissue=PAN_CANCER, merge=())


def agreeing(spec: FitSpec, effect: str = "total", *, shadowed: bool = False) -> np.ndarray:
    """Of the cohort's cells, those that it agrees with and that are found, or else shadowed, across tissues."""
    here = evidence_for(spec, effect)
    if (wider := everywhere(spec)) is None:
        return np.zeros(here.z.shape, bool)
    return agrees(here, evidence_for(wider, effect), shadowed=shadowed)


def agrees(here: Evidence, across: Evidence, *, shadowed: bool = False) -> np.ndarray:
    """As `agreeing`, for the two tests themselves."""
    direction = across.as_in(
        here, np.where(across.shadowed if shadowed else across.found, np.sign(across.plain), 0)
    )
    as_steep = here.slopes * direction >= abs(across.as_in(here, across.slopes))
    return np.asarray((here.plain * direction >= AGREES_BEYOND) | (as_steep & (here.plain * direction > 0)))


def grade_cells(spec: FitSpec, effect: str = "total") -> pd.DataFrame:
    """A row for each tested target and feature, the surest first: target, feature, effect, low, high, p, q, grade."""
    here = evidence_for(spec, effect)
    rows, columns = np.nonzero(np.isfinite(here.z))
    cells = grade(spec, effect, rows, columns).assign(target=[here.study.targets[row] for row in rows])
    table = cells.explode("target").sort_values("p", kind="stable", ignore_index=True)
    return table[["target", "feature", "effect", "low", "high", "p", "q", "grade"]]


def grade(spec: FitSpec, effect: str, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    """A row for each of these cells. Those that are found have the columns of `checks` too."""
    here, at = evidence_for(spec, effect), (rows, columns)
    slopes, margins = here.slopes[at], Z_95 * here.errors[at]
    cells = pd.DataFrame(
        {
            "feature": here.study.features.columns[columns], "effect": slopes, "low": slopes - margins,
            "high": slopes + margins, "z": here.z[at], "p": p_value(here.z[at]), "q": here.q_values[at],
        }
    )  # fmt: skip
    found = np.flatnonzero(here.found[at])
    for check in (checks.by_screen, checks.by_compound):
        cells = cells.join(check(here, rows[found], columns[found]).set_axis(found))
    robust = cells["z_without_it"] >= checks.SHOWS
    conditions = {
        Grade.STRONG: (cells["q"] < STRONG_BELOW) & robust & is_replicated(cells),
        Grade.MODERATE: robust,
        Grade.ONE_COMPOUND: here.found[at],
        Grade.ACROSS: agreeing(spec, effect)[at],
        Grade.SHADOWED: (here.shadowed | agreeing(spec, effect, shadowed=True))[at],
    }
    grades = np.select(list(conditions.values()), list(map(str, conditions)), str(Grade.NONE)).astype(object)
    if (grades == Grade.NONE).any() and _has_subtypes(here):
        between = evidence_for(spec, effect, within_subtype=False)
        only_between = (between.as_in(here, between.found) == 1) & (abs(here.plain) < Z_95)
        grades[(grades == Grade.NONE) & only_between[at]] = str(Grade.SUBTYPE)
    return cells.assign(grade=grades)


def is_replicated(screens: pd.DataFrame) -> pd.Series:
    """For rows of `checks.by_screen`: two screens show it if two can test it, and none shows the opposite."""
    return (screens["screens_for"] >= screens["screens"].clip(upper=2)) & (screens["screens_against"] == 0)


def genotype(spec: FitSpec, row: int, column: int) -> tuple[Sequence[str], bool]:
    """The mutations that are found for a cell's target, here or across tissues, and whether it holds beside them."""
    here, dataset = evidence_for(spec), spec.data()
    if spec.line_features == MUTATIONS or MUTATIONS not in dataset.line_features:
        return [], True
    target = here.study.targets[row][0]
    strengths: list[tuple[float, str]] = []
    for cohort in filter(None, (spec, everywhere(spec))):
        mutations = evidence_for(cohort.fit_spec(line_features=MUTATIONS))
        if (own := mutations.groups.get(target)) is not None:
            passing = mutations.found[own] | mutations.shadowed[own]
            strengths += zip(
                -abs(mutations.plain[own, passing]), mutations.study.features.columns[passing], strict=True
            )
    ranked = list(dict.fromkeys(name for _, name in sorted(strengths)))
    carriers = dataset.line_features[MUTATIONS][ranked].reindex(here.study.features.index)
    held = carriers.loc[:, carriers.nunique() > 1].iloc[:, :_MOST_MUTATIONS_HELD]
    if held.columns.empty:
        return [], True
    z = checks.beyond(here.study, row, column, held) * np.sign(here.plain[row, column])
    return held.columns.tolist(), bool(z >= Z_95)


def _has_subtypes(evidence: Evidence) -> bool:
    tissues = evidence.study.dataset.lines.tissue[evidence.study.features.index]
    return len(evidence.study.regression.strata.sizes) > tissues.nunique()
