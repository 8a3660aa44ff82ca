"""`resembles` and `predict`, against the simulator's truth and real measurements."""

import numpy as np
import pandas as pd
import pytest

import macau_explorer as mx
from macau_explorer.engine import library
from tests.lab import stored
from tests.small_screens import DEMO, LINES, MDM2_DRUG, NEW_DRUGS, cut


def resembles(name, **options):
    return mx.resembles(name, progress=False, **options)


def predict(name, *tissue, **options):
    return mx.predict(name, *tissue, progress=False, **options)


def test_one_drug_without_a_target_resembles_its_true_one():
    table = resembles(cut([MDM2_DRUG], annotated=False))
    assert list(table) == ["drug", "target", "similarity", "q"]
    assert table.loc[0, "target"] == "MDM2"
    assert table.loc[0, "q"] < 0.1
    assert table["similarity"].is_monotonic_decreasing
    closest = resembles("mine", among="compounds").loc[0, "compound"]
    assert library.DATASETS.load("demo-atlas").targets.loc[closest, "MDM2"] == 1


def test_a_drugs_annotation_plays_no_part_in_what_it_resembles():
    pd.testing.assert_frame_equal(resembles(cut()), resembles(cut(name="bare", annotated=False)))


def test_other_lines_are_predicted_and_their_intervals_hold():
    table = predict(cut())
    assert list(table) == ["drug", "line", "measured", "predicted", "low", "high"]
    assert table["measured"].count() == DEMO.response.loc[NEW_DRUGS, LINES].count().sum()
    truth = DEMO.response.loc[NEW_DRUGS].drop(columns=LINES).stack().dropna()
    others = table.set_index(["drug", "line"]).loc[truth.index]
    assert 0.9 < truth.between(others["low"], others["high"]).mean() < 0.98
    assert others["predicted"].unstack().corrwith(truth.unstack(), axis=1).mean() > 0.55


def test_predictions_follow_the_unit():
    response = DEMO.response.loc[NEW_DRUGS[:3], LINES]
    first, second = (
        predict(cut(response.index, name=name, response=values), "skin").set_index(["drug", "line"])
        for name, values in (("first", response), ("second", 100 * response + 7))
    )
    pd.testing.assert_frame_equal(second, 100 * first + 7)
    assert all(line.startswith("SKIN") for _, line in first.index)


def test_lines_and_drugs_that_cannot_be_compared_are_named_and_get_no_prediction():
    response = DEMO.response.loc[NEW_DRUGS[:3], LINES].fillna(1)
    response.iloc[1], response.iloc[2, 4:] = 5, np.nan
    table = predict(cut(response.index, response=response, own_lines=LINES[:2]))
    assert table.groupby("drug")["predicted"].count().tolist() == [2 * len(DEMO.lines), 0, 0]
    ours = table[table["line"] == "ours-0"]
    assert (ours["measured"].count(), ours["predicted"].count()) == (3, 0)
    notes = " ".join(table.attrs["notes"])
    assert "lacks 2 lines (ours-0, ours-1)" in notes
    assert f"2 drugs ({NEW_DRUGS[1]}, {NEW_DRUGS[2]})" in notes


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"dataset": "demo", "reference": "demo2"}, "shares 0 lines"),
        ({"dataset": "demo", "reference": "demo"}, "nothing to add"),
        ({"dataset": "demo", "reference": "nowhere"}, "no data set called"),
        ({"dataset": "demo2", "tissue": "moon"}, "No line has the tissue"),
    ],
)
def test_refusals(options, reason):
    with pytest.raises(mx.UserError, match=reason):
        mx.predict(**options, progress=False)


def test_a_cut_of_ctrpv2_is_not_compared_with_itself_and_finds_mek(gdsc):
    whole = library.DATASETS.load("ctrpv2")
    drugs = whole.drugs.index[whole.drugs["name"].isin(["PD318088", "navitoclax", "topotecan"])]
    response = whole.response.loc[drugs].dropna(axis=1).iloc[:, ::12].round(3)
    screen = stored(
        whole,
        response=response,
        drugs=whole.drugs.loc[drugs],
        drug_features={"targets": whole.targets.loc[drugs]},
    )
    table = resembles(screen)
    assert "repeats the measurements of CTRPv2" in table.attrs["notes"][0]
    assert "MEK1" in table.query("drug == 'PD318088'")["target"].head(3).tolist()
    assert "PD318088" not in set(resembles(screen, among="compounds")["compound"])
    with pytest.raises(mx.UserError, match="is simulated"):
        resembles(screen, reference="demo")
