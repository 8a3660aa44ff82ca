"""The area under each of a drug's curves, over one range of doses.

An area exists whether or not a curve reaches 50%. But it depends on the range that it is taken over, so the lines
of a drug share one, even if they were given different doses.
"""

import itertools

import numpy as np

from macau_explorer.engine.curves.hill import Hill

# A curve is extended beyond its doses only if, at the very worst, that is wrong by no more than this much area.
_MOST_UNKNOWN = 0.15
# Doses that differ by rounding are the same.
_ROUNDING = 0.05
# A range must be this many percent wider to be worth the loss of one percent of the lines.
_WORTH_OF_LINES = 4
_ENDS_TRIED = np.linspace(0, 1, 21)


def shared_areas(curves: Hill, lowest: np.ndarray, highest: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The areas, with NaN where too much is unknown, and the ends of the range. All doses are logs."""

    def worth(ends: tuple[float, float]) -> float:
        covering = (lowest <= ends[0] + _ROUNDING) & (highest >= ends[1] - _ROUNDING)
        return float((ends[1] - ends[0]) * covering.mean() ** _WORTH_OF_LINES)

    tried = (np.unique(np.quantile(side, _ENDS_TRIED, method="nearest")) for side in (lowest, highest))
    low, high = max(itertools.product(*tried), key=worth)
    # Viability only falls. So before a curve's doses it is above the first value, and after them below the last.
    before, after = (np.clip(gap / (high - low), 0, 1) for gap in (lowest - low, high - highest))
    unknown = before * (1 - curves.at(lowest)) + after * curves.at(highest)
    return np.where(unknown <= _MOST_UNKNOWN, curves.area(low, high), np.nan), low, high
