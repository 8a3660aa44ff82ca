"""Horizontal bars, some of which are marked as sensitive or resistant."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from macau_explorer.components.elements import decimals
from macau_explorer.components.graph import (
    NEUTRAL,
    RESISTANT,
    SENSITIVE,
    Ends,
    axis,
    category_axis,
    escape,
    figure,
)
from macau_explorer.components.page import Figure


def bars(
    values: pd.Series,
    *,
    roles: Sequence[str] | np.ndarray,
    title: str,
    ends: Ends | None,
    links: Sequence[str] | None = None,
) -> Figure:
    labels = [
        escape(f"{name} ({role})" if role else name) for name, role in zip(values.index, roles, strict=True)
    ]
    colours = [{"sensitive": SENSITIVE, "resistant": RESISTANT}.get(role, NEUTRAL) for role in roles]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values.tolist(),
        "y": labels,
        "marker": {"color": colours, "opacity": [1 if role or not any(roles) else 0.45 for role in roles]},
        "customdata": links,
        "hovertemplate": f"%{{y}}<br>%{{x:+.{decimals(values.abs().max())}f}}<extra></extra>",
    }
    return figure(
        [trace],
        height=27 * len(labels) + 86,
        xaxis=axis(title, ends, zeroline=True),
        yaxis=category_axis(labels, autorange="reversed", dtick=1, ticklabelstandoff=6),
    )
