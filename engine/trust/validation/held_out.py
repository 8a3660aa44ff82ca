"""Predicting one fold. Scaling, centring and the fit see its training part alone."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from macau_explorer.engine.fitting.blocks import block_columns
from macau_explorer.engine.fitting.cohort import Cohort
from macau_explorer.engine.fitting.design import build_design, shuffled_within
from macau_explorer.engine.fitting.scaling import remove_means
from macau_explorer.engine.fitting.screens import ScreenScale
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.task import Progress
from macau_explorer.engine.macau.problem import LANES, Features, Problem
from macau_explorer.engine.trust.validation.folds import Fold, check_training

BASELINES = ("means", "ridge", "elastic_net", "random_forest", "gradient_boosting")
CONTROLS = 19
# The model's chains and its controls fill two batches.
CHAINS = 2 * LANES - CONTROLS


@dataclass(frozen=True, eq=False)
class Split:
    """A training problem, and the features of held-out drugs and lines; None where that side is not held out.

    `shuffles` has a row order for each control, over all lines; `new` marks the held-out ones among them.
    """

    problem: Problem
    new_drugs: np.ndarray | None
    new_lines: np.ndarray | None
    shuffles: np.ndarray
    new: np.ndarray


# Gives a stack of predicted blocks, on the fitted scale.
FoldMethod = Callable[[Split, Progress], np.ndarray]


def predict_fold(
    cohort: Cohort,
    spec: FitSpec,
    fold: Fold,
    method: FoldMethod,
    progress: Progress,
    whole: Cohort | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Predicted responses, and the predictions by which interactions are judged.

    The two differ for a cohort whose heatmap comes from a model without its strata's means. With `whole`, the
    model learns from everything.
    """
    predict = (
        functools.partial(predict_block, cohort)
        if whole is None
        else functools.partial(predict_from_everything, cohort, whole)
    )
    tissues = cohort.tissues.to_numpy(str)
    # A shuffle stays within a fold and is the same for all folds, as a real screen's chance patterns are.
    shuffles = shuffled_within(fold.line_blocks, np.random.default_rng([spec.seed, 3]), CONTROLS)
    if not spec.centres(cohort.tissues):
        predicted = predict(spec, fold, shuffles, method, progress)
        return predicted, predicted
    centred = predict(spec, fold, shuffles, method, _step(progress, 0, 2))
    second_half = _step(progress, 1, 2)
    if not spec.model.fits_tissues_together:
        levels = predict(spec, fold, shuffles, method, second_half, keep_means=True)
        return levels, centred
    levels, tested = np.empty(centred.shape), tissues[fold.tested_lines]
    strata = cohort.strata.to_numpy(str)[fold.tested_lines]
    for index, tissue in enumerate(distinct := np.unique(tested)):
        members = tissues == tissue
        alone = predict_block(
            cohort.part(slice(None), members),
            spec.fit_spec(model="tissue"),
            fold.among(members),
            _among(shuffles, members),
            method,
            _step(second_half, index, len(distinct)),
            keep_means=True,
        )
        own = tested == tissue
        levels[..., own] = alone + remove_means(centred[..., own] - alone, strata[own])
    return levels, centred


def predict_block(
    cohort: Cohort,
    spec: FitSpec,
    fold: Fold,
    shuffles: np.ndarray,
    method: FoldMethod,
    progress: Progress,
    *,
    keep_means: bool = False,
) -> np.ndarray:
    training, test = fold.training(cohort), fold.test(cohort)
    # The cohort's scale for each screen has seen the held-out part too, so it is learnt again.
    screens = None if cohort.screens is None else ScreenScale.learn(training.response, cohort.screens)
    check_training(training.response)
    known = (training.response if screens is None else screens.apply(training.response)).stack().dropna()
    new = fold.new_lines
    if spec.model.fits_tissues_together:
        training = training.with_minor_tissues()
        minor = training.strata.to_numpy(str)[np.count_nonzero(~new) :]
        among_minor = shuffled_within(minor, np.random.default_rng([spec.seed, 3, 1]), CONTROLS)
        shuffles, new = np.vstack([shuffles, len(new) + among_minor]), np.pad(new, (0, len(minor)))
    if screens is not None:
        training = replace(training, response=screens.apply(training.response))
    design = build_design(training, spec, spread=float(known.std()), keep_means=keep_means)
    split = Split(
        problem=design.problem,
        new_drugs=design.encode_drugs(test.drug_features.to_numpy()) if fold.new_drugs.any() else None,
        new_lines=design.encode_lines(*test.line_arrays()) if fold.new_lines.any() else None,
        shuffles=shuffles,
        new=new,
    )
    if training.blocks:
        split = _with_blocks(split, training, test, centred=not keep_means and spec.centres(training.tissues))
    # Where no line is held out, the minor tissues' are predicted too, and come last.
    predicted = method(split, progress)[..., : len(test.tissues)] / design.scale
    return predicted if screens is None else screens.restore(predicted, test.response.index)


