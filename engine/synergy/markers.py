"""The pathways and mutations that go with measured synergy, by the evidence test (docs/evidence.md).

A pair's scores lose the means of the subtypes, and the lines' general synergy with the pair's own slope. The score
of a drug or a target is the mean over its pairs. Each is regressed on each feature within subtypes, and q is
Benjamini and Hochberg's over the cohort's cells, for each kind of subject and of feature.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse, special

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.evidence import cells
from macau_explorer.engine.evidence.regression import Regression, Scores, p_value
from macau_explorer.engine.evidence.sensitivity import regressed_out
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.evidence.study import precision_of
from macau_explorer.engine.fitting.cohort import informative
from macau_explorer.engine.fitting.fit import Z_95
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.pair_ranking import line_offsets

PAIR, DRUG, TARGET = "pair", "drug", "target"
_TEXTS = ("level", "subject", "kind", "feature")
_NUMBERS = ("lines", "effect", "low", "high", "p", "q")
_SUBJECTS_AT_ONCE = 2000
_SECONDS_PER_CELL = 1e-7


class MarkersTask(SpecTask):
    version: ClassVar[int] = 1

    screen: str

    def title(self) -> str:
        return f"Markers of synergy: {self.measured().screen.title} · {self.spec.cohort_label()}"

    def measured(self) -> Measured:
        return measured_in(self.spec, self.screen)

    def identity(self) -> dict[str, Any]:
        screen = library.screen_beside(self.screen, self.spec.data())
        subtypes = self.spec.data().subtypes_fingerprint
        return super().identity() | {
            "screen": screen.fingerprint,
            "subtypes": subtypes,
            "test": cells.VERSION,
        }

    def effort(self) -> Effort:
        measured = self.measured()
        widths = [features(self.spec, measured, kind).shape[1] for kind in self._kinds()]
        return Effort(len(widths), 0.2 + measured.synergy.size * np.mean(widths) * _SECONDS_PER_CELL)

    def batches(self) -> list[Batch]:
        return [functools.partial(_batch, self, kind) for kind in self._kinds()]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        parts = list(batches)
        return {name: np.concatenate([part[name] for part in parts]) for name in (*_TEXTS, *_NUMBERS)}

    def _kinds(self) -> list[str]:
        return [kind for kind in (PATHWAYS, MUTATIONS) if kind in self.spec.data().line_features]


def read_markers(spec: FitSpec, screen: str) -> pd.DataFrame:
    """The rows of `markers` for both kinds of feature, the surest first. Raises store.Pending."""
    task = MarkersTask(spec=cells.cohort_of(spec.fit_spec(line_features=PATHWAYS)), screen=screen)
    store.require(task)
    return _read(task.measured(), task)


def features(spec: FitSpec, measured: Measured, kind: str) -> pd.DataFrame:
    """The screen's lines x the features that vary among them. Pathway scores are the screen's own, if it has any."""
    own = measured.pathways if kind == PATHWAYS else None
    table = (spec.data().features("line", kind) if own is None else own).reindex(measured.synergy.columns)
    table = table.dropna(how="all")
    return table.loc[:, informative(table.to_numpy(float))] if table.size else table.iloc[:, :0]


def strata_of(spec: FitSpec, measured: Measured, lines: pd.Index) -> Strata:
    """Subtypes within tissue. A line that the data set lacks goes by its tissue."""
    known = spec.data().strata.reindex(lines)
    return Strata.of(known.where(known.fillna("") != "", measured.lines.tissue[lines]))


def markers(measured: Measured, values: pd.DataFrame, strata: Strata) -> pd.DataFrame:
    """For lines x features: every find, and each subject's best feature.

    level    PAIR, DRUG or TARGET, and `subject`, its name
    effect   in the screen's score, for a standard deviation of a pathway or for having a mutation; low to high
    """
    regression = Regression(_normal_ranks(values), strata)
    tables = []
    for level, subjects, scores in _subjects(measured, values.index, strata):
        parts = (
            slice(start, start + _SUBJECTS_AT_ONCE) for start in range(0, len(subjects), _SUBJECTS_AT_ONCE)
        )
        tested = [
            cells.estimate(regression, Scores(scores.values[:, part], scores.weights[:, part]))
            for part in parts
        ]
        z, slopes, errors = np.concatenate(tested, axis=1, dtype=np.float32)
        p = p_value(z.astype(float))
        q = cells.adjusted(p)
        kept = q < cells.FOUND_BELOW
        kept[np.arange(len(p)), np.nan_to_num(p, nan=2).argmin(axis=1)] = True
        rows, columns = np.nonzero(kept & np.isfinite(p))
        effect, half = slopes[rows, columns], Z_95 * errors[rows, columns]
        table = {
            "level": level, "subject": subjects[rows], "feature": values.columns[columns],
            "lines": (scores.weights > 0).sum(axis=0)[rows], "effect": effect, "low": effect - half,
            "high": effect + half, "p": p[rows, columns], "q": q[rows, columns],
        }  # fmt: skip
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def _normal_ranks(values: pd.DataFrame) -> np.ndarray:
    """Of those that are not 0 or 1. With a pair on few lines, one extreme pathway score would pass for a find."""
    is_binary = (values.isin((0, 1)) | values.isna()).all()
    return np.where(is_binary, values, special.ndtri((values.rank() - 0.5) / values.count())).astype(float)


def _subjects(measured: Measured, lines: pd.Index, strata: Strata) -> Iterator[tuple[str, pd.Index, Scores]]:
    whole = measured.synergy.to_numpy(float)
    at = measured.synergy.columns.get_indexer(lines)
    scores = whole[:, at].T
    seen = np.isfinite(scores)
    seen &= strata.sums(seen)[strata.codes] > 1
    centred = np.where(seen, strata.centred(scores, seen), np.nan)
    left = np.nan_to_num(regressed_out(centred, line_offsets(whole)[at], strata))
    yield PAIR, measured.synergy.index, Scores(left, seen.astype(float))

    drugs = sparse.eye_array(len(measured.compounds), format="csr")
    with_drug = drugs[measured.sides[0]] + drugs[measured.sides[1]]
    with_target = with_drug @ sparse.csr_array(measured.all_targets.to_numpy(float))
    for level, names, members in (
        (DRUG, measured.compounds.index, with_drug),
        (TARGET, measured.all_targets.columns, with_target),
    ):
        sets = (members > 0).T.tocsr().astype(float)
        # A set of one pair would repeat that pair's test.
        several = np.flatnonzero(sets.sum(axis=1) > 1)
        if len(several):
            sums, counts = ((sets[several] @ by_pair.T).T for by_pair in (left, seen.astype(float)))
            yield level, names[several], Scores(sums / np.maximum(counts, 1), precision_of(counts))


def _batch(task: MarkersTask, kind: str, _progress: Progress | None) -> Arrays:
    measured = task.measured()
    values = features(task.spec, measured, kind)
    table = pd.DataFrame(columns=[*_TEXTS, *_NUMBERS])
    if values.size and len(measured.synergy):
        table = markers(measured, values, strata_of(task.spec, measured, values.index)).assign(kind=kind)
    return {name: table[name].to_numpy(str if name in _TEXTS else float) for name in (*_TEXTS, *_NUMBERS)}


@functools.lru_cache(maxsize=40)
def _read(_measured: Measured, task: MarkersTask) -> pd.DataFrame:
    (arrays,) = store.require(task)
    table = pd.DataFrame({name: arrays[name] for name in (*_TEXTS, *_NUMBERS)}).astype({"lines": int})
    return table.sort_values(["q", "p"], kind="stable", ignore_index=True)
