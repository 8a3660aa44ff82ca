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
Model = Callable[[Any], np.ndarray]
_MOST_LINE_COLUMNS, _MOST_DRUG_VALUES, _MOST_DRUG_COLUMNS = 30, 30, 10_000
_TREE_AXES, _MOST_TREE_COLUMNS = 16, 1000
_MOST_VALUES, _MOST_PAIRS_PER_TREE, _PAIRS_AT_ONCE = 8_000_000, 4000, 20_000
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
    # Trees pay for each of hundreds of rare targets. A new drug has nothing else, but a known one has its mean.
    most = _TREE_AXES if split.new_drugs is None else _MOST_TREE_COLUMNS
    axes = min(most, _MOST_DRUG_VALUES) if x.shape[1] > most or (wide and x.shape[1] > _TREE_AXES) else None
    drug_axes = _Side.of(x, split.new_drugs, drug_effects, axes)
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
        for describe, learners in (
            (functools.partial(_products, drugs, lines), _linear),
            (functools.partial(_side_by_side, drug_axes, lines), _trees),
        ):
            rows = int(_MOST_VALUES / max(describe(*(side[:100] for side in train)).size / 100, 1))
            used = np.sort(rng.permutation(len(left))[:rows])
            known = tuple(side[used] for side in train)
            for model in learners(
                describe(*known), left[used], _inner_holdout(known, drugs, lines, rng), seed
            ):
                predicted.append(np.concatenate([model(describe(*part)) for part in _in_parts(*test)]))
                progress(len(predicted) / len(BASELINES))
    return np.reshape(
        means(*test) + np.array(predicted), (len(BASELINES), len(drugs.tested), len(lines.tested))
    )


def _linear(pairs: sparse.csr_array, values: np.ndarray, inner: Masks, _seed: int) -> Iterator[Model]:
    values = values.astype(np.float32)
    yield _tuned(Ridge(solver="sparse_cg", tol=1e-3), _RIDGE_PENALTIES, pairs, values, inner).predict
    net = ElasticNet(max_iter=100, tol=1e-2, warm_start=True)
    yield _tuned(net, _NET_PENALTIES, pairs.tocsc(), values, inner).predict


def _trees(pairs: np.ndarray, values: np.ndarray, _inner: Masks, seed: int) -> Iterator[Model]:
    forest = RandomForestRegressor(
        40, min_samples_leaf=10, max_features=0.3, random_state=seed,
        max_samples=min(len(values), _MOST_PAIRS_PER_TREE),
    )  # fmt: skip
    yield forest.fit(pairs, values).predict
    boosting = HistGradientBoostingRegressor(max_bins=63, early_stopping=False, random_state=seed)
    yield boosting.fit(pairs, values).predict


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(np.nansum(values, axis=axis) / np.maximum(np.isfinite(values).sum(axis=axis), 1))


def _in_parts(d: np.ndarray, c: np.ndarray) -> Iterator[Positions]:
    for start in range(0, len(d), _PAIRS_AT_ONCE):
        yield d[start : start + _PAIRS_AT_ONCE], c[start : start + _PAIRS_AT_ONCE]


def _side_by_side(drugs: _Side, lines: _Side, d: np.ndarray, c: np.ndarray) -> np.ndarray:
    """A row for each drug d[k] on line c[k]. A side that training has seen is also described by its mean."""
    means = [side.effects[rows, None] for side, rows in ((drugs, d), (lines, c)) if not side.is_new]
    return np.hstack([drugs.features[d], lines.features[c], *means], dtype=np.float32)


def _products(drugs: _Side, lines: _Side, d: np.ndarray, c: np.ndarray) -> sparse.csr_array:
    """Likewise, with products of the sides' features. A side that training has seen also gets slopes of its own."""
    features = [sparse.csr_array(side.features, dtype=np.float32) for side in (drugs, lines)]
    parts = []
    # In parts, since making the products takes several times their size.
    for some_d, some_c in _in_parts(d, c):
        x, z = features[0][some_d], features[1][some_c]
        columns = [x, z, _row_products(x, z)]
        for side, rows, other in ((drugs, some_d, z), (lines, some_c, x)):
            if not side.is_new:
                identity = sparse.eye_array(len(side.features), format="csr", dtype=np.float32)[rows]
                columns.append(_row_products(identity, other))
        part = sparse.hstack(columns, format="csr", dtype=np.float32)
        part.indices, part.indptr = sparse.safely_cast_index_arrays(part)
        parts.append(part)
    return sparse.vstack(parts, format="csr")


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


def _tuned(model: Any, penalties: Sequence[float], pairs: Any, values: np.ndarray, inner: Masks) -> Any:
    """Penalties are tried from the strongest down, until a weaker one does worse."""
    best, least = penalties[0], np.inf
    if all(mask.any() for mask in inner):
        fitted, (judged, observed) = ((pairs[mask], values[mask]) for mask in inner)
        for penalty in penalties:
            error = np.mean((model.set_params(alpha=penalty).fit(*fitted).predict(judged) - observed) ** 2)
            if error > least:
                break
            best, least = penalty, error
    return model.set_params(alpha=best).fit(pairs, values)
