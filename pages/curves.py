"""Curves: the dose-response fits of a screen that was imported from wells."""

from typing import Any, Self

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, controls
from macau_explorer.components.elements import actions, button_link, card, facts, message
from macau_explorer.components.figures.curves import CurvePlot, curves
from macau_explorer.components.grid import ROWS_SHOWN
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import About, Source, View
from macau_explorer.engine import library
from macau_explorer.engine.curves import table
from macau_explorer.engine.curves.hill import Hill
from macau_explorer.engine.data.dataset import Dataset

_PATH = "curves"
_DRAWN = 24
_HEADERS = {
    "drug": "Drug", "line": "Line", "area": "Area (AUC)", "ic50_bound": "IC50 bound", "ic50_um": "IC50 [µM]",
    "flag": "Flag", "ec50_um": "EC50 [µM]", "hill_slope": "Hill slope", "viability_at_highest": "Viability at top dose",
    "rmse": "RMSE", "wells": "Wells", "doses": "Doses", "lowest_um": "Lowest dose [µM]",
    "highest_um": "Highest dose [µM]", "area_from_um": "Area from [µM]", "area_to_um": "Area to [µM]",
    "drug_id": "Drug id", "line_id": "Line id",
}  # fmt: skip


class CurvesView(View):
    """`drug` and `line` are ids or names. `start` is the number of curves before the first that is drawn."""

    dataset: str = Field("", max_length=60)
    drug: str = ""
    line: str = ""
    flagged: bool = False
    start: int = Field(0, ge=0)

    def data(self) -> Dataset:
        return library.DATASETS.load(self.dataset)

    def completed(self) -> Self:
        if not self.dataset:
            return self.changed(dataset=next(iter(_with_curves()), ""))
        if not (self.drug or self.line):
            return self
        dataset = self.data()
        return self.changed(
            drug=_id_of(self.drug, dataset.drug_labels), line=_id_of(self.line, dataset.line_labels)
        )

    def sources(self) -> list[Source]:
        return [self.data()] if self.dataset else []

    def about(self) -> About:
        if not library.DATASETS.is_stored(self.dataset):
            return {}
        return {"Data set": library.DATASETS.describe(self.dataset).title}


def _with_curves() -> dict[str, str]:
    return {item.name: item.title for item in library.datasets() if item.has_curves}


def _id_of(given: str, labels: pd.Series) -> str:
    return given if given in labels.index else str(next(iter(labels.index[labels == given]), given))


def _controls(view: CurvesView) -> list[Component | None]:
    if not view.dataset:
        return []
    dataset = view.data()
    lines = dataset.line_labels[dataset.response.columns]
    return [
        controls.select(view, "dataset", "Data set", _with_curves(), resets=["drug", "line", "start"]),
        *(
            controls.select(
                view, name, name.title(), labels.sort_values().to_dict(), placeholder="All", resets=["start"]
            )
            for name, labels in (("drug", dataset.drug_labels), ("line", lines))
        ),
        controls.choice(view, "flagged", "Show", {False: "All curves", True: "Flagged"}, resets=["start"]),
    ]


def _content(view: CurvesView) -> list[Block]:
    if not view.dataset or not view.data().curves:
        return [
            message(
                f"{view.data().title} has no curves" if view.dataset else "No curves yet",
                "Curves are fitted when a screen is imported from its wells: drug, line, dose and viability.",
                button_link("Go to Data", link("data")),
            )
        ]
    dataset = view.data()
    fits = _chosen(view, table.stored(dataset, table.FITS))
    counts = fits["flag"].value_counts()
    tally = {"Curves": f"{len(fits):,}"} | {
        flag.capitalize(): f"{counts.get(flag, 0):,}" for flag in table.FLAGS
    }
    if view.flagged:
        fits = fits[fits["flag"] != ""]
    if fits.empty:
        return [
            message("No such curves", "None is flagged." if len(counts) else "This pair was not measured.")
        ]
    if view.start >= len(fits):
        raise choices.StaleChoice(f"There are only {len(fits):,} curves.", {"start": None})
    about = {
        "Drug": dataset.drug_labels.get(view.drug, ""),
        "Line": dataset.line_labels.get(view.line, ""),
        "Curves": "flagged" if view.flagged else "",
    }
    onward = button_link("See what this screen shows", link("screen", dataset=view.dataset))
    return [
        card(None, html.Div([facts(tally), onward], className="tally")),
        _plots(view, fits, about),
        _listing(view, fits, about),
    ]


def _chosen(view: CurvesView, fits: pd.DataFrame) -> pd.DataFrame:
    """The most sensitive first, drug by drug unless they are those of one line."""
    dataset = view.data()
    for side, known in (("drug", dataset.drugs), ("line", dataset.lines)):
        choices.check_offered(
            view, side, known.index, lambda name: f"{dataset.title} has no curves of “{name}”."
        )
        if chosen := getattr(view, side):
            fits = fits[fits[side] == chosen]
    return fits.sort_values("area" if view.line else ["drug", "area"], kind="stable")


