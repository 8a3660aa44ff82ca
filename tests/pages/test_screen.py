"""The page about a lab's own screen, and adopting a target from it."""

import pandas as pd
import pytest

import macau_explorer as mx
from macau_explorer.engine import library
from macau_explorer.engine.importing.adopting import adopt_target
from tests.pages.reading import check_panels, csv, panels, said
from tests.small_screens import DEMO, LINES, MDM2_DRUG, cut

PANELS = "measured targets like compounds predicted order"


def test_a_whole_study_draws_and_exports():
    check_panels("screen?dataset=demo&lines=skin", f"{PANELS} agreement holding biomarkers resembles")


def test_one_drug_on_ten_lines_is_a_screen():
    name = cut([MDM2_DRUG], LINES[::3], name="one", annotated=False)
    check_panels(f"screen?dataset={name}", PANELS)
    assert "no drug here has a known one" in said(f"screen?dataset={name}")


def test_the_page_has_the_numbers_of_the_commands_and_orders_untested_lines():
    address = f"screen?dataset={cut(name='thirty')}&drug={MDM2_DRUG}"
    predicted = mx.predict("thirty", progress=False).query("drug == @MDM2_DRUG").set_index("line")
    shown = panels(address)["predicted"].table.set_index("Id")
    assert shown["95% low"].to_dict() == predicted["low"].to_dict()
    similar = mx.resembles("thirty", progress=False).query("drug == @MDM2_DRUG")
    assert csv(address, "targets")["Like target"].tolist() == similar["target"].tolist()
    sheet = panels(address)["order"].table
    untested = predicted[predicted["measured"].isna()]["predicted"]
    assert sheet["Id"].iloc[[0, -1]].tolist() == [untested.idxmin(), untested.idxmax()]


def test_a_screen_of_lines_that_the_reference_lacks_says_what_is_left():
    address = f"screen?dataset={cut(name='foreign', own_lines=LINES)}"
    assert "shares 0 lines" in said(address)
    assert "measured" in panels(address)


@pytest.mark.parametrize("option", ["drug", "like", "lines"])
def test_a_stale_choice_is_reset(option):
    assert "That choice was reset" in said(f"screen?dataset=demo&{option}=nothing")


def test_adopting_a_target_makes_a_new_version_in_which_its_findings_are_tested():
    name = cut([MDM2_DRUG], name="unknown", annotated=False)
    assert "Adopt MDM2" in said(f"screen?dataset={name}")
    assert [adopt_target(name, MDM2_DRUG, "MDM2") for _ in range(2)] == ["unknown-v2"] * 2
    old, new = map(library.DATASETS.load, (name, "unknown-v2"))
    assert (old.targets.size, new.targets.loc[MDM2_DRUG].to_dict()) == (0, {"MDM2": 1})
    pd.testing.assert_frame_equal(new.response, DEMO.response.loc[[MDM2_DRUG], LINES])
    text = said("screen?dataset=unknown-v2")
    assert "Adopt MDM2" not in text
    assert "no independent evidence" in text
    assert panels("screen?dataset=unknown-v2")["holding"].table.loc[0, "Here"] == "Holds"
    for drug, target, reason in (
        (MDM2_DRUG, "mdm2", "already"),
        ("x", "MET", "no drug"),
        (MDM2_DRUG, " ", "1 to"),
    ):
        with pytest.raises(mx.UserError, match=reason):
            adopt_target("unknown-v2", drug, target)


@pytest.mark.parametrize("drugs", [1, 2, 3])
def test_screens_of_known_drugs_without_any_target_draw(drugs):
    name = cut(DEMO.response.index[:drugs], name=f"bare-{drugs}", annotated=False)
    assert {"agreement", *PANELS.split()} <= set(panels(f"screen?dataset={name}"))


def test_a_drugs_own_target_is_confirmed_only_by_a_small_q():
    verdicts = panels(f"screen?dataset={cut(name='few', lines=LINES[::3])}")["resembles"].table.groupby(
        "Verdict"
    )["Best q"]
    assert verdicts.max()["Its own target"] < 0.1 < verdicts.max()["Its own, weakly"]
