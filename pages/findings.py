"""Findings, the start page: what the screens show, the most believable first."""

import functools
from typing import Literal

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, claims, controls, fit_controls
from macau_explorer.components.elements import button_link, card, message, note, notice
from macau_explorer.components.entity_links import entity_link
from macau_explorer.components.findings_panel import findings_panel, of_cohort
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.papers_card import papers_card
from macau_explorer.components.views import About, WholeTissueView
from macau_explorer.engine.data.compounds import known_as
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, Dataset
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.study import FEWEST_COMPOUNDS, SUBTYPES
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.text import sentences, some

_KINDS = {"any": "Any", PATHWAYS: "Pathways", MUTATIONS: "Mutations", SUBTYPES: "Subtypes"}
_LISTED_GRADES = (Grade.STRONG, Grade.MODERATE, Grade.ACROSS, Grade.ONE_COMPOUND)


class FindingsView(WholeTissueView):
    target: str = ""
    drug: str = ""
    kind: Literal["any", "pathways", "mutations", "subtypes"] = "any"

    def about(self) -> About:
        return {
            "Data set": self.data().title,
            "Cohort": "Every tissue" if self.tissue == PAN_CANCER else self.cohort_label(),
            "Target": self.target,
            "Drug": self.data().drug_labels.get(self.drug, ""),
            "Kind": "" if self.kind == "any" else self.kind,
        }


def _controls(view: FindingsView) -> list[Component | None]:
    dataset = view.data()
    tissues = {PAN_CANCER: "Every tissue"} | fit_controls.tissue_options(dataset)
    kinds = {
        kind: label for kind, label in _KINDS.items() if kind != MUTATIONS or kind in dataset.line_features
    }
    targets = sorted(dataset.supported_features(), key=str.casefold)
    return [
        fit_controls.dataset_control(view, keeping=["target", "kind", "model", "within"]),
        controls.select(view, "tissue", "Tissue", tissues, width=190),
        controls.select(view, "target", "Target", targets, placeholder="Any", resets=["drug"], width=150),
        controls.select(
            view, "drug", "Drug", _compound_options(dataset), placeholder="Any", resets=["target"]
        ),
        controls.choice(view, "kind", "Kind", kinds),
    ]


@functools.lru_cache(maxsize=4)
def _compound_options(dataset: Dataset) -> dict[str, str]:
    """Each compound once, under its first drug's id. Its label has all its names, so that typing any finds it."""
    options = {}
    for _, drugs in dataset.drugs.groupby(dataset.drugs.compound, sort=False):
        first, *others = known_as("; ".join([*drugs["name"], *drugs["synonyms"]]))
        options[drugs.index[0]] = f"{first} ({', '.join(others)})" if others else first
    return dict(sorted(options.items(), key=lambda option: option[1].casefold()))


def _content(view: FindingsView) -> list[Block]:
    dataset = view.data()
    choices.check_offered(
        view,
        "target",
        dataset.targets.columns,
        lambda name: f"{dataset.title} has no target called “{name}”.",
    )
    choices.check_offered(
        view, "drug", dataset.drug_labels.index, lambda name: f"{dataset.title} has no drug “{name}”."
    )
    found = _filtered(view, read_findings(view.dataset))
    caveat = sentences(dataset.caveat, claims.small_screen_caveat(dataset))
    aside = f"These are about the drug's targets: {some(_chosen_targets(view))}." if view.drug else ""
    return [
        notice(caveat, tone="caution") if caveat else None,
        findings_panel(view, found, aside) if len(found) else _nothing(view),
        _grades(),
        papers_card(span=7),
    ]


def _chosen_targets(view: FindingsView) -> list[str]:
    if not view.drug:
        return list(filter(None, [view.target]))
    table, compounds = hits(view.data()), view.data().drugs.compound
    return list(table.columns[table[compounds == compounds[view.drug]].any()])


def _filtered(view: FindingsView, found: pd.DataFrame) -> pd.DataFrame:
    found = of_cohort(found, view.tissue)
    if view.kind != "any":
        found = found[found["kind"] == view.kind]
    if view.target or view.drug:
        wanted = set(_chosen_targets(view))
        found = found.loc[[bool(wanted & {*row.targets, *row.shadowed}) for row in found.itertuples()]]
    return found.reset_index(drop=True)


def _nothing(view: FindingsView) -> Component:
    wider = link("findings", view, tissue=PAN_CANCER, kind=None)
    tested = [target for target in _chosen_targets(view) if target in view.data().supported_features()]
    if view.drug and not tested:
        text = f"Findings are about targets that {FEWEST_COMPOUNDS} compounds share, and this drug has none."
        return message(
            "No findings",
            text,
            button_link("Test this drug by itself", entity_link(view, "drug", view.drug), primary=True),
        )
    return message(
        "No findings",
        f"Nothing here stands out from chance. A target needs {FEWEST_COMPOUNDS} compounds to be tested, and a "
        "small tissue shows only large effects.",
        button_link("Look in every tissue", wider, primary=True) if wider != link("findings", view) else None,
        button_link(
            "See what comes nearest", link("evidence", view.shared(), target=next(iter(tested), None))
        ),
    )


def _grades() -> Component:
    rows = [
        html.Tr([html.Td(claims.badge(grade)), html.Td(claims.MEANINGS[grade])]) for grade in _LISTED_GRADES
    ]
    return card(
        "What the grades mean",
        html.Table(html.Tbody(rows), className="listing"),
        note(
            "Rely on the strong ones, and treat the others as leads. Lines are compared within their subtype. A "
            "finding is an association in cell lines: use it to choose an experiment. Screens share lines, so "
            "their agreement checks the assay and the compounds.",
        ),
        span=5,
    )


PAGE = Page(
    path="findings",
    title="Findings",
    summary="What makes cells sensitive to drugs against which target, and can I believe it?",
    view=FindingsView,
    controls=_controls,
    content=_content,
    methods=lambda view: claims.methods(view.data()),
)
