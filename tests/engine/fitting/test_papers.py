"""The product against the figures of the two papers, on their own data."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.biomarkers.drugs import caveats
from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.fitting.cohort import select_lines
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.synergy.examples import EXAMPLES
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.synergy.similarity import pair_similarity
from macau_explorer.engine.synergy.stratification import against_measured, derive
from macau_explorer.engine.trust.significance import PermutationTask
from tests.lab import fitted

pytestmark = pytest.mark.usefixtures("gdsc_results")

LINES = {
    "aero_dig_tract": 77, "bone": 38, "brain": 88, "breast": 51, "colon": 49, "kidney": 34, "leukemia": 81,
    "liver": 17, "lung_NSCLC": 110, "lung_SCLC": 64, "lymphoma": 68, "ovary": 43, "pancreas": 31, "skin": 57,
    "soft_tissue": 20, "stomach": 29,
}  # fmt: skip


def published(shared_data, kind, tissue):
    return pd.read_csv(shared_data / "published" / kind / f"{tissue}.csv", index_col=0).rename(
        columns={"JAK.STAT": "JAK-STAT"}
    )


def test_the_screen_is_the_papers(gdsc_results):
    assert gdsc_results.response.shape == (265, 990)
    assert len(gdsc_results.supported_features()) == 102
    assert {spec.tissue: len(select_lines(spec)) for spec in FitSpec(dataset="gdsc").each_tissue()} == LINES
    assert len(select_lines(FitSpec(dataset="gdsc"))) == 990
    assert "VX-680" in gdsc_results.drugs.set_index("name").synonyms["Tozasertib"]


def test_weak_targets_are_pointed_out(gdsc_results):
    spec = FitSpec(dataset="gdsc", tissue="breast")
    said = {target: " ".join(caveats(spec, target)) for target in gdsc_results.supported_features()}
    assert {target for target, text in said.items() if "one compound" in text} == {
        "AR", "BRDT", "Amyloid beta20", "Amyloid beta40", "G9a and GLP methyltransferases",
    }  # fmt: skip
    assert "same drugs as MEK2" in said["MEK1"]
    assert not said["BRAF"]


@pytest.mark.parametrize("tissue", LINES)
def test_weights_match_the_authors(shared_data, tissue):
    ours = fitted(dataset="gdsc", tissue=tissue).weights
    theirs = published(shared_data, "weights", tissue).loc[ours.index, ours.columns]
    agreement = correlate(ours.to_numpy().ravel(), theirs.to_numpy().ravel())
    assert agreement.pearson >= 0.92
    assert 0.85 <= agreement.slope <= 1.15


@pytest.mark.parametrize(
    ("tissue", "target", "pathway", "sign"),
    [
        ("bone", "MEK1", "MAPK", 1), ("brain", "MTORC2", "EGFR", 1), ("skin", "BRAF", "MAPK", 1),
        ("skin", "TOP1", "TNFa", 1), ("stomach", "MET", "EGFR", 1), ("breast", "ERBB2", "NFkB", 1),
        ("brain", "PLK1", "EGFR", -1), ("skin", "BRAF", "VEGF", -1), ("lymphoma", "Antimetabolite", "NFkB", -1),
        ("stomach", "ERBB2", "NFkB", -1),
    ],
)  # fmt: skip
def test_the_named_interactions_have_their_signs(tissue, target, pathway, sign):
    assert sign * fitted(dataset="gdsc", tissue=tissue).weights.at[target, pathway] > 0.2


def test_the_published_null_gives_the_authors_p_values(shared_data):
    fit = fitted(dataset="gdsc", tissue="liver")
    task = PermutationTask(spec=fit.spec, permutations=160, null="published")
    runner.run(task)
    ours, theirs = (
        task.find(fit).p().to_numpy(),
        published(shared_data, "p", "liver")[fit.pathways].to_numpy(),
    )
    # Their weights are one noisy chain, so the two agree only as far as the weights do.
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.7
    assert abs(ours.mean() - theirs.mean()) < 0.05


@pytest.mark.parametrize(
    ("tissue", "first", "second", "paper"),
    [
        ("skin", "BRAF", "MEK1", 0.74), ("colon", "BRAF", "IR", 0.73), ("breast", "AKT1", "EGFR", 0.9),
        ("breast", "AKT1", "MTOR", 0.8), ("breast", "BCL2", "MTOR", 0.7), ("breast", "EGFR", "MTOR", 0.6),
        ("breast", "AKT1", "BCL2", 0.5), ("breast", "AKT1", "ALK", -0.4), ("breast", "AKT1", "PARP1", -0.8),
    ],
)  # fmt: skip
def test_functional_similarities(tissue, first, second, paper):
    assert pair_similarity([fitted(dataset="gdsc", tissue=tissue)], first, second)[0] == pytest.approx(
        paper, abs=0.25
    )


@pytest.mark.parametrize(
    ("example", "n", "r"),
    [
        ("AKT/EGFR", 29, 0.151), ("AKT/MTOR", 17, 0.086), ("BCL2/MTOR", 11, 0.198), ("EGFR/MTOR", 14, 0.432),
        ("AKT/BCL2", 15, 0.194), ("AKT/ALK", 21, 0.332), ("AKT/PARP1", 27, 0.497), ("BRAF/IR in colon", 48, 0.308),
        ("BRAF/IR + KRAS", 48, 0.399), ("BRAF/IR + BRAF, in KRAS mutants", 26, 0.498),
    ],
)  # fmt: skip
def test_delta_pa_correlations(example, n, r):
    spec = EXAMPLES[example]
    formula = derive(spec, fitted(dataset="gdsc", tissue=spec.tissue)).formula
    lines = against_measured(spec, formula, measured_in(spec, spec.screen))
    assert len(lines) == n
    assert lines["delta_pa"].corr(lines["observed"]) == pytest.approx(r, abs=0.005)


def test_astrazenecas_drugs_get_their_own_targets():
    targets = measured_in(FitSpec(dataset="gdsc"), "astrazeneca").targets
    assert set(targets.columns[targets.loc["ALK_IGFR"]]) == {"ALK", "IGF1R"}
    assert set(targets.columns[targets.loc["MAP2K_1"]]) == {"MEK1", "MEK2"}
