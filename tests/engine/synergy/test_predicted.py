from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import macau_explorer as mx
from macau_explorer.api.arguments import unstored_name
from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.synergy.predicted import held_out, model, task
from macau_explorer.engine.synergy.predicted.bases import BASES
from macau_explorer.engine.synergy.predicted.forecast import read_forecast
from macau_explorer.engine.synergy.predicted.line_choice import DeltaPaTask, best_first, delta_pa_grid
from macau_explorer.engine.synergy.predicted.scores import Scores
from macau_explorer.engine.synergy.predicted.skill import Comparison, Skill
from macau_explorer.engine.synergy.predicted.task import ForecastTask
from macau_explorer.engine.synergy.stratification import StratifySpec, rank, read_derivation
from tests.engine.synergy.screens import planted, screen_of, shelved

DEMO = FitSpec(dataset="demo")
KEY = ["drug_a", "drug_b", "line"]


def combined(screen, name="ours", **options):
    return mx.combine("demo", shelved(screen, name), progress=False, **options)


def bases_of(screen, name="ours"):
    return ForecastTask.of(DEMO, shelved(screen, name)).bases()


def test_it_finds_planted_synergy_and_its_intervals_hold_new_measurements(demo):
    screen, truth = planted(demo.dataset)
    table = combined(screen).set_index(KEY)
    assert len(table) == 24 * 23 // 2 * 16
    assert table["measured"].dropna().to_dict() == screen.scores.set_index(KEY)["score"].to_dict()
    unmeasured = table[table["measured"].isna()]
    assert unmeasured["predicted"].corr(truth) > 0.93
    again = truth[unmeasured.index] + np.random.default_rng(1).normal(0, 5, len(unmeasured))
    assert 0.92 < again.between(unmeasured["low"], unmeasured["high"]).mean() < 0.98

    pairs = mx.combine("demo", "ours", ranked=True, progress=False).set_index(KEY[:2])
    means = table.groupby(KEY[:2])[["predicted", "measured"]].mean()
    pd.testing.assert_frame_equal(pairs[means.columns].sort_index(), means, atol=1e-3)
    assert pairs.attrs["notes"][0].startswith("Untested pairs: Better than chance.")

    drug = screen.scores.drug_a[0]
    part = mx.combine("demo", "ours", "skin", drug=drug.lower(), progress=False).set_index(KEY)
    assert len(part) == 23 * (screen.lines.tissue == "skin").sum()
    pd.testing.assert_frame_equal(part, table.loc[part.index], atol=1e-3)


def test_the_model_equals_a_gaussian_process_written_out_in_full(demo):
    bases = bases_of(planted(demo.dataset, drugs=9, lines=6)[0])
    scores, described, rng = bases.scores, bases.described, np.random.default_rng(0)
    variances = model.Variances(rng.uniform(0, 0.03, (len(BASES), len(model.TERMS))), 0.4)
    pairs = np.array(np.triu_indices(len(scores.drugs), 1))
    features, lines = bases.of(pairs), np.arange(len(scores.lines))
    alone = described.sensitivity[:, lines][pairs].mean(axis=0).ravel()
    covariance = 0
    for each, terms in zip(features.values(), variances.terms, strict=True):
        of_pairs = each @ each.T @ np.eye(pairs.shape[1])
        covariance += sum(
            v * np.kron(of_pairs, alike[lines]) for v, alike in zip(terms, described.likeness, strict=False)
        )
        covariance += terms[-1] * np.kron(of_pairs, np.ones((6, 6))) * np.outer(alone, alone)
    values = scores.measured(pairs, lines).ravel()
    seen = np.isfinite(values)
    noisy = covariance[seen][:, seen] + 0.4 * np.eye(seen.sum())
    expected = values[seen].mean() + covariance[:, seen] @ np.linalg.solve(
        noisy, values[seen] - values[seen].mean()
    )
    predictor = model.Predictor(bases, model.fit(bases, variances, np.ones(seen.sum(), bool)))
    assert predictor.predict(pairs, features, lines).ravel() == pytest.approx(
        expected, abs=0.03 * values[seen].std()
    )


def test_pairs_are_alike_by_their_drugs_in_either_order(demo):
    bases = bases_of(planted(demo.dataset, drugs=9, lines=6, kept=1)[0])
    (a, b), alike = bases.scores.pairs, bases.described.profiles @ bases.described.profiles.T
    features = bases.of(bases.scores.pairs)
    expected = alike[a][:, a] * alike[b][:, b] + alike[a][:, b] * alike[b][:, a]
    assert features["crossed profiles"] @ features["crossed profiles"].T == pytest.approx(expected, abs=1e-4)
    for name, swapped in bases.of(np.array([b, a]), set(BASES) - {"same pair"}).items():
        assert abs(swapped - features[name]).max() < 1e-6


