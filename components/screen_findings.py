"""Which of the reference's findings hold in a screen, and what its single drugs show by themselves."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.elements import card, note
from macau_explorer.components.entity_links import linker
from macau_explorer.components.jobs import waiting_card
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.screen_view import ScreenView
from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS, tissue_label
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.replication import Verdict, replication
from macau_explorer.engine.evidence.single_drugs import search
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.text import counted, few, sentences

_TONES = {Verdict.HOLDS: "good", Verdict.LEANS: "info", Verdict.CONTRADICTED: "caution"}
_MOST_RESPONSES_SEARCHED = 25_000
_OVER_ALL = "Over all lines"


def holding(view: ScreenView) -> Block:
    shared = view.overlap()
    source = shared.reference.title
    title = "Which known findings hold here?"
    try:
        found = replication(shared)
    except Pending as pending:
        return waiting_card(pending.tasks)
    except UserError as error:
        return card(title, note(str(error)))
    tested = found[found["verdict"] != Verdict.UNTESTED]
    if tested.empty:
        return card(title, note(_why_none(view, found)))
    rows, labels = list(tested.itertuples()), shared.dataset.drug_labels
    table = pd.DataFrame(
        {
            "Finding": [_sentence(row) for row in rows],
            "Here": tested["verdict"].str.capitalize(),
            "Your drugs": [few(labels[row.drugs].tolist(), 3) for row in rows],
            "Lines": tested["lines"],
            "z": tested["z"],
            f"z of {source} on these lines": tested["expected"],
            "q": tested["q"],
        }
    )
    by_sentence = dict(zip(table["Finding"], rows, strict=True))

    def to_evidence(shown: Mapping[str, Any]) -> str:
        row = by_sentence[shown["Finding"]]
        kind = None if row.kind == PATHWAYS else row.kind
        return link(
            "evidence",
            view.in_reference(tissue=row.tissue),
            target=row.targets[0],
            pathway=row.feature,
            kind=kind,
        )

    untested = len(found) - len(tested)
    return Panel(
        key="holding",
        title=title,
        note=sentences(
            f"{source} shows {counted(len(tested), 'finding')} about your drugs' targets on these very lines. One "
            f"holds if your values show it too, at q < {FOUND_BELOW}.",
            f"Another {untested:,} would need other lines." if untested else "",
            "With few lines, “not seen” does not refute a finding. Click one for the public evidence.",
        ),
        table=table,
        numbers=lambda: table.replace(r"\n", " · ", regex=True),
        probabilities=["q"],
        links={"Finding": to_evidence},
        prose={"Finding": 70, "Your drugs": 30},
        tones={"Here": {verdict.capitalize(): tone for verdict, tone in _TONES.items()}},
    )


def _sentence(row: Any) -> str:
    where = "across tissues" if row.tissue == PAN_CANCER else f"in {tissue_label(row.tissue)}"
    return (
        f"{claims.claim(row.kind, row.feature, row.targets, row.effect)}.\n{row.grade.capitalize()}, {where}"
    )


def _why_none(view: ScreenView, found: pd.DataFrame) -> str:
    shared = view.overlap()
    if len(found):
        return (
            f"{shared.reference.title} has {counted(len(found), 'finding')} about your drugs' targets, but even "
            "its own drugs do not show any on these lines. They would need other lines."
        )
    if shared.targets.any(axis=None):
        return f"{shared.reference.title} has no finding about the targets of these drugs."
    return "Findings are about targets, and no drug here has a known one. You can adopt one below."


def own_biomarkers(view: ScreenView, chosen: str, shared: Overlap | None = None) -> Block:
    """Of a large screen, only the chosen drug's."""
    dataset = view.data()
    is_large = dataset.response.size > _MOST_RESPONSES_SEARCHED
    drugs = (chosen,) if is_large else tuple(dataset.response.index)
    found = search(dataset, drugs, shared)
    subject = dataset.drug_labels[chosen] if len(drugs) == 1 else "single drugs"
    title = f"Biomarkers of {subject}, from this screen alone"
    if found.empty:
        text = "No pathway or mutation stands out from chance. In few lines, only very large effects would."
        return card(title, note(text))
    labels, to_page = dataset.drug_labels[found["drug"]], linker(view, "drug")
    ids = dict(zip(labels, labels.index, strict=True))
    table = pd.DataFrame(
        {
            "Drug": labels.array,
            "Biomarker": [
                f"{claims.lines_with(row.kind, row.feature)} are more {'sensitive' if row.effect > 0 else 'resistant'}."
                for row in found.itertuples()
            ],
            "Compared": found["within_subtypes"].map({True: "Within subtypes", False: _OVER_ALL}),
            "Effect [SD of response]": found["effect"],
            "p": found["p"],
            "q": found["q"],
        }
    )
    return Panel(
        key="biomarkers",
        title=title,
        note=sentences(
            f"q allows for trying every pathway and mutation on {counted(len(drugs), 'drug')}.",
            ""
            if found["within_subtypes"].all()
            else "Too few lines share a subtype to compare only those. What shows over all lines may reflect their "
            "tissues, and the drug's own page, which stays within subtypes, may not list it.",
        ),
        table=table,
        probabilities=["p", "q"],
        links={"Drug": lambda row: to_page(ids[row["Drug"]])},
        prose={"Biomarker": 60},
        tones={"Compared": {_OVER_ALL: "caution"}},
    )
