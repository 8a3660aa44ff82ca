"""Estimates with their intervals, one row for each."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from macau_explorer.components.elements import decimals, interval
from macau_explorer.components.graph import (
    SERIES,
    Ends,
    axis,
    category_axis,
    escape,
    figure,
)
from macau_explorer.components.page import Figure


def intervals(
    series: Mapping[str, pd.DataFrame],
    *,
    title: str,
    ends: Ends | None,
    links: Sequence[str] | None = None,
) -> Figure:
    """Each series has the columns value, low and high, and the same labelled rows; `links` has one for each row."""
    labels = [escape(label) for label in next(iter(series.values())).index]
    traces = []
    for (name, rows), (colour, symbol) in zip(series.items(), SERIES, strict=False):
        values, low, high = (rows[column].to_numpy(float) for column in ("value", "low", "high"))
        digits = decimals(abs(values).max())
        shared = {
            "type": "scatter",
            "mode": "markers",
            "orientation": "h",
            "y": labels,
            "name": escape(name),
            "offsetgroup": name,
        }
        # Drawn about its own middle, which need not be the estimate.
        segment = {"type": "data", "array": (high - low) / 2, "width": 0, "thickness": 1.5, "color": colour}
        traces.append(
            shared
            | {
                "x": (low + high) / 2,
                "error_x": segment,
                "marker": {"opacity": 0},
                "hoverinfo": "skip",
                "showlegend": False,
            }
        )
        estimates = {
            "x": values,
            "marker": {"color": colour, "symbol": symbol, "size": 8},
            "text": [
                interval(*bounds, digits) if np.isfinite(bounds).all() else ""
                for bounds in zip(low, high, strict=True)
            ],
            "hovertemplate": f"%{{y}}<br>%{{x:+.{digits}f}}<br>%{{text}}<extra></extra>",
            "customdata": list(links) if links else None,
        }
        traces.append(shared | estimates)
    several = len(series) > 1
    return figure(
        traces,
        height=len(labels) * (14 + 10 * len(series)) + (104 if several else 80) + (16 if ends else 0),
        xaxis=axis(title, ends, zeroline=True),
        yaxis=category_axis(labels, autorange="reversed", dtick=1, ticklabelstandoff=6),
        scattermode="group",
        scattergap=0.4,
        showlegend=several,
        margin={"l": 16, "r": 16, "t": 36 if several else 8, "b": 16},
    )
