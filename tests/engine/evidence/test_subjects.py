"""One drug by itself, a pathway against a mutation, and held-out prediction, against plain least squares."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.api.work import computed
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.biomarkers.ordering import both_ends
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.drivers import marker_of
from macau_explorer.engine.evidence import held_out
from macau_explorer.engine.evidence.contrast import contrast
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.pairs import find_pair
from macau_explorer.engine.evidence.regression import Scores
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.evidence.subjects import Subject, biomarkers, find_drug
from macau_explorer.engine.fitting.spec import FitSpec
from tests.engine.evidence.planting import Variant, without_signal


def least_squares(x, groups, y, weights):
    """The slopes, and then each group's intercept."""
    design = np.column_stack([x, np.eye(groups.max() + 1)[groups]]) * np.sqrt(weights)[:, None]
    return np.linalg.lstsq(design, y * np.sqrt(weights), rcond=None)[0]


@given(st.integers(0, 1000), st.integers(0, 2))
def test_held_out_errors_are_those_of_refitting_without_each_line(seed, width):
    rng = np.random.default_rng(seed)
    groups, x, y = np.arange(24) % 3, rng.normal(size=(24, width)), rng.normal(size=24)
    weights = np.where(np.arange(24) < 3, 0, rng.uniform(1, 3, 24))
    _, predicted, errors = held_out.predictions(x, Scores(y[:, None], weights[:, None]), Strata(groups))
    for line in range(24):
        fitted = least_squares(x, groups, y, np.where(np.arange(24) == line, 0, weights))
        slopes, own = fitted[:width], groups == groups[line]
        error = y[line] - x[line] @ slopes - fitted[width + groups[line]]
        assert errors[line] == pytest.approx(error if weights[line] else np.nan, abs=1e-5, nan_ok=True)
        assert predicted[line] == pytest.approx(
            (x[line] - np.average(x[own], 0, weights[own])) @ slopes, abs=1e-5
        )


def driven_by(dataset, shift):
    """Trametinib's response is noise, less this shift of each line."""
    response = dataset.response.copy()
    noise = np.random.default_rng(0).normal(size=response.shape[1])
    drug = find_drug(dataset, "Trametinib")
    response.loc[drug] = (noise - shift.reindex(response.columns).fillna(0)).astype(response.dtypes.iloc[0])
    variant = Variant(dataset, response=response)
    return variant, contrast(variant.spec(), Subject.of_drug(variant.data, drug), "p53", "TP53_mut")


def test_a_pathway_that_only_follows_a_mutation_adds_nothing_to_it(gdsc_results):
    _, found = driven_by(gdsc_results, -2 * gdsc_results.line_features["mutations"]["TP53_mut"])
    assert found.slopes.at["pathway", "low"] > 0.1
    assert found.slopes.at["pathway_held", "low"] < 0 < found.slopes.at["pathway_held", "high"]
    assert abs(found.explained.at["pathway_adds", "value"]) < 0.01
    assert found.explained.at["mutation_adds", "low"] > 0.1


def test_a_mutation_that_only_follows_a_pathway_adds_nothing_to_it(gdsc_results):
    p53 = gdsc_results.pathways["p53"]
    _, found = driven_by(gdsc_results, p53 / p53.std())
    assert found.slopes.at["mutation", "high"] < -0.1
    assert found.slopes.at["mutation_held", "low"] < 0 < found.slopes.at["mutation_held", "high"]
    assert found.explained.at["pathway_adds", "low"] > 0.1
    lines = found.lines.dropna()
    groups = pd.factorize(gdsc_results.strata[lines.index])[0]
    x, y = lines[["pathway", "mutation"]].to_numpy(), lines["score"].to_numpy()
    plain = least_squares(x, groups, y, np.ones(len(y)))[:2]
    assert found.slopes.loc[["pathway_held", "mutation_held"], "value"].tolist() == pytest.approx(
        plain, abs=1e-4
    )
    carriers = least_squares(x[:, :1], groups, y, x[:, 1])[0]
    assert found.slopes.at["in_carriers", "value"] == pytest.approx(carriers, abs=1e-6)


@pytest.mark.parametrize(
    ("drug", "tissue", "pathways", "mutation"),
    [
        ("Mekinist", "lung_NSCLC", {"EGFR", "MAPK"}, "KRAS_mut"),
        ("dabrafenib", "skin", {"MAPK"}, "BRAF_mut"),
        ("Nutlin-3a (-)", "all", {"p53"}, "TP53_mut"),
    ],
)
def test_established_biomarkers_lead(atlas, drug, tissue, pathways, mutation):
    question = Question(
        FitSpec(dataset="atlas", tissue=tissue), Subject.of_drug(atlas, find_drug(atlas, drug))
    )
    assert question.pathway in pathways
    assert question.mutation == mutation


def test_few_drugs_get_a_pathway_from_nothing(gdsc_results):
    variant = without_signal(gdsc_results, np.random.default_rng(0))
    spec = Variant(variant.data, line_features={"pathways": variant.data.pathways})
    drugs = spec.data.first_drugs.unique()[:100]
    found = [len(biomarkers(spec.spec(), Subject.of_drug(spec.data, drug))) > 0 for drug in drugs]
    assert np.mean(found) <= 0.12


def test_a_targets_biomarkers_have_the_grades_of_its_evidence(demo):
    spec = FitSpec(dataset="demo", tissue="skin")
    listed = computed(biomarkers, spec, Subject.of_target(spec.data(), "BRAF"))
    assert listed.loc[0, ["feature", "grade"]].tolist() == ["MAPK", Grade.STRONG]
    for row in listed[listed["grade"] != Grade.SHADOWED].itertuples():
        summary = find_pair(spec.fit_spec(line_features=row.kind), "total", "BRAF", row.feature).summary
        assert (row.grade, row.value) == (summary["grade"], pytest.approx(summary["effect"]))


def test_the_best_responders_among_a_few_carriers_are_ordered(atlas):
    subject = Subject.of_drug(atlas, find_drug(atlas, "erlotinib"))
    question = Question(FitSpec(dataset="atlas", tissue="lung_NSCLC"), subject, asked_mutation="EGFR_mut")
    chosen = both_ends(question.contrast.predicted["fitted"], 3, measured.scaled(atlas, subject))
    assert {"HCC-827", "PC-14"} <= set(atlas.line_labels[chosen.index[chosen["is_high"]]])


def test_a_mutation_that_defines_a_subtype_shows_as_that_subtype(atlas):
    question = Question(FitSpec(dataset="atlas"), Subject.of_drug(atlas, find_drug(atlas, "nilotinib")))
    assert (question.kinds_by_strength[0], question.subtype) == ("subtypes", "chronic_myeloid_leukaemia")
    assert marker_of(atlas, question.subtype) == "BCR-ABL_mut"
    assert question.predictor is None
