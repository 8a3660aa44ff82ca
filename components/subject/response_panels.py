"""A subject's measured response: by tissue, subtype and line, between screens, and beside other drugs'."""

import itertools
from dataclasses import replace

from macau_explorer.components import claims
from macau_explorer.components.compound_tables import compound_columns
from macau_explorer.components.elements import card, note
from macau_explorer.components.entity_links import point_links
from macau_explorer.components.evidence_panels import slopes_panel
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.group_panels import subtypes_panel, tissues_panel
from macau_explorer.components.line_tables import line_facts, lines_table
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.subject.order_panel import WAYS, measured_columns
from macau_explorer.components.subject.view import SubjectView
from macau_explorer.engine.biomarkers import measured, profiles
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import tissue_label
from macau_explorer.engine.evidence.subjects import Subject

_UNIT = "Measured sensitivity [SD]"
_SCREEN_PAIRS, _ALIKE_SHOWN = 3, 15


def by_tissue(view: SubjectView, question: Question) -> list[Block]:
    dataset, subject = view.data(), question.subject
    scaled = measured.scaled(dataset, subject)
    own = scaled.loc[view.in_tissue(scaled.index)]
    return [
        tissues_panel(view, subject.kind, scaled, "Response", _UNIT, HIGH_IS_SENSITIVE),
        None if question.pathways.empty else _slopes(view, question),
        subtypes_panel(view, own, "Response", _UNIT, HIGH_IS_SENSITIVE),
        replace(
            lines_table(
                dataset,
                "responses",
                f"{view.cohort_label()}: lines, from the most sensitive",
                measured_columns(dataset, subject, own.sort_values(ascending=False)),
            ),
            note=WAYS,
        ),
    ]


def _slopes(view: SubjectView, question: Question) -> Panel | None:
    slopes = (question.across_tissues or question).association.by_tissue
    links = [
        link(question.subject.kind, view, tissue=tissue, show=None, pathway=question.pathway)
        for tissue in slopes.index
    ]
    panel = slopes_panel(
        "Tissue",
        slopes,
        list(map(tissue_label, slopes.index)),
        links,
        "Click one for its biomarkers and its lines.",
        span=6,
    )
    if panel is None or len(slopes) < 2:
        return None
    return replace(
        panel,
        key="slopes",
        title=f"Slope on {question.pathway}",
        about={"Pathway": question.pathway, "Cohort": "All tissues"},
    )


def screens_and_alike(view: SubjectView, subject: Subject) -> list[Block]:
    return [_agreement(view, subject), _alike(view, subject)]


def _agreement(view: SubjectView, subject: Subject) -> Block:
    dataset = view.data()
    table = measured.scaled_by_screen(dataset, subject)
    shared = sorted(
        (table[list(pair)].dropna() for pair in itertools.combinations(table.columns, 2)),
        key=len,
        reverse=True,
    )
    plots = [
        Plot(
            " and ".join(pair.columns),
            pair.set_axis(["x", "y"], axis=1).assign(line=pair.index, name=dataset.line_labels),
            link=point_links(view),
            x_title=f"{pair.columns[0]} [SD]",
            y_title=f"{pair.columns[1]} [SD]",
        )
        for pair in shared[:_SCREEN_PAIRS]
        if len(pair) >= profiles.FEWEST_SHARED_LINES
    ]
    if not plots:
        text = f"No two screens of {dataset.title} have measured {claims.subject_label(subject)} in the same lines."
        return card("Agreement between screens", note(text))
    return Panel(
        key="agreement",
        title="Agreement between screens",
        note=(
            "Measured sensitivity in the lines that two screens share, over all tissues. No biomarker can "
            "predict a screen much better than another screen does."
        ),
        figure=scatter(plots, x_title="", y_title="", x_ends=HIGH_IS_SENSITIVE, y_ends=HIGH_IS_SENSITIVE),
        numbers=lambda: line_facts(dataset, table.index).join(
            table.add_suffix(" [SD, higher is more sensitive]")
        ),
        about={"Cohort": "All tissues"},
    )


def _alike(view: SubjectView, subject: Subject) -> Block:
    dataset = view.data()
    ranked = profiles.alike(dataset, subject).rename(columns={"r": "Correlation", "lines": "Shared lines"})
    if ranked.empty:
        return card(
            "The drugs most like it",
            note(f"No other drug was measured in {profiles.FEWEST_SHARED_LINES} of its lines."),
        )
    own = "" if subject.kind == "drug" else f" Drugs against {subject.name} are left out."
    return Panel(
        key="alike",
        title="The drugs most like it",
        note=(
            "By the correlation of their responses over all tissues, with subtype and general sensitivity "
            f"removed.{own}"
        ),
        table=compound_columns(dataset, ranked.head(_ALIKE_SHOWN)),
        numbers=lambda: compound_columns(dataset, ranked),
        rows=len(ranked),
        about={"Cohort": "All tissues"},
    )
