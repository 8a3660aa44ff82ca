"""Choices that another choice has made impossible, such as a line that the cohort has lost.

A page checks them before it uses them. The router resets such a choice, names it, and draws the page again.
"""

import functools
from collections.abc import Callable, Container, Sequence
from typing import Any

import pandas as pd

from macau_explorer.components.links import link
from macau_explorer.components.views import FitView, View, default_tissue
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, SMALLEST_COHORT, tissue_label
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import is_large_enough, select_lines
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.spec import FitSpec


class StaleChoice(UserError):
    """`changes` take it out of the view. `instead` is the label and the link of a near choice that works."""

    def __init__(self, reason: str, changes: dict[str, Any], instead: tuple[str, str] | None = None) -> None:
        super().__init__(reason)
        self.changes, self.instead = changes, instead


def check_offered(view: View, option: str, offered: Container[str], reason: Callable[[str], str]) -> None:
    """The option holds one name or several. `reason` says why a name is not on offer."""
    chosen = getattr(view, option)
    names = chosen if isinstance(chosen, tuple) else [chosen]
    if stale := [name for name in names if name and name not in offered]:
        kept = tuple(name for name in names if name not in stale)
        raise StaleChoice(" ".join(map(reason, stale[:5])), {option: kept or None})


def check_cohort(view: FitView) -> None:
    """The data set must have the tissue, and the model must be able to fit the cohort."""
    dataset = view.data()
    if view.tissue != PAN_CANCER and view.tissue not in dataset.lines.tissue.unique():
        known = ", ".join(map(tissue_label, dataset.tissues)) or "all lines as one cohort"
        reason = f"{dataset.title} has no tissue “{tissue_label(view.tissue)}”. It has: {known}."
        raise StaleChoice(reason, {"tissue": default_tissue(dataset), "merge": None})
    if view.model.fits_tissues_together and len(dataset.tissues) < 2:
        raise StaleChoice(
            f"“{view.model.label}” needs two tissues, which {dataset.title} lacks.", {"model": None}
        )
    if view.model.fits_tissues_together and (view.merge or view.mutation):
        reason = f"“{view.model.label}” fits whole tissues, so it cannot fit {view.cohort_label()}."
        raise StaleChoice(reason, {"merge": None, "mutation": None, "wild_type": None})


def check_screen(view: Any) -> None:
    """For a view with the option `screen`."""
    if view.screen and not library.offers(view.screen, view.data()):
        reason = f"There is no combination screen “{view.screen}” for {view.data().title}."
        raise StaleChoice(reason, {"screen": None})


def check_targets(view: FitView, *options: str) -> None:
    dataset = view.data()
    for option in options:
        check_offered(
            view,
            option,
            dataset.supported_features(view.drug_features),
            lambda target: f"{dataset.title} has no target called “{target}” that two drugs share.",
        )


def check_pathways(view: FitView, fit: Fit, *options: str) -> None:
    def reason(pathway: str) -> str:
        if pathway in view.data().features("line", view.line_features).columns:
            return f"{pathway} is too rare, or too constant, to be fitted in {fit.spec.cohort_label()}."
        return f"The {view.line_features} of {view.data().title} do not include “{pathway}”."

    for option in options:
        check_offered(view, option, fit.pathways, reason)


def lines_of(cohorts: Sequence[FitSpec]) -> pd.Index:
    return functools.reduce(pd.Index.union, map(select_lines, cohorts))


def check_line(view: FitView, cohorts: Sequence[FitSpec]) -> None:
    """For a view with the option `line`."""
    names = view.data().line_labels
    check_offered(
        view,
        "line",
        lines_of(cohorts),
        lambda line: f"{names.get(line, line)} is not among the lines of {cohorts[0].cohort_label()}.",
    )


def check_narrowing(view: FitView, path: str) -> None:
    """A mutation must leave enough lines to fit. `path` is that of the view's page."""
    if not view.mutation or is_large_enough(view):
        return
    others = view.changed(wild_type=not view.wild_type)
    raise StaleChoice(
        f"{view.cohort_label()} has {len(select_lines(view))} of the {SMALLEST_COHORT} lines that a fit needs.",
        {"mutation": None, "wild_type": None},
        (others.cohort_label(), link(path, others)) if is_large_enough(others) else None,
    )