def test_the_noise_is_learnt(demo):
    bases = bases_of(planted(demo.dataset)[0])
    learnt = model.learn_variances(bases, np.ones(len(bases.scores.listed), bool), np.random.default_rng(0))
    assert learnt.noise * bases.scores.listed.var() == pytest.approx(5**2, rel=0.2)


def test_a_large_screen_is_checked_on_one_fold(demo, monkeypatch):
    monkeypatch.setattr(held_out, "_MOST_CELLS_FOR_ALL_FOLDS", 0)
    screen, truth = planted(demo.dataset, kept=0.9, seed=2)
    table = combined(screen).set_index(KEY)
    assert len(ForecastTask.of(DEMO, "ours").batches()) == 2
    assert table.attrs["notes"][1].startswith("The lines of an untested pair: Better than chance")
    again = truth[table.index] + np.random.default_rng(1).normal(0, 5, len(table))
    assert 0.92 < again.between(table["low"], table["high"]).mean() < 0.995


@pytest.mark.parametrize("most_cells", [0, 1000])
@pytest.mark.parametrize("setting", held_out.SETTINGS)
def test_held_out_scores_have_no_say_in_their_predictions(demo, setting, most_cells, monkeypatch):
    monkeypatch.setattr(held_out, "_MOST_CELLS_FOR_ALL_FOLDS", most_cells)
    bases = bases_of(planted(demo.dataset, drugs=12, lines=10)[0])
    folds = held_out.assign_folds(bases.scores, bases.described.classes, 0)
    hidden = np.any(
        [folds[part] == 0 for part in {"both": ["pairs", "lines", "both"]}.get(setting, [setting])], axis=0
    )
    values = bases.scores.values.copy()
    values[bases.scores.cells] += 30 * hidden
    changed = type(bases)(replace(bases.scores, values=values), bases.described)
    before, after = (held_out.predict_fold(each, folds, 0, 0, lambda _: None) for each in (bases, changed))
    assert before[setting, "Model"].size
    assert all(
        (before[setting, method] == after[setting, method]).all() for method in held_out.METHODS[setting]
    )


def test_pairs_with_the_same_targets_are_held_out_together(demo):
    screen = planted(demo.dataset)[0]
    bases = bases_of(screen)
    folds = held_out.assign_folds(bases.scores, bases.described.classes, 0)["pairs"]
    targets = screen.targets.loc[bases.scores.drugs].apply(tuple, axis=1).to_numpy()
    sides = pd.Series([frozenset(pair) for pair in targets[bases.scores.pairs[:, bases.scores.cells[0]]].T])
    assert set(pd.Series(folds).groupby(pd.factorize(sides)[0]).nunique()) == {1}


def test_knowing_only_the_levels_of_lines_and_pairs_earns_nothing_for_lines():
    rng = np.random.default_rng(0)
    levels = rng.normal(0, 20, (60, 1)) + rng.normal(0, 20, 12)
    values = np.where(rng.random(levels.shape) < 0.6, levels + rng.normal(size=levels.shape), np.nan)
    scores = Scores(pd.Index([]), pd.RangeIndex(12), np.zeros((2, 60)), values)
    folds, everywhere = scores.cells[0] % 5, np.ones(12, bool)
    assert Comparison(scores, levels[scores.cells], folds).between_lines(everywhere).r == 0
    assert Comparison(scores, scores.listed, folds).between_lines(everywhere).r == pytest.approx(1)


def test_a_screen_with_nothing_but_lines_levels_is_no_better_than_chance(demo):
    notes = combined(planted(demo.dataset, signal=0)[0]).attrs["notes"]
    assert all("No better than chance." in note for note in notes[:3])


def test_neither_order_nor_unit_nor_a_failed_curve_fit_changes_the_ranking(demo):
    screen = planted(demo.dataset, drugs=12, lines=8)[0]
    plain, scores = combined(screen), screen.scores
    turned = scores.rename(columns={"drug_a": "drug_b", "drug_b": "drug_a"}).sample(frac=1, random_state=0)
    other = combined(replace(screen, scores=turned.assign(score=turned.score / 100 + 1)), "turned")
    assert (100 * (other["predicted"] - 1)).to_numpy() == pytest.approx(
        plain["predicted"].to_numpy(), abs=0.3
    )
    wild = combined(replace(screen, scores=scores.assign(score=[6737, *scores.score[1:]])), "wild")
    assert wild["predicted"].corr(plain["predicted"]) > 0.95
    assert (wild["high"] - wild["low"]).median() < 1.5 * (plain["high"] - plain["low"]).median()


