"""Findings, the start page: what the screens show, the most believable first."""

import functools
from collections.abc import Mapping
from typing import Any, Literal, Self

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, claims, controls, fit_controls
from macau_explorer.components.elements import button_link, card, message, note, notice
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.papers_card import papers_card
from macau_explorer.components.views import About, FitView, recommended_options
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, Dataset, tissue_label
from macau_explorer.engine.data.names import key
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.study import FEWEST_COMPOUNDS, SUBTYPES
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.text import counted, few, sentences, some

_KINDS = {"any": "Any", PATHWAYS: "Pathways", MUTATIONS: "Mutations", SUBTYPES: "Subtypes"}
_LISTED_GRADES = (Grade.STRONG, Grade.MODERATE, Grade.ACROSS, Grade.ONE_COMPOUND)
_HEADERS = {
    "kind": "Kind", "feature": "Feature", "effect": "Effect [SD of response, per SD of a pathway]",
    "low": "95% low", "high": "95% high", "p": "p",
}  # fmt: skip


class FindingsView(FitView):
    target: str = ""
    drug: str = ""
    kind: Literal["any", "pathways", "mutations", "subtypes"] = "any"

    @classmethod
    def opening(cls, dataset: str | None) -> dict[str, Any]:
        return recommended_options() if dataset is None else {"dataset": dataset, "tissue": PAN_CANCER}

    def completed(self) -> Self:
        """Findings are of whole tissues."""
        return self.changed(merge=None, mutation=None, wild_type=None)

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
        listed = filter(None, "; ".join([*drugs["name"], *drugs["synonyms"]]).split("; "))
        first, *others = {key(name): name for name in listed}.values()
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
    return [
        notice(caveat, tone="caution") if caveat else None,
        _panel(view, found) if len(found) else _nothing(view),
        _grades(),
        papers_card(span=7),
    ]


def _chosen_targets(view: FindingsView) -> list[str]:
    if not view.drug:
        return list(filter(None, [view.target]))
    table, compounds = hits(view.data()), view.data().drugs.compound
    return list(table.columns[table[compounds == compounds[view.drug]].any()])


def _filtered(view: FindingsView, found: pd.DataFrame) -> pd.DataFrame:
    found = found[~found["is_echo"] if view.tissue == PAN_CANCER else found["tissue"] == view.tissue]
    if view.kind != "any":
        found = found[found["kind"] == view.kind]
    if view.target or view.drug:
        wanted = set(_chosen_targets(view))
        found = found.loc[[bool(wanted & {*row.targets, *row.shadowed}) for row in found.itertuples()]]
    return found.reset_index(drop=True)


def _panel(view: FindingsView, found: pd.DataFrame) -> Panel:
    rows = list(found.itertuples())
    table = pd.DataFrame(
        {
            "Rank": found.index + 1,
            "Finding": [f"{_sentence(row)}\n{_asides(row)}".strip() for row in rows],
            "Grade": found["grade"].str.capitalize(),
            "Tissues": [_tissues(view, row) for row in rows],
            "Screens agreeing": [f"{row.screens_for:.0f} of {row.screens:.0f}" for row in rows],
            "Compounds": found["compounds"].astype(int),
            "More than genotype?": [_genotype(view, row) for row in rows],
            "q": found["q"],
        }
    )
    shared = view.shared()

    def to_evidence(shown: Mapping[str, Any]) -> str:
        row = rows[shown["Rank"] - 1]
        kind = None if row.kind == view.line_features else row.kind
        pair = {"target": row.targets[0], "pathway": row.feature, "kind": kind}
        return link("evidence", shared, tissue=row.tissue, drug_features=None, **pair)

    agreeing = int((found["grade"] == Grade.ACROSS).sum())
    return Panel(
        key="findings",
        title=counted(len(found), "finding")
        + ("" if view.tissue == PAN_CANCER else f": {view.cohort_label()}"),
        note=sentences(
            f"{len(found) - agreeing:,} found here, and {agreeing:,} found across tissues that this one leans towards."
            if agreeing
            else f"{(found['grade'] == Grade.STRONG).sum():,} strong.",
            "Ranked by grade and strength, with most differences between subtypes last. Click one for its evidence.",
            f"These are about the drug's targets: {some(_chosen_targets(view))}." if view.drug else "",
            "Where one holds across tissues, its screens and compounds are those of all tissues; q is this tissue's."
            if agreeing
            else "",
        ),
        table=table,
        numbers=lambda: table.replace(r"\n", " · ", regex=True).assign(
            Targets=found["targets"].str.join("; "),
            **{header: found[name] for name, header in _HEADERS.items()},
        ),
        probabilities=["q"],
        links={"Finding": to_evidence},
        prose={"Finding": 70, "Tissues": 30, "More than genotype?": 24},
        tones={"Grade": {grade.capitalize(): tone for grade, tone in claims.TONES.items()}},
    )


def _sentence(row: Any) -> str:
    verb = "may be" if row.grade == Grade.ACROSS else "are"
    return f"{claims.claim(row.kind, row.feature, row.targets, row.effect, verb=verb)}."


def _asides(row: Any) -> str:
    related = [claims.feature_label(row.kind, feature) for feature in row.related]
    return sentences(
        f"Correlated {row.kind}: {few(related)}." if related and row.kind != SUBTYPES else "",
        f"The target could also be {few(row.shadowed)}." if len(row.shadowed) else "",
        f"Rests on {row.key_compound}." if row.grade == Grade.ONE_COMPOUND else "",
    )


def _tissues(view: FindingsView, row: Any) -> str:
    if row.grade == Grade.ACROSS:
        return f"Across tissues\n{tissue_label(row.tissue)} leans this way"
    if row.tissue != PAN_CANCER:
        return tissue_label(row.tissue) + ("\nand across tissues" if row.is_echo else "")
    clearest = few(list(map(tissue_label, row.shown_in)), 2)
    label = "Across tissues" if len(view.data().tissues) > 1 else "All lines"
    return f"{label}\n{clearest}".strip()


def _genotype(view: FindingsView, row: Any) -> str:
    if row.kind == MUTATIONS:
        return "It is genotype"
    if not len(row.mutations) and row.kind == SUBTYPES:
        return "Unknown"
    if not len(row.mutations):
        return "No mutation is linked" if MUTATIONS in view.data().line_features else "No mutation data"
    mutations = some(
        (claims.feature_label(MUTATIONS, name).removeprefix("mutant ") for name in row.mutations), 3
    )
    return f"Yes\nbeyond {mutations}" if row.beyond_genotype else f"Not shown\nbeside {mutations}"


def _nothing(view: FindingsView) -> Component:
    wider = link("findings", view, tissue=PAN_CANCER, kind=None)
    tested = [target for target in _chosen_targets(view) if target in view.data().supported_features()]
    if view.drug and not tested:
        text = f"Findings are about targets that {FEWEST_COMPOUNDS} compounds share, and this drug has none."
        return message(
            "No findings",
            text,
            button_link("Its scatterplots", link("scatter", view.shared(), drug=view.drug)),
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
    section="Explore",
    summary="What makes cells sensitive to drugs against which target, and can I believe it?",
    view=FindingsView,
    controls=_controls,
    content=_content,
    methods=lambda view: claims.methods(view.data()),
)
