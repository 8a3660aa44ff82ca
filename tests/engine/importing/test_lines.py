import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from tests.lab import LINES, PATHWAYS, TRUTH, WIDE


def on_gdsc_lines(gdsc, *names):
    """The lab's responses, as if measured on these lines and on others of GDSC's skin."""
    others = gdsc.lines["name"][gdsc.measured_lines][gdsc.lines.tissue == "skin"]
    return WIDE.set_axis([*names, *others[: WIDE.shape[1] - len(names)]], axis=1)


def test_gdsc_lines_need_only_responses_and_targets(lab, gdsc):
    names = {
        "906794.0": "906794",
        "22RV1_PROSTATE": "924100",
        "MCF-7": "905946",
        "T-T": "1299064",
        "TT": "930299",
    }
    names |= {"KM-H2": "909976", "KMH-2": "1298167"}
    data = lab.screen({"response": on_gdsc_lines(gdsc, *names), "pathways": None, "lines": None}).data
    ids = list(names.values())
    np.testing.assert_array_equal(data.response[ids], WIDE.iloc[:, : len(ids)])
    pd.testing.assert_frame_equal(data.pathways.loc[ids], gdsc.pathways.loc[ids])
    assert data.lines.loc["905946"].tolist() == ["MCF7", "breast"]
    assert data.line_features["mutations"].loc["905946", "PIK3CA_mut"] == 1
    assert data.tissues == ("skin",)


def test_an_ambiguous_line_is_reported_until_the_user_chooses(lab, gdsc):
    files = {"response": on_gdsc_lines(gdsc, "KMH2", "Ours-1"), "pathways": None, "lines": None}
    imported = lab.screen(files)
    (question,) = imported.report.questions
    assert question.candidates == {
        "1298167": "KMH-2 (1298167, thyroid)",
        "909976": "KM-H2 (909976, lymphoma)",
    }
    assert imported.finding("lines undecided").names == ["KMH2"]
    assert imported.finding("lines unmatched").names == ["Ours-1"]
    np.testing.assert_array_equal(imported.data.response["Ours-1"], WIDE.iloc[:, 1])
    chosen = lab.screen(files, line_matches={"KMH2": "909976"})
    np.testing.assert_array_equal(chosen.data.response["909976"], WIDE.iloc[:, 0])
    assert chosen.report.questions == []


def test_lookalike_lines_are_merged_only_on_request(lab):
    files = {"response": WIDE.assign(BREAST000=WIDE["BREAST-000"] + 2)}
    imported = lab.screen(files)
    np.testing.assert_array_equal(imported.data.response, WIDE)
    assert [question.name for question in imported.report.questions] == ["BREAST000"]
    merged = lab.screen(files, line_matches={"BREAST000": "BREAST-000"}).data
    np.testing.assert_allclose(merged.response["BREAST-000"], WIDE["BREAST-000"] + 1)


def test_own_scores_do_not_depend_on_gdsc_unless_asked(lab, gdsc):
    response = on_gdsc_lines(gdsc, "Ours-1")
    files = {"response": response, "pathways": PATHWAYS.set_axis(response.columns), "lines": None}
    alone, looked_up = lab.screen(files).data, lab.screen(files, gdsc=True).data
    assert set(alone.lines.index) == set(response.columns)
    assert (alone.tissues, list(alone.line_features)) == ((), ["pathways"])
    assert (looked_up.tissues, list(looked_up.line_features)) == (("skin",), ["pathways", "mutations"])
    np.testing.assert_array_equal(looked_up.pathways.loc["Ours-1"], PATHWAYS.iloc[0])


def test_offline_the_missing_scores_are_named(lab):
    with pytest.raises(UserError, match="unless you add their own pathway scores"):
        lab.screen({"pathways": None})
    assert library.DATASETS.imported() == []


def test_with_no_tissues_the_screen_is_one_cohort(lab):
    imported = lab.screen({"lines": None})
    assert imported.data.tissues == ()
    assert imported.weights("all").shape == (4, 11)


def test_mutations_are_the_binary_columns(lab):
    mutations = TRUTH.line_features["mutations"]
    imported = lab.screen({"lines": LINES.join(mutations).assign(age=range(34), supplier="ATCC")})
    np.testing.assert_array_equal(imported.data.line_features["mutations"], mutations)
    assert imported.finding("text columns").names == ["age", "supplier"]


def test_tissues_have_one_spelling_and_no_reserved_name(lab):
    labels = ["Large Intestine", "colorectal", "COLON"] * 6 + ["all"] * 16
    assert lab.screen({"lines": LINES.assign(tissue=labels)}).data.tissues == ("ALL", "colon")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"lines": pd.concat([LINES, LINES[:1].assign(tissue="skin")])},
            "more than one tissue for BREAST-000",
        ),
        ({"pathways": pd.concat([PATHWAYS, PATHWAYS[:1] + 1])}, "lists BREAST-000 more than once"),
        ({"pathways": PATHWAYS[:2]}, "has 2 lines with both"),
        ({"pathways": PATHWAYS.rename(index="other {}".format)}, "None of the screen's lines"),
    ],
)
def test_contradictions_are_refused(lab, files, cause):
    with pytest.raises(UserError, match=cause):
        lab.screen(files)
