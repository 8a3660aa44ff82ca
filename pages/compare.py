"""Compare: whether a second screen finds the same weights."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import controls, fit_controls, wording
from macau_explorer.components.elements import button_link, card, message, note
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.significance import null_notice, permutation_controls, permutation_methods
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.data import simulation
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.trust.comparison import agreement, compare, firm_cells, paired_tissues
from macau_explorer.engine.trust.significance import P_THRESHOLD, Q_THRESHOLD


class CompareView(FitView):
    other_dataset: str = ""
    effect: Literal["direct", "total"] = "direct"
    cutoff: float = Field(default=Q_THRESHOLD, ge=0, le=1)

    def completed(self) -> Self:
        """Tissues are compared one by one, and real screens with real ones."""
        simulated = self.data().simulated
        alike = [
            item.name
            for item in library.datasets()
            if item.name != self.dataset and item.simulated == simulated
        ]
        return self.changed(other_dataset=self.other_dataset or next(iter(alike), ""), merge=())

    def sources(self) -> list[Source]:
        return [library.DATASETS.load(name) for name in (self.dataset, self.other_dataset) if name]

    def about(self) -> About:
        other = self.other_dataset and library.DATASETS.describe(self.other_dataset).title
        return super().about() | {
            "Compared with": other,
            "Effect": wording.EFFECTS[self.effect],
            "Test": self.test_label(),
        }


def _controls(view: CompareView) -> list[Component | None]:
    return [
        fit_controls.dataset_control(view, keeping=["effect"]),
        controls.select(view, "other_dataset", "Compared with", fit_controls.dataset_options(), width=170),
        fit_controls.tissue_control(view),
        controls.choice(view, "effect", "Effect", {"direct": "Direct", "total": "Total"}),
        controls.number(view, "cutoff", "q cut-off", step=0.05, width=90),
        fit_controls.model_control(view),
        fit_controls.advanced_controls(
            view, *permutation_controls(view, nulls=False), cohort=False, features=False
        ),
    ]


def _content(view: CompareView) -> list[Block]:
    if not view.other_dataset:
        demo = button_link("See it on simulated studies", link("compare", dataset=simulation.DEMO))
        return [
            message(
                "There is no second screen yet",
                "Import one to see which interactions replicate.",
                button_link("Go to Data", "data", primary=True),
                demo,
            )
        ]
    pairs = {pair[0].tissue: pair for pair in paired_tissues(view, view.other_dataset)}
    if view.tissue not in pairs:
        lacking = card(
            view.cohort_label(),
            note("The two screens do not both have enough lines of this tissue. Choose one from the table."),
            span=7,
        )
        return [lacking, _by_tissue(view, list(pairs.values()))]
    fits = read_fits(pairs[view.tissue])
    cells = _cells(view, fits)
    return [
        null_notice(view),
        _scatter(view, fits, cells),
        _by_tissue(view, list(pairs.values())),
        _replication(view, fits, cells),
        _mapping(fits, cells),
    ]


def _cells(view: CompareView, fits: list[Fit]) -> pd.DataFrame:
    ours, theirs = (view.permutation_task(fit.spec).find(fit) for fit in fits)
    return compare((fits[0], fits[1]), view.effect, (ours, theirs) if ours and theirs else None)


def _headers(fits: list[Fit]) -> dict[str, str]:
    ours, theirs = (fit.spec.data().title for fit in fits)
    if ours == theirs:
        theirs += " (second)"
    return {
        "target": "Target",
        "pathway": "Pathway",
        "weight": f"{ours} weight [{wording.weight_unit(fits[0].spec)}]",
        "other_weight": f"{theirs} weight [{wording.weight_unit(fits[1].spec)}]",
        "q": f"q in {ours}",
        "other_p": f"p in {theirs}",
    }


def _scatter(view: CompareView, fits: list[Fit], cells: pd.DataFrame) -> Panel:
    headers, shared = _headers(fits), view.shared()
    points = cells.assign(
        name=cells["target"] + " · " + cells["pathway"], x=cells["weight"], y=cells["other_weight"]
    )

    def to_heatmap(cell: Mapping[str, Any]) -> str:
        return link("heatmap", shared, target=cell["target"], pathway=cell["pathway"], effect=view.effect)

    if "q" in cells:
        points["group"] = np.where(cells["q"] < view.cutoff, f"q < {view.cutoff}", "Others")
    lines = " and ".join(f"{len(select_lines(fit.spec))} lines in {fit.spec.data().title}" for fit in fits)
    return Panel(
        key="weights",
        title=f"{view.cohort_label()}: weights in both screens",
        note=(
            f"{cells['target'].nunique()} shared targets; {lines}. Cells are not independent, so read r "
            "rather than p. Screens of the same lines share their pathway scores, which raises their "
            "agreement." + wording.pathway_mismatch(*(fit.spec.data().pathways.columns for fit in fits))
        ),
        figure=scatter(
            [Plot(f"{wording.EFFECTS[view.effect]} effects", points, link=to_heatmap)],
            x_title=headers["weight"],
            y_title=headers["other_weight"],
        ),
        numbers=lambda: cells.drop(columns="other_target").rename(columns=headers),
        span=7,
    )


def _by_tissue(view: CompareView, pairs: list[tuple[FitSpec, FitSpec]]) -> Block:
    try:
        fits = read_fits([spec for pair in pairs for spec in pair])
    except Pending as pending:
        return card(
            "By tissue",
            note("This needs the fits of every shared tissue."),
            job_box(pending.tasks, "Fit all tissues", automatic=True),
            span=5,
        )
    rows, untested = [], []
    for pair in (fits[start : start + 2] for start in range(0, len(fits), 2)):
        cells = _cells(view, pair)
        rows.append({"tissue": pair[0].spec.cohort_label(), **agreement(cells, view.cutoff)})
        if "q" not in cells:
            untested += [view.permutation_task(fit.spec) for fit in pair]
    headers = {
        "tissue": "Tissue",
        "r": "r, all cells",
        "firm": f"Cells at q < {view.cutoff}",
        "firm_r": "r among those",
    }
    table, tissues = pd.DataFrame(rows), {ours.cohort_label(): ours.tissue for ours, _ in pairs}
    return Panel(
        key="tissues",
        title="By tissue",
        table=(table.astype({"firm": "Int64"}) if "firm" in table else table).rename(columns=headers),
        links={"Tissue": lambda row: link("compare", view, tissue=tissues[row["Tissue"]])},
        reveals="panel-weights",
        about={"Cohort": wording.every_tissue(view)},
        footer=job_box(
            list({task.id: task for task in untested}.values()), "Run the permutation tests of every tissue"
        )
        if untested
        else None,
        span=5,
    )


def _replication(view: CompareView, fits: list[Fit], cells: pd.DataFrame) -> Block:
    title, (ours, theirs) = "Interactions that replicate", (fit.spec.data().title for fit in fits)
    rule = (
        f"Those with q < {view.cutoff} in {ours}, and the same direction with p < {P_THRESHOLD} in {theirs}."
    )
    if "q" not in cells:
        return card(
            title,
            note(rule),
            job_box(
                [view.permutation_task(fit.spec) for fit in fits], "Run the permutation test in both screens"
            ),
        )
    firm = firm_cells(cells, view.cutoff)
    if firm.empty:
        return card(
            title,
            note(f"No shared cell has q < {view.cutoff} in {ours}. Try the total effect, or all tissues."),
        )
    headers = _headers(fits) | {"replicates": "Replicates"}
    table = firm.drop(columns="other_target").assign(replicates=np.where(firm["replicates"], "yes", "no"))
    return Panel(
        key="replication",
        title=title,
        note=f"{rule} {firm['replicates'].sum()} of {len(firm)} do.",
        table=table.sort_values("replicates", ascending=False, kind="stable").rename(columns=headers),
        probabilities=[headers["q"], headers["other_p"]],
    )


def _mapping(fits: list[Fit], cells: pd.DataFrame) -> Component | None:
    renamed = cells.loc[
        cells["target"] != cells["other_target"], ["target", "other_target"]
    ].drop_duplicates()
    if renamed.empty:
        return None
    chips = [html.Span(f"{ours} = {theirs}", className="chip") for ours, theirs in renamed.to_numpy()]
    return card(
        "Targets matched under another name",
        note(" = ".join(fit.spec.data().title for fit in fits)),
        html.Div(chips, className="chips"),
    )


PAGE = Page(
    path="compare",
    title="Compare",
    section="Check",
    summary="Does a second screen find the same interactions?",
    view=CompareView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view, effect=view.effect)} The same model was fitted to "
        f"{library.DATASETS.describe(view.other_dataset).title}, and weights were correlated over the targets with two "
        f"or more drugs in both. {permutation_methods(view)}"
    ),
)
