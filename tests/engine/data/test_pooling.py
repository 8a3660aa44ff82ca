import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import macau_explorer as mx
from macau_explorer.cli import commands
from macau_explorer.engine import library
from macau_explorer.engine.data.compounds import compounds_of
from macau_explorer.engine.errors import UserError
from tests.lab import CLEAN, LINES, LISTS, PATHWAYS, WIDE, Lab

# A second experiment with the same drugs and lines, as an AUC.
RERUN = ((WIDE + np.random.default_rng(0).normal(0, 1, WIDE.shape) + 20) / 40).round(4)


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    lab.screen(name="first")
    return lab


def pooled_with(lab, files=None, names=None):
    files = CLEAN | {"response": RERUN} | (files or {})
    renamed = {role: table.rename(index=names or {}, columns=names or {}) for role, table in files.items()}
    return library.pool_of(["first", lab.screen(renamed, measure="auc").name])


def last_lines_renamed(count):
    return {line: f"new{number}x" for number, line in enumerate(WIDE.columns[-count:])}


def test_each_drug_keeps_its_values_screen_and_unit_when_the_parts_are_deleted(lab):
    lab.screen({"response": RERUN}, measure="auc", name="second")
    drugs = mx.pool("both", "first", "second", progress=False).set_index("drug_id")
    library.delete("first")
    library.delete("second")
    data = mx.load("both")
    np.testing.assert_array_equal(data.response, pd.concat([WIDE, RERUN]))
    assert data.screens.tolist() == drugs.screen.tolist() == ["first"] * 12 + ["second"] * 12
    assert (data.measure, *data.measures.unique()) == ("screen SD", "ln IC50 (µM)", "AUC")
    assert data.drug_labels["second:SIM-0001"] == "SIM-0001 (second)"
    assert "24 drugs (12 compounds) on 34 lines" in library.items()[-1].summary
    library.delete("both")
    assert library.DATASETS.imported() == []


def test_an_export_is_imported_and_pooled_again_by_its_own_commands(lab, monkeypatch):
    lab.screen({"response": RERUN, "lines": LINES.assign(subtype="rare")}, measure="aac", name="second")
    mx.pool("both", ["first", "second"], progress=False)
    mx.export("both", out=lab.folder / "out")
    monkeypatch.chdir(lab.folder / "out")
    assert pd.read_csv("drugs.csv").groupby("screen").unit.first().tolist() == ["ln IC50 (µM)", "AAC"]
    for line in (lab.folder / "out/README.txt").read_text().splitlines()[-3:]:
        assert CliRunner().invoke(commands, shlex.split(line)[1:], catch_exceptions=False).exit_code == 0
    ours, copy = mx.load("both"), mx.load("both-copy")
    for table in ("response", "targets", "pathways", "screens", "measures", "strata"):
        np.testing.assert_array_equal(getattr(copy, table), getattr(ours, table))


def test_pools_and_screens_in_memory_are_pooled_and_a_dry_run_stores_nothing(lab):
    mx.pool("demos", "demo", "demo2", progress=False, dry_run=True)
    assert library.DATASETS.imported() == ["first"]
    mx.pool(
        "two", "first", lab.screen({"response": RERUN}, measure="auc", name="second").name, progress=False
    )
    third = mx.import_screen(
        **CLEAN | {"response": -WIDE}, measure="ln_ic50_um", title="first", progress=False
    )
    drugs = mx.pool("three", ["two", third], progress=False)
    assert list(drugs.screen.unique()) == ["first", "second", "first (screen2)"]


def test_lines_are_matched_by_name_and_an_id_with_another_name_is_another_line(lab):
    def numbered(name, response, order):
        ids = {line: f"L{number}" for number, line in enumerate(order)}
        lines = LINES.reset_index().assign(line_id=lambda table: table.line.map(ids))
        files = {
            "response": response.rename(columns=ids),
            "pathways": PATHWAYS.rename(index=ids),
            "lines": lines,
        }
        return lab.screen(files, measure="ln_ic50_um", name=name).name

    data = library.pool_of(
        [numbered("a", WIDE, WIDE.columns), numbered("b", RERUN, WIDE.columns[::-1])]
    ).dataset
    by_name = data.response.rename(columns=data.lines["name"])[WIDE.columns]
    np.testing.assert_array_equal(by_name, pd.concat([WIDE, RERUN]))


