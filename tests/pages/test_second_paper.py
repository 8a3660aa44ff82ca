"""Synergy, Stratify and Enrichment tell one story about a pair, and claim no more than was measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.data.simulation import simulate_combinations
from macau_explorer.engine.library import formats
from macau_explorer.engine.synergy.stratification import read_derivation
from macau_explorer.pages.addresses import resolve
from tests.lab import stored
from tests.pages.reading import QUICK, csv, panels, said

PAIR = "stratify?targets=AKT1&targets=MTOR"


def screen(demo, name, **changes):
    """Stores the demo's combinations with some tables replaced, each by a function of the original."""
    if not library.COMBINATIONS.has(name):
        whole = simulate_combinations(demo)
        tables = {field: change(getattr(whole, field)) for field, change in changes.items()}
        changed = replace(whole, name=name, title=name, simulated=False, **tables)
        formats.write_combinations(changed, library.COMBINATIONS.root / name, provenance={})
    return f"dataset={lab(demo)}&screen={name}"


def lab(demo):
    """The demo as a lab's own data set, in which each drug against BRAF also hits two targets that oppose it."""
    if not library.DATASETS.has("lab"):
        targets = demo.dataset.targets.copy()
        targets.loc[targets["BRAF"] > 0, ["AKT1", "MTOR"]] = 1
        stored(demo.dataset, "lab", drug_features={"targets": targets})
    return "lab"


def shuffled(scores):
    return scores.assign(score=np.random.default_rng(0).permutation(scores["score"]))


def test_certain_pairs_lead_and_every_estimate_is_inside_its_interval():
    pairs = csv("synergy?threshold=0", "pairs")
    value, low, high = (pairs[name] for name in ("Similarity (r)", "95% low", "95% high"))
    assert value.between(low, high).all()
    assert low.where(value > 0, -high).is_monotonic_decreasing
    tissues = panels("synergy?average=true&first=AKT1&second=MTOR")["tissues"].numbers()
    assert tissues["Similarity [r]"].between(tissues["95% low [r]"], tissues["95% high [r]"]).all()


def test_two_drugs_have_one_similarity_on_both_pages(demo):
    cohort = f"dataset={lab(demo)}&tissue=skin"
    for row in csv(f"synergy?{cohort}&show=drugs&threshold=0.2", "pairs").to_dict("records"):
        view = resolve(f"stratify?{cohort}&drugs={row['Drug A']}&drugs={row['Drug B']}&{QUICK}")[1]
        derived = computed(read_derivation, view)
        assert row["Similarity (r)"] == pytest.approx(derived.similarity, abs=1e-4)
        assert row["Mechanism"] == {1: "similarity", 2: "compensation", None: "undetermined"}[derived.model]


def test_synergy_says_whether_measurements_support_its_ranking(demo):
    assert "Measured synergy supports this ranking" in said("synergy?tissue=skin")
    noise = screen(demo, "noise", scores=shuffled).partition("&")[0]
    text = said(f"synergy?{noise}&tissue=skin")
    assert "Measured synergy does not support this ranking" in text
    assert "noise: r = " in text
    assert "combinations?dataset=lab&tissue=skin" in text


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ("", "Measured synergy supports this formula"),
        ("&mechanism=2", "Measured synergy does not support this formula"),
        ("&combinations=", "This formula is unchecked"),
    ],
)
def test_stratify_recommends_its_lines_only_if_its_check_does(options, verdict):
    text = said(f"{PAIR}&tissue=skin{options}")
    assert verdict in text
    assert ("at the top first" in text) == (not options)


def test_stratify_says_when_two_profiles_cancel():
    assert "cancel" in said("stratify?tissue=skin&targets=AKT1&targets=MEK1")
    assert "cancel" not in said(f"{PAIR}&tissue=skin")


@pytest.mark.parametrize("scores", ["", "&scores=screen"])
def test_a_line_has_one_delta_pa(demo, scores):
    own = screen(demo, "own-scores", pathways=lambda _: 2 * demo.dataset.pathways + 1)
    ranked, plotted = (
        panel.numbers() if panel.numbers else panel.table
        for panel in map(panels(f"{PAIR}&mechanism=1&{own}{scores}").get, ("ranking", "measured"))
    )
    pd.testing.assert_series_equal(ranked["Delta PA"][plotted.index], plotted["Delta PA"], check_index=False)


@pytest.mark.parametrize("named", ["", "&screen=demo-combinations"])
def test_removing_the_last_combination_does_not_deny_that_it_was_measured(named):
    text = said(f"{PAIR}{named}&combinations=")
    assert "No combination is included" in text
    assert "has no measurement" not in text


def test_a_pathway_from_the_literature_leaves_hand_edits_alone():
    page, view = resolve(f"{PAIR}&sensitive=Trail&known=PI3K&{QUICK}")
    boxes = [
        part
        for block in computed(page.content, view)
        if hasattr(block, "_traverse")
        for part in block._traverse()
        if getattr(part, "id", None) in ({"option": "known"}, {"option": "prune"})
    ]
    assert [getattr(box, "data-resets") for box in boxes] == ["", ""]
    assert "Add PI3K to the sensitive group" in said(f"{PAIR}&sensitive=Trail&known=PI3K")


def test_enrichment_names_the_pairs_that_a_screen_cannot_tell_apart(demo):
    twins = screen(demo, "twins", targets=lambda targets: targets.assign(WEE1=targets["MTOR"]))

    def rows(options):
        return panels(f"enrichment?{twins}{options}")["pairs"].table.set_index(["Target A", "Target B"])

    assert rows("").at[("AKT1", "MTOR"), "Cannot be told from"].startswith("AKT1 + WEE1 (")
    assert rows("&targets=AKT1&targets=WEE1").index.tolist() == [("AKT1", "WEE1")]


def test_enrichment_of_one_target_is_that_of_its_pairs():
    pairs = panels("enrichment?targets=AKT1")["pairs"].table
    assert len(pairs) == 11
    assert (pairs[["Target A", "Target B"]] == "AKT1").any(axis=1).all()
    assert "Show all targets" in said("enrichment?targets=SRC&targets=KIT")
