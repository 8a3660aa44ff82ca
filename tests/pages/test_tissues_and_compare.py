"""The two pages that set the evidence test beside the fits."""

import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

import macau_explorer as mx
from macau_explorer.api.work import computed
from macau_explorer.components.page import Panel
from macau_explorer.engine.biomarkers.differing import NEAREST_SHOWN, antagonism_q, leading_differences
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.pages.exports import export
from macau_explorer.pages.router import draw, resolve
from tests.lab import stored

QUICK = {"chains": 16, "sweeps": 50}


def lead(address):
    page, view = resolve(address)
    return next(block for block in page.content(view) if isinstance(block, Panel))


@pytest.mark.parametrize("model", ["tissue", "joint"])
def test_differences_lead_and_are_exported_before_any_fit(model, home):
    panel = lead(f"tissues?dataset=demo&model={model}")
    first = panel.table.iloc[0]
    assert first[["Target", "Pathway", "Tissue"]].tolist() == ["ERBB2", "NFkB", "Breast"]
    assert first["95% low [SD]"] > 0
    assert (panel.table["q"] < 0.1).all()
    address = panel.links["Target"](first)
    assert address.startswith("evidence?dataset=demo&tissue=breast")
    assert address.endswith("target=ERBB2&pathway=NFkB&effect=direct")
    assert "Computing" in to_json_plotly(draw(f"tissues?dataset=demo&model={model}").content)
    assert len(mx.numbers("tissues", "differences", model=model)) == len(panel.table)
    assert not list(home.rglob("results/*/*"))


def test_a_panel_that_needs_the_fits_waits_for_them():
    assert mx.figure("tissues", **QUICK).data[0].type == "heatmap"
    assert len(mx.numbers("compare", "tissues", other_dataset="demo2", **QUICK)) == 6


def test_without_a_difference_the_nearest_are_called_unproven():
    panel = lead(f"tissues?dataset={stored(simulate(own=0).dataset)}")
    assert panel.title == "No pair is shown to differ between tissues"
    assert panel.table["Reading"].tolist() == ["unproven"] * NEAREST_SHOWN


def test_targets_with_the_same_drugs_share_a_row():
    tested = pd.DataFrame(
        {"tissue": "skin", "target": ["A", "MEK1", "MEK2"], "feature": "MAPK", "slope": [1, 2, 2],
         "p": [0.002, 0.001, 0.001], "q": 0.01}
    )  # fmt: skip
    assert leading_differences(tested)["targets"].tolist() == [["MEK1", "MEK2"], ["A"]]


def test_antagonism_needs_a_difference_in_the_direction_of_the_weight():
    tested = pd.DataFrame(
        {"tissue": ["b", "a"], "target": "T", "feature": ["right", "wrong"], "difference": -1, "q": 0.01}
    )
    cells = pd.MultiIndex.from_product([["T"], ["right", "wrong", "untested"]])
    pairs = pd.DataFrame({"sensitive_tissue": "a", "resistant_tissue": "b"}, cells)
    assert antagonism_q(tested, pairs) == pytest.approx([0.01, 1, float("nan")], nan_ok=True)


def test_a_released_comparison_opens_with_the_numbers_of_findings():
    address = (
        "compare?other_dataset=demo2&tissue=skin&effect=total&permutations=200&null=published&cutoff=0.05"
    )
    page, view = resolve(f"{address}&chains=16&sweeps=50")
    computed(page.awaited, view)
    shown = export(f"{address}&chains=16&sweeps=50", "replication").table.set_index(["Target", "Pathway"])
    ours, theirs = (mx.findings(name, "skin").set_index(["target", "feature"]) for name in ("demo", "demo2"))
    assert set(shown.index) == set(ours.index[ours["q"] < 0.05])
    assert shown["p in Demo 2 (simulated)"].tolist() == theirs.loc[shown.index, "p"].tolist()
    assert shown.at[("BRAF", "MAPK"), "Replicates"] == "yes"


def test_a_screen_is_not_taken_for_its_own_replication(demo):
    part = stored(
        demo.dataset,
        "part",
        response=demo.dataset.response.mask(lambda table: table > table.stack().quantile(0.99)),
    )
    for other, warned in ((part, True), ("demo2", False)):
        address = f"compare?dataset=demo&other_dataset={other}&chains=16&sweeps=50"
        mx.numbers(address)
        assert ("no replication" in to_json_plotly(draw(address).content)) == warned
