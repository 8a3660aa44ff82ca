"""Scatterplots of named points, each with its fitted line and statistics."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.components.elements import decimals, probability, signed
from macau_explorer.components.graph import NEUTRAL, SERIES, Ends, axis, escape, figure
from macau_explorer.components.page import Figure, RowLink
from macau_explorer.engine.correlation import Correlation, correlate

_PLOT_HEIGHT, _GAP, _NARROWEST_PLOT = 240, 132, 300
_EXTREMES_NAMED = 2
_MOST_POINTS, _OUTERMOST_KEPT = 2000, 100
_SMALLEST_P = 1e-16


@dataclass(frozen=True)
class Plot:
    """`points` has the columns name, x and y, and may have group (colour and shape) and what `link` needs.

    A `caption` takes the place of the plot's own statistics.
    """

    title: str
    points: pd.DataFrame
    named: Sequence[str] = field(default_factory=tuple)
    link: RowLink | None = None
    caption: str = ""
    # For a plot whose units are not the figure's.
    x_title: str = ""
    y_title: str = ""


def scatter(
    plots: Sequence[Plot],
    *,
    x_title: str,
    y_title: str,
    x_ends: Ends | None = None,
    y_ends: Ends | None,
    columns: int = 3,
    share_x: bool = False,
    share_y: bool = False,
) -> Figure:
    """The extreme points of each plot are labelled, and those in its `named`. `share_y` holds along a row."""
    columns = min(columns, len(plots))
    groups = sorted({group for plot in plots for group in pd.Series(plot.points.get("group", [])).unique()})
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, plot in enumerate(plots):
        row, column = divmod(index, columns)
        x, y = (f"{letter}{index + 1 if index else ''}" for letter in "xy")
        layout[x.replace("x", "xaxis")] = axis(plot.x_title or x_title, x_ends, anchor=y)
        if share_x and index:
            layout[x.replace("x", "xaxis")]["matches"] = "x"
        title = plot.y_title or ("" if column else y_title)
        y_axis = axis(title, y_ends if title else None, anchor=x)
        if share_y and column:
            y_axis["matches"] = f"y{row * columns + 1 if row else ''}"
        layout[y.replace("y", "yaxis")] = y_axis
        fit = correlate(plot.points["x"], plot.points["y"])
        drawn = _thinned(plot)
        cut = f" ({len(drawn):,} points drawn)" if len(drawn) < fit.n else ""
        caption = escape(plot.caption) or _statistics(fit)
        heading = f"<b>{escape(plot.title)}</b>{cut}<br><span style='font-size:92%'>{caption}</span>"
        layout["annotations"].append(
            {"text": heading, "xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1, "xanchor": "left",
             "yanchor": "bottom", "align": "left", "showarrow": False}
        )  # fmt: skip
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in _traces(plot, drawn, fit, groups)]
    for group in groups:
        next(trace for trace in traces if trace.get("name") == escape(group))["showlegend"] = True
    margin = {"l": 56, "r": 16, "t": 86 if groups else 56, "b": 52}
    drawn_figure = figure(traces, height=0, margin=margin, showlegend=bool(groups), **layout)
    _arrange(drawn_figure["layout"], columns)
    return drawn_figure


def fit_columns(drawn: Figure, width: float) -> None:
    """Change a figure of several plots so that each has room for its caption."""
    layout = drawn["layout"]
    top_row = [
        suffix
        for suffix in _suffixes(layout)
        if layout[(f"yaxis{suffix}")]["domain"] == layout["yaxis"]["domain"]
    ]
    if (columns := max(int(width // _NARROWEST_PLOT), 1)) >= len(top_row):
        return
    for suffix in _suffixes(layout)[::columns]:
        if not layout[f"yaxis{suffix}"]["title"]["text"]:
            layout[f"yaxis{suffix}"]["title"] = layout["yaxis"]["title"]
    _arrange(layout, columns)


def _suffixes(layout: dict[str, Any]) -> list[str]:
    """Those of each plot's axes, in order."""
    return [name.removeprefix("xaxis") for name in layout if name.startswith("xaxis")]


def _arrange(layout: dict[str, Any], columns: int) -> None:
    suffixes = _suffixes(layout)
    rows = math.ceil(len(suffixes) / columns)
    height = _PLOT_HEIGHT * (1.5 if rows == 1 and columns < 3 else 1)
    total = rows * height + (rows - 1) * _GAP
    for index, suffix in enumerate(suffixes):
        row, column = divmod(index, columns)
        top, left = 1 - row * (height + _GAP) / total, column / columns
        indent = 0.075 if layout[f"yaxis{suffix}"]["title"]["text"] else 0.04
        right = 1 if column == columns - 1 else left + 1 / columns - 0.02
        layout[f"xaxis{suffix}"]["domain"] = [left + indent if column else 0, right]
        layout[f"yaxis{suffix}"]["domain"] = [max(top - height / total, 0), top]
    layout["height"] = int(total) + layout["margin"]["t"] + layout["margin"]["b"]


