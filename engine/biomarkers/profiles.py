"""A compound's profile is its sensitivity in each line, over all the screens that have it. Higher is more sensitive.

Compounds go by the id of their first drug.
"""

import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from macau_explorer.engine.correlation import correlate_with_each
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.evidence.association import with_intervals
from macau_explorer.engine.evidence.cells import adjusted, estimate
from macau_explorer.engine.evidence.regression import Regression, Scores, p_value
from macau_explorer.engine.evidence.sensitivity import overall_sensitivity, sensitivity
from macau_explorer.engine.evidence.study import precision_of
from macau_explorer.engine.evidence.subjects import Subject, cohort_study
from macau_explorer.engine.fitting.spec import FitSpec

FEWEST_SHARED_LINES = 10


def alike(dataset: Dataset, subject: Subject) -> pd.DataFrame:
    """The other compounds, from the most alike down: `r` within subtypes, and the `lines` that it is over."""
    means, _ = _profiles(dataset, within_subtype=True)
    own = sensitivity(dataset, within_subtype=True)[list(subject.drugs)].mean(axis=1)
    table = correlate_with_each(own, means).drop(dataset.first_drugs[list(subject.drugs)])
    return table[table["lines"] >= FEWEST_SHARED_LINES].dropna().sort_values("r", ascending=False)


def standing_out(dataset: Dataset, lines: Sequence[str], *, within_subtype: bool = False) -> pd.DataFrame:
    """By compound, the mean sensitivity of some lines as `value`, and the `measurements` that it rests on.

    They run from the most clearly sensitive to the most clearly resistant, so one odd well does not lead.
    """
    means, counts = (table.loc[lines] for table in _profiles(dataset, within_subtype=within_subtype))
    table = pd.DataFrame({"value": means.mean(), "measurements": counts.sum().astype(int)})
    clarity = table["value"] * np.sqrt(precision_of(counts.to_numpy()).sum(axis=0))
    return table.loc[clarity.dropna().sort_values(ascending=False).index]


def following(spec: FitSpec, feature: str, most: int) -> pd.DataFrame:
    """The compounds that go most clearly with one feature in a cohort: value, low, high, p and q.

    Only the `most` with the clearest slopes are put to the test. The others count as tested, with a p of 1.
    """
    study = cohort_study(spec)
    means, counts = (table.loc[study.features.index] for table in _profiles(spec.data(), within_subtype=True))
    regression = Regression(study.features[[feature]].to_numpy(float), study.regression.strata)
    scores = Scores(np.nan_to_num(means.to_numpy()), precision_of(counts.to_numpy()))
    slopes, errors = regression.slopes(scores)
    clarity = abs(slopes / np.maximum(errors, 1e-9))[:, 0]
    best = np.argsort(-np.nan_to_num(clarity))[:most]
    z, slopes, errors = estimate(regression, Scores(scores.values[:, best], scores.weights[:, best]))
    p = np.where(np.isfinite(clarity), 1.0, np.nan)
    p[best] = p_value(z[:, 0])
    table = with_intervals(slopes[:, 0], errors[:, 0], means.columns[best])
    return table.assign(p=p[best], q=adjusted(p)[best]).dropna().sort_values("p")


@functools.lru_cache(maxsize=4)
def _profiles(dataset: Dataset, *, within_subtype: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lines x compounds: the mean over a compound's drugs, and how many of them the line has."""
    by_drug = sensitivity(dataset, within_subtype=True) if within_subtype else overall_sensitivity(dataset)
    codes, compounds = pd.factorize(dataset.first_drugs[by_drug.columns])
    membership = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    values = by_drug.to_numpy()
    sums, counts = (
        pd.DataFrame(part @ membership, by_drug.index, compounds)
        for part in (np.nan_to_num(values), np.isfinite(values).astype(float))
    )
    return sums / counts, counts
