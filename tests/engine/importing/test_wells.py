"""Wells in each form that people save them in give the same curves, and are never averaged over doses."""

import numpy as np
import pandas as pd
import pytest

import macau_explorer as mx
from macau_explorer.engine import library
from macau_explorer.engine.curves import table
from macau_explorer.engine.errors import UserError
from tests.engine.curves.planting import planted, true_areas, true_ic50s, wells
from tests.lab import LISTS, WIDE, text_of

DRUGS = list(LISTS["drug"][LISTS["targets"] == LISTS["targets"].mode()[0]])
TRUTH = planted(DRUGS, WIDE.columns[:16])
DOSES = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
LONG = wells(TRUTH, DOSES, replicates=2, noise=0.02).rename(columns={"viability": "value"})
LONG["value"] = (100 * LONG["value"]).round(2)
PLAIN = LONG.drop(columns="replicate")
TREATED = PLAIN[PLAIN["dose"] > 0]


def screen(lab, response, measure="viability_percent", **options):
    return lab.screen({"response": response}, measure=measure, **options)


def across(rows, heads, name=lambda head, _: head):
    """A column for each replicate of each dose, line or drug."""
    wide = LONG.pivot(index=rows, columns=[heads, "replicate"], values="value")
    return wide.set_axis([name(*pair) for pair in wide.columns], axis=1).reset_index(allow_duplicates=True)


def once(head, replicate):
    return head if replicate == 1 else ""


def renamed(table=PLAIN, **headers):
    return table.rename(columns=headers).reset_index(drop=True)


NANOMOLAR = PLAIN.assign(dose=PLAIN["dose"] * 1000)
FORMS = {
    "numbered replicates": LONG,
    "shuffled, without vehicle": renamed(TREATED.sample(frac=1, random_state=0)),
    "unit in the header": renamed(NANOMOLAR, dose="Conc. (nM)", value="Viability"),
    "unit in a column": NANOMOLAR.assign(dose_unit="nM"),
    "units in cells": PLAIN.assign(dose=[f"{d * 1000:g} nM" if d < 1 else f"{d:g}µM" for d in PLAIN["dose"]]),
    "log molar": renamed(TREATED.assign(dose=np.log10(TREATED["dose"]) - 6), dose="log[drug], M"),
    "DMSO as a drug": PLAIN.assign(drug=PLAIN["drug"].where(PLAIN["dose"] > 0, "DMSO")),
    "decimal commas": text_of(PLAIN, sep=";", decimal=","),
    "percent signs": PLAIN.assign(value=PLAIN["value"].astype(str) + "%"),
    "replicates in columns": LONG.pivot(index=["drug", "line", "dose"], columns="replicate", values="value")
    .add_prefix("Rep ")
    .reset_index(),
    "doses in columns": LONG.pivot(
        index=["drug", "line", "replicate"], columns="dose", values="value"
    ).reset_index(),
    "repeated doses": across(["drug", "line"], "dose", lambda dose, _: f"{dose:g} uM" if dose else "DMSO"),
    "a title with the unit": ",,Concentration (nM)\n"
    + text_of(across(["drug", "line"], "dose", lambda dose, replicate: once(f"{dose * 1000:g}", replicate))),
    "a title about other things": "Half-log doses from a stock concentration of 10 mM\n" + text_of(PLAIN),
    "Prism, numbered lines": across(["drug", "dose"], "line", lambda line, replicate: f"{line}_{replicate}"),
    "Prism, lines across": across(["drug", "dose"], "line", once),
    "Prism, drugs across": across(["line", "dose"], "drug", lambda drug, replicate: f"{drug}:Y{replicate}"),
}


@pytest.fixture(scope="module")
def expected():
    return table.fit_curves(PLAIN.assign(viability=PLAIN["value"] / 100))


def check(imported, expected, tolerance=1e-4):
    fits = imported.data.curves[table.FITS]
    columns = ["drug", "line", "wells", "lowest", "highest", "area"]
    pd.testing.assert_frame_equal(fits[columns], expected[columns], atol=tolerance, check_dtype=False)


def test_the_stored_areas_and_ic50s_are_the_planted_ones(lab):
    imported = screen(lab, LONG)
    stored = imported.data.response.stack()[list(zip(TRUTH["drug"], TRUTH["line"], strict=True))]
    np.testing.assert_allclose(stored, true_areas(TRUTH), atol=0.03)
    curves = mx.curves(imported.name).merge(TRUTH.assign(true=true_ic50s(TRUTH)))
    reached = curves[curves["ic50_bound"] == ""]
    assert np.log2(reached["ic50_um"] / reached["true"]).abs().quantile(0.9) < 0.5
    never = curves[curves["ic50_bound"] == ">"]
    assert set(never["ic50_um"]) == {10}
    assert (
        imported.finding("no ic50").count == len(never) == pytest.approx(curves["true"].isna().sum(), abs=2)
    )


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_curves(lab, expected, form):
    check(screen(lab, FORMS[form]), expected)


