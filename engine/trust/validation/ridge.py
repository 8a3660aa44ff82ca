"""The kernel ridge on one fold. What the fold holds out of the cohort is held out of all that it learns from."""

import numpy as np

from macau_explorer.engine.fitting.cohort import Cohort
from macau_explorer.engine.fitting.ridge.model import Estimate, KernelRidge
from macau_explorer.engine.trust.validation.folds import Fold, check_training


def predict(cohort: Cohort, whole: Cohort, fold: Fold) -> Estimate:
    """For the fold's test block. `whole` has the cohort's drugs and lines, and may have more of both."""
    wider = fold.widened(cohort, whole)
    training, test = wider.training(whole), fold.test(cohort).response
    check_training(training.response)
    model = KernelRidge(training)
    tested = whole.part(*(whole.response.axes[side].get_indexer(test.axes[side]) for side in (0, 1)))
    lines = model.lines_of(tested) if fold.new_lines.any() else None
    if fold.new_drugs.any():
        estimate = model.new_drugs(model.drugs_of(tested), lines)
    else:
        estimate = model.entries() if lines is None else model.new_lines(lines)
    drugs = test.index if fold.new_drugs.any() else training.response.index
    columns = training.response.columns if lines is None else test.columns
    block = np.ix_(drugs.get_indexer(test.index), columns.get_indexer(test.columns))
    return Estimate(estimate.mean[block], estimate.sd[block])
