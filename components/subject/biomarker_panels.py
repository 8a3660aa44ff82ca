"""What goes with a subject's response: the list, and each pathway's slope."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.elements import card, note
from macau_explorer.components.evidence_panels import slopes_panel
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.subject.view import SubjectView
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import PATHWAYS
from macau_explorer.engine.evidence.subjects import has_findings
from macau_explorer.engine.text import few, sentences

_HEADERS = {
    "kind": "Kind", "feature": "Feature", "value": "Effect [SD of response, per SD of a pathway]",
    "low": "95% low", "high": "95% high", "p": "p", "screens_for": "Screens agreeing", "screens": "Screens",
}  # fmt: skip


def biomarkers_panel(view: SubjectView, question: Question) -> Block:
    listed, subject = question.biomarkers, question.subject
    if listed.empty:
        return card(
            "Biomarkers",
            note(f"No pathway or mutation stands out from chance in {view.cohort_label()}."),
            span=6,
        )
    rows = list(listed.itertuples())
    table = pd.DataFrame(
        {
            "Biomarker": list(map(_described, rows)),
            "Grade": listed["grade"].str.capitalize(),
            "q": listed["q"],
        }
    )
    options = {
        text: {"pathway" if row.kind == PATHWAYS else "against": row.feature}
        for text, row in zip(table["Biomarker"], rows, strict=True)
    }

    def choose(row: Mapping[str, Any]) -> str:
        return link(subject.kind, view, **options[row["Biomarker"]])

    return Panel(
        key="biomarkers",
        title="Biomarkers",
        note=sentences(
            "The grades are those of Findings."
            if has_findings(question.spec, subject)
            else f"q allows for trying every pathway, or every mutation, on this one {subject.kind}.",
            "Click one to ask about it.",
        ),
        table=table,
        numbers=lambda: table.replace(r"\n", " · ", regex=True).join(
            listed[list(_HEADERS)].rename(columns=_HEADERS)
        ),
        probabilities=["q"],
        links={"Biomarker": choose},
        prose={"Biomarker": 40},
        tones={"Grade": claims.CELL_TONES},
        height=330,
        span=6,
    )


def _described(row: Any) -> str:
    label = claims.lines_with(row.kind, row.feature).removeprefix("Lines with ")
    related = few([claims.feature_label(row.kind, feature) for feature in row.related], 2)
    way = "More sensitive" if row.value > 0 else "More resistant"
    return f"{label[0].upper()}{label[1:]}\n{way}{f'; likewise {related}' if related else ''}"


def pathways_panel(view: SubjectView, question: Question) -> Panel | None:
    slopes = question.pathways.sort_values("value", ascending=False)
    links = [link(question.subject.kind, view, pathway=pathway) for pathway in slopes.index]
    return slopes_panel(
        "Pathway",
        slopes,
        slopes.index.tolist(),
        links,
        "Each by itself, with its 95% interval. Click one to ask about it.",
        span=6,
    )


def screens_panel(question: Question) -> Panel | None:
    slopes = question.association.by_screen
    if len(slopes) < 2:
        return None
    return slopes_panel(
        "Screen",
        slopes,
        slopes.index.tolist(),
        None,
        f"The slope on {question.pathway} in each screen.",
        span=6,
    )