@settings(max_examples=10)
@given(
    drugs=st.integers(2, 7),
    lines=st.integers(1, 14),
    spread=st.sampled_from([0, 1, 1]),
    targets=st.booleans(),
)
def test_any_small_screen_gets_finite_intervals_or_a_refusal(demo, drugs, lines, spread, targets):
    screen = planted(demo.dataset, drugs=drugs, lines=lines, kept=1)[0]
    screen = replace(
        screen,
        name=unstored_name(),
        scores=screen.scores.assign(score=screen.scores.score * spread),
        targets=screen.targets if targets else screen.targets.iloc[:, :0],
    )
    name = library.COMBINATIONS.hold(screen)
    if len(screen.scores) < 10:
        with pytest.raises(UserError, match="need 10 scores"):
            mx.combine("demo", name, progress=False)
        return
    for ranked in (False, True):
        table = mx.combine("demo", name, ranked=ranked, progress=False)
        assert table["predicted"].between(table["low"], table["high"]).all()
        assert "nan" not in " ".join(table.attrs["notes"])


def test_what_cannot_be_given_is_refused_before_any_work(demo, monkeypatch):
    shelved(planted(demo.dataset, drugs=6, lines=2, kept=1)[0])
    with pytest.raises(UserError, match=r"no line of Colon\. Its tissues are: breast, skin"):
        mx.combine("demo", "ours", "colon")
    with pytest.raises(UserError, match="no drug called “aspirin”"):
        mx.combine("demo", "ours", drug="aspirin")
    monkeypatch.setattr("macau_explorer.api.predicted_pairs.MOST_ROWS", 29)
    with pytest.raises(UserError, match="That is 30 rows"):
        mx.combine("demo", "ours")
    monkeypatch.setattr(task, "MOST_CELLS", 20)
    with pytest.raises(UserError, match="pairs on 2 lines"):
        mx.combine("demo", "ours")
    assert store.entries() == []


def test_a_large_screen_ranks_its_commonest_drugs_and_all_partners_of_one(demo, monkeypatch):
    monkeypatch.setattr("macau_explorer.engine.synergy.predicted.forecast.MOST_DRUGS_RANKED", 5)
    screen = planted(demo.dataset, drugs=12, lines=4, kept=0.4)[0]
    table = combined(screen, ranked=True)
    assert table["is_tested"].sum() == len(screen.scores.groupby(KEY[:2])) < len(table) < 66
    assert "among the 5 drugs" in " ".join(table.attrs["notes"])
    drug = screen.scores.drug_a[0]
    assert len(mx.combine("demo", "ours", drug=drug, ranked=True, progress=False)) == len(screen.targets) - 1


def test_deleting_a_screen_deletes_what_was_learnt_from_it(demo):
    for name, lines in (("ours", 4), ("theirs", 5)):
        combined(planted(demo.dataset, drugs=6, lines=lines)[0], name)
    library.delete("ours")
    assert store.entries() == [store.result_path(ForecastTask.of(DEMO, "theirs"))]


def test_delta_pa_is_the_one_that_stratify_derives(demo):
    drugs = demo.dataset.drugs.index[[5, 9, 18, 20, 21]]
    lines = demo.dataset.lines.index[demo.dataset.lines.tissue == "skin"]
    rows = [(a, b, line, 0.0) for a in drugs for b in drugs if a < b for line in lines]
    name = shelved(screen_of(demo.dataset, pd.DataFrame(rows, columns=[*KEY, "score"])))
    options = {"dataset": "demo", "tissue": "skin", "chains": 16, "sweeps": 100}
    check = DeltaPaTask.of(FitSpec(**options), name)
    grid, models = computed(delta_pa_grid, check, check.scores().pairs, lines), set()
    for pair, found in zip(check.scores().pairs.T, grid, strict=True):
        spec = StratifySpec(**options, drugs=tuple(drugs[pair]))
        models.add((derived := read_derivation(spec)).model)
        expected = rank(spec, derived.formula)["delta_pa"][lines] * (1 if derived.model else np.nan)
        assert found == pytest.approx(expected.to_numpy(), nan_ok=True, abs=1e-5)
    assert models == {1, 2, None}


def test_luck_on_a_few_pairs_does_not_make_a_method_the_best():
    by_method = {"Model": Skill(0.3, 0.25, 0.35), "Drug means": Skill(), "Delta PA": Skill(0.6, 0.1, 0.9)}
    skills = {("all", "lines", "pairs", method): skill for method, skill in by_method.items()}
    assert best_first(skills, "pairs") == ["Model", "Delta PA", "Drug means"]


def test_oneils_untested_pairs_are_predicted_better_than_by_their_drugs_means(gdsc):
    skills = computed(read_forecast, FitSpec(dataset="gdsc"), "oneil").skills
    by_model, by_means = (skills["all", "pairs", "pairs", method].r for method in ("Model", "Drug means"))
    assert by_model > max(by_means, 0.74)
