"""The statistics of one scatterplot, or of many that share an axis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betainc

FEWEST_POINTS = 3


@dataclass(frozen=True)
class Correlation:
    """When `problem` says why there is no correlation, only `n` is meaningful. `p` is Pearson's, two-sided."""

    n: int
    pearson: float = 0
    spearman: float = 0
    p: float = 1
    slope: float = 0
    intercept: float = 0
    problem: str = ""

    def as_row(self) -> dict[str, float | None]:
        """For a table, whose cells stay empty when there is no correlation."""
        figures = {"Pearson r": self.pearson, "p": self.p, "Spearman r": self.spearman}
        return {"n": self.n} | {name: None if self.problem else value for name, value in figures.items()}


def correlate(x: ArrayLike, y: ArrayLike) -> Correlation:
    """Over the points at which both are known."""
    points = np.array([x, y], float)
    points = points[:, np.isfinite(points).all(axis=0)]
    n = points.shape[1]
    if n < FEWEST_POINTS:
        return Correlation(n, problem=f"A correlation needs at least {FEWEST_POINTS} points.")
    if (np.ptp(points, axis=1) <= 1e-12 * abs(points).max(axis=1)).any():
        return Correlation(n, problem="One of the two does not vary.")
    pearson = float(np.corrcoef(points)[0, 1])
    slope = pearson * points[1].std() / points[0].std()
    return Correlation(
        n=n,
        pearson=pearson,
        spearman=float(np.corrcoef(pd.DataFrame(points).rank(axis=1).to_numpy())[0, 1]),
        p=correlation_p(pearson, n),
        slope=float(slope),
        intercept=float(points[1].mean() - slope * points[0].mean()),
    )


def correlation_p(r: float, n: int) -> float:
    """Two-sided, for Pearson's r over n independent points."""
    return float(betainc((n - 2) / 2, 0.5, max(1 - r**2, 0)))


def correlate_with_each(own: pd.Series, others: pd.DataFrame) -> pd.DataFrame:
    """By column of `others`, which has the same rows: Pearson's `r`, over the `lines` in which both are known."""
    known = own.notna().to_numpy()
    x, y = own.to_numpy(float)[known], others.to_numpy(float)[known]
    seen, y = np.isfinite(y).astype(float), np.nan_to_num(y)
    n, sum_x, sum_y = seen.sum(axis=0), x @ seen, y.sum(axis=0)
    spreads = (n * (x**2 @ seen) - sum_x**2) * (n * np.einsum("ij,ij->j", y, y) - sum_y**2)
    r = (n * (x @ y) - sum_x * sum_y) / np.sqrt(np.where(spreads > 1e-12, spreads, np.nan))
    return pd.DataFrame({"r": r.clip(-1, 1), "lines": n.astype(int)}, others.columns)