def predict_from_everything(
    cohort: Cohort, whole: Cohort, spec: FitSpec, fold: Fold, shuffles: np.ndarray, method: FoldMethod,
    progress: Progress, *, keep_means: bool = False,
) -> np.ndarray:  # fmt: skip
    """As `predict_block`, with the drugs and the blocks of features that `whole` adds."""

    def enriched(part: Cohort) -> Cohort:
        lines = whole.part(slice(None), whole.response.columns.get_indexer(part.response.columns))
        return replace(lines, strata=part.strata, line_features=part.line_features)

    richer = replace(enriched(cohort), minor=cohort.minor and enriched(cohort.minor))
    wider = fold.widened(cohort, richer)
    predicted = predict_block(richer, spec, wider, shuffles, method, progress, keep_means=keep_means)
    return predicted[:, wider.test(richer).response.index.get_indexer(fold.test(cohort).response.index)]


def _with_blocks(split: Split, training: Cohort, test: Cohort, *, centred: bool) -> Split:
    """Each further table about the lines gets columns, and a shrinkage, of its own."""
    features = split.problem.line_features
    assert features is not None
    labels = [np.zeros(features.width, int) if features.blocks is None else features.blocks]
    known, new = [features.values], []
    # On the scale of the main features, as the prior on the shrinkage is not free of it.
    size = np.float32(np.linalg.norm(features.values[:, labels[0] == 0]) / len(features.values) ** 0.5)
    for columns, new_columns in block_columns(training, test, centred=centred):
        labels.append(np.full(columns.shape[1], labels[-1].max() + 1))
        known.append(size * columns)
        new.append(size * new_columns)
    return replace(
        split,
        problem=replace(
            split.problem, line_features=Features(np.hstack(known), blocks=np.concatenate(labels))
        ),
        new_lines=None if split.new_lines is None else np.hstack([split.new_lines, *new]),
    )


def macau(split: Split, progress: Progress, *, controls: bool, seed: tuple[int, ...]) -> np.ndarray:
    """The prediction of each chain, and then of each control."""
    from macau_explorer.engine.macau.chains import run_batch
    from macau_explorer.engine.macau.summaries import Predictions

    problem, features = split.problem, split.problem.line_features
    assert features is not None
    orders = np.hstack([np.tile(np.arange(len(split.new))[:, None], CHAINS), split.shuffles])
    batches = np.hsplit(orders, 2) if controls else [orders[:, :LANES]]
    drugs = np.arange(len(problem.response)) if split.new_drugs is None else Features(split.new_drugs)
    predicted = []
    for index, order in enumerate(batches):
        lines = (
            np.arange(len(order))
            if split.new_lines is None
            else Features(split.new_lines, _among(order, split.new))
        )
        predictions = Predictions(drugs, lines)
        run_batch(
            replace(problem, line_features=replace(features, order=_among(order, ~split.new))),
            seed=(*seed, index),
            summaries=[predictions],
            progress=_step(progress, index, len(batches)),
        )
        predicted.append(predictions.mean)
    return np.concatenate(predicted, dtype=float)[: CHAINS + CONTROLS if controls else CHAINS]


def _step(progress: Progress, index: int, steps: int) -> Progress:
    return lambda share: progress((index + share) / steps)


def _among(orders: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Row orders that keep `members` among themselves, renumbered for those rows alone."""
    return np.asarray((np.cumsum(members) - 1)[orders[members]])
