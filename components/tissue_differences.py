"""What the evidence test says about differences between tissues, on a page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.components import wording
from macau_explorer.components.elements import card, note, probability
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.differing import leading_differences
from macau_explorer.engine.data.dataset import MUTATIONS, tissue_label
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.differences import Z_95

METHODS = (
    "Differences between tissues were tested on the measurements, with no fit: within subtypes, each target's mean "
    "standardised sensitivity was regressed on the feature in each tissue, and the slope was compared with the "
    "precision-weighted mean of the other tissues' slopes, with Benjamini-Hochberg correction over all tissues "
    "and pairs."
)


def evidence_link(view: FitView, effect: str, tissue: str, target: str, feature: str) -> str:
    cohort = view.shared(tissue=tissue, merge=())
    return link(
        "evidence", cohort, target=target, pathway=feature, effect="direct" if effect == "direct" else None
    )


def differences_panel(view: FitView, effect: str, tested: pd.DataFrame | None) -> Block:
    """`tested` is the table of `differences`, or None if there are too many to test."""
    title, noun = "Pairs that really differ between tissues", wording.feature_noun(view)
    if tested is None:
        return card(title, note(f"There are too many of these features ({view.line_features}) to test."))
    if tested.empty:
        return card(title, note("No pair can be tested in two tissues. That needs more lines or compounds."))
    rows = leading_differences(tested)
    if proven := bool((rows["q"] < FOUND_BELOW).any()):
        verdict = f"These have q < {FOUND_BELOW}, which allows for searching every tissue and pair."
    else:
        title = "No pair is shown to differ between tissues"
        verdict = (
            f"None has q < {FOUND_BELOW}, once the search of every tissue and pair is allowed for. Below are the "
            "nearest, which are unproven: such a search gives intervals like theirs by chance. A tissue has few "
            "lines, so modest differences can go unseen."
        )
    table = _table(rows.assign(target=rows["targets"].map(", ".join)), noun)
    table.insert(3, "Reading", _readings(rows) if proven else "unproven")
    cells = {
        (name, row.feature, tissue_label(row.tissue)): (row.tissue, row.target, row.feature)
        for name, row in zip(table["Target"], rows.itertuples(), strict=True)
    }

    def to_evidence(row: Mapping[str, Any]) -> str:
        return evidence_link(view, effect, *cells[row["Target"], row[noun], row["Tissue"]])

    step = "having the mutation" if view.line_features == MUTATIONS else f"one SD of the {noun.lower()}"
    return Panel(
        key="differences",
        title=title,
        note=(
            f"{verdict} A slope is the gain in sensitivity, in SDs of a drug's response, for {step}. It comes "
            "from the measurements, whatever the model. Click a target for its evidence."
        ),
        table=table,
        probabilities=["q"],
        links={"Target": to_evidence},
        about={"Model": "Evidence test", "Settings": ""},
    )


def pair_verdict(tested: pd.DataFrame | None, pair: tuple[str, str]) -> str:
    """Whether one pair differs between tissues, in a sentence."""
    if (
        tested is None
        or (rows := tested[(tested["target"] == pair[0]) & (tested["feature"] == pair[1])]).empty
    ):
        return "The evidence test cannot compare tissues for this pair."
    if len(found := rows[rows["q"] < FOUND_BELOW].sort_values("p")):
        tissues = [f"{tissue_label(row.tissue)} (q = {probability(row.q)})" for row in found.itertuples()]
        return f"By the evidence test, it differs from the other tissues in {', '.join(tissues)}."
    nearest = rows.loc[rows["p"].idxmin()]
    return (
        f"By the evidence test, no tissue is shown to differ. The nearest is {tissue_label(nearest['tissue'])} "
        f"(q = {probability(nearest['q'])})."
    )


def _table(rows: pd.DataFrame, noun: str) -> pd.DataFrame:
    headers = {
        "target": "Target", "feature": noun, "tissue": "Tissue", "slope": "Slope here [SD]",
        "others": "Slope in the others [SD]", "difference": "Difference [SD]", "low": "95% low [SD]",
        "high": "95% high [SD]", "q": "q",
    }  # fmt: skip
    labelled = rows.assign(tissue=rows["tissue"].map(tissue_label))
    return labelled[list(headers)].rename(columns=headers).reset_index(drop=True)


def _readings(rows: pd.DataFrame) -> np.ndarray:
    """Which way the tissue stands out."""
    own = np.where(rows["slope"] > 0, "sensitises", "protects")
    stands_out = rows["slope"] * rows["difference"] > 0
    is_clear = rows["slope"].abs() > Z_95 * rows["error"]
    return np.where(stands_out & is_clear, np.char.add(own, " more here"), "weaker here")