def test_one_drug_is_named_after_its_file_and_several_after_their_sheets(lab, expected):
    tables = {
        drug: own.drop(columns="drug") for drug, own in across(["drug", "dose"], "line").groupby("drug")
    }
    one = [
        tables[DRUGS[0]],
        *(
            FORMS[form].query("drug == @DRUGS[0]").drop(columns="drug")
            for form in ("numbered replicates", "doses in columns")
        ),
    ]
    for given in one:
        check(
            screen(lab, lab.file(renamed(given), f"{DRUGS[0]}.csv")), expected[expected["drug"] == DRUGS[0]]
        )
    with pd.ExcelWriter(path := lab.folder / "book.xlsx") as book:
        for drug, own in tables.items():
            own.to_excel(book, sheet_name=drug, index=False)
    check(screen(lab, path, sheets={"response": "*"}), expected)


def test_one_condition_can_be_chosen(lab, expected):
    both = pd.concat([PLAIN.assign(hours=72), PLAIN.assign(hours=24, value=100)], ignore_index=True)
    check(screen(lab, both, where={"hours": "72"}), expected)


def test_fractions_and_inhibition_give_the_same_curves(lab, expected):
    check(screen(lab, PLAIN.assign(value=PLAIN["value"] / 100), "viability_fraction"), expected)
    check(
        screen(lab, renamed(PLAIN.assign(value=100 - PLAIN["value"]), value="% inhibition"), None), expected
    )


def test_a_raw_signal_is_divided_by_the_vehicle_of_its_own_plate(lab, expected):
    plates = renamed(LONG, replicate="Plate").assign(value=LONG["value"] * 500 * LONG["replicate"] ** 2)
    check(screen(lab, plates, "signal"), expected, 0.03)


def test_a_line_whose_vehicle_is_off_is_divided_by_it(lab, expected):
    line = TRUTH["line"][0]
    imported = screen(
        lab, PLAIN.assign(value=PLAIN["value"].mask(PLAIN["line"] == line, 0.7 * PLAIN["value"]))
    )
    assert imported.finding("rescaled").names == [line]
    check(imported, expected, 0.03)


@pytest.mark.parametrize(
    "form", ["numbered replicates", "unit in the header", "doses in columns", "Prism, lines across"]
)
@pytest.mark.parametrize("measure", [None, "auc", "ic50_um"])
def test_wells_are_never_averaged_over_doses(lab, form, measure):
    with pytest.raises(UserError, match="so they are wells"):
        screen(lab, FORMS[form], measure)


def test_choosing_the_column_of_values_does_not_average_them_either(lab):
    with pytest.raises(UserError, match="so they are wells"):
        screen(
            lab, PLAIN.sort_values("dose", ignore_index=True), "auc", columns={"response": {"value": "value"}}
        )


@pytest.mark.parametrize(
    ("response", "measure", "cause"),
    [
        (PLAIN, "viability_fraction", "least affected wells"),
        (PLAIN.assign(value=PLAIN["value"] / 100), "viability_percent", "least affected wells"),
        (PLAIN.assign(value=100 - PLAIN["value"]), "viability_percent", "would rise with the dose"),
        (renamed(TREATED), "signal", "no vehicle well"),
        (renamed(LONG, replicate="Time"), "viability_percent", "differ in the column “Time”"),
        (renamed(dose="dose_um").assign(unit="nM"), "viability_percent", "in nM and in µM"),
        (
            FORMS["replicates in columns"].rename(
                columns={"Rep 1": "viability 24h", "Rep 2": "viability 72h"}
            ),
            "viability_percent",
            "Which column",
        ),
        (renamed(drug="Cmpd"), "viability_percent", "has the drugs"),
        (renamed(dose="Dose (µg/mL)"), "viability_percent", "molar masses"),
        (PLAIN.assign(dose=PLAIN["dose"] / 1e6), "viability_percent", "highest dose would be 1e-05 µM"),
        (renamed(TREATED.assign(dose=np.log10(TREATED["dose"]))), "viability_percent", "dose is negative"),
        (
            PLAIN.assign(dose=PLAIN["dose"].mask(PLAIN.index == 5)),
            "viability_percent",
            "line 7 has a value but no dose",
        ),
        (renamed(PLAIN[PLAIN["dose"] == 1]), "viability_percent", "no curve can be fitted"),
    ],
)
def test_what_would_be_misread_is_refused_by_its_cause(lab, response, measure, cause):
    with pytest.raises(UserError, match=cause):
        screen(lab, response, measure)


def test_a_deleted_name_is_not_given_to_the_same_areas_with_other_ic50s(lab):
    library.delete(screen(lab, PLAIN, name="ours").name)
    with pytest.raises(UserError, match="before it was deleted"):
        screen(lab, NANOMOLAR, name="ours")
    screen(lab, PLAIN, name="ours")


def test_a_line_without_pathway_scores_keeps_its_curves_and_is_in_no_fit(lab):
    line = WIDE.columns[0]
    known, own = (screen(lab, wells).data for wells in (PLAIN, PLAIN.replace({"line": {line: "PDX-17"}})))
    np.testing.assert_allclose(own.response["PDX-17"], known.response[line])
    assert (table.stored(own, table.FITS)["line"] == "PDX-17").sum() == len(DRUGS)
    assert "PDX-17" not in own.pathways.index
