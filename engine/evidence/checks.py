"""Questions to ask of a find: does each screen show it, is it one compound's doing, is it more than genotype?

Each check takes many cells at once, as positions among a study's targets and features.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from macau_explorer.engine.evidence.cells import Evidence
from macau_explorer.engine.evidence.study import Study

# A part of the data shows an effect at a one-sided p of 0.05, as the direction is known.
SHOWS = 1.645
_SETS_AT_ONCE = 2000


def by_screen(evidence: Evidence, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    """How many screens test each cell, how many of them show it, and how many show the opposite."""
    study = evidence.study
    screens = study.dataset.screens[study.sensitivity.columns].to_numpy(object)
    parts = [
        (cell, study.hits[:, row] & (screens == screen))
        for cell, row in enumerate(rows)
        for screen in pd.unique(screens[study.hits[:, row]])
    ]
    z = _signed_z(evidence, rows, columns, parts)
    counts = pd.DataFrame({"screens": z.notna(), "screens_for": z >= SHOWS, "screens_against": z <= -SHOWS})
    return counts.groupby(level=0).sum().reindex(range(len(rows)), fill_value=0)


def by_compound(evidence: Evidence, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    """How many compounds stand behind each cell, the one that helps it most, and its z without that one."""
    study, parts, left_out = evidence.study, [], []
    for cell, row in enumerate(rows):
        drugs = study.hits[:, row]
        for compound, first in zip(*np.unique(study.compounds[drugs], return_index=True), strict=True):
            parts.append((cell, drugs & (study.compounds != compound)))
            left_out.append(np.flatnonzero(drugs)[first])
    names = study.dataset.drugs["name"][study.sensitivity.columns[left_out]].to_numpy()
    z = _signed_z(evidence, rows, columns, parts).fillna(0)
    tried = pd.DataFrame({"key_compound": names, "z_without_it": z})
    weakest = tried.sort_values("z_without_it", kind="stable").groupby(level=0).first()
    return weakest.assign(compounds=tried.groupby(level=0).size())


def beyond(study: Study, row: int, column: int, covariates: pd.DataFrame) -> float:
    """A cell's z with other features, as lines x features, held fixed."""
    features = pd.concat([study.features.iloc[:, [column]], covariates], axis=1)
    # The study's own scores, as a copy of it would arrange all the measurements again.
    scores = study.scores(study.hits[:, [row]])
    return float(study.with_features(features, direct=True).regression.z(scores)[0, 0])


def _signed_z(
    evidence: Evidence, rows: np.ndarray, columns: np.ndarray, parts: Sequence[tuple[int, np.ndarray]]
) -> pd.Series:
    """By cell, the z of each part of its drugs. It is positive if it points the cell's way."""
    cells, z = np.array([cell for cell, _ in parts], int), np.empty(len(parts))
    for start in range(0, len(parts), _SETS_AT_ONCE):
        some = slice(start, start + _SETS_AT_ONCE)
        z[some] = evidence.study.z(np.array([drugs for _, drugs in parts[some]]).T, columns[cells[some]])
    return pd.Series(z * np.sign(evidence.plain[rows, columns])[cells], cells)
