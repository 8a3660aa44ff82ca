"""Predictions and order sheets use the model that does best on held-out data, and say which."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.api.work import computed
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.prediction.choice import ENTRIES, NEW_DRUGS, NEW_LINES, choose, every_line_task
from macau_explorer.engine.prediction.predictor import Predictor
from macau_explorer.engine.prediction.ridge_predictor import RidgePredictor
from macau_explorer.pages.router import resolve
from tests.lab import stored
from tests.pages.reading import check_panels, panels, said

SAMPLER = {"chains": 16, "sweeps": 100}


@pytest.fixture
def by_subtype(request):
    """A screen in which each target's drugs suit some subtypes, and pathways explain nothing."""
    tissues = {"skin": 45, "colon": 45}
    dataset = simulate(tissues=tissues, drugs=40, targets=6, shared=0, own=0, subtypes=3).dataset
    subtypes = pd.get_dummies(dataset.strata[dataset.response.columns], dtype=float)
    effects = 2 * np.random.default_rng(0).normal(size=(dataset.targets.shape[1], subtypes.shape[1]))
    planted = dataset.targets.to_numpy() @ effects @ subtypes.T.to_numpy()
    name = stored(
        dataset,
        request.node.name[-20:].replace("_", ""),
        response=dataset.response + planted,
        own_subtypes=dataset.subtypes,
    )
    return name, pd.DataFrame(effects @ subtypes.T.to_numpy(), dataset.targets.columns, subtypes.index)


@pytest.mark.parametrize("setting", [NEW_LINES, NEW_DRUGS, ENTRIES])
def test_the_models_are_compared_on_the_same_entries(setting):
    choice = computed(choose, FitSpec(dataset="demo", tissue="skin", **SAMPLER), setting)
    best, other = choice.ranked
    assert best.scores()[0].interaction_r > other.scores()[0].interaction_r > 0.1
    # The sum of the observed squares, fold by fold.
    assert best._of_group("sums")[:, 0, 1] == pytest.approx(other._of_group("sums")[:, 0, 1])
    assert isinstance(computed(choice.predictor), RidgePredictor) == (
        best.scores()[0].method == "kernel_ridge"
    )


@pytest.mark.parametrize(
    ("using", "model"), [("&using=best", "On held-out drugs"), ("&model=joint", "papers' model")]
)
def test_a_ranking_of_lines_names_its_model_and_ends_in_an_order_sheet(using, model):
    address = f"predictions?dataset=demo&tissue=skin&subject=drug&targets=BRAF&each=2{using}"
    check_panels(address, "leading predictions order")
    drawn = panels(address)
    ranking = drawn["predictions"].table["Line"].tolist()
    assert set(drawn["order"].table["Line"]) == {*ranking[:2], *ranking[-2:]}
    assert drawn["order"].table.set_index("Line").at[ranking[0], "Expected"] == "Sensitive"
    assert model in said(address)


def test_the_ridge_ranks_lines_for_a_new_drug_by_what_was_planted(by_subtype):
    name, planted = by_subtype
    predictor = computed(RidgePredictor.read, FitSpec(dataset=name, tissue="skin", line_features="all"))
    target = planted.loc[:, predictor.lines].std(axis=1).idxmax()
    assert predictor.for_new_drug([target])["predicted"].corr(planted.loc[target]) > 0.7


def test_both_models_agree_about_new_samples_even_without_a_pathway():
    spec = FitSpec(dataset="demo", tissue="skin", **SAMPLER)
    scores = spec.data().pathways.head(20).apply(lambda column: (column - column.mean()) / column.std())
    ridge, macau = (computed(kind.read, spec) for kind in (RidgePredictor, Predictor))
    whole, lacking = (ridge.for_samples(each) for each in (scores, scores.drop(columns="MAPK")))
    assert whole["relative"].is_monotonic_increasing
    assert whole["relative"].corr(macau.for_samples(scores)["relative"]) > 0.7
    assert (lacking["high"] - lacking["low"]).mean() > (whole["high"] - whole["low"]).mean()


def test_an_order_sheet_takes_the_better_ranking_unless_a_biomarker_is_chosen(by_subtype):
    name, planted = by_subtype
    address = f"target?dataset={name}&target={planted.std(axis=1).idxmax()}"
    assert "kernel ridge" not in panels(address)["order"].note
    runner.run(every_line_task(name))
    sheet = panels(address)["order"]
    assert "Ranked by a kernel ridge on pathways, tissue, subtype" in sheet.note
    truth = planted.loc[planted.std(axis=1).idxmax(), sheet.table["Id"]].to_numpy()
    is_sensitive = (sheet.table["Expected"] == "Sensitive").to_numpy()
    assert truth[is_sensitive].max() < truth[~is_sensitive].min()
    assert "kernel ridge" not in panels(f"{address}&pathway=MAPK")["order"].note


def test_validation_with_everything_leaves_the_other_pages_on_pathways():
    address = "validation?dataset=demo&tissue=skin&model=joint&line_features=all&folds=3"
    view = resolve(address)[1]
    runner.run(view.task().ridge())
    check_panels(address, "methods points tissues")
    assert panels(address)["methods"].table["Method"].tolist() == ["Kernel ridge"]
    assert view.shared().line_features == "pathways"
