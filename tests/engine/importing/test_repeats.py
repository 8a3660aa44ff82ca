"""Replicates are averaged, and nothing else is."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.errors import UserError
from tests.lab import LISTS, LONG, PATHWAYS, WIDE, text_of

SHIFTS = (-0.5, 0.1, 0.4)


def in_columns(headers):
    values = pd.concat([LONG.value + shift for shift in SHIFTS], axis=1, keys=headers)
    return pd.concat([LONG[["drug", "line"]], values], axis=1)


def side_by_side(table, forms):
    columns = {
        (name, form): table[name] + shift for name in table for form, shift in zip(forms, SHIFTS, strict=True)
    }
    return pd.concat(columns, axis=1).set_axis([form.format(name) for name, form in columns], axis=1)


def twice(**columns):
    return pd.concat(
        [
            LONG.assign(value=LONG.value + shift, **{name: pair[n] for name, pair in columns.items()})
            for n, shift in enumerate((-1, 1))
        ],
        ignore_index=True,
    )


@pytest.mark.parametrize(
    ("response", "options"),
    [
        (in_columns(["Rep1", "Rep2", "Rep3"]), {}),
        (in_columns(["LN_IC50_1", "LN_IC50_2", "LN_IC50_3"]).assign(SD=0.3), {"measure": None}),
        (in_columns(["ln IC50"] * 3), {"measure": None}),
        (side_by_side(WIDE, ["{} rep 1", "{} rep 2", "{} rep 3"]), {}),
        (side_by_side(WIDE, ["{}", "{}.1", "{}.2"]), {}),
        (side_by_side(WIDE.T, ["{}_1", "{}_2", "{}_3"]), {}),
        (side_by_side(WIDE, ["{}_1", "{}_2", "{}_3"]), {"replicates": True}),
        (side_by_side(WIDE, ["{}", "", " "]), {"replicates": True}),
        (twice(replicate=(1, 2), plate=("A", "B"), slope=(1.1, 0.9)), {}),
    ],
    ids=range(9),
)
def test_replicates_are_averaged(lab, response, options):
    imported = lab.screen({"response": response}, **options)
    np.testing.assert_allclose(imported.data.response, WIDE, atol=1e-12)
    assert imported.finding("repeated").count == len(LONG)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (side_by_side(WIDE, ["{}_1", "{}_2", "{}_3"]), "replicates of one line"),
        (side_by_side(WIDE, ["{}", "", " "]), "68 columns with no heading"),
        (in_columns(["IC50 day 1", "IC50 day 2", "IC50 day 3"]), "Which column"),
        (in_columns(["IC50 24h", "IC50 48h", "IC50 72h"]), "Which column"),
        (LONG[["line", "value"]].assign(plate=1), "has the drugs"),
        (LONG.assign(drug=LONG.drug.str[-2:]).set_axis(["NSC", "line", "Wert"], axis=1), "has the drugs"),
        (twice(hours=(24, 72)), "differ in the column “hours”: 24, 72"),
        (twice(replicate=(1, 2), genotype=("parental", "TP53 KO")), "“genotype”: TP53 KO, parental"),
        (text_of(pd.concat([WIDE.assign(time=24), WIDE.assign(time=72)])), "“time”: 24, 72"),
    ],
    ids=range(9),
)
def test_what_may_be_no_replicate_is_asked_about(lab, response, cause):
    with pytest.raises(UserError, match=cause):
        lab.screen({"response": response})


def test_a_condition_is_chosen_or_ignored(lab):
    files = {"response": twice(hours=(24, 72))}
    np.testing.assert_allclose(lab.screen(files, where={"hours": "72"}).data.response, WIDE + 1)
    np.testing.assert_allclose(lab.screen(files, ignore=("hours",)).data.response, WIDE, atol=1e-12)


def test_numbered_drugs_and_statistics_are_not_averaged_into_others(lab):
    names = {drug: f"LAB_{number}" for number, drug in enumerate(WIDE.index[:9], 1)}
    table = WIDE[:9].rename(index=names).T.rename_axis("line")
    imported = lab.screen(
        {"response": table.assign(**{"LAB_1 SD": 0.1, "Mean": 2}), "targets": LISTS.replace(names)}
    )
    np.testing.assert_array_equal(imported.data.response, WIDE[:9])
    assert imported.finding("set aside").names == ["LAB_1 SD", "Mean"]


def pairs_of(lab, table, **options):
    return lab.only({"combinations": table, "targets": LISTS, "pathways": PATHWAYS}, **options).pairs


PAIRS = pd.DataFrame(
    {"drug_a": "SIM-0001", "drug_b": ["SIM-0002", "SIM-0003", "SIM-0004"], "line": "SKIN-000"}
)


def test_triples_are_not_taken_for_pairs(lab):
    table = PAIRS.assign(score=[1, 2, 30], drug_c=["", "NA", "SIM-0005"])
    with pytest.raises(UserError, match="third drug in the column “drug_c”"):
        pairs_of(lab, table)
    assert pairs_of(lab, table, where={"drug_c": ""}).scores.score.tolist() == [1, 2]


def test_two_models_of_synergy_are_not_averaged(lab):
    table = pd.concat(
        [PAIRS.assign(score=1, Method="ZIP"), PAIRS.assign(score=9, Method="HSA")], ignore_index=True
    )
    with pytest.raises(UserError, match="“Method”: HSA, ZIP"):
        pairs_of(lab, table)


@pytest.mark.parametrize(
    ("header", "values", "options"),
    [
        ("Combination Index", [0.25, 1, 2], {}),
        ("CI at ED50", [0.25, 1, 2], {}),
        ("log2 CI", [-2, 0, 1], {}),
        ("-log2 CI", [2, 0, -1], {}),
        ("Excess viability", [-2, 0, 1], {"synergy": "lower"}),
    ],
)
def test_higher_is_stored_as_more_synergistic(lab, header, values, options):
    assert pairs_of(lab, PAIRS.assign(**{header: values}), **options).scores.score.tolist() == [2, 0, -1]


@pytest.mark.parametrize("joiner", [" - ", "+", " & ", ":"])
def test_a_pair_may_be_in_one_column(lab, joiner):
    table = pd.DataFrame(
        {"Drug.combination": PAIRS.drug_a + joiner + PAIRS.drug_b, "cell": "SKIN-000", "score": 3}
    )
    assert pairs_of(lab, table).scores.to_numpy().tolist() == PAIRS.assign(score=3).to_numpy().tolist()
