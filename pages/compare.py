"""Compare: whether a second screen finds the same weights."""

import itertools
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import controls, fit_controls, wording
from macau_explorer.components.elements import actions, button_link, card, message, note, notice
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.tissue_differences import evidence_link
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.data import simulation
from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.fit import Fit, read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.trust.comparison import (
    agreement,
    compare_with_evidence,
    firm_cells,
    paired_tissues,
    share_a_screen,
)
from macau_explorer.engine.trust.significance import P_THRESHOLD

# Released links leave it out, so it stays above the q that the evidence test calls a find.
_DEFAULT_CUTOFF = 0.2


class CompareView(FitView):
    other_dataset: str = ""
    effect: Literal["direct", "total"] = "direct"
    cutoff: float = Field(default=_DEFAULT_CUTOFF, ge=0, le=1)

    def completed(self) -> Self:
        """Tissues are compared one by one, and real screens with real ones."""
        simulated = self.data().simulated
        alike = [
            item.name
            for item in library.datasets()
            if item.name != self.dataset and item.simulated == simulated
        ]
        if self.data().is_pool and not self.other_dataset:
            alike = [name for name in alike if not share_a_screen(self.data(), library.DATASETS.load(name))]
        # A screen whose drugs share no target has no weights to compare.
        fittable = (name for name in alike if library.DATASETS.load(name).supported_features().size)
        return self.changed(other_dataset=self.other_dataset or next(fittable, ""), merge=())

    def sources(self) -> list[Source]:
        return [library.DATASETS.load(name) for name in (self.dataset, self.other_dataset) if name]

    def about(self) -> About:
        other = self.other_dataset and library.DATASETS.describe(self.other_dataset).title
        return super().about() | {
            "Compared with": other,
            "Effect": wording.EFFECTS[self.effect],
        }


def _controls(view: CompareView) -> list[Component | None]:
    return [
        fit_controls.dataset_control(view, keeping=["effect"]),
        controls.select(view, "other_dataset", "Compared with", fit_controls.dataset_options(), width=170),
        fit_controls.tissue_control(view),
        controls.choice(view, "effect", "Effect", {"direct": "Direct", "total": "Total"}),
        controls.number(view, "cutoff", "q cut-off", step=0.05, width=90),
        fit_controls.model_control(view),
        fit_controls.advanced_controls(view, cohort=False, features=False),
    ]


def _content(view: CompareView) -> list[Block]:
    if not view.other_dataset and (parts := _between_parts(view, view.data())):
        buttons = (button_link(label, href) for label, href in parts.items())
        return [message("Choose two screens", f"{view.data().title} is a pool of these.", *buttons)]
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
    if not pairs:
        return [message("Too few lines to compare", "No tissue has enough lines for a fit in both screens.")]
    if view.tissue not in pairs:
        lacking = card(
            view.cohort_label(),
            note("The two screens do not both have enough lines of this tissue. Choose one from the table."),
            span=6,
        )
        return [lacking, _by_tissue(view, list(pairs.values()))]
    fits = read_fits(pairs[view.tissue])
    cells = _cells(view, fits)
    return [
        _overlap_notice(view),
        _scatter(view, fits, cells),
        _by_tissue(view, list(pairs.values())),
        _replication(view, fits, cells),
        _mapping(fits, cells),
    ]


def _cells(view: CompareView, fits: list[Fit]) -> pd.DataFrame:
    return compare_with_evidence((fits[0], fits[1]), view.effect)


def _every_fit(view: CompareView) -> list[Fit]:
    """Each shared tissue's fit in the first screen, and then in the second."""
    pairs = paired_tissues(view, view.other_dataset) if view.other_dataset else []
    return read_fits([spec for pair in pairs for spec in pair])


def _overlap_notice(view: CompareView) -> Component | None:
    ours, theirs = view.data(), library.DATASETS.load(view.other_dataset)
    if not share_a_screen(ours, theirs):
        return None
    text: list[Any] = [
        f"{ours.title} and {theirs.title} hold some of the same measurements, so their agreement is no replication. "
    ]
    for label, href in list(_between_parts(view, ours if ours.is_pool else theirs).items())[:1]:
        text += [html.A(label, href=href), " instead."]
    return notice(*text, tone="caution")


def _between_parts(view: CompareView, pool: Dataset) -> dict[str, str]:
    """By label, the links that compare a pool's first few screens with each other."""
    if not pool.is_pool:
        return {}
    alike = (
        library.DATASETS.load(item.name) for item in library.datasets() if item.simulated == pool.simulated
    )
    parts = itertools.islice((part for part in alike if not part.is_pool and share_a_screen(part, pool)), 3)
    return {
        f"Compare {first.title} with {second.title}": link(
            "compare", view, dataset=first.name, other_dataset=second.name
        )
        for first, second in itertools.combinations(parts, 2)
    }


def _headers(fits: list[Fit]) -> dict[str, str]:
    ours, theirs = (fit.spec.data().title for fit in fits)
    if ours == theirs:
        theirs += " (second)"
    return {
        "target": "Target",
        "pathway": "Pathway",
        "weight": f"{ours} weight [{wording.weight_unit(fits[0].spec)}]",
        "other_weight": f"{theirs} weight [{wording.weight_unit(fits[1].spec)}]",
        "slope": f"Slope in {ours} [SD]",
        "q": f"q in {ours}",
        "other_slope": f"Slope in {theirs} [SD]",
        "other_p": f"p in {theirs}",
    }


