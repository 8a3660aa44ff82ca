"""Which pairs differ between tissues, read from the evidence test's table of `differences`."""

import numpy as np
import pandas as pd

from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.fitting.spec import FitSpec

NEAREST_SHOWN = 5
# A page computes them while it is drawn. This admits the atlas's mutations, and not a screen's genes.
MOST_COMPARISONS = 4_000_000


def comparisons(spec: FitSpec) -> int:
    """The most that a search of every tissue, target and feature has to make."""
    dataset = spec.data()
    targets, features = (
        dataset.supported_features(spec.drug_features),
        dataset.features("line", spec.line_features),
    )
    return len(dataset.tissues) * len(targets) * len(features.columns)


def leading_differences(table: pd.DataFrame) -> pd.DataFrame:
    """Those that pass or, if none does, the nearest few, the surest first. Targets with the same drugs share a row."""
    passing = table["q"] < FOUND_BELOW
    chosen = passing if passing.any() else table["p"].isin(table["p"].nsmallest(200).unique()[:NEAREST_SHOWN])
    rows = table[chosen].sort_values("p", kind="stable")
    same = ["tissue", "feature", "slope", "p"]
    targets = [list(names) for _, names in rows.groupby(same, sort=False)["target"]]
    merged = rows.drop_duplicates(same).assign(targets=targets)
    return merged if passing.any() else merged.head(NEAREST_SHOWN)


def antagonism_q(table: pd.DataFrame, pairs: pd.DataFrame) -> np.ndarray:
    """For each of `AcrossTissues.antagonistic`, the smaller q of its two tissues, or NaN if neither has a test.

    A tissue that differs from the others the opposite way to its weight counts as q = 1.
    """
    targets, features = (pairs.index.get_level_values(level) for level in (0, 1))
    cells = table[table["target"].isin(targets) & table["feature"].isin(features)]
    cells = cells.set_index(["tissue", "target", "feature"])
    ends = []
    for end, sign in (("sensitive", 1), ("resistant", -1)):
        own = cells.reindex(pd.MultiIndex.from_arrays([pairs[f"{end}_tissue"], targets, features]))
        ends.append(own["q"].mask(sign * own["difference"] < 0, 1).to_numpy(float))
    return np.asarray(np.fmin(*ends))
