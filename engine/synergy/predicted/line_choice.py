"""The lines to test a pair in, by whichever of the model, the baselines and Delta PA validates best on the screen."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS, TARGETS
from macau_explorer.engine.fitting.cohort import is_large_enough, select_lines
from macau_explorer.engine.fitting.fit import Fit, FitTask, read_fits
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task
from macau_explorer.engine.synergy import delta_pa
from macau_explorer.engine.synergy.measured import Measured
from macau_explorer.engine.synergy.predicted.descriptions import Descriptions
from macau_explorer.engine.synergy.predicted.forecast import Forecast, cohort_lines
from macau_explorer.engine.synergy.predicted.held_out import (
    DELTA_PA,
    METHODS,
    MODEL,
    assign_folds,
    setting_for,
)
from macau_explorer.engine.synergy.predicted.skill import (
    OF_LINES,
    Comparison,
    Skills,
    measure_skills,
    read_skills,
)
from macau_explorer.engine.synergy.predicted.task import ForecastTask, ScreenTask, restored
from macau_explorer.engine.synergy.similarity import FEWEST_PATHWAYS, unit_profiles
from macau_explorer.engine.synergy.stratification import cohort_scores, screen_scores

# More would not make its verdict much surer.
_MOST_PAIRS_CHECKED = 2000
_SECONDS_PER_FORMULA = 2e-4


class DeltaPaTask(ScreenTask):
    """How well the second paper's rule ranks the lines that the model was checked on. It learns nothing from them."""

    @staticmethod
    def of(spec: FitSpec, screen: str) -> "DeltaPaTask":
        whole = {"tissue": PAN_CANCER, "merge": (), "mutation": "", "wild_type": False}
        return DeltaPaTask(
            spec=spec.fit_spec(**whole, line_features=PATHWAYS, drug_features=TARGETS), screen=screen
        )

    def title(self) -> str:
        return f"Delta PA against {self.combinations().title} · {self.spec.data().title}"

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"fits": {spec.tissue: FitTask(spec=spec).id for spec in _cohorts(self)}}

    def prerequisites(self) -> list[Task]:
        fits = {task.id: task for task in (FitTask(spec=spec) for spec in _cohorts(self))}
        return [ForecastTask.of(self.spec, self.screen), *fits.values()]

    def effort(self) -> Effort:
        formulas = min(len(self.measured().synergy), _MOST_PAIRS_CHECKED) * len(_cohorts(self))
        return Effort(1, 0.3 + formulas * _SECONDS_PER_FORMULA)

    def batches(self) -> list[Batch]:
        return [functools.partial(_check_delta_pa, self)]


@dataclass(frozen=True, eq=False)
class LineChoice:
    """table    by line id, best first: `score`, by `method`, and the model's predicted, low and high, and measured
    setting  what was held out to check rankings like this one
    rivals   the methods of that setting, from the one that validates best; `method` is the first that can rank
    """

    table: pd.DataFrame
    method: str
    setting: str
    rivals: list[str]
    skills: Skills


def choose_lines(spec: FitSpec, forecast: Forecast, drugs: Sequence[int], *, new_lines: bool) -> LineChoice:
    """Among the cohort's lines in the screen, or the data set's other lines of their tissues. Raises store.Pending."""
    pair, check = np.sort(drugs)[:, None], DeltaPaTask.of(spec, forecast.task.screen)
    lines = other_lines(spec, check.screen) if new_lines else cohort_lines(spec, check.screen)
    skills = forecast.skills | read_skills(*store.require(check))
    setting = setting_for(is_tested=bool(forecast.scores.rows_of(pair)[0] >= 0), new_lines=new_lines)
    rivals = best_first(skills, setting)
    for method in rivals:
        by_rule = method == DELTA_PA
        (score,) = delta_pa_grid(check, pair, lines) if by_rule else forecast.predict(pair, lines, method)
        # Delta PA is undetermined for many pairs, and a mean by tissue cannot rank one tissue's lines.
        if method == MODEL or pd.Series(score).round(4).nunique() > len(lines) / 2:
            break
    table = (
        forecast.table(pair, lines).set_index("line").drop(columns=["drug_a", "drug_b"]).assign(score=score)
    )
    return LineChoice(
        table.sort_values("score", ascending=False, kind="stable"), method, setting, rivals, skills
    )