def _plots(view: CurvesView, fits: pd.DataFrame, about: About) -> Panel:
    dataset, end = view.data(), min(view.start + _DRAWN, len(fits))
    drawn = fits.iloc[view.start : end]
    rows: list[Any] = list(table.summary(dataset, drawn).itertuples())
    wells = table.wells_of(dataset, drawn)
    plots = [
        CurvePlot(
            title=_title(view, row.drug, row.line),
            caption=""
            if np.isnan(row.area)
            else f"Area {row.area:.2f} · IC50 {_ic50(row.ic50_bound, row.ic50_um)} µM",
            flag=row.flag,
            curve=Hill(*curve),
            wells=own,
            shaded=(row.area_from_um, row.area_to_um) if np.isfinite(row.area) else (np.nan, np.nan),
            link=link(_PATH, dataset=view.dataset, drug=row.drug_id, line=row.line_id),
        )
        for row, curve, own in zip(rows, drawn[list(Hill._fields)].to_numpy(), wells, strict=True)
    ]

    def numbers() -> pd.DataFrame:
        parts = [
            pd.DataFrame(
                {
                    "Drug": row.drug,
                    "Line": row.line,
                    "Dose [µM]": own["dose"],
                    "Viability [%]": 100 * own["viability"],
                }
            )
            for row, own in zip(rows, wells, strict=True)
        ]
        return pd.concat(parts, ignore_index=True)

    paging = [
        button_link("Previous", link(_PATH, view, start=max(view.start - _DRAWN, 0))) if view.start else None,
        button_link("Next", link(_PATH, view, start=end)) if end < len(fits) else None,
    ]
    subject = " on ".join(filter(None, [about["Drug"], about["Line"]])) or "Curves"
    return Panel(
        key="wells",
        title=subject
        if len(drawn) == len(fits)
        else f"{subject}: {view.start + 1:,} to {end:,} of {len(fits):,}",
        note=(
            "The most sensitive first. Dots are wells, and diamonds are vehicle. The shaded area, as a share of "
            "the whole, is the response that the other pages use: lower is more sensitive."
        ),
        figure=curves(plots),
        numbers=numbers,
        about=about,
        footer=actions(*paging) if len(drawn) < len(fits) else None,
    )


def _title(view: CurvesView, drug: str, line: str) -> str:
    if bool(view.drug) == bool(view.line):
        return f"{drug} on {line}"
    return line if view.drug else drug


def _ic50(bound: str, micromolar: float) -> str:
    return "" if np.isnan(micromolar) else f"{bound} {micromolar:.3g}".strip()


def _listing(view: CurvesView, fits: pd.DataFrame, about: About) -> Panel:
    dataset, first = view.data(), table.summary(view.data(), fits.head(ROWS_SHOWN))
    ids = {side: dict(zip(first[side], first[f"{side}_id"], strict=True)) for side in ("drug", "line")}
    shown = first[
        [
            "drug",
            "line",
            "area",
            "ic50_bound",
            "ic50_um",
            "flag",
            "hill_slope",
            "viability_at_highest",
            "rmse",
        ]
    ]
    return Panel(
        key="fits",
        title="IC50s, areas and flags",
        note=(
            "The IC50 is the dose that leaves 50% viable. Where that is outside the tested doses, the nearest of them "
            "is given, with > or <. A drug's areas are all taken over the same doses."
        ),
        table=shown.rename(columns=_HEADERS),
        numbers=lambda: table.summary(dataset, fits).rename(columns=_HEADERS),
        rows=len(fits),
        # They span as many powers of ten as p-values do.
        probabilities=[_HEADERS["ic50_um"]],
        links={
            "Drug": lambda row: link(_PATH, dataset=view.dataset, drug=ids["drug"][row["Drug"]]),
            "Line": lambda row: link(
                _PATH, dataset=view.dataset, drug=ids["drug"][row["Drug"]], line=ids["line"][row["Line"]]
            ),
        },
        reveals="panel-wells",
        about=about,
    )


PAGE = Page(
    path=_PATH,
    title="Curves",
    summary="Each dose-response curve of an imported screen, with its wells, its IC50 and its area.",
    view=CurvesView,
    controls=_controls,
    content=_content,
    methods=lambda _: (
        "A Hill curve, with its top fixed at 100% and its midpoint, slope and floor free, was fitted to the wells of "
        "each drug and line by least squares with a soft L1 loss (SciPy). The response is the mean fitted viability "
        "over a range of log doses that the lines of a drug share. IC50s are absolute, and are not extrapolated."
    ),
)
