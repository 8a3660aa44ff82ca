import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import select_cohort, select_lines
from macau_explorer.engine.fitting.fit import FitTask, read_fit
from macau_explorer.engine.fitting.spec import FitSpec
from tests.lab import QUICK, fitted, stored


def test_planted_weights_are_recovered_within_their_intervals(demo):
    effect = fitted(dataset="demo", tissue="skin").effect()
    # A weight is relative to drugs that do not hit the target, and per standard deviation.
    planted = demo.weights["skin"] * demo.dataset.pathways[demo.dataset.lines.tissue == "skin"].std()
    assert np.corrcoef(effect.weight.to_numpy().ravel(), planted.to_numpy().ravel())[0, 1] > 0.8
    assert effect.weight.stack().idxmax() == ("BRAF", "MAPK")
    assert ((effect.low < planted) & (planted < effect.high)).to_numpy().mean() > 0.9
    assert np.median(effect.rhat) < 1.1


def test_the_total_effect_and_the_draws_follow_from_the_weights(demo):
    fit = fitted(dataset="demo", tissue="colon", **QUICK)
    correlation = demo.dataset.pathways[demo.dataset.lines.tissue == "colon"].corr()
    assert np.allclose(fit.effect("total").weight, fit.weights @ correlation, atol=1e-4)
    assert np.allclose(fit.draws.mean(axis=0), fit.weights, atol=0.05)
    assert np.allclose(fit.draws.std(axis=0), fit.effect().sd, rtol=0.3)


def test_the_number_of_workers_does_not_change_a_fit(monkeypatch, tmp_path):
    weights = []
    for workers in "13":
        monkeypatch.setenv("MACAU_WORKERS", workers)
        monkeypatch.setenv("MACAU_HOME", str(tmp_path / workers))
        weights.append(fitted(dataset="demo", tissue="skin", chains=48, sweeps=60).weights)
    assert weights[0].equals(weights[1])
    assert not weights[0].equals(fitted(dataset="demo", tissue="skin", chains=48, sweeps=60, seed=1).weights)


def test_weights_are_in_the_responses_unit_whatever_its_order(demo):
    name = stored(demo.dataset, response=demo.dataset.response.iloc[::-1, ::-1] / 8)
    original, scaled = (fitted(dataset=dataset, tissue="skin", **QUICK).weights for dataset in ("demo", name))
    assert np.allclose(original, 8 * scaled, atol=1e-4)


def test_tissue_differences_do_not_pass_for_pathway_effects(demo):
    dataset = demo.dataset
    skin, mek = dataset.lines.tissue == "skin", dataset.targets["HSP90"]
    scores = dataset.pathways.assign(Trail=dataset.pathways["Trail"] + 5 * skin)
    name = stored(
        dataset, response=dataset.response - 3 * np.outer(mek, skin), line_features={"pathways": scores}
    )
    weights = fitted(dataset=name, tissue="all", **QUICK).weights
    assert abs(weights.at["HSP90", "Trail"]) < 0.15
    assert weights.at["MDM2", "p53"] > 0.6


def test_constant_pathways_rare_mutations_and_empty_drugs_are_survived(demo):
    dataset = demo.dataset
    mutations = dataset.line_features["mutations"].assign(
        rare=(dataset.lines.index == "SKIN-001").astype(float)
    )
    response = dataset.response.copy()
    response.iloc[:5] = np.nan
    name = stored(
        dataset,
        response=response,
        line_features={"pathways": dataset.pathways.assign(p53=1.0), "mutations": mutations},
    )
    pathways = fitted(dataset=name, tissue="skin", **QUICK).weights
    assert "p53" not in pathways.columns
    assert np.isfinite(pathways).all(axis=None)
    by_mutation = fitted(dataset=name, tissue="skin", line_features="mutations", **QUICK).weights
    assert "rare" not in by_mutation.columns
    assert by_mutation["BRAF_mut"].idxmax() in ("BRAF", "MEK1")


def test_genes_and_numeric_drug_features_go_through_the_same_fit(demo):
    dataset, rng = demo.dataset, np.random.default_rng(0)
    sources = np.resize(dataset.pathways.columns, 1650)
    values = dataset.pathways[sources].to_numpy() + rng.normal(0, 1, (len(dataset.lines), len(sources)))
    genes = pd.DataFrame(
        values, dataset.lines.index, [f"{source}:{number}" for number, source in enumerate(sources)]
    )
    binding = 5 + 3 * dataset.targets + rng.normal(0, 0.1, dataset.targets.shape)
    name = stored(
        dataset,
        line_features={"pathways": dataset.pathways, "expression": genes},
        drug_features={"targets": dataset.targets, "binding": binding},
    )
    wide = fitted(dataset=name, tissue="skin", line_features="expression", **QUICK)
    summed = wide.weights.T.groupby(sources).sum().T
    narrow = fitted(dataset=name, tissue="skin", **QUICK).weights
    by_gene = correlate(narrow.stack(), summed[narrow.columns].stack())
    assert by_gene.pearson > 0.95
    assert by_gene.slope == pytest.approx(1, abs=0.15)
    with pytest.raises(UserError, match="too many expression"):
        wide.effect("total")
    numeric = fitted(dataset=name, tissue="skin", drug_features="binding", **QUICK).weights
    assert numeric.stack().corr(narrow.stack()) > 0.95


def test_cohorts_merge_and_narrow(demo):
    lines, kras = demo.dataset.lines, demo.dataset.line_features["mutations"]["KRAS_mut"]
    spec = FitSpec(dataset="demo", tissue="skin", merge=("colon",), mutation="KRAS_mut")
    assert set(select_cohort(spec).response.columns) == set(
        lines.index[lines.tissue.isin(["skin", "colon"]) & (kras == 1)]
    )
    assert len(select_lines(spec)) + len(select_lines(spec.fit_spec(wild_type=True))) == 80
    assert FitTask(spec=spec).id == FitTask(spec=spec.fit_spec(tissue="colon", merge=("skin",))).id
    assert FitTask(spec=spec).id != FitTask(spec=spec.fit_spec(wild_type=True)).id


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"tissue": "brain"}, "no tissue “brain”. It has: breast"),
        ({"mutation": "KRAS"}, "no mutation"),
        ({"line_features": "expression"}, "It has: pathways, mutations"),
        ({"model": "joint", "mutation": "KRAS_mut"}, "whole tissues"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_reason(options, reason):
    with pytest.raises(UserError, match=reason):
        read_fit(FitSpec(dataset="demo", **options))


def test_a_small_cohort_is_refused(demo):
    name = stored(demo.dataset, response=demo.dataset.response.iloc[:, :-26])
    with pytest.raises(UserError, match=r"Skin has 14 cell lines .* at least 15"):
        read_fit(FitSpec(dataset=name, tissue="skin"))
