"""The marks on a heatmap's cells, and the test that they come from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.components.views import FitView
from macau_explorer.engine.biomarkers.support import Support
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.grades import everywhere
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.trust.significance import P_THRESHOLD, Q_THRESHOLD, Significance

FULL, HOLLOW = "★", "☆"


@dataclass(frozen=True, eq=False)
class Marks:
    full: pd.DataFrame
    hollow: pd.DataFrame
    legend: str

    def symbols(self, shown: pd.DataFrame) -> np.ndarray:
        full, hollow = (table.loc[shown.index, shown.columns] for table in (self.full, self.hollow))
        return np.where(full, FULL, np.where(hollow, HOLLOW, ""))


def marks(view: FitView, effect: EffectName, support: Support, test: Significance | None) -> Marks:
    """The evidence test's, unless the paper's own test was asked for and has been run."""
    if test and view.null == "published":
        legend = (
            f"{FULL} q < {Q_THRESHOLD}. {HOLLOW} p < {P_THRESHOLD} alone. Published null: not calibrated."
        )
        return Marks(test.q(effect) < Q_THRESHOLD, test.p(effect) < P_THRESHOLD, legend)
    legend = f"{FULL} {'differs from other tissues' if effect == 'own' else 'found here'}, q < {FOUND_BELOW}."
    if effect != "own" and everywhere(view):
        legend += f" {HOLLOW} found across tissues, and this one agrees."
    return Marks(support.found, support.agrees, legend)
