"""Dose-response curves, each in a small plot of its own with its wells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.components.graph import NEUTRAL, SENSITIVE, SERIES, axis, escape, figure
from macau_explorer.components.page import Figure
from macau_explorer.engine.curves.hill import Hill

_COLUMNS, _PLOT_HEIGHT, _GAP = 3, 140, 104
_LONGEST_TITLE, _MOST_TICKS = 30, 4.5
# A log axis has no zero, so vehicle wells stand this many times below the lowest dose.
_VEHICLE_GAP = 4


@dataclass(frozen=True)
class CurvePlot:
    """`wells` has dose and viability. `shaded` is the range of doses that the area is taken over."""

    title: str
    caption: str
    flag: str
    curve: Hill
    wells: pd.DataFrame
    shaded: tuple[float, float]
    link: str


def curves(plots: Sequence[CurvePlot]) -> Figure:
    columns = min(_COLUMNS, len(plots))
    rows = math.ceil(len(plots) / columns)
    height = _PLOT_HEIGHT * (2.6 if columns < 3 else 1)
    total = rows * height + (rows - 1) * _GAP
    percent = 100 * pd.concat([plot.wells["viability"] for plot in plots])
    extent = [min(percent.min(), 0) - 6, max(percent.max(), 100) + 6]
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, plot in enumerate(plots):
        (row, column), number = divmod(index, columns), index + 1 if index else ""
        x, y, top = f"x{number}", f"y{number}", 1 - row * (height + _GAP) / total
        layout[f"xaxis{number}"] = axis(
            "Dose (µM)",
            type="log", anchor=y, dtick=_decades_to_a_tick(plot), tickangle=0, tickformat="~g", tickfont={"size": 10},
            fixedrange=True, domain=[column / columns + (0.03 if column else 0), (column + 1) / columns - 0.02],
        )  # fmt: skip
        layout[f"yaxis{number}"] = axis(
            "" if column else "Viability (%)",
            anchor=x, range=extent, tickvals=[0, 50, 100], fixedrange=True,
            domain=[max(top - height / total, 0), top],
        )  # fmt: skip
        layout["annotations"].append(
            {"text": _heading(plot), "xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1, "xanchor": "left",
             "yanchor": "bottom", "align": "left", "showarrow": False}
        )  # fmt: skip
        traces += [trace | {"type": "scatter", "xaxis": x, "yaxis": y} for trace in _traces(plot)]
    margin = {"l": 56, "r": 8, "t": 44, "b": 52}
    return figure(traces, height=int(total) + margin["t"] + margin["b"], margin=margin, **layout)


def _decades_to_a_tick(plot: CurvePlot) -> int:
    doses = plot.wells["dose"][plot.wells["dose"] > 0]
    return 1 + int(np.log10(doses.max() / doses.min()) / _MOST_TICKS)


def _heading(plot: CurvePlot) -> str:
    title = plot.title if len(plot.title) <= _LONGEST_TITLE else f"{plot.title[: _LONGEST_TITLE - 1]}…"
    flag = f" · <b>{plot.flag}</b>" if plot.flag else ""
    return f"<b>{escape(title)}</b><br><span style='font-size:11px'>{escape(plot.caption)}{flag}</span>"


def _traces(plot: CurvePlot) -> list[dict[str, Any]]:
    doses, percent = plot.wells["dose"].to_numpy(), (100 * plot.wells["viability"].to_numpy()).round(1)
    treated, colour = doses > 0, SENSITIVE if plot.flag else SERIES[0][0]
    lowest, highest = doses[treated].min(), doses.max()
    traces = [
        {
            "mode": "markers", "x": np.where(treated, doses, lowest / _VEHICLE_GAP), "y": percent,
            "text": [f"{dose:.3g} µM" if dose else "Vehicle" for dose in doses],
            "customdata": [plot.link] * len(doses), "hovertemplate": "%{text}: %{y}%<extra></extra>",
            "marker": {"size": 5, "color": NEUTRAL, "symbol": np.where(treated, "circle", "diamond-open").tolist()},
        }
    ]  # fmt: skip
    shade = {"fill": "tozeroy", "fillcolor": "rgba(125,136,150,0.16)", "line": {"width": 0}}
    for ends, style in ((plot.shaded, shade), ((lowest, highest), {"line": {"color": colour, "width": 2}})):
        if np.isfinite([*ends, *plot.curve]).all():
            along = np.geomspace(ends[0], ends[1], 40)
            fitted = (100 * plot.curve.at(np.log(along))).round(1)
            traces.append(
                {
                    "mode": "lines",
                    "hoverinfo": "skip",
                    "x": along.astype("f4"),
                    "y": fitted.astype("f4"),
                    **style,
                }
            )
    return traces
