"""Which drug or line a name is, and which targets it has."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.data import names
from macau_explorer.engine.data.compounds import known_as
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import targets
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.library import public
from tests.lab import LISTS, LONG, PATHWAYS, TRUTH, WIDE

ONE_DRUG = WIDE[:1].dropna(axis=1).iloc[:, :10]
NUMBER = {drug: number for number, drug in enumerate(WIDE.index, 1)}
COSMIC = {line: str(number) for number, line in enumerate(WIDE.columns, 900_000)}


def targets_of(data):
    return {data.drugs["name"][drug]: list(hits.index[hits > 0]) for drug, hits in data.targets.iterrows()}


@pytest.fixture
def atlas(monkeypatch):
    """The simulated screen in the atlas's place, with two of its drugs under real names."""
    renamed = TRUTH.drugs.replace({"SIM-0001": "PLX-4032", "SIM-0002": "Compound 23 citrate"})
    monkeypatch.setattr(public, "load_atlas", lambda: replace(TRUTH, drugs=renamed))


@pytest.mark.parametrize("form", ["{}", "D{}"])
def test_a_drug_s_id_never_overrides_its_name(lab, form):
    ids = {drug: form.format(number) for drug, number in NUMBER.items()}
    files = {
        "response": LONG.assign(drug_id=LONG.drug.map(ids), drug=LONG.drug.replace("SIM-0003", "LAB-17")),
        # Another study's numbering, which agrees for the third drug alone.
        "targets": LISTS.assign(drug_id=[ids[drug] for drug in ["SIM-0002", "SIM-0001", *WIDE.index[2:]]]),
    }
    imported, right = lab.screen(files), targets_of(TRUTH)
    assert targets_of(imported.data) == {d: own for d, own in right.items() if d != "SIM-0003"} | {
        "LAB-17": []
    }
    (asked,) = imported.report.questions
    confirmed = lab.screen(files, drug_matches={"LAB-17": next(iter(asked.candidates))})
    assert targets_of(confirmed.data)["LAB-17"] == right["SIM-0003"]


@pytest.mark.parametrize(("name", "candidates"), [("SKIN-001", ["900019", "900018"]), ("Ours", ["900018"])])
def test_nor_does_a_line_s(lab, name, candidates):
    response = LONG[LONG.line != "SKIN-001"].reset_index(drop=True)
    files = {
        "response": response.assign(
            cosmic_id=response.line.map(COSMIC), line=response.line.replace("SKIN-000", name)
        ),
        "pathways": PATHWAYS.assign(cosmic_id=PATHWAYS.index.map(COSMIC)),
        "lines": None,
    }
    imported = lab.screen(files)
    assert [list(asked.candidates) for asked in imported.report.questions] == [candidates]
    np.testing.assert_array_equal(imported.data.response, WIDE.drop(columns=["SKIN-000", "SKIN-001"]))


def test_two_names_with_one_id_are_not_averaged(lab):
    table = LONG.assign(drug_id=LONG.drug.replace("SIM-0002", "SIM-0001").map(NUMBER))
    data = lab.screen({"response": table}).data
    np.testing.assert_array_equal(data.response.rename(index=data.drugs["name"]).sort_index(), WIDE)


def test_ids_as_portals_write_them(lab):
    dressed = {drug: f"{drug}_{1000 + number}" for drug, number in NUMBER.items()}
    response = WIDE.rename(index=dressed, columns=lambda line: f"COSMIC_{COSMIC[line]}").T.rename_axis(None)
    data = lab.screen({"response": response, "pathways": PATHWAYS.rename(index=COSMIC), "lines": None}).data
    np.testing.assert_array_equal(data.response, WIDE)
    assert targets_of(data) == targets_of(TRUTH)


def test_a_salt_and_its_base_are_one_drug(lab):
    drug = LONG.drug.mask((LONG.drug == "SIM-0001") & LONG.line.str.startswith("SKIN"), "SIM-0001 HCl")
    imported = lab.screen({"response": LONG.assign(drug=drug)})
    assert imported.data.fingerprint == lab.screen().data.fingerprint
    assert imported.finding("drugs merged").names == ["SIM-0001 HCl → SIM-0001"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("MEK1/2", ["MEK1", "MEK2"]),
        ("HDAC1/2/10", ["HDAC1", "HDAC2", "HDAC10"]),
        ("PI3Kα/δ", ["PI3Kα", "PI3Kδ"]),
        ("Aurora A/B", ["Aurora A", "Aurora B"]),
        ("PI3K/mTOR", ["PI3K", "mTOR"]),
        ("CDK4/6/FLT3", ["CDK4", "CDK6", "FLT3"]),
        ("BCL-2 / BCL-XL", ["BCL-2", "BCL-XL"]),
        *(
            (whole, [whole])
            for whole in ("BCR/ABL", "APC/C", "Na+/K+-ATPase", "VEGFR3/FLT4", "DNA/RNA synthesis")
        ),
    ],
)
def test_a_slash_parts_targets_unless_it_belongs_to_the_name(written, meant):
    assert targets.listed(pd.Series({"drug": written}), Report()) == {"drug": meant}


