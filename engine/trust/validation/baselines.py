"""Other methods on the same folds, from scikit-learn.

Each starts from the drug and line means that training gives, and learns the rest from pairs of a drug
and a line. The linear ones get products of drug and line features, as they could not otherwise express an
interaction, and choose their penalty on a part of the training data that is held out like the test.
"""

import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Ridge
from threadpoolctl import threadpool_limits

from macau_explorer.engine.jobs.task import Progress
from macau_explorer.engine.trust.validation.held_out import BASELINES, Split

# The drug and the line of each pair.
Positions = tuple[np.ndarray, ...]
Masks = tuple[np.ndarray, np.ndarray]
Model = Callable[[sparse.csr_array], np.ndarray]
_MOST_LINE_COLUMNS, _MOST_DRUG_VALUES, _MOST_DRUG_COLUMNS = 30, 30, 1000
_MOST_VALUES, _MOST_PAIRS_PER_TREE = 12_000_000, 10_000
_RIDGE_PENALTIES = (3000, 300, 30)
_NET_PENALTIES = (0.01, 0.003, 0.001, 0.0003)

# A loosely converged fit is enough for a baseline, and filters cannot be set for one thread alone.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model")


@dataclass(frozen=True, eq=False)
class _Side:
    """Training entities followed by any held-out ones, whose mean effect is taken as 0."""

    features: np.ndarray
    effects: np.ndarray
    tested: np.ndarray
    is_new: bool

    @classmethod
    def of(
        cls, known: np.ndarray, new: np.ndarray | None, effects: np.ndarray, components: int | None
    ) -> "_Side":
        features = known if new is None else np.vstack([known, new])
        if components:
            features = PCA(min(components, *known.shape), random_state=0).fit(known).transform(features)
            features /= features[: len(known), 0].std() or 1
        tested = np.arange(0 if new is None else len(known), len(features))
        return cls(features, np.pad(effects, (0, len(features) - len(known))), tested, new is not None)

    def known_effects(self) -> np.ndarray:
        """A side that is new at test time has its means learnt from its features instead."""
        return np.zeros_like(self.effects) if self.is_new else self.effects


def predict(split: Split, progress: Progress, *, seed: int) -> np.ndarray:
    """In the order of BASELINES."""
    problem = split.problem
    assert problem.drug_features is not None
    assert problem.line_features is not None
    # Sums round differently in another memory order, and trees magnify that.
    response = np.ascontiguousarray(problem.response, float)
    centre = np.nanmean(response)
    drug_effects = _mean(response - centre, axis=1)
    line_effects = _mean(response - centre - drug_effects[:, None], axis=0)
    x, z = problem.drug_features.values, problem.line_features.values
    wide = x.shape[1] > _MOST_DRUG_COLUMNS or np.count_nonzero(x) > _MOST_DRUG_VALUES * len(x)
    drugs = _Side.of(x, split.new_drugs, drug_effects, _MOST_DRUG_VALUES if wide else None)
    lines = _Side.of(
        z, split.new_lines, line_effects, _MOST_LINE_COLUMNS if z.shape[1] > _MOST_LINE_COLUMNS else None
    )

    def means(d: np.ndarray, c: np.ndarray) -> np.ndarray:
        return np.asarray(centre + drugs.known_effects()[d] + lines.known_effects()[c])

    train = np.nonzero(np.isfinite(response))
    test = tuple(grid.ravel() for grid in np.meshgrid(drugs.tested, lines.tested, indexing="ij"))
    left = response[train] - means(*train)
    rng = np.random.default_rng(seed)
    predicted = [np.zeros(len(test[0]))]
    with threadpool_limits(1, user_api="openmp"):
        for products, learners in ((True, _linear), (False, _trees)):
            describe = functools.partial(_pairs, drugs, lines, products=products)
            rows = _rows_within_budget(describe(*(side[:100] for side in train)), products=products)
            used = np.sort(rng.permutation(len(left))[:rows])
            known = tuple(side[used] for side in train)
            for model in learners(
                describe(*known), left[used], _inner_holdout(known, drugs, lines, rng), seed
            ):
                steps = (slice(start, start + rows) for start in range(0, len(test[0]), rows))
                predicted.append(
                    np.concatenate([model(describe(test[0][step], test[1][step])) for step in steps])
                )
                progress(len(predicted) / len(BASELINES))
    return np.reshape(
        means(*test) + np.array(predicted), (len(BASELINES), len(drugs.tested), len(lines.tested))
    )


