"""Scatterplots: the measured responses behind a weight."""

from typing import Literal

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls, wording
from macau_explorer.components.elements import note
from macau_explorer.components.entity_links import point_links
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import LOW_IS_SENSITIVE
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import About, FitView
from macau_explorer.engine.biomarkers.drugs import drugs_of
from macau_explorer.engine.biomarkers.responses import feature_values, responses
from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import mutation_status
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.text import sentences

_MOST_DRUGS = 18
_EXPLANATIONS = {
    "raw": "Raw responses also hold each line's general sensitivity to all drugs, and the drug's other targets, "
    "so a slope can disagree with the heatmap.",
    "adjusted": "Each line's general sensitivity, its mean over its screen's drugs, has been removed. This is "
    "closer to the heatmap's total effect, which compares drugs against the target with other drugs.",
}


class ScatterView(FitView):
    target: str = ""
    drug: str = ""
    pathway: str = ""
    response: Literal["raw", "adjusted"] = "raw"
    colour: str = ""
    beside: str = ""
    line: str = ""

    def chosen_target(self) -> str:
        if self.target or self.drug:
            return self.target
        known = self.data().supported_features(self.drug_features)
        return "MEK1" if "MEK1" in known else next(iter(known), "")

    def chosen_pathway(self) -> str:
        known = self.data().features("line", self.line_features).columns
        return self.pathway or ("MAPK" if "MAPK" in known else known[0])

    def cohorts(self) -> list[FitSpec]:
        own = self.fit_spec(model="tissue")
        return [own, own.fit_spec(tissue=self.beside, merge=())] if self.beside else [own]

    def about(self) -> About:
        """It plots measurements, with no model."""
        drugs = self.data().drug_labels.get(self.drug, self.drug) or self.chosen_target()
        return {
            "Data set": self.data().title,
            "Cohort": " beside ".join(cohort.cohort_label() for cohort in self.cohorts()),
            "Pair": f"{drugs} and {self.chosen_pathway()}",
            "Response": self.response,
            "Settings": "within subtype" if self.within == "subtype" else "",
        }


def _controls(view: ScatterView) -> list[Component | None]:
    dataset = view.data()
    targets = sorted(dataset.features("drug", view.drug_features).columns[:5000], key=str.casefold)
    features = dataset.features("line", view.line_features).columns
    mutations = fit_controls.mutation_options(view)
    tissues = fit_controls.tissue_options(dataset)
    lines = dataset.line_labels[choices.lines_of(view.cohorts())].sort_values()
    return [
        fit_controls.dataset_control(view),
        fit_controls.tissue_control(view),
        controls.select(
            view,
            "target",
            "Drugs against",
            targets,
            value=view.chosen_target(),
            placeholder="Any target",
            resets=["drug"],
            width=160,
        ),
        controls.select(
            view,
            "drug",
            "Or one drug",
            dataset.drug_labels.sort_values().to_dict(),
            placeholder="Choose",
            resets=["target"],
            width=170,
        ),
        controls.select(
            view, "pathway", wording.feature_noun(view), features, value=view.chosen_pathway(), width=130
        ),
        controls.choice(
            view, "response", "Response", {"raw": "Raw", "adjusted": "General sensitivity removed"}
        ),
        controls.select(view, "colour", "Colour by mutation", mutations, placeholder="None", width=210)
        if mutations
        else None,
        controls.select(view, "beside", "Beside", tissues, placeholder="No second tissue")
        if tissues
        else None,
        controls.select(view, "line", "Mark a line", lines.to_dict(), placeholder="None", width=150),
        fit_controls.advanced_controls(view, sampler=False),
    ]


