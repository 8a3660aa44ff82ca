"""The small screen's statistics, against plain twins, shuffles and planted truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import TARGETS
from macau_explorer.engine.evidence.replication import Verdict, replication
from macau_explorer.engine.evidence.single_drugs import search
from macau_explorer.engine.prediction import other_lines
from macau_explorer.engine.reference import resemblance
from macau_explorer.engine.reference.agreement import Match, by_drug
from macau_explorer.engine.reference.overlap import Overlap, overlap
from tests.engine.evidence.planting import Variant
from tests.small_screens import DEMO, LINES, MDM2_DRUG, NEW_DRUGS, cut


def shared(*drugs, **options):
    return overlap(library.DATASETS.load(cut(*drugs, **options)))


@given(st.integers(0, 10**6), st.integers(10, 40))
def test_correlations_equal_those_of_least_squares_residuals(seed, lines):
    rng = np.random.default_rng(seed)
    drugs, general, profiles = (pd.DataFrame(rng.normal(3, 2, (rows, lines))) for rows in (3, 3, 4))
    drugs.iloc[0, :3] = np.nan
    r, _ = resemblance._compared(resemblance._without(drugs, general), general, profiles)
    for drug, values in drugs.iterrows():
        seen = values.notna()
        held = np.column_stack([np.ones(lines), general.loc[drug]])[seen]
        both = np.vstack([values, profiles]).T[seen]
        residuals = both - held @ np.linalg.lstsq(held, both)[0]
        np.testing.assert_allclose(r.loc[drug], np.corrcoef(residuals.T)[0, 1:], atol=1e-8)


def test_one_very_sensitive_line_in_common_is_not_taken_for_resemblance():
    rng = np.random.default_rng(0)
    drugs, profiles = (pd.DataFrame(rng.lognormal(0, 0.8, (rows, 24))) for rows in (1000, 50))
    general = pd.DataFrame(rng.normal(size=drugs.shape))
    r, p = resemblance._compared(resemblance._without(drugs, general), general, profiles)
    q = resemblance._adjusted(p)
    by_student = stats.false_discovery_control(stats.t.sf(r * np.sqrt(21 / (1 - r**2)), 21), axis=1)
    assert (q.min(axis=1) < 0.1).mean() < 0.1 < 0.3 < (by_student.min(axis=1) < 0.1).mean()


def test_a_screen_of_one_mechanism_keeps_it():
    rng = np.random.default_rng(0)
    analogues = DEMO.response.loc[MDM2_DRUG, LINES].to_numpy() + rng.normal(0, 0.5, (30, len(LINES)))
    found = resemblance.to_targets(
        shared(response=pd.DataFrame(analogues, NEW_DRUGS, LINES), annotated=False)
    )
    assert (found.similarity.idxmax(axis=1) == "MDM2").mean() > 0.8


def test_the_predicted_mean_equals_a_sum_over_every_profile_and_scale():
    screen, model = shared([MDM2_DRUG]), other_lines
    values, profiles = screen.sensitivity.loc[MDM2_DRUG].dropna(), screen.profiles
    at, general = profiles.lines.get_indexer(values.index), profiles.general.to_numpy()
    common = (
        model._LIKENESS * profiles.likeness
        + model._GENERAL_VARIANCE * np.outer(general, general)
        + model._LEVEL_VARIANCE
    )
    weights, means = [], []
    for profile, prior, slope in zip(profiles.expected, *model._prior(screen, MDM2_DRUG), strict=True):
        across = common[at] + model._SLOPE_VARIANCE * np.outer(profile[at], profile)
        among, centre = (
            across[:, at] + model._NOISE * np.eye(len(at)),
            model._GENERAL * general + slope * profile,
        )
        left = values.to_numpy() / model._SCALES[:, None] - centre[at]
        weights += list(
            prior * stats.multivariate_normal(cov=among).pdf(left) / model._SCALES ** (len(at) - 1)
        )
        means += list(model._SCALES[:, None] * (centre + left @ np.linalg.solve(among, across)))
    mean, _ = model._posterior(screen, MDM2_DRUG, values)
    np.testing.assert_allclose(mean, np.average(means, axis=0, weights=weights), atol=1e-8)


def test_a_known_drug_agrees_unless_its_values_are_upside_down():
    response = DEMO.response.iloc[[17, 18]][LINES] * np.array([[1], [-1]])
    matches = by_drug(shared(response.index, response=response))["match"]
    assert matches[response.index].tolist() == [Match.AGREES, Match.DISAGREES]


def test_a_planted_finding_is_judged_by_the_screens_own_values():
    for sign, verdict in ((1, Verdict.HOLDS), (-1, Verdict.CONTRADICTED)):
        response = sign * DEMO.response.loc[[MDM2_DRUG], LINES]
        found = computed(replication, shared([MDM2_DRUG], name=verdict.value, response=response))
        assert found.query("feature == 'p53' and tissue == 'all'")["verdict"].tolist() == [verdict]
        assert all("MDM2" in targets for targets in found["targets"])


def test_a_biomarker_is_found_over_all_lines_when_no_two_share_a_subtype():
    whole = library.DATASETS.load(cut(NEW_DRUGS[:5], annotated=False))
    response = whole.response.fillna(2)
    response.iloc[0] -= 6 * whole.line_features["mutations"]["BRAF_mut"]
    screen = Variant(whole, response=response, own_subtypes=LINES.to_series()).data
    found = search(screen, tuple(response.index), overlap(screen)).query("kind == 'mutations'")
    assert found[["drug", "feature", "within_subtypes"]].to_numpy().tolist() == [
        [NEW_DRUGS[0], "BRAF_mut", False]
    ]
    assert found["effect"].item() > 1


def test_values_at_a_cap_stay_equal_for_tests_on_ranks():
    response = DEMO.response.loc[NEW_DRUGS[:2], LINES].fillna(2)
    response.iloc[0] = response.iloc[0].clip(upper=response.iloc[0].quantile(0.2))
    distinct = resemblance.for_ranks(shared(response.index, response=response)).nunique(axis=1)
    assert distinct.tolist() == [response.iloc[0].nunique(), len(LINES)]


def relabelled(targets):
    """The simulated atlas, with these drugs alone against each of these new targets."""
    whole = library.DATASETS.load("demo-atlas")
    columns = {
        target: whole.drugs["compound"].isin(drugs).astype("float32") for target, drugs in targets.items()
    }
    return replace(whole, drug_features={TARGETS: whole.targets.assign(**columns)})


def test_a_target_whose_compounds_disagree_is_ranked_and_has_no_q():
    screen = shared([MDM2_DRUG], annotated=False)
    closest = resemblance.to_compounds(screen).r.loc[MDM2_DRUG].idxmax()
    opposite = (screen.profiles.compounds @ screen.profiles.compounds.loc[closest]).idxmin()
    mixed = Overlap(screen.dataset, relabelled({"Mixed": [closest, opposite]}))
    before, after = (resemblance.to_targets(each).ranked(MDM2_DRUG) for each in (screen, mixed))
    assert np.isfinite(after.at["Mixed", "similarity"])
    assert np.isnan(after.at["Mixed", "q"])
    pd.testing.assert_series_equal(after["q"].drop("Mixed"), before["q"], check_like=True)


def test_a_target_with_one_compound_in_the_reference_guides_predictions():
    screen = shared([MDM2_DRUG], LINES[:8], annotated=False)
    relative = screen.profiles.hits["MDM2"].idxmax()
    reference = relabelled({"Rare": [relative]})
    rare = replace(screen.dataset, drug_features={TARGETS: pd.DataFrame({"Rare": 1.0}, [MDM2_DRUG])})
    blind, guided = (
        other_lines.predict_lines(Overlap(dataset, reference), MDM2_DRUG)["predicted"].corr(
            DEMO.response.loc[MDM2_DRUG]
        )
        for dataset in (screen.dataset, rare)
    )
    assert guided > blind + 0.05