def best_first(skills: Skills, setting: str) -> list[str]:
    """By the low end of their interval, so that luck on a few pairs does not win. The model wins a tie."""
    lows = {
        method: skills[PAN_CANCER, OF_LINES, setting, method].low for method in (*METHODS[setting], DELTA_PA)
    }
    return sorted(lows, key=lambda method: -np.nan_to_num(lows[method], nan=-2))


def other_lines(spec: FitSpec, screen: str) -> pd.Index:
    """The cohort's lines that the screen lacks, of the tissues that it has."""
    task = ForecastTask.of(spec, screen)
    lines, own = select_lines(spec.fit_spec(model="tissue", line_features=PATHWAYS)), task.scores().lines
    return lines[~lines.isin(own) & spec.data().lines.tissue[lines].isin(task.measured().lines.tissue[own])]


def delta_pa_grid(task: DeltaPaTask, pairs: np.ndarray, lines: pd.Index) -> np.ndarray:
    """Pairs x lines, by the fit of each line's tissue. NaN where the rule gives no formula."""
    measured, drugs = task.measured(), task.scores().drugs
    tissues = measured.lines.tissue.reindex(lines).fillna(task.spec.data().lines.tissue)
    cohorts = [spec for spec in _cohorts(task) if spec.tissue in (PAN_CANCER, *tissues)]
    grid = np.full((pairs.shape[1], len(lines)), np.nan)
    for spec, fit in zip(cohorts, read_fits(cohorts), strict=True):
        known = (
            screen_scores(spec, measured) if lines.isin(measured.lines.index).all() else cohort_scores(spec)
        )
        members = ((tissues == spec.tissue) | (spec.tissue == PAN_CANCER)).to_numpy()
        values = known.reindex(index=lines[members], columns=fit.pathways).to_numpy(float)
        weights = _coefficients(fit, measured, drugs[pairs[0]], drugs[pairs[1]])
        lacks_a_pathway = (weights != 0) @ np.isnan(values).T
        grid[:, members] = np.where(lacks_a_pathway, np.nan, weights @ np.nan_to_num(values).T)
    return grid


def _coefficients(fit: Fit, measured: Measured, first: pd.Index, second: pd.Index) -> np.ndarray:
    """Pairs x pathways: the formulas that `stratification.derive` gives by default, for many pairs at once."""
    weights, pathways = fit.weights.to_numpy(), fit.pathways
    coefficients = np.full((len(first), len(pathways)), np.nan)
    if len(pathways) < FEWEST_PATHWAYS:
        return coefficients
    one, other = (
        measured.targets.reindex(index=side, columns=fit.targets, fill_value=False).to_numpy(bool)
        for side in (first, second)
    )
    similarities = (unit_profiles(one @ weights) * unit_profiles(other @ weights)).sum(axis=1)
    for row, (similarity, targets) in enumerate(zip(similarities, one | other, strict=True)):
        if (mechanism := delta_pa.model_for(similarity)) and targets.sum() > 1:
            profile = pd.Series(targets @ weights, pathways)
            groups = (delta_pa.group(each, delta_pa.GROUP_THRESHOLD) for each in (profile, -profile))
            coefficients[row] = delta_pa.Formula(mechanism, *groups).coefficients(pathways.tolist())
    return coefficients


def _cohorts(task: DeltaPaTask) -> list[FitSpec]:
    """The tissues that the screen has and the data set can fit."""
    tissues = {PAN_CANCER, *task.measured().lines.tissue[task.scores().lines]}
    return [spec for spec in task.spec.each_tissue() if spec.tissue in tissues and is_large_enough(spec)]


def _check_delta_pa(task: DeltaPaTask, _progress: Progress | None) -> Arrays:
    scores, seed = task.scores(), task.spec.seed
    described = restored(Descriptions, *store.require(ForecastTask.of(task.spec, task.screen)))
    checked = np.random.default_rng(seed).permutation(len(scores.values))[:_MOST_PAIRS_CHECKED]
    grid = np.full(scores.values.shape, np.nan)
    grid[checked] = delta_pa_grid(task, scores.pairs[:, checked], scores.lines)
    comparisons = {
        (setting, DELTA_PA): Comparison(scores, grid[scores.cells], folds)
        for setting, folds in assign_folds(scores, described.classes, seed).items()
    }
    return measure_skills(comparisons, described.tissues[: len(scores.lines)])
