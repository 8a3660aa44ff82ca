"""What the values are: from the header, a column of units and the user's choice, which must agree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import cells, measures
from tests.lab import LONG, WIDE, text_of

MICROMOLAR = np.exp(LONG.value)


def headed(header, values, **others):
    return {"response": LONG.drop(columns="value").assign(**{header: values}, **others)}


def assert_is_the_screen(imported):
    np.testing.assert_allclose(imported.data.response, WIDE, atol=1e-9)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("-log10(IC50 uM)", -np.log10(MICROMOLAR)),
        ("−log10 IC₅₀ [M]", -np.log10(MICROMOLAR / 1e6)),
        ("neg_ln_ic50_nM", -np.log(MICROMOLAR * 1e3)),
        ("log10(1/IC50) (mol/L)", -np.log10(MICROMOLAR / 1e6)),
        ("log2 GI50 (µM)", np.log2(MICROMOLAR)),
        ("EC50 (mM)", MICROMOLAR / 1e3),
        ("IC50, nmol/L", MICROMOLAR * 1e3),
        ("pGI50", -np.log10(MICROMOLAR / 1e6)),
    ],
    ids=range(8),
)
def test_a_header_tells_the_sign_the_log_and_the_unit(lab, header, values):
    assert_is_the_screen(lab.screen(headed(header, values, SD=0.1), measure=None))


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("1 - AUC", "AAC"),
        ("IC50 - log10 M", "log10 IC50 (M)"),
        ("nM IC50", "IC50 (nM)"),
        ("AUC of inhibition", None),
        ("IC50 (x10^-6 M)", None),
        ("ΔIC50 (µM)", None),
    ],
)
def test_a_header_is_not_taken_for_more_than_it_says(header, label):
    assert getattr(measures.stated(header), "label", None) == label


@given(
    st.sampled_from(["", "-", "neg ", "minus_"]),
    st.sampled_from(["ln", "log10", "Log2"]),
    st.sampled_from(["{}({} {})", "{} {} ({})", "{}_{}_{}", "{}{} [{}]"]),
    st.sampled_from(["pM", "nM", "µM", "mM", "M"]),
)
def test_however_the_header_is_put_together(sign, log, form, unit):
    expected = measures.Measure("IC50", unit, log.lower(), bool(sign))
    assert measures.stated(sign + form.format(log, "IC50", unit)) == expected


@pytest.mark.parametrize(
    ("measure", "values"), [("ic50_m", MICROMOLAR / 1e6), ("log10_ic50_m", np.log10(MICROMOLAR) - 6)]
)
def test_molar_values_have_their_measures_and_fit_no_other(lab, measure, values):
    assert_is_the_screen(lab.screen(headed("GR50", values), measure=measure))
    for wrong in ("pic50", "ic50_um", "log10_ic50_um"):
        with pytest.raises(UserError, match=r"another measure|no logs|look like logs"):
            lab.screen(headed("GR50", values.clip(upper=1e-3)), measure=wrong)


@pytest.mark.parametrize(
    ("files", "measure", "cause"),
    [
        (headed("-log10(IC50 uM)", LONG.value), "log10_ic50_um", "says −log10 IC50"),
        (headed("IC50 (ng/mL)", MICROMOLAR), "ic50_nm", "ng/ml"),
        (headed("IC50 (nM)", MICROMOLAR, unit="µM"), None, "says µM, and the header “IC50 .nM.” says nM"),
        (headed("IC50", MICROMOLAR, unit="µM"), "ic50_nm", "says µM, and the chosen measure says nM"),
        (headed("LN_IC50", LONG.value, unit="nM"), "ln_ic50_um", "says nM, and the chosen measure says µM"),
        ({"response": np.exp(WIDE).rename_axis("IC50 (nM)")}, "ic50_um", "says IC50 .nM., not"),
        (headed("logIC50 (M)", LONG.value), None, "Choose the measure"),
    ],
    ids=range(7),
)
def test_two_sources_that_disagree_are_a_question(lab, files, measure, cause):
    with pytest.raises(UserError, match=cause):
        lab.screen(files, measure=measure)


@pytest.mark.parametrize(
    "files", [headed("IC50 (µM)", MICROMOLAR * 1e3), headed("IC50", MICROMOLAR * 1e3, unit="µM")]
)
def test_the_file_can_be_overruled_without_naming_a_column(lab, files):
    imported = lab.screen(files, measure="ic50_nm", overrule=True)
    assert_is_the_screen(imported)
    assert imported.finding("overruled").warning


@pytest.mark.parametrize(
    ("files", "measure"),
    [
        (headed("IC50", MICROMOLAR * 1e3, EC50=1.0, SD=0.5, AUC=0.5), "ic50_nm"),
        (headed("Potency", MICROMOLAR, replicate=1, SEM=0.5), "ic50_um"),
        (headed("value", MICROMOLAR, dose=10), "ic50_um"),
        (headed("IC50", MICROMOLAR * 1e3, unit="nM"), None),
        (headed("ln IC50", LONG.value + np.log(1e3), unit="nM"), None),
        ({"response": (np.exp(WIDE.T) * 1e3).add_suffix(" IC50 (nM)").rename_axis("line")}, None),
    ],
    ids=range(6),
)
def test_the_measure_is_all_that_has_to_be_chosen(lab, files, measure):
    assert_is_the_screen(lab.screen(files, measure=measure))


@pytest.mark.parametrize(
    ("measure", "values", "never"),
    [("ic50_um", MICROMOLAR, np.inf), ("pic50", 6 - np.log10(MICROMOLAR), -np.inf)],
)
def test_an_infinite_ic50_is_the_resistant_end(lab, measure, values, never):
    resistant = LONG.value > LONG.groupby("drug").value.transform("median")
    imported = lab.screen(headed("value", values.mask(resistant, never)), measure=measure)
    highest = LONG[~resistant].groupby("drug").value.max()
    np.testing.assert_allclose(imported.data.response, WIDE.clip(upper=highest, axis=0), atol=1e-9)
    assert imported.finding("capped").count == resistant.sum()


def test_a_spread_or_a_doubt_beside_a_value_is_dropped():
    numbers = cells.Numbers(None)
    written = ["1.68 ± 0.01", "2+/-1", "~ 0.0123", "3.5 (2.1-4.0)", ">10", "Unstable"]
    np.testing.assert_array_equal(numbers.read(written, str), [1.68, 2, 0.0123, 3.5, 10, np.nan])
    assert (numbers.qualified, numbers.censored, numbers.marked_missing) == (4, 1, 1)


def test_all_unreadable_cells_are_reported_at_once(lab):
    table = WIDE.astype(object)
    table.iloc[0, 1] = table.iloc[5, 3] = "toxic"
    table.iloc[11, 33] = "see plate 4"
    with pytest.raises(UserError) as refused:
        lab.screen({"response": text_of(table)})
    assert "3 cells are not numbers. table.csv, line 2, column “BREAST-001”: “toxic” (2 times); " in str(
        refused.value
    )
    assert "line 13, column “SKIN-015”: “see plate 4”" in str(refused.value)
    stored = lab.screen({"response": table}, missing=("toxic", "see plate 4")).data.response
    np.testing.assert_array_equal(stored, WIDE.mask(table.isin(["toxic", "see plate 4"])))
