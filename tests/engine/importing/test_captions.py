"""What a table says of its values outside their header, and what stands among them but is none."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import measures, targets
from macau_explorer.engine.importing.report import Report
from tests.engine.importing.test_measures import assert_is_the_screen, headed
from tests.lab import LISTS, LONG, WIDE, text_of, workbook_of

NANOMOLAR = np.exp(WIDE) * 1e3
PLAIN = text_of(WIDE)


@pytest.mark.parametrize(
    "file",
    [
        "IC50 (nM) of drugs tested up to 10 µM\n" + text_of(NANOMOLAR),
        text_of(NANOMOLAR) + "All values are in nM\n",
        workbook_of({"IC50_nM": NANOMOLAR}),
        NANOMOLAR.rename(index="{} (nM)".format),
        NANOMOLAR.T.rename_axis("line").add_suffix(" [nM]"),
        headed("Value (nM)", np.exp(LONG.value) * 1e3)["response"],
    ],
    ids=["title", "footnote", "sheet", "rows", "columns", "header"],
)
def test_a_unit_anywhere_in_the_file_disputes_another(lab, file):
    with pytest.raises(UserError, match=r"nM.*does not fit IC50 \(µM\)"):
        lab.screen({"response": file}, measure="ic50_um")
    assert_is_the_screen(lab.screen({"response": file}, measure="ic50_nm"))


def test_a_measure_in_the_cells_disputes_another_until_it_is_overruled(lab):
    files = {"response": LONG.assign(parameter="pIC50")}
    with pytest.raises(UserError, match="says “pIC50”"):
        lab.screen(files)
    assert_is_the_screen(lab.screen(files, overrule=True))


def test_drugs_in_different_units_are_refused(lab):
    mixed = NANOMOLAR.rename(index={"SIM-0001": "SIM-0001 (nM)", "SIM-0002": "SIM-0002 (µM)"})
    with pytest.raises(UserError, match="different measures or units"):
        lab.screen({"response": mixed}, measure="ic50_nm")


@pytest.mark.parametrize("title", ["J. M. Smith, 3:15 PM", "Read at 570 nm", "Top dose 10 µM"])
def test_a_title_that_gives_the_values_no_unit(title):
    assert measures.unit_of_values(title) == ""


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("IC50 (?M)", "IC50"),
        ("ic50_m_m", "IC50"),
        ("X.log10.IC50.uM.", "−log10 IC50 (µM)"),
        ("1/IC50 (uM)", None),
        ("DSS", "AAC"),
    ],
)
def test_headers_that_programs_have_garbled_or_that_run_the_other_way(header, label):
    assert getattr(measures.stated(header), "label", None) == label


@pytest.mark.parametrize(
    "file",
    [
        f"24 h\n{PLAIN}72 h\n{text_of(WIDE - 1)}",
        f",24 h{',' * WIDE.shape[1]}72 h\n"
        + text_of(WIDE.join(WIDE - 1, suffixes=("", "@"))).replace("@", ""),
        text_of(LONG.assign(Experiment="air")) + text_of(LONG.assign(Experiment="hypoxia"), header=False),
    ],
    ids=["below", "beside", "column"],
)
def test_conditions_are_not_averaged_however_they_are_marked(lab, file):
    with pytest.raises(UserError, match=r"blocks with titles|they differ"):
        lab.screen({"response": file})


def test_blocks_of_replicates_are_averaged(lab):
    file = f"Replicate 1\n{text_of(WIDE + 1)}Replicate 2\n{text_of(WIDE - 1)}"
    assert_is_the_screen(lab.screen({"response": file}))


def test_summaries_and_groups_around_a_matrix_are_no_drugs(lab):
    table = WIDE.T.rename_axis("line").assign(**{"Mean IC50": 1, "No.": 2, "Doubling time (h)": 30})
    table.loc["SD"] = table.loc["Geometric mean"] = 1.0
    imported = lab.screen({"response": ",Inhibitors" * table.shape[1] + "\n" + text_of(table)})
    assert_is_the_screen(imported)
    assert imported.finding("summary rows").names == ["SD", "Geometric mean"]


def test_the_line_sem_is_no_standard_error(lab):
    imported = lab.screen({"response": WIDE.assign(SEM=1.0)})
    assert all(finding.code != "set aside" for finding in imported.report.findings)


def test_a_placeholder_is_not_capped_into_the_most_sensitive_line(lab):
    files = {"response": WIDE.fillna(-999)}
    with pytest.raises(UserError, match="has the value -999"):
        lab.screen(files)
    assert_is_the_screen(lab.screen(files, missing=("-999",)))


def test_marks_of_footnotes_are_dropped_and_units_in_cells_named(lab):
    assert_is_the_screen(lab.screen(headed("LN_IC50", LONG.value.map("{}**".format))))
    with pytest.raises(UserError, match=r"cells are not numbers.*“5 nM”"):
        lab.screen(headed("IC50", "5 nM"), measure="ic50_nm")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("EGFR and HER2", "EGFR HER2"),
        ("MEK1,2", "MEK1 MEK2"),
        ("CDK4 & 6, FLT3", "CDK4 CDK6 FLT3"),
        ("AKT1-3 + mTOR", "AKT1 AKT2 AKT3 mTOR"),
        ("NKX2-5, HSP90, 14-3-3", "NKX2-5 HSP90 14-3-3"),
    ],
)
def test_targets_as_they_are_said(written, meant):
    assert targets.listed(pd.Series({"drug": written}), Report())["drug"] == meant.split()


def test_each_target_may_have_a_line_in_its_cell(lab):
    imported = lab.screen({"targets": LISTS.assign(targets="EGFR\nMTOR")})
    assert list(imported.data.targets) == ["EGFR", "MTOR"]


@pytest.mark.parametrize(
    ("header", "stored"),
    [
        ("Combination index (Chou-Talalay)", 1),
        ("Average CI", 1),
        ("ΣFIC", 1),
        ("log2CI", -0.5),
        ("-log2(CI)", 0.5),
        ("ZIP (95% CI)", 0.5),
    ],
)
def test_an_index_is_known_among_other_words(lab, header, stored):
    pairs = f"drug_a,drug_b,line,{header}\nSIM-0001,SIM-0002,A,0.5\n"
    imported = lab.only({"combinations": pairs, "targets": LISTS}, gdsc=False)
    assert imported.pairs.scores.score.tolist() == [stored]


def test_a_code_is_offered_with_its_generic_name(lab):
    listed = LISTS.replace({"drug": {"SIM-0001": "PLX-4032"}})
    offered = lab.screen({"targets": listed}).report.offers.matching["drug"].known
    assert "vemurafenib" in offered["PLX-4032"].casefold()


@pytest.mark.parametrize(("header", "measure"), [("% inhibition", "auc"), ("IC90 (uM)", "ic50_um")])
def test_a_header_of_another_quantity_disputes_the_measure(lab, header, measure):
    files = headed(header, np.exp(LONG.value))
    with pytest.raises(UserError, match="says something else"):
        lab.screen(files, measure=measure)
    assert lab.screen(files, measure=measure, overrule=True).data.response.shape == WIDE.shape
