"""A pool is fitted on one scale, and shown in each drug's own unit."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from macau_explorer.api.work import computed
from macau_explorer.components.page import Panel
from macau_explorer.engine.biomarkers.responses import responses
from macau_explorer.engine.data.dataset import SCREEN_SD
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.cohort import select_cohort
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.validation import held_out
from macau_explorer.engine.trust.validation.folds import Plan
from macau_explorer.pages.addresses import resolve
from tests.lab import QUICK, fitted, stored

PLANTED = simulate(tissues={"skin": 40, "colon": 16}, drugs=60, targets=10)
WHOLE = PLANTED.dataset
IS_SECOND = pd.Series(np.arange(60) % 2 == 1, WHOLE.drugs.index)


def pooled(name="pool", *, factor=40, shift=500):
    """Every other drug is from a second screen, whose unit is `factor` times smaller."""
    response = WHOLE.response.mask(IS_SECOND, WHOLE.response * factor + shift, axis=0)
    drugs = WHOLE.drugs.assign(
        screen=np.where(IS_SECOND, "Second", "First"), measure=np.where(IS_SECOND, "AUC", "ln IC50")
    )
    return stored(WHOLE, name, response=response, drugs=drugs, measure=SCREEN_SD)


def panels(address):
    page, view = resolve(f"{address}&tissue=skin&chains=16&sweeps=100")
    return {block.key: block for block in computed(page.content, view) if isinstance(block, Panel)}


@pytest.mark.parametrize("model", ["tissue", "joint"])
def test_weights_are_in_screen_deviations_whatever_the_units(model):
    mixed, alike = (
        fitted(dataset=name, tissue="skin", model=model, **QUICK).weights
        for name in (pooled(), pooled("alike", factor=1, shift=0))
    )
    np.testing.assert_allclose(mixed, alike, atol=0.005)
    plain = fitted(dataset=stored(WHOLE), tissue="skin", model=model, **QUICK).weights
    assert np.polyfit(plain.stack() / WHOLE.spread, mixed.stack(), 1)[0] == pytest.approx(1, abs=0.15)
    assert mixed.stack().corr(PLANTED.weights["skin"].stack()) > 0.7


def test_predictions_come_in_each_drugs_own_unit():
    name = pooled()
    table = panels(f"predictions?dataset={name}&subject=line")["predictions"].table.dropna()
    assert set(zip(table["Screen"], table["Unit"], strict=True)) == {("First", "ln IC50"), ("Second", "AUC")}
    error = (table["Predicted [the row's unit]"] - table["Measured [the row's unit]"]).abs()
    relative = error.groupby(table["Screen"]).mean() / [WHOLE.spread, 40 * WHOLE.spread]
    assert (relative < 0.4).all()
    unmeasured = panels(f"predictions?dataset={name}&subject=unmeasured")["predictions"].table
    assert ((unmeasured["Predicted [the row's unit]"] > 50) == (unmeasured["Unit"] == "AUC")).all()


def test_a_scatterplot_names_its_screen_and_unit():
    drug = IS_SECOND.idxmax()
    panel = panels(f"scatter?dataset={pooled()}&drug={drug}")["points"]
    assert panel.figure["layout"]["yaxis"]["title"]["text"].startswith("AUC<br>")
    assert "(Second)" in panel.figure["layout"]["annotations"][0]["text"]
    points = panel.numbers()
    measured = WHOLE.response.loc[drug, WHOLE.lines.tissue == "skin"].dropna() * 40 + 500
    np.testing.assert_allclose(sorted(points["the row's unit"]), sorted(measured), rtol=1e-5)
    assert set(points["Unit"]) == {"AUC"}


def test_general_sensitivity_is_taken_within_each_screen():
    first = WHOLE.drugs.index[~IS_SECOND]
    alone = stored(WHOLE, response=WHOLE.response.loc[first])
    ours, expected = (
        responses(FitSpec(dataset=name, tissue="skin"), first, adjusted=True) for name in (pooled(), alone)
    )
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_a_screens_scale_is_learnt_without_the_held_out_lines():
    spec = FitSpec(dataset=pooled(), tissue="skin", sweeps=50)
    cohort = select_cohort(spec)
    fold = Plan.of(cohort, WHOLE.drugs.compound, setting=1, folds=3, holdout=0, seed=0).fold(0, 0)
    method = functools.partial(held_out.macau, controls=False, seed=(0,))
    second = IS_SECOND[cohort.response.index]
    # Other held-out values would have given one screen another scale.
    rescaled = replace(cohort, response=cohort.response.mask(second, cohort.response * 3 + 1, axis=0))
    before, after = (
        held_out.predict_fold(each, spec, fold, method, lambda _: None)[0].mean(axis=0)
        for each in (cohort, rescaled)
    )
    np.testing.assert_allclose(after, np.where(second.to_numpy()[:, None], before * 3 + 1, before), atol=0.02)
