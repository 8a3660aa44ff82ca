"""One pathway or mutation: the targets and drugs that go with it, and the lines that have it."""

from dataclasses import replace
from typing import Self

import pandas as pd
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices, claims, fit_controls
from macau_explorer.components.compound_tables import compound_columns
from macau_explorer.components.elements import card, note
from macau_explorer.components.entity_links import NotFound
from macau_explorer.components.findings_panel import findings_panel, of_cohort
from macau_explorer.components.group_panels import tissues_panel
from macau_explorer.components.line_tables import lines_table
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import About, WholeTissueView
from macau_explorer.engine.biomarkers.measured import activities
from macau_explorer.engine.biomarkers.profiles import following
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.subjects import cohort_study
from macau_explorer.engine.text import counted, sentences

_DRUGS_TESTED = 30
_SINGLE_DRUGS = (
    f"Single compounds were tested in the same way. The {_DRUGS_TESTED} with the clearest slopes got a p-value, and "
    "q-values count the others as p = 1."
)


class FeatureView(WholeTissueView):
    feature: str = Field("", max_length=2000)

    def completed(self) -> Self:
        return (
            super().completed().changed(feature=self.feature or next(iter(self.data().pathways.columns), ""))
        )

    def kind(self) -> str:
        """Empty if the data set has no such feature."""
        tables = self.data().line_features
        return next((kind for kind in (PATHWAYS, MUTATIONS) if self.feature in tables.get(kind, ())), "")

    def label(self) -> str:
        label = {
            PATHWAYS: f"{self.feature} pathway",
            MUTATIONS: claims.feature_label(MUTATIONS, self.feature),
        }.get(self.kind(), "")
        return label[:1].upper() + label[1:] if self.kind() == MUTATIONS else label

    def about(self) -> About:
        return super().about() | {"Feature": self.feature}


def _controls(view: FeatureView) -> list[Component | None]:
    return [
        fit_controls.dataset_control(view, keeping=["feature", "model", "within"]),
        fit_controls.whole_tissue_control(view),
    ]


def _content(view: FeatureView) -> list[Block]:
    dataset, kind = view.data(), view.kind()
    if not kind:
        raise NotFound(view, "pathway or mutation", view.feature)
    is_tested = view.feature in cohort_study(view.cohort(kind)).features
    if not is_tested and view.tissue != PAN_CANCER:
        reason = f"{view.label()} does not vary among enough lines of {view.cohort_label()}."
        raise choices.StaleChoice(reason, {"tissue": PAN_CANCER})
    table = activities(dataset) if kind == PATHWAYS else dataset.line_features[kind]
    values = table[view.feature].reindex(dataset.measured_lines).dropna()
    too_rare = card("Drugs that go with it", note("It varies among too few lines to be tested."))
    return [
        *((_findings(view), _drugs(view)) if is_tested else (too_rare,)),
        _tissues(view, values),
        _lines(view, values),
    ]


def _findings(view: FeatureView) -> Block:
    found = of_cohort(read_findings(view.dataset), view.tissue)
    found = found[found["kind"] == view.kind()]
    names = zip(found["feature"], found["related"], strict=True)
    found = found.loc[[view.feature in (lead, *related) for lead, related in names]].reset_index(drop=True)
    if found.empty:
        return card(
            "No findings",
            note(
                "No target's drugs go with it clearly enough, among all the pairs that were tested. "
                "Single drugs follow."
            ),
        )
    return replace(findings_panel(view, found), height=400)


def _drugs(view: FeatureView) -> Block:
    dataset, rows = view.data(), following(view.cohort(view.kind()), view.feature, _DRUGS_TESTED)
    if rows.empty:
        return None
    unit = claims.effect_unit(is_binary=view.kind() == MUTATIONS)
    way = (
        rows["value"]
        .gt(0)
        .map({True: "Sensitive", False: "Resistant"})
        .where(rows["q"] < FOUND_BELOW, "Not shown")
    )
    table = pd.DataFrame({"Lines are more": way, f"Effect [{unit}]": rows["value"], "q": rows["q"]})
    return Panel(
        key="drugs",
        title="Single drugs that go with it",
        note=(
            f"The clearest {len(rows)}, of which {(way != 'Not shown').sum()} pass q < {FOUND_BELOW}. q "
            "allows for trying every compound."
        ),
        table=compound_columns(dataset, table),
        numbers=lambda: compound_columns(
            dataset, table.assign(**{"95% low": rows["low"], "95% high": rows["high"], "p": rows["p"]})
        ),
        probabilities=["q"],
        tones={"Lines are more": {"Sensitive": "sensitive", "Resistant": "resistant"}},
        height=620,
        span=7,
    )


def _tissues(view: FeatureView, values: pd.Series) -> Block:
    if view.kind() == PATHWAYS:
        panel = tissues_panel(
            view, "feature", values, "Activity", "Activity [SD]", ("less active", "more active")
        )
    else:
        panel = tissues_panel(view, "feature", 100 * values, "Frequency", "Lines that have it [%]", None)
    return panel and replace(panel, span=5)


def _lines(view: FeatureView, values: pd.Series) -> Block:
    dataset = view.data()
    own = values.loc[view.in_tissue(values.index)]
    if view.kind() == PATHWAYS:
        ranked = own.sort_values(ascending=False).to_frame(f"{view.feature} activity [SD]")
        return lines_table(dataset, "lines", f"{view.cohort_label()}: lines, from the most active", ranked)
    carriers = dataset.line_labels[own.index[own == 1]].sort_values().index
    title = f"{view.cohort_label()}: {len(carriers):,} of {counted(len(own), 'line')} have it"
    return (
        lines_table(dataset, "lines", title, pd.DataFrame(index=carriers), [view.feature])
        if len(carriers)
        else card(title)
    )


PAGE = Page(
    path="feature",
    title="Pathway or mutation",
    summary="Which drugs does it make cells sensitive to, and which lines have it?",
    view=FeatureView,
    heading=FeatureView.label,
    controls=_controls,
    content=_content,
    methods=lambda view: sentences(claims.methods(view.data()), _SINGLE_DRUGS),
)
