"""One scale for the screens of a pool, whose drugs keep their own units: each screen's standard deviations."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import SCREEN_SD, Dataset


@dataclass(frozen=True, eq=False)
class ScreenScale:
    """By drug id, the mean and the standard deviation of all responses in its screen."""

    centre: pd.Series
    spread: pd.Series

    @classmethod
    def learn(cls, response: pd.DataFrame, screens: pd.Series) -> "ScreenScale":
        """It covers every drug of `screens`. A screen with no responses is left as it is."""
        values = {
            screen: pd.Series(rows.to_numpy(float).ravel()) for screen, rows in response.groupby(screens)
        }
        centre = screens.map({screen: known.mean() for screen, known in values.items()})
        spread = screens.map({screen: known.std(ddof=0) for screen, known in values.items()})
        return cls(centre.fillna(0), spread.where(spread > 0, 1))

    def apply(self, response: pd.DataFrame) -> pd.DataFrame:
        return response.sub(self.centre[response.index], axis=0).div(self.spread[response.index], axis=0)

    def restore(self, values: np.ndarray, drugs: pd.Index) -> np.ndarray:
        """The inverse of `apply`, for arrays that have these drugs along their last axis but one."""
        centre, spread = (by_drug[drugs].to_numpy()[:, None] for by_drug in (self.centre, self.spread))
        return np.asarray(values * spread + centre)


@functools.lru_cache(maxsize=4)
def screen_scale(pool: Dataset) -> ScreenScale:
    return ScreenScale.learn(pool.response, pool.screens)


def common_unit(dataset: Dataset) -> str:
    """The unit of a cohort's responses, and so of weights."""
    return SCREEN_SD if dataset.is_pool else dataset.measure


def common_spread(dataset: Dataset) -> float:
    """The standard deviation of all responses, in the common unit."""
    return 1 if dataset.is_pool else dataset.spread