def _statistics(fit: Correlation) -> str:
    if fit.problem:
        return f"n = {fit.n}<br>{fit.problem}"
    p = f"= {probability(fit.p)}" if fit.p >= _SMALLEST_P else f"&lt; {_SMALLEST_P}"
    return (
        f"n = {fit.n} · slope {signed(fit.slope, decimals(abs(fit.slope)))} · p {p}<br>"
        f"Pearson {signed(fit.pearson)} · Spearman {signed(fit.spearman)}"
    )


def _thinned(plot: Plot) -> pd.DataFrame:
    """Of more points than can be told apart: the named ones, the outermost, and a sample of the rest."""
    points = plot.points.dropna(subset=["x", "y"])
    if len(points) <= _MOST_POINTS:
        return points
    priority = np.random.default_rng(0).random(len(points)) - points["name"].isin(plot.named).to_numpy()
    for column in ("x", "y"):
        order = np.argsort(points[column].to_numpy())
        priority[[*order[:_OUTERMOST_KEPT], *order[-_OUTERMOST_KEPT:]]] -= 1
    return points.iloc[np.sort(np.argsort(priority)[:_MOST_POINTS])]


def _traces(plot: Plot, points: pd.DataFrame, fit: Correlation, groups: list[str]) -> list[dict[str, Any]]:
    x, y = points[["x", "y"]].to_numpy(float).round(4).T
    names = points["name"].to_numpy(object)
    base = {"type": "scatter", "showlegend": False}
    traces = []
    for group, (colour, symbol) in zip(groups or [""], itertools.cycle(SERIES)):
        members = (points["group"] == group).to_numpy() if groups else slice(None)
        traces.append(
            base | {
                "mode": "markers", "name": escape(group), "legendgroup": escape(group),
                "x": x[members], "y": y[members], "text": [escape(name) for name in names[members]],
                "customdata": list(map(plot.link, points[members].to_dict("records"))) if plot.link else None,
                "marker": {"color": colour, "symbol": symbol, "size": 7 if len(x) < 300 else 4, "opacity": 0.8},
                "hovertemplate": "%{text}<br>%{x:.3~r}, %{y:.3~r}<extra></extra>",
            }
        )  # fmt: skip
    if not fit.problem:
        ends = np.array([x.min(), x.max()])
        line = {"x": ends, "y": fit.intercept + fit.slope * ends, "line": {"color": NEUTRAL, "width": 1.5}}
        traces.append(base | {"mode": "lines", "hoverinfo": "skip", **line})
    chosen = np.isin(names, list(plot.named))
    labelled = chosen | _extremes(x, y)
    sides = _label_sides(x, y, np.flatnonzero(labelled))
    traces.append(
        base | {
            "mode": "markers+text", "hoverinfo": "skip", "x": x[labelled], "y": y[labelled], "cliponaxis": False,
            "text": [escape(name) for name in names[labelled]], "textposition": sides, "textfont": {"size": 10},
            "marker": {"symbol": "circle-open", "size": np.where(chosen[labelled], 14, 7), "color": SERIES[1][0],
                       "opacity": chosen[labelled].astype(int)},
        }
    )  # fmt: skip
    return traces


def _label_sides(x: np.ndarray, y: np.ndarray, labelled: np.ndarray) -> list[str]:
    """Towards the middle of the plot, and above or below where a neighbour's label is in the way."""
    sides = []
    for point in labelled:
        others = labelled[labelled != point]
        near = others[
            (abs(y[others] - y[point]) < 0.05 * np.ptp(y)) & (abs(x[others] - x[point]) < 0.4 * np.ptp(x))
        ]
        level = "top" if (y[near] <= y[point]).all() else "bottom" if (y[near] > y[point]).all() else "middle"
        sides.append(
            f"{level if len(near) else 'middle'} {'left' if x[point] > (x.min() + x.max()) / 2 else 'right'}"
        )
    return sides


def _extremes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The highest and lowest points, leaving out any whose label would cover another's."""
    chosen = np.zeros(len(x), bool)
    order = np.argsort(y)
    for index in [*order[:_EXTREMES_NAMED], *order[::-1][:_EXTREMES_NAMED]]:
        chosen[index] |= not (abs(y[chosen] - y[index]) < 0.06 * np.ptp(y)).any()
    return chosen