def test_the_earlier_tissue_prevails_and_mutations_are_joined(lab):
    lines = LINES.assign(subtype="rare", KRAS_mut=[1, 0] * 17)
    lines.loc["BREAST-000", "tissue"] = "skin"
    pooled = pooled_with(lab, {"lines": lines})
    assert pooled.dataset.strata.iloc[:2].tolist() == ["breast", "breast/rare"]
    assert any("another tissue for 1 line (BREAST-000)" in note for note in pooled.notes)
    assert pooled.dataset.line_features["mutations"].KRAS_mut.tolist() == [1, 0] * 17


@pytest.mark.parametrize("new_lines", [0, 10, 34])
def test_scores_on_another_scale_come_back_to_the_earlier_one(lab, new_lines):
    names = last_lines_renamed(new_lines) if new_lines else {}
    scores = pooled_with(lab, {"pathways": PATHWAYS * 50 + 900}, names).dataset.pathways
    assert len(scores) == 34 + new_lines
    np.testing.assert_allclose(
        scores.loc[PATHWAYS.rename(index=names).index, PATHWAYS.columns], PATHWAYS, atol=1e-9
    )


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        (PATHWAYS.drop(columns="p53"), "another model .* p53"),
        (PATHWAYS.assign(p53=-PATHWAYS.p53), "p53 disagree"),
    ],
)
def test_scores_that_cannot_be_reconciled_are_refused_only_if_they_are_needed(lab, scores, reason):
    assert pooled_with(lab, {"pathways": scores}).dataset.pathways.p53.tolist() == PATHWAYS.p53.tolist()
    with pytest.raises(UserError, match=reason):
        pooled_with(lab, {"pathways": scores}, last_lines_renamed(10))


def test_what_would_be_false_evidence_is_refused_by_name(lab):
    lab.screen({"response": (WIDE + 20) / 40}, measure="auc", name="rescaled")
    for parts, reason in [
        (["first"], "between 2 and"),
        (["first", "first"], "“first” and “first” are the same screen"),
        (["first", "rescaled"], "first and rescaled have the same measurements"),
        (["first", "demo"], "“demo” is simulated and “first” is real"),
    ]:
        with pytest.raises(UserError, match=reason):
            mx.pool("wrong", parts, progress=False)


def test_a_target_keeps_its_first_name_and_is_lent_to_the_same_compound(lab):
    lists = LISTS.assign(targets=["", *LISTS.targets.str.replace("AURKA", "Aurora A")[1:]])
    targets = pooled_with(lab, {"targets": lists}).dataset.targets
    assert list(targets) == ["AKT1", "ALK", "ATR", "AURKA"]
    np.testing.assert_array_equal(targets[:12], targets[12:])


def test_compounds_are_matched_by_spelling_salt_synonym_and_alias():
    rows = [
        ("a", "Erlotinib", "OSI-774", "Erlotinib"),
        ("a", "Camptothecin", "Topotecan; CPT", "Camptothecin"),
        ("a", "Topotecan", "CPT", "Topotecan"),
        ("a", "(+)-JQ1", "", "(+)-JQ1"),
        ("a", "Rapamycin", "", "Rapamycin"),
        ("b", "erlotinib hydrochloride", "", "Erlotinib"),
        ("b", "OSI774", "", "Erlotinib"),
        ("b", "CPT", "", "CPT"),
        ("b", "(-)-JQ1", "", "(-)-JQ1"),
        ("b", "sirolimus (10 uM)", "", "Rapamycin"),
    ]
    drugs = pd.DataFrame(rows, columns=["screen", "name", "synonyms", "expected"])
    assert (
        compounds_of(drugs.assign(compound=drugs["name"]), drugs.screen).tolist() == drugs.expected.tolist()
    )