@pytest.mark.parametrize(
    "headers", [("target", "target 2"), ("Target name", "Secondary targets"), ("target", "target")]
)
def test_every_column_of_targets_is_read_and_no_other(lab, headers):
    table = pd.concat([LISTS, pd.Series(["ERBB2"], name="more")], axis=1).set_axis(["drug", *headers], axis=1)
    table = table.assign(TARGET_PATHWAY="RTK signaling", Pubchem=range(12), MW=393.4, Score=3, Suitable="Y")
    imported = lab.screen({"targets": table})
    assert targets_of(imported.data) == targets_of(TRUTH) | {
        "SIM-0001": [*targets_of(TRUTH)["SIM-0001"], "ERBB2"]
    }
    assert imported.finding("unread columns").names == [
        "TARGET_PATHWAY",
        "Pubchem",
        "MW",
        "Score",
        "Suitable",
    ]


def test_a_catalogue_s_numbers_are_no_targets(lab):
    with pytest.raises(UserError, match="looks like a list of drugs"):
        lab.screen({"targets": LISTS[["drug"]].assign(MW=393.4, Pubchem=range(100, 112))})


@pytest.mark.usefixtures("atlas")
def test_known_drugs_take_their_targets_from_the_atlas(lab):
    renamed = {"SIM-0001": "Vemurafenib", "SIM-0002": "Compound 23", "SIM-0003": "LAB-17"}
    files, right = {"response": WIDE.rename(index=renamed), "targets": None}, targets_of(TRUTH)
    found = targets_of(lab.screen(files).data)
    assert found["Vemurafenib"] == right["SIM-0001"]
    assert found["SIM-0004"] == right["SIM-0004"]
    assert found["Compound 23"] == found["LAB-17"] == []
    by_hand = lab.screen(files, drug_matches={"LAB-17": "SIM-0003"}).data
    assert (targets_of(by_hand)["LAB-17"], by_hand.drugs.compound["LAB-17"]) == (
        right["SIM-0003"],
        "SIM-0003",
    )


@pytest.mark.usefixtures("atlas")
def test_the_lab_s_own_targets_prevail(lab):
    files = {"targets": pd.DataFrame({"drug": ["SIM-0004", "SIM-0005"], "targets": ["WEE1", ""]})}
    found = targets_of(lab.screen(files, known_targets=True).data)
    assert [found[f"SIM-000{n}"] for n in (4, 5, 6)] == [
        ["WEE1"],
        *(targets_of(TRUTH)[f"SIM-000{n}"] for n in (5, 6)),
    ]
    assert lab.screen(files).data.targets.sum().to_dict() == {"WEE1": 1}


def test_without_the_atlas_the_remedies_are_named(lab):
    with pytest.raises(UserError, match=r"to come from the atlas.*known_targets=False"):
        lab.screen({"targets": None})


@pytest.mark.parametrize(
    "response",
    [ONE_DRUG, ONE_DRUG.T.rename_axis("line"), LONG[:10], LONG[["line", "value"]][:10]],
    ids=["a row", "a column", "long", "unnamed"],
)
def test_one_drug_with_no_target_on_ten_lines_is_a_screen(lab, response):
    data = lab.screen({"response": response, "targets": None}, known_targets=False).data
    np.testing.assert_array_equal(data.response, ONE_DRUG)
    assert data.targets.shape == (1, 0)


def test_a_code_and_its_generic_name_find_each_other():
    drugs = pd.DataFrame({"name": ["PLX-4032", "Selumetinib", "PLX-4720"]}, ["1", "2", "3"])
    found = names.match_drugs(["vemurafenib", "AZD6244", "Selumetinib (AZD6244)"], drugs)
    assert found.matched == {"vemurafenib": "1", "AZD6244": "2", "Selumetinib (AZD6244)": "2"}
    assert known_as("PLX-4032; PLX4032; ") == ["PLX-4032", "Vemurafenib"]
    assert known_as("irinotecan") == ["irinotecan"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"targets": LISTS.assign(targets=["x" * 301, *LISTS.targets[1:]])}, "A target has a name of 301"),
        ({"response": WIDE.rename(index={"SIM-0001": "x" * 301})}, "A drug has a name of 301"),
        ({"pathways": PATHWAYS.rename(columns={"EGFR": "x" * 301})}, "has a name of 301"),
    ],
    ids=["target", "drug", "pathway"],
)
def test_an_endless_name_is_refused(lab, files, cause):
    with pytest.raises(UserError, match=cause):
        lab.screen(files)


def test_a_table_that_is_nearly_all_gaps_is_refused_before_it_is_built(lab):
    ids = [f"x{number}" for number in range(2100)]
    files = {"response": pd.DataFrame({"drug": ids, "line": ids, "value": 1}), "targets": None, "lines": None}
    files["pathways"] = pd.DataFrame({"line": ids, "EGFR": range(2100), "p53": range(2100)})
    with pytest.raises(UserError, match="2,100 values are spread over 2,100 drugs and 2,100 lines"):
        lab.screen(files, known_targets=False)
