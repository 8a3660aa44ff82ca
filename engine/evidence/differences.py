"""Whether a pair's slope in one tissue differs from its slope in the others.

The others are pooled by their precision. Tissues share no lines, so the two estimates are independent.
"""

import functools

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset
from macau_explorer.engine.evidence.cells import adjusted, cohort_of, estimate, evidence_for, favouring
from macau_explorer.engine.evidence.regression import Regression, Scores
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.evidence.study import Study
from macau_explorer.engine.fitting.spec import FitSpec

Z_95 = ndtri(0.975)


def differences(spec: FitSpec, effect: str = "total") -> pd.DataFrame:
    """A row for each tissue, target and feature that can be tested. The spec's own tissue does not count.

    `slope` is the tissue's, with its `error`, and `others` that of the rest. `difference` has the interval `low`
    to `high`, `p`, and a `q` that allows for searching every tissue and pair. It favours the pairs that are
    found across tissues, as an effect is far likelier to vary than to cancel out.
    """
    return _differences(
        spec.data(), cohort_of(spec.fit_spec(tissue=PAN_CANCER, merge=())), effect == "direct"
    )


def slopes_by_tissue(whole: Study, scores: Scores) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """The tissues and, as tissues x scores x features: slopes, errors, and degrees of freedom.

    A feature keeps its unit of the whole study, so that a tissue in which it varies little gets a wide error.
    """
    tissues = whole.dataset.lines.tissue[whole.features.index].to_numpy()
    present = [tissue for tissue in whole.dataset.tissues if tissue in tissues]
    parts = []
    for tissue in present:
        lines = tissues == tissue
        strata = Strata(pd.factorize(whole.regression.strata.codes[lines])[0])
        regression = Regression(whole.regression.features[lines], strata, whole.regression.direct)
        own = Scores(scores.values[lines], scores.weights[lines])
        _, slopes, errors = estimate(regression, own)
        size = np.linalg.norm(whole.regression.x[lines], axis=0)
        unit = np.linalg.norm(regression.x, axis=0) / np.where(size > 0, size, np.nan)
        freedom = strata.freedom(own.weights) - (regression.x.shape[1] if regression.direct else 1)
        parts.append([slopes * unit, errors * unit, np.broadcast_to(freedom[:, None], slopes.shape)])
    shape = len(present), 3, scores.values.shape[1], whole.features.shape[1]
    slopes, errors, freedom = np.reshape(parts, shape).swapaxes(0, 1)
    return present, slopes, errors, freedom


@functools.lru_cache(maxsize=6)
def _differences(_dataset: Dataset, cohort: FitSpec, direct: bool) -> pd.DataFrame:
    evidence = evidence_for(cohort, "direct" if direct else "total")
    return differences_in(evidence.study, evidence.found)


def differences_in(whole: Study, favoured: np.ndarray | bool = False) -> pd.DataFrame:
    """As `differences`, for one study. Its `favoured` targets x features share half of the false discoveries."""
    tissues, slopes, errors, freedom = slopes_by_tissue(whole, whole.scores(whole.hits))
    precision = np.nan_to_num(1 / np.maximum(errors, 1e-9) ** 2)
    weighted = precision * np.nan_to_num(slopes)
    rest = precision.sum(axis=0) - precision
    rest = np.where(rest > 1e-9, rest, np.nan)
    others = (weighted.sum(axis=0) - weighted) / rest
    difference, error = slopes - others, np.sqrt(errors**2 + 1 / rest)
    p = 2 * stdtr(np.maximum(freedom, 1), -abs(difference / error))
    columns = {
        "slope": slopes, "error": errors, "others": others, "difference": difference,
        "low": difference - Z_95 * error, "high": difference + Z_95 * error, "p": p,
        "q": adjusted(favouring(p, np.asarray(favoured), 0.5)),
    }  # fmt: skip
    targets = [target for group in whole.targets for target in group]
    rows = np.repeat(np.arange(len(whole.targets)), list(map(len, whole.targets)))
    cells = pd.MultiIndex.from_product(
        [tissues, targets, whole.features.columns], names=["tissue", "target", "feature"]
    )
    table = pd.DataFrame({name: values[:, rows].ravel() for name, values in columns.items()}, cells)
    return table.dropna(subset="p").reset_index()
