import numpy as np
import pytest

from macau_explorer.engine import library
from tests.engine.synergy.screens import planted, screen_of, shelved
from tests.pages.reading import check_panels, csv, panels, said

PAGE = "predicted-pairs?dataset=demo&screen=planted"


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
