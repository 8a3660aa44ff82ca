import csv
import shutil

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine import library
from macau_explorer.engine.data import progeny
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing.genes import GeneFinder
from tests.lab import PATHWAYS, weights_of

_RNG = np.random.default_rng(0)
GENES = pd.Index([f"GENE{number}" for number in range(60)], name="gene")
WEIGHTS = pd.DataFrame(
    np.repeat(np.eye(3), 20, axis=0) * _RNG.normal(size=(60, 1)), GENES, ["EGFR", "MAPK", "p53"]
)
LOGS = pd.DataFrame(
    _RNG.normal(8, 1, (60, 34)) + _RNG.normal(0, 1, (60, 1)), GENES, PATHWAYS.index.rename(None)
)


def plainly(logs, weights=WEIGHTS):
    raw = logs.T @ weights.loc[logs.index]
    return (raw - raw.mean()) / raw.std(ddof=1)


def scored(lab, expression, weights=WEIGHTS, **options):
    imported = lab.only({"expression": expression, "weights": weights}, **options)
    return library.SAMPLES.load(imported.name).scores, imported


@pytest.fixture(scope="module")
def gene_tables(mirror_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MACAU_HOME", str(folder))
        patch.setenv("MACAU_MIRROR", str(mirror_folder))
        assert GeneFinder(["KIAA1429"], aliases=True).find("ENSG00000164944.12") == "KIAA1429"
    return folder


@pytest.fixture
def model(gene_tables, mirror, home):
    """The 11-pathway model, with the tables of gene names converted once for all tests."""
    shutil.copytree(gene_tables, home, dirs_exist_ok=True)
    return progeny.weights("11")


def invented(model, names):
    return pd.DataFrame(
        np.random.default_rng(1).normal(6, 1, (len(model), len(names))).round(3), model.index, names
    )


def test_scores_equal_the_r_package_s(lab, shared_data):
    check = shared_data / "progeny-check"
    scores, _ = scored(lab, check / "expression.csv", check / "weights.csv")
    expected = pd.read_csv(check / "expected.csv", index_col=0)
    np.testing.assert_allclose(scores.loc[expected.index, expected.columns], expected, atol=1e-12, rtol=0)


@pytest.mark.parametrize("expression", [LOGS, LOGS.T], ids=["genes in rows", "samples in rows"])
def test_own_weights_work_offline_and_say_what_scores_were_scaled_against(lab, expression):
    scores, imported = scored(lab, expression)
    np.testing.assert_allclose(scores, plainly(LOGS))
    assert "across the 34 samples of table.csv" in library.SAMPLES.load(imported.name).scaled_against


def test_weights_may_be_long(lab):
    long = WEIGHTS.rename_axis(index="target", columns="source").stack().rename("weight").reset_index()
    np.testing.assert_allclose(
        scored(lab, LOGS, long[long.weight != 0].reset_index(drop=True))[0], plainly(LOGS)
    )


def test_linear_values_are_recognised_and_logged(lab):
    scores, imported = scored(lab, 2**LOGS - 1)
    np.testing.assert_allclose(scores, plainly(LOGS))
    assert "log2(x + 1)" in imported.finding("scale linear").text


def test_counts_are_freed_of_sequencing_depth(lab):
    counts = (2**LOGS * np.geomspace(1, 30, 34)).round().astype(int)
    scores, imported = scored(lab, counts, WEIGHTS.abs())
    assert imported.finding("scale counts").warning
    same_depth, _ = scored(lab, (2**LOGS * 5).round(), WEIGHTS.abs())
    np.testing.assert_allclose(scores, same_depth, atol=0.05)
    assert scored(lab, counts, WEIGHTS.abs(), scale="linear")[0].corrwith(same_depth).max() < 0.7


def test_a_gene_on_several_rows_is_averaged(lab):
    noise = np.random.default_rng(2).normal(size=(2, 34))
    scores, imported = scored(lab, pd.concat([LOGS[:2] + noise, LOGS[2:], LOGS[:2] - noise]))
    np.testing.assert_allclose(scores, plainly(LOGS))
    assert imported.finding("repeated genes").names == ["GENE0", "GENE1"]


def test_a_second_column_of_ids_is_no_sample(lab):
    table = LOGS.assign(ensembl_id="ENSG1", entrez_id=range(60))
    np.testing.assert_allclose(scored(lab, table)[0], plainly(LOGS))


def test_feature_counts_positions_are_no_samples(lab):
    about = pd.DataFrame({"Chr": "chr1", "Start": 100, "End": 900, "Strand": "+", "Length": 800}, index=GENES)
    text = "# Program:featureCounts v2.0.1\n" + about.join(LOGS).rename_axis("Geneid").to_csv(sep="\t")
    np.testing.assert_allclose(scored(lab, text)[0], plainly(LOGS))


def test_a_pathway_with_few_of_its_genes_is_named_and_left_out(lab, model):
    scores, imported = scored(lab, LOGS[:43])
    assert [(c.pathway, c.found, c.genes, c.kept) for c in imported.report.coverage] == [
        ("EGFR", 20, 20, True), ("MAPK", 20, 20, True), ("p53", 3, 20, False),
    ]  # fmt: skip
    assert imported.finding("low coverage").names == ["p53"]
    np.testing.assert_allclose(scores, plainly(LOGS)[["EGFR", "MAPK"]])


def test_old_and_new_symbols_and_ids_give_the_same_scores(lab, model):
    logs = invented(model, list("abcde"))
    assert {"KIAA0430", "DUSP4", "DUSP6", "FOSL1"} <= set(model.index)
    renamed = {"KIAA0430": "MARF1", "DUSP4": "ENSG00000120875.9", "DUSP6": "1848", "FOSL1": "FOSL1 (8061)"}
    np.testing.assert_allclose(
        scored(lab, logs.rename(index=renamed), None)[0], plainly(logs, model), atol=1e-12
    )


def test_own_weights_under_old_symbols_fit_new_ones(lab, model):
    scores, _ = scored(
        lab, LOGS.rename(index={"GENE0": "VIRMA"}), WEIGHTS.rename(index={"GENE0": "KIAA1429"})
    )
    np.testing.assert_allclose(scores, plainly(LOGS))


def test_a_gap_is_the_gene_s_mean_unless_gaps_mark_weak_expression(lab):
    scattered = LOGS.mask(np.random.default_rng(3).random(LOGS.shape) < 0.1)
    np.testing.assert_allclose(scored(lab, scattered)[0], plainly(scattered.T.fillna(scattered.T.mean()).T))
    detected = LOGS.where(LOGS > 6.5)
    np.testing.assert_allclose(
        scored(lab, detected)[0], plainly(detected.fillna(detected.min(axis=None) - 1))
    )


def test_the_14_pathway_model_is_another_model(lab, model):
    later = progeny.weights("14")
    logs = invented(later, list("abcde"))
    np.testing.assert_allclose(scored(lab, logs, None, model="14")[0], plainly(logs, later), atol=1e-12)
    assert set(later.columns) - set(model.columns) == {"Androgen", "Estrogen", "WNT"}


@pytest.mark.parametrize(
    ("expression", "looks_like"),
    [
        (
            LOGS.iloc[:, :3].set_axis(["baseMean", "log2FoldChange", "padj"], axis=1),
            "differential expression",
        ),
        (LOGS.rename(index=str.title), "look like mouse genes"),
        (LOGS.iloc[:, :1], "a single sample"),
        (LOGS.T[:1], "a single sample"),
    ],
)
def test_what_cannot_be_scored_is_refused_as_what_it_looks_like(lab, expression, looks_like):
    with pytest.raises(UserError, match=looks_like):
        scored(lab, expression)


def test_mouse_genes_score_with_the_mouse_model_only(lab, model, shared_data):
    mouse = shared_data / "progeny-check/expression.csv"
    with pytest.raises(UserError, match="look like mouse genes"):
        scored(lab, mouse, None)
    assert scored(lab, mouse, None, model="14-mouse", min_coverage=0)[0].shape == (8, 14)


def test_the_mouse_model_is_the_released_one(lab, model, shared_data, monkeypatch):
    sizes = (progeny.weights("14-mouse") != 0).sum()
    # The R package keeps both genes of a tie for the last place.
    assert sizes[sizes != 100].to_dict() == {"JAK-STAT": 101}
    # Its own test scores with ten genes a pathway.
    monkeypatch.setattr(progeny, "_GENES_PER_PATHWAY", 10)
    check = shared_data / "progeny-check"
    scores, _ = scored(lab, check / "expression.csv", None, model="14-mouse", min_coverage=0)
    expected = pd.read_csv(check / "expected.csv", index_col=0)
    np.testing.assert_allclose(scores.loc[expected.index, expected.columns], expected, atol=1e-12, rtol=0)


def test_the_transcriptome_is_kept_only_on_request(lab):
    logs = pd.concat([LOGS, LOGS[:5].rename(index="OTHER{}".format)])
    files = {"pathways": None, "expression": logs, "weights": WEIGHTS}
    assert list(lab.screen(files).data.line_features) == ["pathways"]
    imported = lab.screen(files, keep_expression=True)
    kept = imported.data.features("line", "expression")
    np.testing.assert_array_equal(kept[logs.index], logs.T.astype("float32"))
    np.testing.assert_allclose(imported.data.pathways, plainly(LOGS))
    assert weights_of(imported.name, "breast", line_features="expression").shape == (4, 65)


def test_gdsc_rma_expression(lab, model):
    logs = invented(model, ["906794", "924100", "905946", "1503362"])
    table = logs.add_prefix("DATA.").assign(
        **{"DATA.1503362": logs["1503362"] - 1, "DATA.1503362.1": logs["1503362"] + 1}
    )
    table.insert(0, "GENE_title", "some, protein")
    table = pd.concat([table[:2].set_axis(["", ""]), table]).rename_axis("GENE_SYMBOLS")
    scores, imported = scored(lab, table.to_csv(sep="\t"), None)
    np.testing.assert_allclose(scores.loc[logs.columns], plainly(logs, model), atol=1e-12)
    assert imported.finding("repeated samples").names == ["1503362"]


@pytest.mark.parametrize("newer", [False, True])
def test_depmap_expression(lab, model, newer):
    logs = invented(model, [f"ACH-00000{number}" for number in range(5)])
    table = logs.T.set_axis([f"{gene} ({number})" for number, gene in enumerate(model.index)], axis=1)
    if newer:
        table = pd.concat([table, table[:1] + 3])
        about = {"SequencingID": "CDS-1", "ModelConditionID": "MC-1", "ModelID": table.index}
        about |= {"IsDefaultEntryForMC": "Yes", "IsDefaultEntryForModel": ["Yes"] * 5 + ["No"]}
        table = pd.DataFrame(about).join(table.reset_index(drop=True))
    scores, _ = scored(lab, table.to_csv(), None)
    np.testing.assert_allclose(scores.loc[logs.columns], plainly(logs, model), atol=1e-12)


def test_nci60_expression_gives_scores_like_gdsc_s(lab, model, gdsc, shared_data):
    expression = shared_data / "stock-files/NCI60_RNA_log2_FPKM_clean.csv"
    lines = pd.read_csv(expression, index_col=0, nrows=12)
    response = lines.set_axis([f"SIM-{number:04d}" for number in range(1, 13)]).fillna(1)
    imported = lab.screen(
        {"response": response, "pathways": None, "lines": None, "expression": expression}, gdsc=True
    )
    assert imported.finding("low coverage").names == ["Trail"]
    ours = imported.data.pathways
    shared = ours.index.intersection(gdsc.pathways.index)
    assert len(shared) >= 52
    agreement = ours.loc[shared].corrwith(gdsc.pathways.loc[shared, ours.columns])
    assert agreement.min() > 0.25, agreement


LONG_LOGS = LOGS.rename_axis(columns="sample").stack().rename("expression").reset_index()


@pytest.mark.parametrize(
    "expression",
    [
        LOGS.assign(length=range(1000, 1060), gc_content=0.4, Mean=LOGS.mean(axis=1)),
        LONG_LOGS,
        LONG_LOGS.assign(length=900).iloc[::-1].reset_index(drop=True),
        LOGS.to_csv(sep=" ", index_label=False),
        LOGS.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
        LONG_LOGS.set_axis(LONG_LOGS.index + 1).to_csv(sep=" ", index_label=False),
    ],
    ids=["annotated", "long", "long and annotated", "write.table", "quoted", "long from write.table"],
)
def test_every_shape_gives_the_same_scores_and_names_the_samples(lab, expression):
    scores, imported = scored(lab, expression)
    pd.testing.assert_frame_equal(scores.sort_index(), plainly(LOGS), check_names=False)
    assert sorted(imported.finding("samples").names) == list(LOGS.columns)


def test_a_column_that_is_unlike_every_sample_is_none(lab):
    genes = pd.Index([f"GENE{number}" for number in range(240)], name="gene")
    rng = np.random.default_rng(2)
    weights = pd.DataFrame(rng.normal(size=(240, 3)), genes, WEIGHTS.columns)
    logs = pd.DataFrame(rng.normal(8, 2, (240, 1)) + rng.normal(0, 0.5, (240, 6)), genes, list("ABCDEF"))
    scores, imported = scored(lab, logs.assign(mappability=rng.uniform(0, 9000, 240)), weights)
    pd.testing.assert_frame_equal(scores, plainly(logs, weights), check_names=False)
    assert imported.finding("not samples").names == ["mappability"]
