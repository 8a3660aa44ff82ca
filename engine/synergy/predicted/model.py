"""A Gaussian process on pair x line, which is kernel ridge regression with learnt weights.

    cov(score of p in l, score of q in m) = Σ_b Σ_k v[b, k] (φ_b(p) · φ_b(q)) L_k(l, m) + noise

φ_b are the pair's features of one kind (bases.py), and L_k says how alike two lines are in one way (descriptions.py).
One more term for each kind is a slope on the line's sensitivity to the two drugs alone. The variances v are those
that make the training scores likeliest. The covariance is never formed: it acts on a grid of pairs by lines, so that
time and memory grow with that grid and not with the square of the scores.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg, minres

from macau_explorer.engine.synergy.predicted.bases import BASES, Bases, Features
from macau_explorer.engine.synergy.predicted.descriptions import LIKENESSES
from macau_explorer.engine.synergy.predicted.scores import tamed

TERMS = (*LIKENESSES, "slope")
_ROUNDS, _STEPS_IN_A_ROUND, _MOST_STEPS = 10, 20, 150
_TOLERANCE = 0.03
_FEWEST_TO_LEARN_FROM = 30
# A few dozen variances need no more scores than this.
_MOST_TO_LEARN_FROM = 15_000
# Each variance keeps its starting value with the weight of this many effects.
_PRIOR_EFFECTS = 0.5
_LEAST_NOISE = 0.02
# A score further from the median than this many robust standard deviations is taken at that distance.
_WILDEST = 5


@dataclass(frozen=True, eq=False)
class Variances:
    """`terms` is BASES x TERMS. All are shares of the scores' variance."""

    terms: np.ndarray
    noise: float

    @staticmethod
    def of(named: Mapping[tuple[str, str], float], noise: float = 0.5) -> "Variances":
        terms = [[named.get((basis, term), 0.0) for term in TERMS] for basis in BASES]
        return Variances(np.array(terms), noise)

    def by_basis(self) -> dict[str, np.ndarray]:
        """Those that are in use."""
        return {
            name: row.astype(np.float32) for name, row in zip(BASES, self.terms, strict=True) if row.any()
        }


# The baselines are shrunken means, added up.
_LINE_MEANS = {("any pair", "same line"): 0.1}
DRUG_MEANS = Variances.of(
    _LINE_MEANS | {("drugs", "any line"): 0.1, ("drugs", "tissue"): 0.05, ("drugs", "same line"): 0.2}
)
PAIR_MEANS = Variances.of(_LINE_MEANS | {("same pair", "any line"): 0.2, ("same pair", "tissue"): 0.1})
_START = Variances.of(
    {
        (basis, term): {"any line": 0.04, "same line": 0.04, "slope": 0.003}.get(term, 0.007)
        for basis in BASES
        for term in TERMS
        # The first is the mean, and the second is the noise.
        if (basis, term) not in [("any pair", "any line"), ("same pair", "same line")]
    },
    noise=0.4,
)


@dataclass(frozen=True, eq=False)
class Model:
    """`dual` has a weight for each score of the screen, and 0 for those that it was not trained on."""

    variances: Variances
    centre: float
    dual: np.ndarray


class Predictor:
    """A model, ready to be asked about any pairs."""

    def __init__(self, bases: Bases, model: Model) -> None:
        self._described, self._centre = bases.described, model.centre
        self._variances = model.variances.by_basis()
        grid = np.zeros(bases.scores.values.shape, np.float32)
        grid[bases.scores.cells] = model.dual
        slopes = np.bincount(bases.scores.cells[0], model.dual * _single_agents(bases), len(grid))
        self._effects = {
            name: (features.T @ grid, features.T @ slopes)
            for name, features in bases.of(bases.scores.pairs, self._variances).items()
        }

    def predict(
        self, pairs: np.ndarray, features: Mapping[str, Features], lines: np.ndarray, *, mean: bool = False
    ) -> np.ndarray:
        """Pairs x lines, or one column with their mean. `lines` are positions in `Descriptions.lines`."""
        likeness, sensitivity = self._described.likeness[:, lines], self._described.sensitivity[:, lines]
        if mean:
            likeness, sensitivity = (each.mean(axis=1, keepdims=True) for each in (likeness, sensitivity))
        predicted = np.full((pairs.shape[1], sensitivity.shape[1]), self._centre, np.float32)
        slopes = np.zeros(pairs.shape[1], np.float32)
        for name, (by_line, slope) in self._effects.items():
            mixed = np.tensordot(self._variances[name][:-1], likeness, 1).T
            few = pairs.shape[1] < len(by_line) and not mean
            predicted += (features[name] @ by_line) @ mixed if few else features[name] @ (by_line @ mixed)
            slopes += self._variances[name][-1] * (features[name] @ slope)
        return np.asarray(predicted + slopes[:, None] * sensitivity[pairs].mean(axis=0))


def fit(bases: Bases, variances: Variances, training: np.ndarray) -> Model:
    """`training` marks some of the screen's scores."""
    centre, scale, scaled = _standardised(bases.scores.listed[training])
    dual = np.zeros(len(training), np.float32)
    covariance = _Covariance(bases, training, variances.by_basis())
    # Unlike conjugate gradients, MINRES predicts soundly where the steps run out. Its tolerance is relative to the
    # size of the covariance, which grows with the number of scores.
    solved, _ = minres(
        covariance.operator(variances), scaled, rtol=_TOLERANCE / len(scaled), maxiter=_MOST_STEPS
    )
    dual[training] = scale * solved
    return Model(variances, centre, dual)


