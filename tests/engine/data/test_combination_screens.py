import csv
from dataclasses import replace

import numpy as np
import pytest

import macau_explorer as mx
from macau_explorer.engine import library
from macau_explorer.engine.data import downloads
from macau_explorer.engine.data.combination_targets import _TARGETS


def test_oneil_has_the_files_scores_with_repeats_averaged(gdsc):
    screen = library.screen_beside("oneil", gdsc)
    listed = {}
    with downloads.ONEIL_SYNERGY.fetch().open() as file:
        for row in csv.DictReader(file):
            drugs = sorted([row["drug_a_name"], row["drug_b_name"]])
            listed.setdefault((*drugs, row["cell_line"]), []).append(float(row["synergy"]))
    names = screen.lines["name"].replace({"MSTO-211H": "MSTO"})
    scores = {(a, b, names[line]): score for a, b, line, score in screen.scores.to_numpy()}
    assert scores == pytest.approx({key: np.mean(values) for key, values in listed.items()})
    assert screen.lines.tissue[["906793", "DLD1"]].tolist() == ["skin", "colon"]
    assert screen.lines.index.isin(gdsc.lines.index).sum() == 32


def test_almanac_names_its_drugs_and_has_gdscs_lines(gdsc):
    screen = library.screen_beside("nci-almanac", gdsc)
    scores = screen.scores.set_index(["drug_a", "drug_b", "line"]).score
    # The file's first row: PubChem's 2478 with 77082 on U251.
    assert scores["Busulfan", "bendamustine hydrochloride", "905983"] == -706
    assert (screen.targets.shape[0], screen.measure) == (87, "ComboScore")
    assert screen.lines.index.isin(gdsc.lines.index).all()


def test_the_table_of_targets_spells_drugs_as_the_screens_do(gdsc):
    hits = [library.COMBINATIONS.load(name).targets.sum(axis=1) for name in ("oneil", "nci-almanac")]
    assert {drug for counts in hits for drug in counts.index[counts > 0]} == set(_TARGETS)
    assert [drug for counts in hits for drug in counts.index[counts == 0]] == [
        "Amifostine",
        "Aminolevulinic acid hydrochloride",
    ]


def test_a_lab_keeps_what_it_stored_as_oneil(gdsc):
    library.check_name(library.COMBINATIONS, "oneil")
    own = replace(library.COMBINATIONS.load("colon-braf-ir"), title="Ours")
    library.formats.write_combinations(own, library.COMBINATIONS.root / "oneil", provenance={})
    assert library.screen_beside("oneil", gdsc).fingerprint == own.fingerprint
    assert library.screens_beside(gdsc)["oneil"] == "Ours"
    library.delete("oneil")
    assert library.screen_beside("oneil", gdsc).title == "O’Neil"


def test_astrazenecas_drugs_are_said_to_be_codes(gdsc):
    notes = {
        screen: " ".join(mx.combinations("gdsc", screen=screen, progress=False).attrs["notes"])
        for screen in ("astrazeneca", "colon-braf-ir")
    }
    assert [screen for screen, text in notes.items() if "codes for their targets" in text] == ["astrazeneca"]
