import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.errors import UserError
from tests.lab import LISTS, LONG, PATHWAYS, WIDE

FORMS = {
    "ic50_nm": np.exp(WIDE) * 1000,
    "ic50_um": np.exp(WIDE).T.rename_axis("line"),
    "pic50": -np.log10(np.exp(WIDE) * 1e-6).sample(frac=1, random_state=0).T,
    "log10_ic50_um": LONG.assign(value=LONG.value / np.log(10)).sample(
        frac=1, random_state=0, ignore_index=True
    ),
}


def with_cells(*cells):
    """The screen in µM, with these in place of the first drug's first values."""
    table = np.exp(WIDE).astype(object)
    table.iloc[0, : len(cells)] = cells
    return table


@pytest.mark.parametrize("measure", FORMS)
def test_every_unit_and_shape_gives_the_same_weights(lab, measure):
    imported = lab.screen({"response": FORMS[measure]}, measure=measure)
    np.testing.assert_allclose(imported.data.response, WIDE, atol=1e-12)
    np.testing.assert_allclose(imported.weights(), lab.screen().weights(), atol=1e-6)


def test_a_positive_weight_means_sensitivity_whichever_way_the_measure_runs(lab):
    auc = 1 / (1 + np.exp(-WIDE / 4))
    lower, higher = (
        lab.screen({"response": auc}, measure="auc"),
        lab.screen({"response": 1 - auc}, measure="aac"),
    )
    assert higher.data.measure == "negated AAC"
    np.testing.assert_allclose(higher.data.response, auc - 1)
    clean = lab.screen().weights().stack()
    assert min(clean.corr(lower.weights().stack()), clean.corr(higher.weights().stack())) > 0.8


def test_each_row_may_have_its_own_unit(lab):
    small = LONG.value < 0
    table = LONG.assign(value=np.exp(LONG.value) * np.where(small, 1000, 1), unit=np.where(small, "nM", "µM"))
    np.testing.assert_allclose(lab.screen({"response": table}, measure=None).data.response, WIDE, atol=1e-12)


def test_censored_values_are_taken_at_their_bound(lab):
    imported = lab.screen({"response": with_cells(">10", "<0.01")}, measure="ic50_um")
    np.testing.assert_allclose(imported.data.response.iloc[0, :2], np.log([10, 0.01]))
    assert imported.finding("censored").count == 2


def test_marks_and_zero_concentrations_are_missing(lab):
    imported = lab.screen({"response": with_cells("nd", "n/a", "Unstable", 0)}, measure="ic50_um")
    assert imported.data.response.iloc[0, :4].isna().all()
    assert (imported.finding("missing").count, imported.finding("zero").count) == (3, 1)


@pytest.mark.parametrize(
    ("response", "measure", "cause"),
    [
        (WIDE, "ic50_um", "look like logs"),
        (WIDE - 3, "auc", "look like logs"),
        (FORMS["ic50_nm"], "ln_ic50_um", "another measure or unit"),
        (WIDE, None, "Choose the measure"),
        (LONG.assign(value=1, unit="ng/mL"), "ic50_um", "“ng/mL” is not one of the units"),
        (LONG.rename(columns={"value": "IC50"}), None, "Choose the measure"),
        (LONG.rename(columns={"value": "pIC50"}), "ic50_nm", r"says pIC50, not IC50 \(nM"),
    ],
)
def test_a_measure_that_is_wrong_or_unknown_is_refused(lab, response, measure, cause):
    with pytest.raises(UserError, match=cause):
        lab.screen({"response": response}, measure=measure)


def test_an_extrapolated_ic50_is_capped_and_does_not_dominate(lab):
    imported = lab.screen({"response": with_cells(1e17)}, measure="ic50_um")
    assert imported.data.response.iloc[0, 0] == pytest.approx(WIDE.iloc[0, 1:].max())
    assert imported.finding("capped").count == 1
    assert imported.weights().stack().corr(lab.screen().weights().stack()) > 0.9


def test_repeats_are_averaged_on_the_log_scale(lab):
    table = LONG.assign(value=np.exp(LONG.value))
    repeats = pd.DataFrame(
        {"drug": ["SIM-0001", "sim0001"], "line": ["BREAST-000", "breast-000"], "value": [1, 100]}
    )
    imported = lab.screen({"response": pd.concat([table[1:], repeats], ignore_index=True)}, measure="ic50_um")
    assert imported.data.response.loc["SIM-0001", "BREAST-000"] == pytest.approx(np.log(10))
    assert imported.finding("repeated").count == 1


def test_two_ids_with_one_name_stay_two_drugs(lab):
    table = LONG.assign(drug_id="D" + LONG.drug.str[-2:], drug=LONG.drug.replace("SIM-0005", "SIM-0001"))
    data = lab.screen({"response": table}).data
    np.testing.assert_array_equal(data.response, WIDE)
    assert data.drugs.loc[["D01", "D05"], "compound"].tolist() == ["SIM-0001"] * 2


@pytest.mark.parametrize("response", [WIDE, WIDE.T, LONG], ids=["wide", "transposed", "long"])
def test_na_and_numbers_are_names(lab, response):
    new = {"SIM-0001": "NA", "SIM-0002": "007", "BREAST-000": "NA", "BREAST-001": "697"}
    files = {"response": response, "targets": LISTS, "pathways": PATHWAYS}
    data = lab.screen({role: t.rename(index=new, columns=new).replace(new) for role, t in files.items()}).data
    np.testing.assert_array_equal(data.response.loc[["NA", "007"], ["NA", "697"]], WIDE.iloc[:2, :2])


def test_an_orientation_that_cannot_be_told_is_asked_for(lab):
    square = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 20)), range(1, 21), range(1, 21))
    files = {
        "response": square.to_csv(),
        "targets": pd.DataFrame({"drug": range(1, 21), "targets": ["EGFR", "MET"] * 10}),
        "pathways": PATHWAYS[:20].set_axis(pd.Index(map(str, range(1, 21)), name="line")),
    }
    with pytest.raises(UserError, match="drugs or lines"):
        lab.only(files, measure="ln_ic50_um")
    data = lab.only(files, measure="ln_ic50_um", rows={"response": "lines"}).data
    assert data.response.loc["1", "2"] == square.loc[2, 1]


def test_columns_under_unknown_headers_are_asked_for(lab):
    table = LONG.set_axis(["Substanz", "Zelle", "Wert"], axis=1)
    with pytest.raises(
        UserError, match=r"Which column .* has the drugs\? Its columns are: Substanz, Zelle, Wert"
    ):
        lab.screen({"response": table})
    chosen = lab.screen({"response": table}, columns={"response": {"drug": "Substanz", "line": "Zelle"}})
    assert chosen.data.fingerprint == lab.screen().data.fingerprint


def test_what_cannot_be_fitted_is_left_out_and_named(lab):
    tissues = pd.DataFrame({"line": PATHWAYS.index, "tissue": ["breast"] * 18 + ["skin"] * 14 + ["eye"] * 2})
    response = WIDE.copy()
    response.iloc[-1] = np.nan
    imported = lab.screen({"response": response, "pathways": PATHWAYS.assign(WNT=1.0), "lines": tissues})
    assert imported.finding("constant pathways").names == ["WNT"]
    assert imported.finding("drugs empty").names == ["SIM-0012"]
    assert imported.finding("small tissues").names == ["Eye (2)", "Skin (14)"]
    assert imported.data.tissues == ("breast",)
    assert np.isfinite(imported.weights("all")).all(axis=None)
