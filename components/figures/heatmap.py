"""A heatmap on a diverging scale that is centred on zero."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from macau_explorer.components.elements import decimals
from macau_explorer.components.graph import category_axis, escape, figure
from macau_explorer.components.page import Figure

# ColorBrewer's RdBu, which stays ordered for all common kinds of colour blindness.
_SCALE = ["#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b"]
_MOST_COLUMNS_WITH_VALUES, _MOST_CELLS_WITH_VALUES = 20, 1500
_MOST_CELLS_WITH_SIGNS = 4000
_LONGEST_HEADING = 32
_PALE_SHARE = 0.2

_CAPTION = {
    "xref": "paper", "yref": "paper", "x": 1, "y": 0, "xanchor": "right", "yanchor": "top", "yshift": -16,
    "showarrow": False, "font": {"size": 11},
}  # fmt: skip

Choices = Sequence[Mapping[str, str]]


def heatmap(
    values: pd.DataFrame,
    *,
    scale_title: str,
    ends: tuple[str, str] = ("resistant", "sensitive"),
    limit: float | None = None,
    digits: int | None = None,
    marks: np.ndarray | None = None,
    pale: np.ndarray | None = None,
    caption: str = "",
    details: np.ndarray | None = None,
    selected: tuple[int, int] | None = None,
    clicks: tuple[Choices, Choices] | None = None,
    row_height: int = 23,
) -> Figure:
    """marks     a symbol for each cell, or ""
    pale      the cells that recede: they lose their number and most of their colour
    caption   what the marks mean; it is part of the figure, so that exports have it
    details   a line of plain text for each cell's tooltip
    selected  the row and column to outline
    clicks    for each row and for each column, the options that a click on it sets
    """
    rows, columns = [escape(row) for row in values.index], [escape(column) for column in values.columns]
    numbers = values.to_numpy(float)
    scaled = numbers if pale is None or pale.all() else numbers[~pale]
    limit = limit or float(np.nanmax(abs(scaled), initial=1e-9))
    digits = digits or decimals(limit)
    trace = {
        "type": "heatmap",
        "x": columns,
        "y": rows,
        "z": numbers.round(digits + 1),
        "zmin": -limit,
        "zmax": limit,
        "colorscale": [[position / (len(_SCALE) - 1), colour] for position, colour in enumerate(_SCALE)],
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} · %{{x}}<br>%{{z:+.{digits}f}}<extra></extra>",
        "colorbar": {
            "tickvals": [-limit, 0, limit],
            "ticktext": [f"−{limit:.{digits}f} {ends[0]}", f"0<br>{escape(scale_title)}",
                         f"+{limit:.{digits}f} {ends[1]}"],
            "thickness": 10, "outlinewidth": 0, "lenmode": "pixels", "len": 280, "orientation": "h",
            "yref": "container", "y": 1, "yanchor": "top", "ypad": 2, "tickfont": {"size": 11}, "tickangle": 0,
        },
    }  # fmt: skip
    text = np.full(numbers.shape, "", dtype=object) if marks is None else marks.astype(object)
    if len(columns) <= _MOST_COLUMNS_WITH_VALUES and numbers.size <= _MOST_CELLS_WITH_VALUES:
        printed = np.char.replace(np.char.mod(f"%.{digits}f", numbers.round(digits) + 0.0), "-", "−")
        text = np.where(np.isnan(numbers), "", printed).astype(object) + text
    elif numbers.size <= _MOST_CELLS_WITH_SIGNS:
        # So that the direction of the strong cells does not rest on colour.
        signs = np.where(abs(numbers) > limit / 3, np.where(numbers > 0, "+", "−"), "")
        text = np.where(text == "", signs, text)
    if pale is not None:
        # The colour is no longer the value, so the tooltip takes that from a text.
        text = np.where(pale, "", text)
        details = np.char.mod(f"%+.{digits}f", numbers)
        trace["z"] = np.where(pale, _PALE_SHARE * numbers.clip(-limit, limit), numbers).round(digits + 1)
        trace["hovertemplate"] = "%{y} · %{x}<extra></extra>"
    if (text != "").any():
        trace |= {
            "text": text.tolist(),
            "texttemplate": "%{text}",
            "textfont": {"size": 11 if len(columns) < 14 and digits < 3 else 10},
        }
    if details is not None:
        trace["hovertext"] = [[escape(detail) for detail in row] for row in details]
        trace["hovertemplate"] = str(trace["hovertemplate"]).replace("<extra>", "<br>%{hovertext}<extra>")
    outline = []
    if selected:
        row, column = selected
        box = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
        outline.append({"type": "rect", "line": {"color": "#111", "width": 2.5}, **box})
    headings = [_shortened(str(column)) for column in values.columns]
    longest = max(map(len, headings), default=0)
    upright = len(columns) > 14 or longest > 9
    tick_font = {"size": min(12, row_height - 1)}
    return figure(
        [trace],
        height=max(len(rows) * row_height, 240) + (min(6 * longest, 260) + 90 if upright else 110),
        xaxis=category_axis(
            columns,
            side="top",
            tickvals=list(range(len(columns))),
            ticktext=list(map(escape, headings)),
            tickfont=tick_font,
            tickangle=(-90 if len(columns) > _MOST_COLUMNS_WITH_VALUES else -45) if upright else None,
        ),
        yaxis=category_axis(rows, autorange="reversed", dtick=1, tickfont=tick_font, ticklabelstandoff=4),
        shapes=outline,
        annotations=[{"text": escape(caption), **_CAPTION}] if caption else [],
        margin={"l": 16, "r": 16, "t": 16, "b": 36 if caption else 16},
        # As text, since Plotly prunes the empty parts of a layout when it redraws.
        meta=clicks
        and json.dumps(
            {
                "rows": dict(zip(rows, clicks[0], strict=True)),
                "columns": dict(zip(columns, clicks[1], strict=True)),
            }
        ),
    )


def _shortened(name: str) -> str:
    """Copy-number segments are named after all their genes. The cell's card and the CSV have the whole name."""
    return name if len(name) <= _LONGEST_HEADING else f"{name[: _LONGEST_HEADING - 1]}…"
