"""A heatmap on a diverging scale that is centred on zero."""

import html
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from macau_explorer.components.elements import decimals
from macau_explorer.components.graph import category_axis, escape, figure, shortened
from macau_explorer.components.page import Figure

# ColorBrewer's RdBu, which stays ordered for all common kinds of colour blindness.
_SCALE = ["#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b"]
_MOST_COLUMNS_WITH_VALUES, _MOST_CELLS_WITH_VALUES = 20, 1500
_MOST_CELLS_WITH_SIGNS = 4000
_LONGEST_HEADING = 32
_PALE_SHARE = 0.2
_BAR_PIXELS, _NARROWEST_CELL, _WIDEST_SCROLLED = 280, 15, 760
# A digit's width, in units of its font's size.
_DIGIT = 0.62
_SMALLEST_FONT = 9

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
    trace: dict[str, Any] = {
        "type": "heatmap",
        "x": columns,
        "y": rows,
        "z": numbers.round(digits + 1),
        "colorscale": [[position / (len(_SCALE) - 1), colour] for position, colour in enumerate(_SCALE)],
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} · %{{x}}<br>%{{z:+.{digits}f}}<extra></extra>",
        "meta": {(
"title"
): escape(scale_title), "ends": ends, "pale": [] if pale is None else np.flatnonzero(pale).tolist()},
    }  # fmt: skip
    trace |= _colour_limits(trace, limit, digits)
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
    headings = [shortened(str(column), _LONGEST_HEADING) for column in values.columns]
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


def is_heatmap(drawn: Figure) -> bool:
    return bool(drawn["data"]) and drawn["data"][0].get("type") == "heatmap"


def with_limit(drawn: Figure, limit: float) -> Figure:
    """With the ends of the colour scale at plus and minus `limit`. Pale cells stay as pale."""
    trace, *others = drawn["data"]
    z, pale = np.array(trace["z"], float), trace["meta"]["pale"]
    z.flat[pale] = z.flat[pale].clip(-_PALE_SHARE * limit, _PALE_SHARE * limit)
    digits = max(len(f"{limit:.4f}".rstrip("0").partition(".")[2]), 1)
    return drawn | {"data": [trace | {"z": z} | _colour_limits(trace, limit, digits), *others]}


def fit_cells(drawn: Figure, width: float, labels: float) -> None:
    """Change the figure so that nothing runs together. `labels` is the part of the width that row labels take."""
    trace, layout = drawn["data"][0], drawn["layout"]
    columns, margins = len(trace["x"]), labels + 2 * layout["margin"]["l"]
    if (needed := min(margins + columns * _NARROWEST_CELL, _WIDEST_SCROLLED)) > width:
        width = layout["width"] = round(needed)
    cell = (width - margins) / max(columns, 1)
    if "text" in trace:
        _fit_numbers(trace, cell)
    headings = layout["xaxis"]
    longest = max((len(html.unescape(heading)) for heading in headings["ticktext"]), default=0)
    if cell < 2 * _NARROWEST_CELL:
        layout["height"] += 0 if headings["tickangle"] else 6 * longest
        headings["tickangle"] = -90
    if width - margins < _BAR_PIXELS + 100:
        trace["colorbar"] = _narrow_bar(trace["colorbar"], width - margins)
        layout["height"] += 14
    for caption in layout["annotations"]:
        lines = textwrap.wrap(html.unescape(caption["text"]), int(width / 6.5))
        caption |= {"text": "<br>".join(map(escape, lines)), "align": "right"}
        layout["margin"]["b"] += 14 * (len(lines) - 1)
        layout["height"] += 14 * (len(lines) - 1)


def _narrow_bar(bar: dict[str, Any], width: float) -> dict[str, Any]:
    """Each end's word goes under its number, and the title under those."""
    low, middle, high = bar["ticktext"]
    labels = [low.replace(" ", "<br>", 1), middle.replace("<br>", "<br> <br>"), high.replace(" ", "<br>", 1)]
    return bar | {"ticktext": labels, "len": min(_BAR_PIXELS, round(width) - 30)}


def _fit_numbers(trace: dict[str, Any], cell: float) -> None:
    """Numbers shrink to fit their cells. If that is too small, marks and the signs of strong cells are left."""
    longest = max(len(text) for row in trace["text"] for text in row)
    size = int((cell - 3) / (_DIGIT * longest))
    if size >= _SMALLEST_FONT or longest == 1:
        trace["textfont"] = {"size": max(min(size, trace["textfont"]["size"]), _SMALLEST_FONT)}
        return
    z = np.asarray(trace["z"], float)
    signs = np.where(abs(z) > trace["zmax"] / 3, np.where(z > 0, "+", "−"), "").tolist()
    trace["text"] = [
        [re.sub(r"[−\d.]", "", text) or sign for text, sign in zip(*row, strict=True)]
        for row in zip(trace["text"], signs, strict=True)
    ]


def _colour_limits(trace: dict[str, Any], limit: float, digits: int) -> dict[str, Any]:
    title, (low, high) = trace["meta"]["title"], trace["meta"]["ends"]
    bar = {
        "tickvals": [-limit, 0, limit],
        "ticktext": [f"−{limit:.{digits}f} {low}", f"0<br>{title}", f"+{limit:.{digits}f} {high}"],
        "thickness": 10, "outlinewidth": 0, "lenmode": "pixels", "len": _BAR_PIXELS, "orientation": "h",
        "yref": "container", "y": 1, "yanchor": "top", "ypad": 2, "tickfont": {"size": 11}, "tickangle": 0,
    }  # fmt: skip
    return {"zmin": -limit, "zmax": limit, "colorbar": bar}
