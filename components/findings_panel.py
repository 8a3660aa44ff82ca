"""Findings as a ranked table of sentences."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from macau_explorer.components import claims
from macau_explorer.components.links import link
from macau_explorer.components.page import Panel
from macau_explorer.components.views import FitView
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, tissue_label
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.text import counted, few, sentences, some

_HEADERS = {
    "kind": "Kind", "feature": "Feature", "effect": "Effect [SD of response, per SD of a pathway]",
    "low": "95% low", "high": "95% high", "p": "p",
}  # fmt: skip


def of_cohort(found: pd.DataFrame, tissue: str) -> pd.DataFrame:
    """Every tissue together lists each finding once."""
    return found[~found["is_echo"] if tissue == PAN_CANCER else found["tissue"] == tissue]


def findings_panel(view: FitView, found: pd.DataFrame, aside: str = "") -> Panel:
    """`found` holds rows of `read_findings`, numbered from 0. `aside` adds to the note."""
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
            aside,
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
        tones={"Grade": claims.CELL_TONES},
    )


def _sentence(row: Any) -> str:
    return f"{claims.claim(row.kind, row.feature, row.targets, row.effect, verb=claims.verb_for(row.grade))}."


def _asides(row: Any) -> str:
    related = [claims.feature_label(row.kind, feature) for feature in row.related]
    return sentences(
        f"Correlated {row.kind}: {few(related)}." if related and row.kind != SUBTYPES else "",
        f"The target could also be {few(row.shadowed)}." if len(row.shadowed) else "",
        f"Rests on {row.key_compound}." if row.grade == Grade.ONE_COMPOUND else "",
    )


def _tissues(view: FitView, row: Any) -> str:
    if row.grade == Grade.ACROSS:
        return f"Across tissues\n{tissue_label(row.tissue)} leans this way"
    if row.tissue != PAN_CANCER:
        return tissue_label(row.tissue) + ("\nand across tissues" if row.is_echo else "")
    clearest = few(list(map(tissue_label, row.shown_in)), 2)
    label = "Across tissues" if len(view.data().tissues) > 1 else "All lines"
    return f"{label}\n{clearest}".strip()


def _genotype(view: FitView, row: Any) -> str:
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
