import numpy as np
import pandas as pd
import pytest

from macau_explorer.api.work import computed
from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.scaling import remove_means, standardised
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.prediction.predictor import Predictor
from tests.lab import stored


def predictor(dataset, **tables):
    return computed(
        Predictor.read, FitSpec(dataset=stored(dataset, **tables), tissue="skin", chains=16, sweeps=400)
    )


def check(predicted, truth, *, r):
    both = predicted.assign(truth=truth).dropna()
    assert both["predicted"].corr(both["truth"]) > r
    assert 0.88 < both["truth"].between(both["low"], both["high"]).mean() < 0.995


def test_unmeasured_entries_fall_within_their_intervals(demo):
    response = demo.dataset.response
    model = predictor(
        demo.dataset, response=response.mask(np.random.default_rng(0).random(response.shape) < 0.15)
    )
    check(model.unmeasured(), response.stack().rename_axis(["drug", "line"]), r=0.9)
    assert model.for_line("SKIN-001")["predicted"].corr(response["SKIN-001"]) > 0.9


@pytest.mark.parametrize("copies", [1, 5], ids=["pathways", "damped"])
def test_new_samples_fall_within_their_intervals(demo, copies):
    dataset = demo.dataset
    pathways = pd.concat([dataset.pathways.add_suffix("_" * copy) for copy in range(copies)], axis=1)
    skin = dataset.lines.tissue == "skin"
    new = dataset.lines.index[skin][:10]
    model = predictor(
        dataset, response=dataset.response.drop(columns=new), line_features={"pathways": pathways}
    )
    scores = standardised(pathways[skin], dataset.lines.tissue[skin]).loc[new]
    table = model.for_samples(scores)
    typical = model.typical()[table.index.get_level_values("drug")].to_numpy()
    np.testing.assert_allclose(table["relative"], table["predicted"] - typical, atol=1e-4)
    check(table, dataset.response[new].T.stack().rename_axis(["sample", "drug"]), r=0.85)
    predicted = remove_means(table["predicted"].unstack(0).loc[model.drugs, new].to_numpy())
    observed = remove_means(dataset.response.loc[model.drugs, new].to_numpy())
    assert correlate(predicted.ravel(), observed.ravel()).slope == pytest.approx(1, abs=0.3)
    with pytest.raises(UserError, match="no score for p53"):
        model.for_samples(scores.drop(columns="p53"))


def test_a_new_drug_suits_the_lines_with_its_pathway_active(demo):
    model = predictor(demo.dataset)
    predicted = model.for_new_drug(["MDM2"])
    assert predicted["predicted"].corr(demo.dataset.pathways["p53"]) < -0.5
    known = model.for_line("SKIN-001")
    assert (predicted["high"] - predicted["low"]).min() > (known["high"] - known["low"]).max()