def learn_variances(bases: Bases, training: np.ndarray, rng: np.random.Generator) -> Variances:
    """MacKay's fixed point of the marginal likelihood: a term's sum of squared effects, over their effective number.

    That number is a trace, which Hutchinson's random probe estimates.
    """
    if training.sum() < _FEWEST_TO_LEARN_FROM:
        return _START
    training = _among_some_drugs(bases, training, rng)
    covariance, scaled = _Covariance(bases, training), _standardised(bases.scores.listed[training])[2]
    probe = rng.choice([-1.0, 1.0], len(scaled))
    found, dual, probed = _START, None, None
    for _round in range(_ROUNDS):
        operator = covariance.operator(found)
        dual, _ = cg(operator, scaled, dual, rtol=_TOLERANCE, maxiter=_STEPS_IN_A_ROUND)
        probed, _ = cg(operator, probe, probed, rtol=_TOLERANCE, maxiter=_STEPS_IN_A_ROUND)
        squares = found.terms**2 * covariance.products(dual, dual)
        effects = found.terms * covariance.products(probed, probe).clip(0)
        terms = (squares + _PRIOR_EFFECTS * _START.terms) / (effects + _PRIOR_EFFECTS)
        noise = found.noise * float(dual @ dual) / float(probed @ probe)
        # One probe is noisy, so no step is long.
        found = Variances(
            terms.clip(found.terms / 3, np.minimum(2 * found.terms, 1)), max(noise, _LEAST_NOISE)
        )
    return found


class _Covariance:
    """That of the training scores, on the grid of the pairs and lines that have any."""

    def __init__(self, bases: Bases, training: np.ndarray, wanted: Collection[str] = BASES) -> None:
        (rows, row_of), (lines, column_of) = (
            np.unique(side[training], return_inverse=True) for side in bases.scores.cells
        )
        self._shape, self._rows, self._places = (
            (len(rows), len(lines)),
            row_of,
            row_of * len(lines) + column_of,
        )
        # A sparse matrix takes long to transpose.
        self._features = {
            name: (each, each.T) for name, each in bases.of(bases.scores.pairs[:, rows], wanted).items()
        }
        self._likeness = bases.described.likeness[:, lines][:, :, lines]
        self._single_agents = _single_agents(bases)[training]

    def operator(self, variances: Variances) -> LinearOperator:
        used = [
            (*self._features[name], np.tensordot(row[:-1], self._likeness, 1), row[-1])
            for name, row in variances.by_basis().items()
        ]

        def times(vector: np.ndarray) -> np.ndarray:
            grid, along = self._spread(vector)
            result, slopes = variances.noise * vector, np.zeros_like(along)
            for features, transposed, likeness, slope in used:
                narrow = features.shape[1] < len(grid)
                effects = (transposed @ grid) @ likeness if narrow else transposed @ (grid @ likeness)
                result += (features @ effects).ravel()[self._places]
                slopes += slope * (features @ (transposed @ along))
            return np.asarray(result + slopes[self._rows] * self._single_agents)

        return LinearOperator((len(self._rows), len(self._rows)), times, dtype=float)

    def products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """BASES x TERMS: first · K · second, where K is the term's covariance at a variance of 1."""
        (one, one_along), (other, other_along) = self._spread(first), self._spread(second)
        return np.array(
            [
                [
                    *np.tensordot(self._likeness, (transposed @ one).T @ (transposed @ other)),
                    (transposed @ one_along) @ (transposed @ other_along),
                ]
                for _, transposed in self._features.values()
            ]
        )

    def _spread(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As a grid, and each pair's product of that with its single agents' sensitivity."""
        grid = np.zeros(self._shape, np.float32)
        grid.ravel()[self._places] = vector
        return grid, np.bincount(self._rows, vector * self._single_agents).astype(np.float32)


def _single_agents(bases: Bases) -> np.ndarray:
    """For each score, the line's mean sensitivity to the two drugs alone."""
    pair, line = bases.scores.cells
    return np.asarray(bases.described.sensitivity[bases.scores.pairs[:, pair], line].mean(axis=0))


def _standardised(values: np.ndarray) -> tuple[float, float, np.ndarray]:
    """Their mean, their standard deviation and their z-scores."""
    values = tamed(values, _WILDEST)
    centre, scale = float(values.mean()), float(values.std()) or 1.0
    # Rounded, so that the scores' unit leaves no trace in the last digits, which the learning would magnify.
    return centre, scale, ((values - centre) / scale).astype(np.float32).astype(float)


def _among_some_drugs(bases: Bases, training: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Few enough scores to learn from. Random pairs would share too few drugs to tell a drug's part from a pair's."""
    if training.sum() <= _MOST_TO_LEARN_FROM:
        return training
    scores = bases.scores
    joins_at = rng.permutation(len(scores.drugs))[scores.pairs].max(axis=0)[scores.cells[0]]
    last = np.partition(joins_at[training], _MOST_TO_LEARN_FROM)[_MOST_TO_LEARN_FROM]
    return np.asarray(training & (joins_at <= last))
