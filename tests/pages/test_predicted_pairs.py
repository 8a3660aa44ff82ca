import shutil
from dataclasses import replace

import numpy as np
import pytest

from macau_explorer.engine import library
from tests.engine.synergy.screens import planted, screen_of, shelved
from tests.pages.reading import check_panels, csv, panels, said

PAGE = "predicted-pairs?dataset=demo&screen=planted"


@pytest.fixture(scope="module", autouse=True)
def _cleared_away(shared_home):
    """The other pages' tests share this home, and must not find these screens in it."""
    yield
    for name in ("planted", "few", "respelt", "gappy", "bare"):
        shutil.rmtree(shared_home / "combinations" / name, ignore_errors=True)


@pytest.fixture
def screen(demo):
    if not library.COMBINATIONS.is_stored("planted"):
        shelved(planted(demo.dataset, drugs=14, lines=12)[0], "planted")
    return library.COMBINATIONS.load("planted")


def test_the_ranking_says_what_was_measured_and_how_far_to_believe_it(screen):
    check_panels(PAGE, "pairs top pairs-check")
    assert "whole target pairs held out" in said(PAGE)
    table = csv(f"{PAGE}&tissue=skin", "pairs").set_index(["Drug A", "Drug B"])
    in_skin = (
        screen.scores[screen.scores.line.str.startswith("SKIN")].groupby(["drug_a", "drug_b"]).score.mean()
    )
    assert table["Measured mean"][table["Status"] == "Measured"].to_dict() == pytest.approx(
        in_skin.to_dict(), rel=1e-4
    )
    untested = panels(f"{PAGE}&untested=true&target=AKT1")["pairs"].table
    assert "were measured here" not in said(f"{PAGE}&untested=true")
    assert set(untested["Status"]) == {"Untested"}
    assert untested["Targets"].str.contains("AKT1").all()


def test_a_pair_leads_to_its_lines_and_their_order_sheet(screen):
    pairs = panels(PAGE)["pairs"]
    address = pairs.links["Drug A"](pairs.table.iloc[0])
    check_panels(address, "lines lines-check order")
    ranked, order = csv(address, "lines"), csv(address, "order")
    assert set(order["Line"]) < set(ranked["Line"]) == set(screen.lines["name"])
    assert set(csv(address, "lines-check")["Method"]) >= {"Model", "Drug means", "Delta PA"}
    others = csv(f"{address}&lines=other", "lines")
    assert len(others) == 208 - 12
    assert "Measured" not in others


def test_delta_pa_ranks_the_lines_where_it_validates_best(demo):
    # The demo's synergy follows Delta PA, and these few pairs are too few to learn that from.
    scores = library.COMBINATIONS.load("demo-combinations").scores
    pairs = [
        ("SIM-0006", "SIM-0019"),
        ("SIM-0001", "SIM-0021"),
        ("SIM-0001", "SIM-0022"),
        ("SIM-0006", "SIM-0022"),
    ]
    few = scores[np.array([pair in pairs for pair in zip(scores.drug_a, scores.drug_b, strict=True)])]
    shelved(screen_of(demo.dataset, few[few.line.str.startswith("SKIN")]), "few")
    address = "predicted-pairs?dataset=demo&screen=few&drug_a=SIM-0019&drug_b=SIM-0006"
    assert "ranking a pair’s lines by Delta PA" in said(address)
    assert csv(address, "lines")["Delta PA"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("drug_a=aspirin", "no drug called “aspirin”. That choice was reset"),
        ("drug_a=SIM-0001&drug_b=sim0001", "two different drugs"),
        ("target=XYZ", "no target “XYZ”"),
    ],
)
def test_a_choice_that_the_screen_lacks_is_reset(screen, options, words):
    assert words in said(f"{PAGE}&{options}")


def test_with_a_drug_and_a_target_it_is_the_partner_that_hits_the_target(screen):
    drug, *others = screen.targets.index[screen.targets["AKT1"] != 0]
    table = panels(f"{PAGE}&drug_a={drug}&target=AKT1")["pairs"].table
    assert sorted({*table["Drug A"], *table["Drug B"]} - {drug}) == others


def test_measured_pairs_lead_to_the_untested_ones_under_the_same_names(screen):
    shelved(replace(screen, targets=screen.targets.rename(columns=str.lower)), "respelt")
    drug = screen.scores.drug_a.iloc[-1]
    measured = panels(f"combinations?screen=respelt&tissue=skin&drug={drug}&target=AKT1")["pairs"]
    (button,) = measured.footer.children
    predicted = panels(button.href.replace("&chains=16&sweeps=100", ""))["pairs"].table
    assert set(predicted["Lines measured"]) == {0}
    assert predicted["Targets"].str.contains("AKT1").all()
    assert len(measured.table) + len(predicted) == screen.targets["AKT1"].drop(drug).sum()


def test_a_pair_that_no_screen_measured_leads_to_its_prediction(screen):
    hitting, scores = screen.targets.index[screen.targets["AKT1"] != 0], screen.scores
    drug = next(drug for drug in screen.targets.index if drug not in hitting)
    gone = scores[["drug_a", "drug_b"]].isin([drug, *hitting]).all(axis=1)
    shelved(replace(screen, scores=scores[~gone], title="Gappy"), "gappy")
    assert "Predict from Gappy" in said(f"combinations?screen=gappy&drug={drug}&target=AKT1")
    assert "Predict from" not in said(f"combinations?screen=gappy&drug={drug}&target=NOPE")


def test_both_order_sheets_promise_only_more_or_less_synergy(screen):
    first, second = screen.targets.index[[0, -1]]
    by_model = panels(f"{PAGE}&drug_a={first}&drug_b={second}")["order"].table
    by_formula = panels("stratify?tissue=skin&targets=AKT1&targets=PARP1&mechanism=1")["order"].table
    assert set(by_formula["Expected"]) == set(by_model["Expected"]) == {"More synergy", "Less synergy"}


def test_a_screen_without_targets_is_ranked(screen):
    shelved(replace(screen, targets=screen.targets.iloc[:, :0]), "bare")
    assert set(panels("predicted-pairs?dataset=demo&screen=bare")["pairs"].table["Targets"]) == {"? + ?"}
