"""Public files load unedited: the real ones where there is a copy, and otherwise their headers."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.errors import UserError
from tests.lab import LISTS, LONG, PATHWAYS, TRUTH, WIDE, text_of

TARGETS_OF = LISTS.set_index("drug").targets
NUMBER_OF = {name: number for number, name in enumerate([*WIDE.index, *WIDE.columns], 1000)}


def under(header, **columns):
    """A table with this header, whose other columns hold a number that must not be mistaken for anything."""
    return pd.DataFrame({name: columns.get(name, 7) for name in header.split(",")})


def test_gdsc_fitted_dose_response(lab, gdsc):
    cosmic = dict(zip(WIDE.columns, gdsc.measured_lines, strict=False))
    table = under(
        "DATASET,NLME_RESULT_ID,NLME_CURVE_ID,COSMIC_ID,CELL_LINE_NAME,SANGER_MODEL_ID,TCGA_DESC,DRUG_ID,DRUG_NAME,"
        "PUTATIVE_TARGET,PATHWAY_NAME,COMPANY_ID,WEBRELEASE,MIN_CONC,MAX_CONC,LN_IC50,AUC,RMSE,Z_SCORE",
        COSMIC_ID=LONG.line.map(cosmic),
        CELL_LINE_NAME=LONG.line,
        SANGER_MODEL_ID="SIDM" + LONG.line.map(NUMBER_OF).astype(str),
        DRUG_ID=LONG.drug.map(NUMBER_OF),
        DRUG_NAME=LONG.drug,
        PUTATIVE_TARGET=LONG.drug.map(TARGETS_OF),
        LN_IC50=LONG.value,
        AUC=LONG.value / 40 + 0.5,
    )
    data = lab.only({"response": table}).data
    np.testing.assert_array_equal(data.response[list(cosmic.values())], WIDE)
    np.testing.assert_array_equal(data.targets, TRUTH.targets)
    auc = lab.only({"response": table}, measure="auc").data.response
    np.testing.assert_allclose(auc[list(cosmic.values())], WIDE / 40 + 0.5)


def test_prism_with_depmap_s_model_list(lab):
    ach = {line: f"ACH-00{NUMBER_OF[line]}" for line in WIDE.columns}
    twice = pd.concat([LONG.assign(value=LONG.value + shift) for shift in (-0.5, 0.5)], ignore_index=True)
    table = under(
        "broad_id,depmap_id,ccle_name,screen_id,upper_limit,lower_limit,slope,r2,auc,ec50,ic50,name,moa,target,phase",
        broad_id="BRD-K" + twice.drug.str[-4:],
        depmap_id=twice.line.map(ach),
        ccle_name=twice.line.str.replace("-", "") + "_SKIN",
        screen_id=np.repeat(["HTS002", "MTS010"], len(LONG)),
        auc=twice.value / 40 + 0.5,
        ic50=np.exp(twice.value),
        name=twice.drug,
        target=twice.drug.map(TARGETS_OF),
    )
    models = under(
        "ModelID,PatientID,CellLineName,StrippedCellLineName,OncotreeLineage,Age,COSMICID",
        ModelID=list(ach.values()),
        CellLineName=list(ach),
        OncotreeLineage=["Bowel"] * 18 + ["Skin"] * 16,
        COSMICID="",
    )
    files = {"response": table, "lines": models, "pathways": PATHWAYS}
    imported = lab.only(files)
    np.testing.assert_allclose(imported.data.response, WIDE / 40 + 0.5)
    assert imported.finding("repeated").count == len(LONG)
    assert imported.data.tissues == ("colon", "skin")
    assert imported.data.lines.index.tolist() == list(ach)
    np.testing.assert_allclose(lab.only(files, measure="ic50_um").data.response, WIDE, atol=1e-12)


def test_prism_s_lines_that_failed_str_profiling_do_not_pass_for_their_namesakes(lab):
    ach = LONG.line.map(NUMBER_OF).map("ACH-00{}".format)
    failed = LONG.line.isin(["SKIN-000", "SKIN-001"])
    table = under(
        "broad_id,depmap_id,ccle_name,screen_id,auc,name,target,passed_str_profiling,row_name",
        broad_id="BRD-K" + LONG.drug.str[-4:],
        depmap_id=ach.mask(LONG.line == "SKIN-000", ""),
        ccle_name=LONG.line.mask(LONG.line == "SKIN-000", "NA"),
        auc=LONG.value / 40 + 0.5,
        name=LONG.drug,
        target=LONG.drug.map(TARGETS_OF),
        passed_str_profiling=~failed,
        row_name=ach.mask(failed, ach + "_FAILED_STR"),
    )
    imported = lab.only({"response": table, "pathways": PATHWAYS})
    scored = imported.data.response[imported.data.pathways.index]
    np.testing.assert_allclose(scored, WIDE.drop(columns=["SKIN-000", "SKIN-001"]) / 40 + 0.5)
    first, _ = imported.finding("failed STR").names
    matched = lab.only({"response": table, "pathways": PATHWAYS}, line_matches={first: "SKIN-000"})
    np.testing.assert_allclose(matched.data.response["SKIN-000"], WIDE["SKIN-000"] / 40 + 0.5)


def test_depmap_s_lineages_become_gdsc_s_tissues(lab):
    kinds = [
        ("Ovary/Fallopian Tube", "Ovarian Epithelial Tumor", "", "ovary"),
        ("Head and Neck", "Head and Neck Squamous Cell Carcinoma", "", "aero_dig_tract"),
        ("Myeloid", "Acute Myeloid Leukemia", "", "leukemia"),
        ("Peripheral Nervous System", "Neuroblastoma", "", "brain"),
        ("Bladder/Urinary Tract", "Bladder Urothelial Carcinoma", "", "Bladder"),
        ("Lung", "Non-Small Cell Lung Cancer", "Lung Adenocarcinoma", "lung_NSCLC"),
        ("Lung", "Lung Neuroendocrine Tumor", "Small Cell Lung Cancer", "lung_SCLC"),
        ("Esophagus/Stomach", "Esophagogastric Adenocarcinoma", "Stomach Adenocarcinoma", "stomach"),
        (
            "Esophagus/Stomach",
            "Esophagogastric Adenocarcinoma",
            "Esophageal Adenocarcinoma",
            "aero_dig_tract",
        ),
        ("Lymphoid", "Mature B-Cell Neoplasms", "Plasma Cell Myeloma", "myeloma"),
        ("Lymphoid", "Mature B-Cell Neoplasms", "Burkitt Lymphoma", "lymphoma"),
        ("Lymphoid", "B-Lymphoblastic Leukemia/Lymphoma", "", "leukemia"),
        ("Eye", "Retinoblastoma", "", "Eye"),
    ]
    models = pd.DataFrame(
        kinds, columns=["OncotreeLineage", "OncotreePrimaryDisease", "OncotreeSubtype", "right"]
    )
    names = WIDE.columns[: len(kinds)]
    data = lab.screen({"lines": models.assign(ModelID=range(len(kinds)), CellLineName=names)}).data
    assert data.lines.tissue[names].tolist() == models.right.tolist()


def test_ccle_drug_data(lab):
    table = under(
        "CCLE Cell Line Name,Primary Cell Line Name,Compound,Target,Doses (uM),Num Data,EC50 (uM),IC50 (uM),ActArea",
        **{
            "CCLE Cell Line Name": LONG.line.str.replace("-", "") + "_SKIN",
            "Primary Cell Line Name": LONG.line,
            "Doses (uM)": ".0025,.0080,8",
            "IC50 (uM)": np.exp(LONG.value),
        },
        Compound=LONG.drug,
        Target=LONG.drug.map(TARGETS_OF),
        ActArea=10 - LONG.value / 2,
    )
    files = {"response": table, "pathways": PATHWAYS}
    np.testing.assert_allclose(lab.only(files).data.response, WIDE, atol=1e-12)
    np.testing.assert_allclose(lab.only(files, measure="aac").data.response, WIDE / 2 - 10)


def test_ctrpv2_s_release_files(lab):
    experiment = {line: number for number, line in enumerate(WIDE.columns, 1)}
    tables = {
        "response": under(
            "experiment_id,conc_pts_fit,p2_slope,apparent_ec50_umol,pred_pv_high_conc,area_under_curve,master_cpd_id",
            experiment_id=LONG.line.map(experiment),
            area_under_curve=LONG.value + 20,
            master_cpd_id=LONG.drug.map(NUMBER_OF),
        ),
        "experiments": under(
            "experiment_id,run_id,experiment_date,snp_fp_status,master_ccl_id",
            experiment_id=[*experiment.values()] * 2,
            experiment_date=np.repeat([20120501, 20120502], len(experiment)),
            master_ccl_id=[NUMBER_OF[line] for line in experiment] * 2,
        ),
        "lines": under(
            "master_ccl_id,ccl_name,ccle_primary_site",
            master_ccl_id=WIDE.columns.map(NUMBER_OF),
            ccl_name=WIDE.columns.str.replace("-", ""),
            ccle_primary_site=["large_intestine"] * 18 + ["skin"] * 16,
        ),
        "targets": under(
            "master_cpd_id,cpd_name,gene_symbol_of_protein_target,target_or_activity_of_compound",
            master_cpd_id=WIDE.index.map(NUMBER_OF),
            cpd_name=WIDE.index,
            gene_symbol_of_protein_target=TARGETS_OF.to_numpy(),
        ),
    }
    files = {role: text_of(table, sep="\t") for role, table in tables.items()} | {"pathways": PATHWAYS}
    data = lab.only(files).data
    np.testing.assert_allclose(data.response, WIDE + 20)
    np.testing.assert_array_equal(data.targets, TRUTH.targets)
    assert (data.measure, data.tissues, list(data.drugs["name"])) == (
        "AUC",
        ("colon", "skin"),
        list(WIDE.index),
    )
    mixed = files | {"targets": files["targets"].replace("SIM-0012", "a:b (2:1 mol/mol)")}
    assert lab.only(mixed).finding("mixtures").count == 1
    with pytest.raises(UserError, match="Add the list of experiments"):
        lab.only(files | {"experiments": None})


def test_drugcomb(lab):
    table = under(
        "block_id,drug_row,drug_col,cell_line_name,css_ri,synergy_zip,synergy_loewe,synergy_hsa,synergy_bliss",
        drug_row=["SIM-0002", "SIM-0001", "SIM-0001", "SIM-0001", "SIM-0001"],
        drug_col=["SIM-0001", "SIM-0002", "NULL", "SIM-0003", "SIM-0004"],
        cell_line_name="SKIN-000",
        synergy_zip=[2, 4, 0, "\\N", -1],
        synergy_loewe=[1, 1, 0, 5, "NULL"],
    )
    files = {"combinations": table, "targets": LISTS, "pathways": PATHWAYS}
    imported = lab.only(files)
    assert imported.pairs.scores.to_numpy().tolist() == [
        ["SIM-0001", "SIM-0002", "SKIN-000", 3],
        ["SIM-0001", "SIM-0004", "SKIN-000", -1],
    ]
    assert imported.finding("monotherapy").count == 1
    loewe = lab.only(files, columns={"combinations": {"score": "synergy_loewe"}}).pairs
    assert (loewe.measure, loewe.scores.score.tolist()) == ("synergy loewe", [1, 5])
    with pytest.raises(UserError, match="as a combination screen"):
        lab.screen({"response": table})


@pytest.mark.parametrize(
    ("lines", "lung"), [("Cell_Lines_Details.xlsx", "lung_NSCLC"), ("model_list.csv", "Lung")]
)
def test_gdsc_s_own_files(lab, gdsc, shared_data, lines, lung):
    stock = shared_data / "stock-files"
    files = {"response": "IC50_v17.csv.gz", "targets": "screened_compounds_rel_8.4.csv", "lines": lines}
    data = lab.only({role: stock / name for role, name in files.items()}).data
    given = pd.read_csv(stock / files["response"], index_col=0).T
    given = given.rename(index=lambda heading: heading.split("_")[1], columns=str)
    np.testing.assert_allclose(data.response.loc[given.index, given.columns], given, atol=1e-12)
    assert data.drugs["name"].duplicated().any()
    assert data.drugs["name"]["1"] == "Erlotinib"
    assert data.lines.loc[["906800", "687452"], "name"].tolist() == ["697", "5637"]
    assert data.lines.tissue["905949"] == lung
    assert len({"MTOR", "mTOR", "KDR", "VEGFR2"} & set(data.targets.columns)) == 2
    assert set(np.unique(data.targets)) == {0, 1}


def test_ctrpv2(lab, gdsc, shared_data):
    folder = shared_data / "screens/ctrpv2"
    imported = lab.only(
        {"response": folder / "auc.csv", "targets": folder / "v20.meta.per_compound.txt"}, measure="auc"
    )
    assert (imported.finding("mixtures").count, imported.finding("no targets").count) == (49, 130)
    data = imported.data
    assert data.response.shape == (496, 589)
    assert data.response.loc["1S,3R-RSL-3", "684052"] == 4.0847
    assert data.targets.columns[data.targets.loc["selumetinib"] > 0].tolist() == ["MAP2K1", "MAP2K2"]


def test_dream_keeps_only_valid_rows(lab, gdsc, shared_data):
    path = shared_data / "stock-files/ch1_train_combination_and_monoTherapy.csv"
    given = pd.read_csv(path)
    drugs = sorted({*given.COMPOUND_A, *given.COMPOUND_B})
    targets = pd.DataFrame({"drug": drugs, "targets": [drug.split("_")[0] for drug in drugs]})
    imported = lab.only({"combinations": path, "targets": targets})
    valid, screen = given[given.QA == 1], imported.pairs
    assert imported.finding("filtered").count == len(given) - len(valid)
    assert len(screen.scores) == len(valid.drop_duplicates(["COMBINATION_ID", "CELL_LINE"]))
    assert screen.scores.score.max() == valid.SYNERGY_SCORE.max() < given.SYNERGY_SCORE.max()
    assert screen.lines.loc["906801"].tolist() == ["BT-20", "breast"]


def test_almanac_by_pubchem_id(lab, gdsc, shared_data):
    folder = shared_data / "screens/almanac"
    files = {
        "combinations": folder / "synergy.csv",
        "drugs": folder / "drugs.csv",
        "targets": folder / "targets.csv",
    }
    screen = lab.only(files).pairs
    assert (len(screen.targets), len(screen.lines)) == (61, 55)
    assert screen.targets.loc["Imatinib mesylate", "KIT"] == 1
    given = pd.read_csv(files["combinations"]).query("cell_line == 'MCF7'")
    expected = given[given.drug_a.isin([123631, 3385]) & given.drug_b.isin([123631, 3385])].synergy.mean()
    assert (
        screen.scores.set_index(["drug_a", "drug_b", "line"]).score["Fluorouracil", "Gefitinib", "905946"]
        == expected
    )
