"""An id covers all that changes a result's numbers."""

import shutil

import numpy as np
import pytest

from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner, store
from macau_explorer.engine.prediction.predictor import PredictionTask
from macau_explorer.engine.trust.literature import LiteratureTask
from macau_explorer.engine.trust.significance import PermutationTask
from macau_explorer.engine.trust.validation.tasks import BaselineTask, ValidationTask
from tests.lab import stored

SCREEN = simulate(tissues={"skin": 16, "colon": 16, "bone": 16}, drugs=12, targets=3).dataset
# What format 1's release called these results, for either twin.
FORMER_IDS = {
    ValidationTask: "ad28d71b516e87b20d1b3730",
}
OPTIONS = {PermutationTask: {"permutations": 16}, ValidationTask: {"folds": 2, "controls": False}}


def twins(kind, model="joint"):
    """The same task on two screens that differ only in the tissues that are fitted separately."""
    names = [stored(SCREEN, f"with-{other}", tissues=["skin", other]) for other in ("colon", "bone")]
    specs = [FitSpec(dataset=name, model=model, chains=16, sweeps=50) for name in names]
    return [kind(spec=spec, **OPTIONS.get(kind, {})) for spec in specs]


@pytest.mark.parametrize("kind", [*FORMER_IDS, FitTask, PermutationTask, BaselineTask, PredictionTask])
@pytest.mark.parametrize(("model", "results"), [("joint", 2), ("tissue", 1)])
def test_only_the_joint_model_depends_on_the_tissues_fitted_separately(kind, model, results):
    tasks = twins(kind, model)
    assert len({task.id for task in tasks}) == len({task.batches_id for task in tasks}) == results


@pytest.mark.parametrize("kind", FORMER_IDS)
def test_a_joint_result_under_its_former_id_goes_to_the_screen_that_it_was_fitted_for(kind):
    ours, theirs = twins(kind)
    result, path = runner.run(ours), store.result_path(ours)
    former = shutil.move(path, path.with_stem(FORMER_IDS[kind]))
    assert (store.has(theirs), store.find(theirs)) == (False, None)
    np.testing.assert_equal(store.find(ours), result)
    shutil.move(path, former)
    assert store.has(ours)


@pytest.mark.parametrize("kind", [PermutationTask, ValidationTask, BaselineTask, PredictionTask])
def test_a_new_version_of_the_fit_renames_all_that_builds_on_it(kind, monkeypatch):
    task = kind(spec=FitSpec(dataset="demo", tissue="skin"))
    ids = set()
    for own, fits in ((1, 1), (1, 2), (2, 1), (2, 2)):
        monkeypatch.setattr(kind, "version", own)
        monkeypatch.setattr(FitTask, "version", fits)
        ids |= {("result", task.id), ("batches", task.batches_id)}
    assert len(ids) == 8


def test_publication_counts_outlast_a_new_version_of_the_fit(monkeypatch):
    task = LiteratureTask(spec=FitSpec(dataset="demo", tissue="skin"))
    before = task.id
    monkeypatch.setattr(FitTask, "version", 2)
    assert task.id == before
