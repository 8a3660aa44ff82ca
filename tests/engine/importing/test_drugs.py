import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.errors import UserError
from tests.lab import LISTS, TRUTH, WIDE, weights_of

NUMERIC = TRUTH.targets.rename_axis("drug")


@pytest.mark.parametrize(
    "targets",
    [
        NUMERIC,
        NUMERIC.T,
        NUMERIC.astype(bool),
        NUMERIC.where(NUMERIC > 0),
        LISTS.assign(targets=LISTS.targets.str.split(", ")).explode("targets", ignore_index=True),
        LISTS.set_axis(["Substanz", "Ziel"], axis=1),
    ],
    ids=["numeric", "transposed", "true and false", "blank for 0", "one to a row", "unknown headers"],
)
def test_every_form_of_targets_gives_the_same_data(lab, targets):
    assert lab.screen({"targets": targets}).data.fingerprint == lab.screen().data.fingerprint


def test_drugs_are_matched_between_files_and_the_mapping_is_shown(lab):
    response = WIDE.rename(index={"SIM-0001": "MLN-4924", "SIM-0002": "(-)-JQ1"})
    imported = lab.screen(
        {"response": response, "targets": LISTS.replace({"SIM-0001": "MLN4924", "SIM-0002": "JQ1"})}
    )
    assert imported.finding("drugs respelt").names == ["MLN-4924 → MLN4924"]
    assert imported.data.targets.loc["MLN-4924", "AKT1"] == 1
    assert imported.finding("drugs unmatched").names == ["(-)-JQ1"]


def test_names_of_one_target_are_merged_in_lists(lab):
    lists = [
        "MEK1",
        "MEK1; mTOR",
        "MAP2K1",
        "INSR",
        "INSR, IR",
        "MTOR",
        "MTOR",
        "JNK1, JNK2, JNK2",
        "others",
        "others",
    ]
    imported = lab.screen({"targets": LISTS.assign(targets=[*lists, "Tankyrase (PARP5a, PARP5b)", ""])})
    assert imported.data.targets.sum().to_dict() == {
        "INSR": 2, "JNK1": 1, "JNK2": 1, "MEK1": 3, "MTOR": 3, "Tankyrase (PARP5a, PARP5b)": 1, "others": 2,
    }  # fmt: skip
    assert set(imported.finding("targets merged").names) == {"MAP2K1 → MEK1", "IR → INSR", "mTOR → MTOR"}
    assert imported.finding("supported").names == ["INSR", "MEK1", "MTOR"]
    assert imported.finding("no targets").names == ["SIM-0012"]


def test_the_columns_of_a_numeric_table_are_never_merged(lab):
    names = ["KDR", "PI3K (Class 1)", "PI3K (class 1)", "VEGFR2"]
    table = NUMERIC.set_axis(names, axis=1)
    pd.testing.assert_frame_equal(lab.screen({"targets": table}).data.targets, table, check_names=False)


def test_a_name_with_two_ids_and_different_targets_is_asked_about(lab):
    extra = pd.DataFrame({"drug": ["SIM-0001", "SIM-0002"], "targets": ["MET", "ALK"]})
    listed = pd.concat([LISTS, extra], ignore_index=True).assign(drug_id=range(101, 115))
    imported = lab.screen({"targets": listed})
    assert [(asked.name, list(asked.candidates)) for asked in imported.report.questions] == [
        ("SIM-0001", ["101", "113"])
    ]
    assert not imported.data.targets.loc["SIM-0001"].any()
    assert (
        lab.screen({"targets": listed}, drug_matches={"SIM-0001": "113"}).data.targets.loc["SIM-0001", "MET"]
        == 1
    )


def test_numbers_beside_lists_under_an_unknown_header_do_not_pass_for_targets(lab):
    with pytest.raises(UserError, match=r"Which column .* has the targets"):
        lab.screen({"targets": LISTS.rename(columns={"targets": "moa"}).assign(dose=10, weight=300)})


def test_other_drug_features_are_fitted(lab):
    binding = pd.DataFrame(np.random.default_rng(0).normal(6, 1, (12, 5)), WIDE.index, list("ABCDE"))
    imported = lab.screen({"drug:binding": binding[1:].T})
    stored = imported.data.features("drug", "binding")
    np.testing.assert_allclose(stored, binding[1:].reindex(WIDE.index).fillna(binding[1:].mean()), rtol=1e-6)
    assert weights_of(imported.name, "breast", drug_features="binding").shape == (5, 11)


def test_a_hundred_thousand_sparse_columns_import(lab):
    bits = (np.random.default_rng(0).random((12, 100_000)) < 0.002).astype(int)
    rows = [
        ["drug", *range(100_000)],
        *([drug, *row] for drug, row in zip(WIDE.index, bits.tolist(), strict=True)),
    ]
    imported = lab.screen({"drug:fingerprints": "\n".join(",".join(map(str, row)) for row in rows)})
    stored = imported.data.features("drug", "fingerprints")
    np.testing.assert_array_equal(stored.rename(columns=int).sort_index(axis=1), bits)
