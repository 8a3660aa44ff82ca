"""One set of drugs with one feature, taken apart: by line, by tissue, by screen and by compound."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.evidence.cells import estimate
from macau_explorer.engine.evidence.differences import Z_95, differences_in
from macau_explorer.engine.evidence.study import Study


@dataclass(frozen=True, eq=False)
class Association:
    """`study` has one set of drugs. Its tables of slopes have the columns value, low and high."""

    study: Study
    feature: str

    @classmethod
    def within(cls, study: Study, feature: str) -> "Association":
        """Without the other features, unless they are held fixed."""
        return cls(
            study if study.regression.direct else study.with_features(study.features[[feature]]), feature
        )

    @property
    def is_binary(self) -> bool:
        return bool(self.study.regression.is_binary[self._column])

    @functools.cached_property
    def lines(self) -> pd.DataFrame:
        """By line id: the feature as `x`, and the drugs' score as `y`."""
        study, column = self.study, self._column
        scores = study.scores(study.hits)
        x = study.features.iloc[:, column].to_numpy() if self.is_binary else study.regression.x[:, column]
        table = pd.DataFrame({"x": x, "y": scores.values[:, 0]}, study.features.index)
        return table[(scores.weights[:, 0] > 0) & study.features.iloc[:, column].notna()]

    @functools.cached_property
    def by_tissue(self) -> pd.DataFrame:
        """With the `q` of each tissue's difference from the others, which allows for trying every tissue."""
        rows = differences_in(self.study)
        rows = rows[(rows["target"] == self.study.targets[0][0]) & (rows["feature"] == self.feature)]
        slopes = _steepest_first(rows["slope"].to_numpy(), rows["error"].to_numpy(), rows["tissue"])
        return slopes.assign(q=rows.set_index("tissue")["q"])

    @functools.cached_property
    def by_screen(self) -> pd.DataFrame:
        return self._slopes_by(self.study.dataset.screens)

    @functools.cached_property
    def by_compound(self) -> pd.DataFrame:
        """By the id of each compound's first drug."""
        return self._slopes_by(self.study.dataset.first_drugs)

    def _slopes_by(self, labels: pd.Series) -> pd.DataFrame:
        study = self.study
        of_drugs = labels[study.sensitivity.columns].to_numpy(object)
        parts = pd.unique(of_drugs[study.hits[:, 0]])
        _, slopes, errors = estimate(
            study.regression, study.scores(study.hits & (of_drugs[:, None] == parts))
        )
        return _steepest_first(slopes[:, self._column], errors[:, self._column], parts)

    @property
    def _column(self) -> int:
        return int(self.study.features.columns.get_loc(self.feature))


def with_intervals(values: np.ndarray, errors: np.ndarray, labels: object) -> pd.DataFrame:
    return pd.DataFrame(
        {"value": values, "low": values - Z_95 * errors, "high": values + Z_95 * errors}, labels
    )


def _steepest_first(slopes: np.ndarray, errors: np.ndarray, labels: object) -> pd.DataFrame:
    return with_intervals(slopes, errors, labels).dropna().sort_values("value", ascending=False)
