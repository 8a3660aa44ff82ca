"""The cell lines of a tissue or a subtype, and the drugs that they stand out for."""

from collections.abc import Callable

import pandas as pd
from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls
from macau_explorer.components.elements import actions, button_link
from macau_explorer.components.line_tables import lines_table
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.standing_out_panels import METHODS, standing_out_panels
from macau_explorer.components.views import About, WholeTissueView
from macau_explorer.engine.data.dataset import PAN_CANCER, subtype_label, tissue_label
from macau_explorer.engine.text import counted


class LinesView(WholeTissueView):
    subtype: str = ""

    def about(self) -> About:
        return super().about() | {"Subtype": subtype_label(self.subtype)}


def _options(labels: pd.Series, label_of: Callable[[str], str]) -> dict[str, str]:
    return {
        name: f"{label_of(name)} ({count})"
        for name, count in sorted(labels.value_counts().items(), key=lambda item: item[0].casefold())
        if name
    }


def _controls(view: LinesView) -> list[Component | None]:
    dataset = view.data()
    tissues = {PAN_CANCER: "All tissues"} | _options(
        dataset.lines.tissue[dataset.measured_lines], tissue_label
    )
    subtypes = _options(dataset.subtypes[view.in_tissue(dataset.measured_lines)], subtype_label)
    return [
        fit_controls.dataset_control(view, keeping=["subtype", "model", "within"]),
        controls.select(view, "tissue", "Tissue", tissues, resets=["subtype"], width=210),
        controls.select(view, "subtype", "Subtype", subtypes, placeholder="Any", width=260)
        if subtypes
        else None,
    ]


def _content(view: LinesView) -> list[Block]:
    dataset = view.data()
    lines = view.in_tissue(dataset.measured_lines)
    if lines.empty:
        raise choices.StaleChoice(f"No line of {view.cohort_label()} was screened.", {"tissue": PAN_CANCER})
    subtypes = set(dataset.subtypes[lines])
    choices.check_offered(view, "subtype", subtypes, lambda name: f"No line here has the subtype “{name}”.")
    if view.subtype:
        lines = lines[dataset.subtypes[lines] == view.subtype]
    has_findings = view.tissue in dataset.tissues
    findings = link("findings", view.shared(tissue=view.tissue if has_findings else PAN_CANCER))
    listed = lines_table(
        dataset,
        "lines",
        counted(len(lines), "line"),
        pd.DataFrame(index=dataset.line_labels[lines].sort_values().index),
    )
    return [
        actions(
            button_link(
                f"Findings: {view.cohort_label() if has_findings else 'all tissues'}", findings, primary=True
            )
        ),
        *(standing_out_panels(dataset, lines) if len(lines) < len(dataset.measured_lines) else ()),
        listed,
    ]


def _heading(view: LinesView) -> str:
    if view.subtype:
        return f"{subtype_label(view.subtype)} lines"
    return "" if view.tissue == PAN_CANCER else f"{view.cohort_label()} lines"


PAGE = Page(
    path="lines",
    title="Cell lines",
    summary="Which lines are there, and what are they unusually sensitive to?",
    view=LinesView,
    heading=_heading,
    controls=_controls,
    content=_content,
    methods=lambda _: METHODS,
)
