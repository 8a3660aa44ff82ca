"""What a combination screen predicts, as tables."""

import functools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from macau_explorer.engine.data.names import match_drugs
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.synergy.predicted import model
from macau_explorer.engine.synergy.predicted.bases import Bases, Features
from macau_explorer.engine.synergy.predicted.descriptions import Descriptions
from macau_explorer.engine.synergy.predicted.held_out import MODEL, SETTINGS, setting_for
from macau_explorer.engine.synergy.predicted.intervals import Intervals
from macau_explorer.engine.synergy.predicted.skill import read_skills
from macau_explorer.engine.synergy.predicted.task import ForecastTask, restored, stored_model
from macau_explorer.engine.text import some

# In a screen of more drugs, untested pairs are ranked among those that were measured most.
MOST_DRUGS_RANKED = 300
_PAIRS_AT_ONCE = 20_000
Drugs = tuple[int, ...]


class Forecast:
    """Pairs are 2 x any, and drugs are positions in `scores.drugs`. Lines are given by id."""

    def __init__(self, task: ForecastTask) -> None:
        (self._result,) = store.require(task)
        self.task, self.scores = task, task.scores()
        self.described = restored(Descriptions, self._result)
        self.intervals = restored(Intervals, self._result)
        self.skills = read_skills(self._result)
        self.lines = pd.Index(self.described.lines)
        self._bases = Bases(self.scores, self.described)
        self._predictor = functools.cache(self._new_predictor)
        self._candidates = functools.lru_cache(maxsize=3)(self._new_candidates)

    def predict(self, pairs: np.ndarray, lines: pd.Index, method: str = MODEL) -> np.ndarray:
        """Pairs x lines."""
        parts = np.array_split(pairs, 1 + pairs.shape[1] // _PAIRS_AT_ONCE, axis=1)
        predictor, columns = self._predictor(method), self.lines.get_indexer(lines)
        return np.vstack(
            [predictor.predict(part, self._bases.of(part), columns) for part in parts], dtype=float
        )

    def table(self, pairs: np.ndarray, lines: pd.Index) -> pd.DataFrame:
        """A row for each pair and line: drug_a, drug_b, line, measured, predicted, low, high.

        The lines are all the screen's, or all new to it.
        """
        columns, is_tested = self.lines.get_indexer(lines), self.scores.rows_of(pairs) >= 0
        are_new = not lines.isin(self.scores.lines).all()
        untested, tested = (
            SETTINGS.index(setting_for(is_tested=kind, new_lines=are_new)) for kind in (False, True)
        )
        grid = self.predict(pairs, lines)
        reach = self.intervals.of_scores(pairs, columns, grid, np.where(is_tested, tested, untested)).ravel()
        predicted = grid.ravel()
        return pd.DataFrame(
            {
                "drug_a": self.scores.drugs[pairs[0].repeat(len(lines))],
                "drug_b": self.scores.drugs[pairs[1].repeat(len(lines))],
                "line": lines[np.tile(np.arange(len(lines)), pairs.shape[1])],
                "measured": np.nan if are_new else self.scores.measured(pairs, columns).ravel(),
                "predicted": predicted,
                "low": predicted - reach,
                "high": predicted + reach,
            },
            copy=False,
        )

    def ranking(self, lines: pd.Index, drugs: Drugs = ()) -> pd.DataFrame:
        """Pairs that have one of the drugs, or any, by their predicted mean over these lines of the screen.

        Columns: drug_a, drug_b, predicted, low, high; `measured`, the mean over those of the lines that were,
        `lines_measured`, and `is_tested`, in any line.
        """
        (pairs, features), columns = self._candidates(drugs), self.lines.get_indexer(lines)
        predicted = self._predictor(MODEL).predict(pairs, features, columns, mean=True)[:, 0].astype(float)
        rows, chosen = self.scores.rows_of(pairs), self.scores.lines.isin(lines)[self.scores.cells[1]]
        # The entry after the last is for the untested pairs, whose row is -1.
        counts, sums = (
            np.bincount(self.scores.cells[0], weights, len(self.scores.values) + 1)[rows]
            for weights in (chosen, chosen * self.scores.listed)
        )
        reach = self.intervals.of_means(pairs, columns, predicted, counts)
        table = pd.DataFrame(
            {
                "drug_a": self.scores.drugs[pairs[0]],
                "drug_b": self.scores.drugs[pairs[1]],
                "predicted": predicted,
                "low": predicted - reach,
                "high": predicted + reach,
                "measured": sums / np.where(counts, counts, np.nan),
                "lines_measured": counts.astype(int),
                "is_tested": rows >= 0,
            }
        )
        return table.sort_values("predicted", ascending=False, ignore_index=True)

    def left_out(self, drugs: Drugs = ()) -> str:
        """What a ranking lacks, as a sentence, or nothing."""
        if self._ranks_all_partners(drugs):
            return ""
        return (
            f"Untested pairs are ranked among the {MOST_DRUGS_RANKED} drugs that were measured most. Choose a drug "
            "for all of its partners."
        )

    def _ranks_all_partners(self, drugs: Drugs) -> bool:
        return len(drugs or self.scores.drugs) * len(self.scores.drugs) <= MOST_DRUGS_RANKED**2

    def _new_predictor(self, method: str) -> model.Predictor:
        return model.Predictor(self._bases, stored_model(self._result, method))

    def _new_candidates(self, drugs: Drugs) -> tuple[np.ndarray, Mapping[str, Features]]:
        scores = self.scores
        by_use = np.argsort(-np.bincount(scores.pairs[:, scores.cells[0]].ravel()), kind="stable")
        wanted = by_use[np.isin(by_use, drugs)] if drugs else by_use
        partners = by_use if self._ranks_all_partners(drugs) else by_use[:MOST_DRUGS_RANKED]
        tested = scores.pairs[:, np.isin(scores.pairs, wanted).any(axis=0)]
        pairs = _distinct(np.hstack([crossed(wanted[:MOST_DRUGS_RANKED], partners), tested]))
        return pairs, self._bases.of(pairs)


def read_forecast(spec: FitSpec, screen: str) -> Forecast:
    """Raises store.Pending until the screen has been learnt from."""
    task = ForecastTask.of(spec, screen)
    task.check()
    # A manifest lists the results that were asked for, so this is asked even when the forecast is at hand.
    store.require(task)
    return _forecast(task, task.id)


@functools.lru_cache(maxsize=4)
def _forecast(task: ForecastTask, _id: str) -> Forecast:
    return Forecast(task)


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Every pair of one drug of each."""
    return _distinct(np.array([first.repeat(len(second)), np.tile(second, len(first))]))


def drug_named(task: ForecastTask, name: str) -> int:
    drugs = task.scores().drugs
    if name in drugs:
        return int(drugs.get_loc(name))
    if not (found := match_drugs([name], pd.DataFrame({"name": drugs}, drugs)).matched):
        raise UserError(f"{task.combinations().title} has no drug called “{name[:60]}”.")
    return int(drugs.get_loc(found[name]))


def cohort_lines(spec: FitSpec, screen: str) -> pd.Index:
    """The screen's lines that are in the spec's cohort. There must be one."""
    task = ForecastTask.of(spec, screen)
    lines = task.scores().lines
    if (chosen := lines[lines.isin(measured_in(spec, screen).lines.index)]).empty:
        tissues = some(sorted(set(task.measured().lines.tissue[lines]) - {""}), 20)
        raise UserError(
            f"{task.combinations().title} has no line of {spec.cohort_label()}. "
            + (f"Its tissues are: {tissues}." if tissues else "Its lines have no tissue, so choose all.")
        )
    return chosen


def _distinct(pairs: np.ndarray) -> np.ndarray:
    low, high = pairs.min(axis=0), pairs.max(axis=0)
    span = high.max(initial=0) + 1
    return np.array(np.divmod(np.unique((low * span + high)[low < high]), span))
