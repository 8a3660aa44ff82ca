"""One line for each chain, over sweeps."""

import numpy as np

from macau_explorer.components.graph import NEUTRAL, SERIES, axis, figure
from macau_explorer.components.page import Figure


def traces(sweeps: np.ndarray, values: np.ndarray, *, burn_in: int, title: str) -> Figure:
    """`values` is sweeps x chains. The range is that of the kept sweeps, which the first ones would dwarf."""
    line = {"color": SERIES[0][0], "width": 1}
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": sweeps,
            "y": chain,
            "line": line,
            "opacity": 0.35,
            "hoverinfo": "skip",
        }
        for chain in values.T
    ]
    kept = values[sweeps > burn_in]
    return figure(
        lines,
        height=300,
        xaxis=axis("Sweep"),
        yaxis=axis(title, range=[float(kept.min() - np.ptp(kept) / 2), float(kept.max() + np.ptp(kept))]),
        shapes=[
            {
                "type": "rect",
                "x0": 0,
                "x1": burn_in,
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "fillcolor": NEUTRAL,
                "opacity": 0.12,
                "line": {"width": 0},
            }
        ],
        annotations=[
            {
                "text": "burn-in",
                "x": burn_in / 2,
                "y": 1,
                "yref": "paper",
                "yanchor": "top",
                "showarrow": False,
            }
        ],
    )
