"""Pathways that a set of samples has no score for, estimated from those that it has.

A gene panel or an older platform often covers too little of one pathway. Scores are correlated, so the lines of a
data set say what to expect of the absent ones, and how much stays unknown.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PATHWAYS
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.scaling import standardised
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.text import some

_MOST_ABSENT = 1 / 3
# Correlations are shrunk as if this many more lines showed none, since a lab may have fewer lines than pathways.
_PRIOR_LINES = 3


@dataclass(frozen=True, eq=False)
class Completed:
    """scores       samples x pathways, with the expected value of each absent one
    unexplained  absent x absent: the covariance of their true scores about those values
    correlation  pathways x pathways among the lines, if any is absent
    """

    scores: pd.DataFrame
    unexplained: pd.DataFrame
    correlation: pd.DataFrame

    @property
    def absent(self) -> pd.Index:
        return self.unexplained.index

    def known_share(self, weights: pd.Series) -> float:
        """How much of the variance of a weighted sum of the scores is not lost with the absent ones."""
        weights = weights.reindex(self.correlation.index, fill_value=0)
        lost = weights[self.absent] @ self.unexplained @ weights[self.absent]
        return float(1 - lost / (weights @ self.correlation @ weights)) if lost else 1.0

    def note(self) -> str:
        """Empty if nothing is absent."""
        return " ".join(
            f"These samples have no score for {name}, so it is estimated from their other pathways, which explain "
            f"{1 - unknown:.0%} of its variance among the lines."
            for name, unknown in zip(self.absent, np.diag(self.unexplained), strict=True)
        )


def complete(spec: FitSpec, scores: pd.DataFrame, needed: pd.Index) -> Completed:
    """`scores` are z-scores, which are taken to be correlated as those of the lines are within tissues."""
    absent = needed.difference(scores.columns, sort=False)
    if absent.empty:
        return Completed(scores, pd.DataFrame(), pd.DataFrame())
    dataset = spec.data()
    known = dataset.pathways.columns.intersection(scores.columns)
    if spec.line_features != PATHWAYS or len(known) < (1 - _MOST_ABSENT) * dataset.pathways.shape[1]:
        raise UserError(
            f"These samples have no score for {some(absent)}, which the model needs. Up to a third of the "
            "pathways can be estimated from the others."
        )
    lines = standardised(dataset.pathways[[*known, *absent]], dataset.lines.tissue[dataset.pathways.index])
    correlation = len(lines) / (len(lines) + _PRIOR_LINES) * lines.corr().fillna(0)
    correlation = correlation.mask(np.eye(len(correlation), dtype=bool), 1)
    slopes = np.linalg.solve(correlation.loc[known, known], correlation.loc[known, absent])
    expected = pd.DataFrame(scores[known].fillna(0).to_numpy() @ slopes, scores.index, absent)
    unexplained = correlation.loc[absent, absent] - correlation.loc[absent, known].to_numpy() @ slopes
    return Completed(pd.concat([scores, expected], axis=1), unexplained, correlation)