def _content(view: ScatterView) -> list[Block]:
    dataset, target, pathway = view.data(), view.chosen_target(), view.chosen_pathway()
    if not view.drug and target not in dataset.features("drug", view.drug_features).columns:
        raise UserError(f"No drug of {dataset.title} has the target “{target}”.")
    choices.check_line(view, view.cohorts())
    drugs = [view.drug] if view.drug else list(drugs_of(view, target))
    if not drugs:
        raise UserError(f"No drug of {dataset.title} hits {target}.")
    cohorts = view.cohorts()
    tables = [_points(view, cohort, drugs) for cohort in cohorts]
    labels = dataset.drug_labels
    points = {
        (drug, cohort.cohort_label()): table[drug]
        for drug in drugs
        for cohort, table in zip(cohorts, tables, strict=True)
    }
    plots = [_plot(view, drug, cohort, rows) for (drug, cohort), rows in points.items()]
    x_title = {MUTATIONS: pathway, PATHWAYS: f"{pathway} activity (z-score)"}.get(
        view.line_features, f"{pathway} (z-score)"
    )
    y_title = _response_title(view, wording.own_unit(dataset))
    headers = {"name": "Line", "x": x_title, "y": y_title, "group": "Mutation"}
    cut = (
        f" The {_MOST_DRUGS} most selective of {len(drugs)} drugs are drawn."
        if len(drugs) > _MOST_DRUGS
        else ""
    )
    back = None
    if target in dataset.supported_features(view.drug_features):
        back = note(
            html.A(
                "See this pair in the heatmap",
                href=link("heatmap", view.shared(), target=target, pathway=pathway),
            )
        )
    return [
        Panel(
            key="points",
            title=(
                f"{labels[view.drug] if view.drug else f'Drugs against {target}'} and {pathway}: "
                f"{view.cohort_label()}"
            ),
            note=f"Lower is more sensitive, so a falling line means that {pathway} goes with sensitivity. "
            f"{_EXPLANATIONS[view.response]}{cut}",
            figure=scatter(
                plots[: _MOST_DRUGS * len(cohorts)],
                x_title=x_title,
                y_title=y_title,
                y_ends=LOW_IS_SENSITIVE,
                columns=2 if view.beside or len(plots) == 4 else 3,
                share_y=bool(view.beside),
            ),
            numbers=lambda: _with_drug_names(
                dataset,
                pd.concat(points, names=["Drug", "Cohort"])
                .droplevel(2)
                .rename(columns=headers)
                .reset_index(),
            ),
            footer=back,
        ),
        Panel(key="statistics", title="Correlations", table=_statistics(view, points), probabilities=["p"]),
    ]


def _response_title(view: ScatterView, unit: str) -> str:
    return f"{unit}, adjusted" if view.response == "adjusted" else unit


def _plot(view: ScatterView, drug: str, cohort: str, points: pd.DataFrame) -> Plot:
    dataset = view.data()
    title, screen = dataset.drug_labels[drug], dataset.screens[drug]
    if dataset.is_pool and f"({screen})" not in title:
        title = f"{title} ({screen})"
    return Plot(
        f"{title} · {cohort}" if view.beside else title,
        points.assign(line=points.index),
        link=point_links(view),
        named=[dataset.line_labels[view.line]] if view.line else [],
        y_title=_response_title(view, dataset.measures[drug]) if dataset.is_pool else "",
    )


def _with_drug_names(dataset: Dataset, table: pd.DataFrame) -> pd.DataFrame:
    """The column Drug holds ids, and comes first."""
    about = {"Drug": dataset.drug_labels} | wording.drug_sources(dataset)
    names = pd.DataFrame({header: table["Drug"].map(values) for header, values in about.items()})
    return names.join(table.drop(columns="Drug"))


def _points(view: ScatterView, cohort: FitSpec, drugs: list[str]) -> dict[str, pd.DataFrame]:
    dataset, x = view.data(), feature_values(cohort, view.chosen_pathway())
    lines = pd.DataFrame({"name": dataset.line_labels[x.index], "x": x})
    if view.colour:
        status = mutation_status(dataset, view.colour).reindex(x.index)
        lines["group"] = status.map({0: f"No {view.colour}", 1: f"With {view.colour}"}).fillna(
            "Status unknown"
        )
    measured = responses(cohort, drugs, adjusted=view.response == "adjusted")[x.index]
    return {
        drug: lines.assign(y=y)[np.isfinite(y)] for drug, y in zip(drugs, measured.to_numpy(), strict=True)
    }


def _statistics(view: ScatterView, points: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    rows = []
    measure = wording.own_unit(view.data())
    unit = f"{measure}, with minus without" if view.line_features == MUTATIONS else f"{measure} per SD"
    for (drug, cohort), table in points.items():
        fit = correlate(table["x"], table["y"])
        row = {"Drug": drug, "Cohort": cohort, **fit.as_row()}
        rows.append(row | {f"Slope [{unit}]": None if fit.problem else fit.slope})
    return _with_drug_names(view.data(), pd.DataFrame(rows))


def _methods(view: ScatterView) -> str:
    scaled = "" if view.line_features == MUTATIONS else f" z-scored within {view.within}"
    adjustment = f"Each line's mean over a screen's drugs was removed by a two-way fit within {view.within}."
    dataset = view.data()
    units = f" ({wording.screens_label(dataset)})" if dataset.is_pool else f", as {dataset.measure},"
    return sentences(
        f"Responses in {dataset.title}{units} are plotted against {view.line_features}"
        f"{scaled}, with a least-squares line and a two-sided test of Pearson's r.",
        adjustment if view.response == "adjusted" else "",
    )


PAGE = Page(
    path="scatter",
    title="Scatter",
    summary="The measurements behind a weight, one cell line to a point.",
    view=ScatterView,
    controls=_controls,
    content=_content,
    methods=_methods,
)
