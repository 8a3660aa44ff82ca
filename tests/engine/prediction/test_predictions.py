import numpy as np
import pandas as pd
import pytest

import macau_explorer as mx
from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.data.dataset import Samples
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.scaling import remove_means, standardised
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.prediction.absent import complete
from macau_explorer.engine.prediction.predictor import Predictor
from macau_explorer.engine.synergy.delta_pa import Formula
from macau_explorer.engine.synergy.stratification import StratifySpec, rank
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
    with pytest.raises(UserError, match="Up to a third"):
        model.for_samples(scores.iloc[:, : scores.shape[1] // 2])


def test_samples_that_lack_a_pathway_get_wider_intervals_where_it_matters(demo):
    dataset = demo.dataset
    skin = dataset.lines.tissue == "skin"
    new = dataset.lines.index[skin][:15]
    model = predictor(dataset, response=dataset.response.drop(columns=new))
    scores = standardised(dataset.pathways[skin], dataset.lines.tissue[skin]).loc[new]
    whole, lacking = (model.for_samples(given) for given in (scores, scores.drop(columns="p53")))
    check(lacking, dataset.response[new].T.stack().rename_axis(["sample", "drug"]), r=0.85)
    widening = ((lacking.high - lacking.low) / (whole.high - whole.low)).groupby("drug").mean()
    against_mdm2 = dataset.targets["MDM2"] > 0
    assert widening[against_mdm2].min() > widening[~against_mdm2].quantile(0.9)


def test_an_absent_pathway_is_estimated_as_by_a_regression_on_the_lines(demo):
    dataset = demo.dataset
    scores = standardised(dataset.pathways, dataset.lines.tissue[dataset.pathways.index])
    others = scores.drop(columns="MAPK")
    completed = complete(FitSpec(dataset="demo"), others, scores.columns)
    fitted = others @ np.linalg.lstsq(others, scores["MAPK"])[0]
    assert completed.scores["MAPK"].corr(fitted) > 0.99
    assert completed.unexplained.iat[0, 0] == pytest.approx((scores["MAPK"] - fitted).var(), abs=0.05)


def test_delta_pa_ranks_samples_unless_it_rests_on_what_they_lack(demo):
    dataset = demo.dataset
    scores = standardised(dataset.pathways, dataset.lines.tissue[dataset.pathways.index])
    samples = Samples("held", "held", scores.drop(columns="Trail"), "")
    spec = StratifySpec(dataset="demo", samples=library.SAMPLES.hold(samples))
    formula = Formula(1, ("MAPK",), ("Trail", "VEGF", "p53"))
    assert rank(spec, formula)["delta_pa"].corr(formula.apply(scores)) > 0.9
    with pytest.raises(UserError, match="no score for Trail, and their other pathways tell only"):
        rank(spec, Formula(1, ("Trail",), ()))


def test_the_nci60_file_is_predicted_without_trail(shared_data, gdsc_results):
    path = shared_data / "stock-files/NCI60_RNA_log2_FPKM_clean.csv"
    scores, with_trail = (
        mx.score(expression=path, min_coverage=share, progress=False) for share in (0.2, 0.1)
    )
    model = computed(Predictor.read, FitSpec(dataset="gdsc", tissue="skin", chains=16, sweeps=100))
    assert list(model.completed(scores).absent) == ["Trail"]
    assert model.for_samples(scores)["relative"].corr(model.for_samples(with_trail)["relative"]) > 0.85


def test_a_new_drug_suits_the_lines_with_its_pathway_active(demo):
    model = predictor(demo.dataset)
    predicted = model.for_new_drug(["MDM2"])
    assert predicted["predicted"].corr(demo.dataset.pathways["p53"]) < -0.5
    known = model.for_line("SKIN-001")
    assert (predicted["high"] - predicted["low"]).min() > (known["high"] - known["low"]).max()
