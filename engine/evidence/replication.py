"""Which of the reference's findings hold in a screen? Few are tested, and their direction is known.

A small screen has too few lines of any subtype to compare them within it. The reference has done that, so here
all the lines of a finding's cohort are compared.
"""

import enum
import functools

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import FOUND_BELOW, adjusted
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.grades import AGREES_BEYOND
from macau_explorer.engine.evidence.regression import Regression, Scores, p_value
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.reference.resemblance import for_ranks

_FEWEST_CARRIERS = 2


class Verdict(enum.StrEnum):
    HOLDS = "holds"
    CONTRADICTED = "contradicted"
    LEANS = "leans that way"
    NOT_SEEN = "not seen"
    UNTESTED = "needs other lines"


@functools.lru_cache(maxsize=4)
def replication(shared: Overlap) -> pd.DataFrame:
    """The reference's findings about the targets of the screen's drugs, the best confirmed first.

    Raises store.Pending. Beside tissue, kind, feature, targets, effect and grade, which are the reference's:

    drugs, lines  the ids of the screen's drugs against the target, and on how many lines they are compared
    expected      the z of the reference's own compounds on those very lines; positive is the finding's way
    z, q          the screen's, one-sided. Only findings that are `expected` to show are tested
    """
    reference = shared.reference
    if library.DATASETS.load(reference.name).fingerprint != reference.fingerprint:
        raise UserError(
            f"The findings of {reference.title} are hidden by your own data set “{reference.name}”."
        )
    found = read_findings(reference.name)
    own_hits = shared.targets.loc[shared.sensitivity.index]
    screened = set(own_hits.columns[own_hits.any()])
    is_relevant = [not screened.isdisjoint(targets) for targets in found["targets"]]
    found = found[np.array(is_relevant, bool) & ~found["is_echo"]].reset_index(drop=True)
    drugs = [own_hits.index[own_hits[list(targets)].any(axis=1)].tolist() for targets in found["targets"]]
    table = found[["tissue", "kind", "feature", "targets", "effect", "grade"]].assign(
        drugs=pd.Series(drugs, dtype=object), lines=0, expected=np.nan, z=np.nan
    )
    for _, cohort in table.groupby("tissue"):
        table.update(_tested(shared, cohort))
    return _judged(table)


def _tested(shared: Overlap, found: pd.DataFrame) -> pd.DataFrame:
    """For the findings of one tissue, or those across tissues."""
    reference, tissue, lines = shared.reference, found["tissue"].iloc[0], shared.sensitivity.columns
    if tissue != PAN_CANCER:
        lines = lines[reference.lines.tissue[lines] == tissue]
    if lines.empty:
        return found.iloc[:0]
    features = np.column_stack(
        [_feature(reference, kind, name, lines) for kind, name in found[["kind", "feature"]].to_numpy()]
    )
    sensitivity, compounds = for_ranks(shared)[lines], shared.profiles.compounds[lines]
    own = np.column_stack([sensitivity.loc[drugs].mean() for drugs in found["drugs"]])
    compound_hits = hits(reference).groupby(reference.drugs["compound"]).any().loc[compounds.index]
    theirs = np.column_stack([compounds[compound_hits[targets[0]]].mean() for targets in found["targets"]])
    seen = np.isfinite(own + features)
    regression = Regression(features, Strata(np.zeros(len(lines), int)))
    fewer = np.minimum(*((seen & (features == value)).sum(axis=0) for value in (0, 1)))
    direction = np.where(regression.is_binary & (fewer < _FEWEST_CARRIERS), np.nan, np.sign(found["effect"]))
    expected, z = (
        direction * regression.z(Scores(np.nan_to_num(values), seen.astype(float)), np.arange(len(found)))
        for values in (theirs, own)
    )
    return pd.DataFrame({"lines": seen.sum(axis=0), "expected": expected, "z": z}, found.index)


def _feature(reference: Dataset, kind: str, feature: str, lines: pd.Index) -> np.ndarray:
    if kind == SUBTYPES:
        return np.asarray(reference.subtypes[lines] == feature, float)
    return np.asarray(reference.line_features[kind][feature].reindex(lines), float)


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    z = table["z"].where(table["expected"] >= AGREES_BEYOND).to_numpy()
    p = np.where(z > 0, p_value(z) / 2, 1 - p_value(z) / 2)
    q = adjusted(p)
    conditions = [q < FOUND_BELOW, adjusted(1 - p) < FOUND_BELOW, z >= AGREES_BEYOND, np.isfinite(z)]
    places = np.select(conditions, range(len(conditions)), len(conditions))
    judged = table.assign(z=z, q=q, verdict=np.array(list(Verdict), object)[places])
    return judged.iloc[np.lexsort((-np.nan_to_num(z), places))].reset_index(drop=True)
