"""Fits within subtypes, on screens whose subtypes differ in both pathways and responses."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.biomarkers.responses import feature_values
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.design import design_for
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.synergy.stratification import cohort_scores
from macau_explorer.engine.trust.validation.results import find_validation
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.lab import QUICK, fitted, stored

SIZES = {"skin": 48, "colon": 40}
PLANTED = simulate(tissues=SIZES, drugs=60, targets=12, subtypes=2, subtype_shift=2)


def with_subtypes(dataset, name="mine", subtypes=None, **tables):
    return stored(dataset, name, own_subtypes=dataset.subtypes if subtypes is None else subtypes, **tables)


@pytest.mark.parametrize("model", ["tissue", "joint"])
def test_what_a_subtype_adds_does_not_move_the_weights(model):
    dataset = PLANTED.dataset
    member = (dataset.subtypes == "skin_type_1").astype(float)
    shifted = dataset.response - 5 * np.outer(dataset.targets["BRAF"], member)
    names = with_subtypes(dataset), with_subtypes(dataset, "shifted", response=shifted)

    def weights(within):
        options = {"tissue": "skin", "model": model, "within": within, **QUICK}
        return [fitted(dataset=name, **options).effect("total").weight for name in names]

    before, after = weights("subtype")
    assert (after - before).abs().max(axis=None) < 0.15
    if model == "tissue":
        before, after = weights("tissue")
        assert (after - before).abs().max(axis=None) > 1


@pytest.mark.parametrize("model", ["tissue", "joint"])
def test_planted_effects_are_recovered_within_subtypes(model):
    name = with_subtypes(PLANTED.dataset)
    weights = fitted(dataset=name, tissue="skin", model=model, within="subtype", **QUICK).weights
    assert weights.stack().corr(PLANTED.weights["skin"].stack()) > 0.7


def test_scores_are_residuals_over_their_pooled_deviation_and_a_lone_line_is_not_fitted():
    dataset = PLANTED.dataset
    skin = dataset.lines.index[dataset.lines.tissue == "skin"]
    subtypes = dataset.subtypes.copy()
    subtypes[skin[:3]] = ["lone", "pair", "pair"]
    spec = FitSpec(dataset=with_subtypes(dataset, subtypes=subtypes), tissue="skin", within="subtype")
    left = dataset.pathways.loc[skin] - dataset.pathways.loc[skin].groupby(subtypes).transform("mean")
    expected = left / np.sqrt((left**2).sum() / (len(skin) - 4))
    cohort, design = design_for(spec)
    for found in (
        pd.DataFrame(design.problem.line_features.values, *cohort.line_features.axes),
        cohort_scores(spec),
        feature_values(spec, "p53").to_frame(),
    ):
        np.testing.assert_allclose(found, expected.loc[found.index, found.columns], atol=1e-5)
    unfitted = np.isnan(design.problem.response).all(axis=0)
    assert cohort.response.columns[unfitted].tolist() == [skin[0]]


def test_a_subtype_for_every_line_is_refused():
    name = with_subtypes(PLANTED.dataset, subtypes=PLANTED.dataset.lines["name"])
    with pytest.raises(UserError, match="share a subtype"):
        fitted(dataset=name, tissue="skin", within="subtype")


def test_only_a_fit_within_subtypes_is_named_after_them():
    dataset = PLANTED.dataset
    names = with_subtypes(dataset), with_subtypes(dataset, "other", dataset.lines.tissue)
    for within, count in (("tissue", 1), ("subtype", 2)):
        assert len({FitTask(spec=FitSpec(dataset=name, within=within)).id for name in names}) == count


def test_knowing_the_subtype_earns_nothing_in_validation_within_subtypes():
    name = with_subtypes(
        simulate(tissues=SIZES, drugs=60, targets=12, shared=0, own=0, subtypes=2, subtype_shift=2).dataset
    )

    def score(within):
        spec = FitSpec(dataset=name, tissue="skin", within=within, sweeps=100)
        runner.run(task := ValidationTask(spec=spec, folds=3, controls=False))
        return find_validation(task).scores()[0].interaction_r

    assert score("tissue") > 0.4
    assert abs(score("subtype")) < 0.1
