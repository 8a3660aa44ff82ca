"""Which lines to test a drug on next: its predictions for the reference's lines, and an order sheet."""

from dataclasses import replace

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import controls
from macau_explorer.components.claims import drugs_against
from macau_explorer.components.elements import card, note
from macau_explorer.components.entity_links import linker
from macau_explorer.components.order_sheet import order_sheet
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.screen_view import ScreenView
from macau_explorer.engine.data.dataset import tissue_label
from macau_explorer.engine.prediction.other_lines import with_measured
from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.text import counted, few, sentences

_EACH_END = 4


def next_lines(view: ScreenView, drug: str) -> list[Block]:
    shared = view.overlap()
    lines = with_measured(shared, drug).sort_values("predicted", kind="stable")
    if view.lines:
        lines = lines[lines["tissue"] == view.lines]
    unit = shared.dataset.measures[drug]
    numbers = lines[["predicted", "low", "high", "measured"]].set_axis(
        [f"Predicted [{unit}]", "95% low", "95% high", "Measured"], axis=1
    )
    tissues = lines["tissue"].map({tissue: tissue_label(tissue) for tissue in set(lines["tissue"])})
    table = pd.concat(
        [lines["name"].rename("Line"), tissues.rename("Tissue"), numbers, lines.index.to_series(name="Id")],
        axis=1,
    )
    to_page, known = linker(view.in_reference(), "line"), shared.profiles.lines
    ids = lines["line_in_reference"].to_dict()
    name = shared.dataset.drug_labels[drug]
    predictions = Panel(
        key="predicted",
        title=f"Which lines to test {name} on next?",
        note=sentences(
            f"{counted(int(lines['predicted'].count()), 'line')}, the most sensitive first.",
            _basis(shared, drug),
            "An interval is for one new measurement in your assay.",
        ),
        table=table.reset_index(drop=True),
        links={"Line": lambda row: to_page(ids[row["Id"]]) if ids[row["Id"]] in known else ""},
        about=view.about_drug(drug, with_lines=True),
        footer=html.Div(_tissue_control(view), className="controls"),
    )
    untested = lines[lines["measured"].isna() & lines["predicted"].notna()]
    by_reference = untested["line_in_reference"]
    sheet = order_sheet(
        shared.reference,
        -untested["predicted"].set_axis(by_reference),
        numbers.loc[untested.index].drop(columns="Measured").set_axis(by_reference),
        note=f"Lines on which you have not tested {name}, from both ends of the predictions. Compare the two groups: "
        "single lines will often surprise.",
        each=_EACH_END,
    )
    if sheet is None:
        return [
            predictions,
            card("No order sheet", note(f"Too few of these lines are left to test {name} on.")),
        ]
    by_name = dict(zip(shared.reference.line_labels, shared.reference.lines.index, strict=True))
    links = {"Line": lambda row: to_page(by_name[row["Line"]])}
    return [predictions, replace(sheet, about=view.about_drug(drug, with_lines=True), links=links)]


def _tissue_control(view: ScreenView) -> Component:
    shared = view.overlap()
    sizes = shared.reference.lines.tissue[shared.profiles.lines].value_counts().drop("", errors="ignore")
    tissues = {
        str(tissue): f"{tissue_label(str(tissue))} ({size})" for tissue, size in sizes.sort_index().items()
    }
    return controls.select(
        view, "lines", "Choose the lines from", tissues, placeholder="Every tissue", width=240
    )


def _basis(shared: Overlap, drug: str) -> str:
    source, values = shared.reference.title, counted(int(shared.sensitivity.loc[drug].count()), "value")
    if shared.compounds.get(drug) in shared.profiles.compounds.index:
        return f"They rest on the same compound in {source}, updated by your {values}."
    own = shared.targets.loc[drug, shared.profiles.coherent]
    if own.any():
        return f"They rest on {drugs_against(list(own.index[own]))} in {source}, updated by your {values}."
    if (relatives := shared.relatives.loc[drug]).any():
        names = few(list(relatives.index[relatives]), 3)
        return (
            f"They lean on what shares its target in {source} ({names}), and on what your {values} resemble."
        )
    return (
        f"{source} has neither this compound nor any known to share its target, so they rest on what your {values} "
        "resemble. Unless that is clear, they mostly say which lines are sensitive to drugs at large."
    )
