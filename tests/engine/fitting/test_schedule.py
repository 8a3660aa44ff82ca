"""Which runs are hastened, and which keep the papers' sampler."""

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.fitting import schedule
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.significance import PermutationTask
from tests.lab import stored

SKIN = FitSpec(dataset="demo", tissue="skin")
PAPERS, HASTENED = (400, 600, 0), (120, 240, 0.8)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (FitTask(spec=SKIN), PAPERS),
        (PermutationTask(spec=SKIN, null="published"), PAPERS),
        (PermutationTask(spec=SKIN), HASTENED),
        (FitTask(spec=SKIN.fit_spec(model="joint")), (160, 320, 0.8)),
        (PermutationTask(spec=SKIN.fit_spec(sweeps=5000)), (600, 1200, 0.8)),
        (PermutationTask(spec=SKIN.fit_spec(sweeps=200)), (80, 120, 0)),
    ],
)
def test_what_the_sampler_is_asked_for(task, expected, monkeypatch):
    def stop(problem, **_):
        raise RuntimeError(problem.burn_in, problem.kept, problem.overrelaxation)

    monkeypatch.setattr("macau_explorer.engine.macau.chains.run_batch", stop)
    with pytest.raises(RuntimeError) as asked:
        task.batches()[0](None)
    assert asked.value.args == expected


def test_features_that_outnumber_the_lines_keep_the_plain_sampler(demo):
    pathways = demo.dataset.pathways
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(len(pathways), 600)), pathways.index)
    name = stored(demo.dataset, line_features={"pathways": pathways, "genes": genes.add_prefix("gene")})
    assert schedule.hastened(SKIN.fit_spec(dataset=name, line_features="genes")) == PAPERS