def _rows_within_budget(sample: sparse.csr_array, *, products: bool) -> int:
    """How many pairs like these may be held at once. Linear models keep them sparse, and boosting does not."""
    return int(_MOST_VALUES / (max(sample.nnz / sample.shape[0], 1) if products else sample.shape[1]))


def _linear(pairs: sparse.csr_array, values: np.ndarray, inner: Masks, _seed: int) -> Iterator[Model]:
    yield _tuned(
        [Ridge(alpha, solver="sparse_cg", tol=1e-3) for alpha in _RIDGE_PENALTIES], pairs, values, inner
    ).predict
    yield _tuned(
        [ElasticNet(alpha, max_iter=100, tol=1e-2) for alpha in _NET_PENALTIES], pairs, values, inner
    ).predict


def _trees(pairs: sparse.csr_array, values: np.ndarray, _inner: Masks, seed: int) -> Iterator[Model]:
    per_tree = min(len(values), _MOST_PAIRS_PER_TREE)
    forest = RandomForestRegressor(
        60, min_samples_leaf=10, max_features=0.3, max_samples=per_tree, random_state=seed
    )
    yield forest.fit(pairs, values).predict
    boosting = HistGradientBoostingRegressor(early_stopping=False, random_state=seed).fit(
        pairs.toarray(), values
    )
    yield lambda new: boosting.predict(new.toarray())


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(np.nansum(values, axis=axis) / np.maximum(np.isfinite(values).sum(axis=axis), 1))


def _pairs(drugs: _Side, lines: _Side, d: np.ndarray, c: np.ndarray, *, products: bool) -> sparse.csr_array:
    """A row for each drug d[k] on line c[k]. A side that training has seen is also described by its identity."""
    x, z = sparse.csr_array(drugs.features)[d], sparse.csr_array(lines.features)[c]
    columns = [x, z]
    if products:
        columns.append(_row_products(x, z))
    for side, rows, other in ((drugs, d, z), (lines, c, x)):
        if not side.is_new:
            identity = sparse.eye_array(len(side.features), format="csr")[rows]
            columns.append(
                _row_products(identity, other) if products else sparse.csr_array(side.effects[rows, None])
            )
    pairs = sparse.hstack(columns, format="csr", dtype=np.float32)
    pairs.indices, pairs.indptr = sparse.safely_cast_index_arrays(pairs)
    return pairs


def _row_products(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """Each row's outer product, flattened."""
    entries = left.tocoo()
    spread = right[entries.row].tocoo()
    columns = entries.col[spread.row].astype(np.int64) * right.shape[1] + spread.col
    shape = left.shape[0], left.shape[1] * right.shape[1]
    return sparse.csr_array(
        (entries.data[spread.row] * spread.data, (entries.row[spread.row], columns)), shape
    )


def _inner_holdout(train: Positions, drugs: _Side, lines: _Side, rng: np.random.Generator) -> Masks:
    """Masks of the training pairs: those to fit, and those to judge the penalty by."""
    units = [rows for rows, side in zip(train, (drugs, lines), strict=True) if side.is_new] or [
        np.arange(len(train[0]))
    ]
    held = np.array([rng.permutation(rows.max() + 1)[rows] % 4 == 0 for rows in units])
    return held.sum(axis=0) == 0, held.sum(axis=0) == len(held)


def _tuned(models: Sequence[Any], pairs: sparse.csr_array, values: np.ndarray, inner: Masks) -> Any:
    fitted, judged = inner
    if not (fitted.any() and judged.any()):
        return models[0].fit(pairs, values)
    errors = [
        np.mean((model.fit(pairs[fitted], values[fitted]).predict(pairs[judged]) - values[judged]) ** 2)
        for model in models
    ]
    return models[int(np.argmin(errors))].fit(pairs, values)
