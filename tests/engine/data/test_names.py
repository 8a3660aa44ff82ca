import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine.data.names import key, match_drugs, match_lines, match_targets
from macau_explorer.engine.data.target_aliases import SAME_TARGET

LINES = pd.DataFrame(
    {"name": ["A253", "22RV1", "MCF7", "T-T", "TT", "KM-H2", "KMH-2", "697", "A549"]},
    index=["906794", "924100", "905946", "1299064", "930299", "909976", "1298167", "906800", "905949"],
)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("906794.0", "906794"),
        ("DATA.906794", "906794"),
        ("X906794", "906794"),
        ("22RV1_PROSTATE", "924100"),
        ("MCF-7", "905946"),
        ("X22RV1", "924100"),
        (" mcf7 ", "905946"),
        ("T-T", "1299064"),
        ("TT", "930299"),
        ("km-h2", "909976"),
        ("KMH-2", "1298167"),
        ("697.0", "906800"),
        ("A549/ATCC", "905949"),
    ],
)
def test_lines_match_however_they_are_written(name, line):
    assert match_lines([name], LINES).matched == {name: line}


def test_a_name_that_fits_two_lines_is_ambiguous():
    found = match_lines(["KMH2", "TT_OESOPHAGUS", "MCF7_TAMR"], LINES)
    assert found.ambiguous == {"KMH2": ("909976", "1298167"), "TT_OESOPHAGUS": ("1299064", "930299")}
    assert found.unmatched == ["MCF7_TAMR"]


def test_a_lookalike_is_not_merged_with_the_exact_match():
    found = match_lines(["T-T", "TT", "tt"], LINES.drop("1299064"))
    assert found.matched == {"TT": "930299", "tt": "930299"}
    assert found.ambiguous == {"T-T": ("930299",)}


def test_drugs_match_by_id_name_synonym_and_without_their_salt():
    drugs = pd.DataFrame(
        {"name": ["Pevonedistat", "Imatinib", "JQ1", "JQ1"], "synonyms": ["MLN4924; MLN 4924", "", "", ""]},
        index=["1529", "34", "163", "1218"],
    )
    found = match_drugs(["MLN-4924", "Imatinib mesylate", "163", "JQ-1", "NA"], drugs)
    assert found.matched == {"MLN-4924": "1529", "Imatinib mesylate": "34", "163": "163"}
    assert found.ambiguous == {"JQ-1": ("163", "1218")}
    assert found.unmatched == ["NA"]


@pytest.mark.parametrize(
    ("one", "other"),
    [("MAP2K1", "MEK1"), ("INSR", "IR"), ("BCL2L1", "BCL-XL"), ("PIK3CA", "PI3Kα"), ("mTOR", "MTOR")],
)
def test_targets_match_in_both_directions(one, other):
    assert match_targets([one], [other, "EGFR"]).matched == {one: other}
    assert match_targets([other], [one, "EGFR"]).matched == {other: one}


def test_an_exact_target_wins_over_its_aliases():
    known = ["KDR", "VEGFR2", "PI3K (class 1)", "PI3K (Class 1)"]
    found = match_targets([*known, "FLK1"], known)
    assert found.matched == {name: name for name in known}
    assert found.ambiguous == {"FLK1": ("KDR", "VEGFR2")}


def test_no_alias_names_two_targets():
    keys = [key(name) for names in SAME_TARGET for name in names]
    assert len(keys) == len(set(keys))


@given(st.lists(st.text("Tt-._ 0KMH2", max_size=5)))
def test_every_name_has_exactly_one_outcome(names):
    found = match_lines(names, LINES)
    assert sorted([*found.matched, *found.ambiguous, *found.unmatched]) == sorted(set(names))