def _scatter(view: CompareView, fits: list[Fit], cells: pd.DataFrame) -> Panel:
    headers, shared = _headers(fits), view.shared()
    points = cells.assign(
        name=cells["target"] + " · " + cells["pathway"], x=cells["weight"], y=cells["other_weight"]
    )

    def to_heatmap(cell: Mapping[str, Any]) -> str:
        return link("heatmap", shared, target=cell["target"], pathway=cell["pathway"], effect=view.effect)

    if (firm := cells["q"] < view.cutoff).any():
        points["group"] = np.where(firm, f"q < {view.cutoff}", "Others")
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
            x_ends=HIGH_IS_SENSITIVE,
            y_ends=HIGH_IS_SENSITIVE,
        ),
        numbers=lambda: cells.drop(columns=["other_target", "other_pathway"]).rename(columns=headers),
        span=6,
    )


def _by_tissue(view: CompareView, pairs: list[tuple[FitSpec, FitSpec]]) -> Block:
    try:
        fits = _every_fit(view)
    except Pending as pending:
        return card(
            "By tissue",
            note("This needs the fits of every shared tissue."),
            job_box(pending.tasks, "Fit all tissues", automatic=True),
            span=6,
        )
    rows = [
        {"tissue": pair[0].spec.cohort_label(), **agreement(_cells(view, pair), view.cutoff)}
        for pair in (fits[start : start + 2] for start in range(0, len(fits), 2))
    ]
    headers = {
        "tissue": "Tissue",
        "r": "r, all cells",
        "firm": f"Cells at q < {view.cutoff}",
        "replicated": "Replicate",
        "firm_r": "r among those",
    }
    table, tissues = pd.DataFrame(rows), {ours.cohort_label(): ours.tissue for ours, _ in pairs}
    return Panel(
        key="tissues",
        title="By tissue",
        table=table.astype({"r": float, "firm_r": float}).rename(columns=headers),
        links={"Tissue": lambda row: link("compare", view, tissue=tissues[row["Tissue"]])},
        reveals="panel-weights",
        about={"Cohort": wording.every_tissue(view)},
        span=6,
    )


def _replication(view: CompareView, fits: list[Fit], cells: pd.DataFrame) -> Block:
    title, (ours, theirs) = "Interactions that replicate", (fit.spec.data().title for fit in fits)
    firm = firm_cells(cells, view.cutoff)
    if firm.empty:
        reason = f"No shared cell has q < {view.cutoff} in {ours}, so there is nothing to replicate."
        if (view.tissue, view.effect) == (PAN_CANCER, "total"):
            return card(title, note(reason))
        wider = link("compare", view, tissue=PAN_CANCER, effect="total")
        return card(title, note(reason), actions(button_link("Try total effects in all tissues", wider)))
    verdicts = {
        "yes": firm["replicates"],
        "not tested": firm["other_p"].isna(),
        "no, the opposite": firm["other_p"] < P_THRESHOLD,
        "same direction only": firm["slope"] * firm["other_slope"] > 0,
    }
    table = firm.assign(verdict=np.select(list(verdicts.values()), list(verdicts), "no"))
    columns = [
        "target",
        "pathway",
        "verdict",
        "slope",
        "q",
        "other_slope",
        "other_p",
        "weight",
        "other_weight",
    ]
    table = table.sort_values("replicates", ascending=False, kind="stable")[columns]
    headers = _headers(fits) | {"verdict": "Replicates"}
    return Panel(
        key="replication",
        title=title,
        note=(
            f"{firm['replicates'].sum()} of the {len(firm)} with q < {view.cutoff} in {ours} have a slope of the "
            f"same sign, with p < {P_THRESHOLD}, in {theirs}. Slopes, q and p are the evidence test's, whatever "
            "the model, and a positive slope is sensitive. Lines that both screens have check the assay and the "
            "compounds, not new lines. Click a target for its evidence."
        ),
        table=table.drop(columns=["weight", "other_weight"]).rename(columns=headers),
        numbers=lambda: table.rename(columns=headers),
        probabilities=[headers["q"], headers["other_p"]],
        links={
            "Target": lambda row: evidence_link(view, view.effect, view.tissue, row["Target"], row["Pathway"])
        },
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
    summary="Does a second screen find the same interactions?",
    view=CompareView,
    controls=_controls,
    content=_content,
    recommended={"effect": "total", "cutoff": str(FOUND_BELOW)},
    awaited=_every_fit,
    methods=lambda view: (
        f"{wording.fit_methods(view, effect=view.effect)} The same model was fitted to "
        f"{library.DATASETS.describe(view.other_dataset).title}, and weights were correlated over the targets with two "
        "or more drugs in both. Slopes, p and q come from regressing each target's mean standardised sensitivity on "
        "the feature within subtypes, in each screen, with Benjamini-Hochberg correction over the first screen's "
        "tested pairs."
    ),
)
