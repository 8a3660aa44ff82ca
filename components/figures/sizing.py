"""Fitting a figure to the width that it gets, and to the size and font that its link asks for."""

import copy
import html
import re
from typing import Any

from macau_explorer.components.figures import heatmap, scatter
from macau_explorer.components.graph import FONT_SIZE, escape, shortened
from macau_explorer.components.page import Figure

_LETTER_PIXELS, _MARGINS = 7, 24
# Of the width, row labels get at most these shares.
_BESIDE_CELLS, _BESIDE_POINTS = 0.29, 0.44
_SHORTEST_LABEL = 12


def sized(figure: Figure, width: float, *, height: int | None = None, font: int | None = None) -> Figure:
    """A copy. A larger font is a smaller figure, enlarged."""
    scale = (font or FONT_SIZE) / FONT_SIZE
    made: Figure = {
        "data": [dict(trace) for trace in figure["data"]],
        "layout": copy.deepcopy(figure["layout"]),
    }
    layout, room = made["layout"], width / scale
    labels = _shorten_rows(layout, room * (_BESIDE_CELLS if heatmap.is_heatmap(made) else _BESIDE_POINTS))
    if heatmap.is_heatmap(made):
        heatmap.fit_cells(made, room, labels)
    elif "xaxis2" in layout:
        scatter.fit_columns(made, room)
    if not heatmap.is_heatmap(made):
        _wrap_headings(layout, room - labels)
    if scale != 1:
        made = _with_fonts(made, scale)
        made["layout"]["margin"] = {side: round(size * scale) for side, size in layout["margin"].items()}
    made["layout"]["height"] = height or round(layout["height"] * scale)
    return made


def _shorten_rows(layout: dict[str, Any], width: float) -> float:
    """To at most `width`. Returns the width that they take. A tooltip and the CSV have the whole name."""
    rows = layout.get("yaxis", {})
    names = [html.unescape(label) for label in rows.get("categoryarray", ())]
    most, longest = (
        max(int(width / _LETTER_PIXELS), _SHORTEST_LABEL),
        max(map(len, names), default=0),
    )
    # Names that differ must still differ, within reason.
    sizes = range(most, most + _SHORTEST_LABEL)
    most = next(
        (size for size in sizes if len({shortened(name, size) for name in names}) == len(names)), most
    )
    if longest > most:
        rows |= {
            "tickvals": list(range(len(names))),
            "ticktext": [escape(shortened(name, most)) for name in names],
        }
    return _LETTER_PIXELS * min(longest, most)


def _wrap_headings(layout: dict[str, Any], width: float) -> None:
    """The title of the horizontal axis and the captions, which a phone would cut off."""
    letters = int((width - _MARGINS) / _LETTER_PIXELS)
    for heading in filter(None, [layout.get("xaxis", {}).get("title"), *layout.get("annotations", ())]):
        heading["text"] = "<br>".join(_wrapped(line, letters) for line in heading["text"].split("<br>"))


def _wrapped(line: str, letters: int) -> str:
    """Tags take no room, and stay whole. The two ends of an axis stay on one line."""
    rows = [""]
    for word in [line] if "←" in line else re.split(r" (?![^<]*>)", line):
        if rows[-1] and len(re.sub(r"<[^>]*>", "", f"{rows[-1]} {word}")) > letters:
            rows.append("")
        rows[-1] = f"{rows[-1]} {word}".lstrip()
    return "<br>".join(rows)


def _with_fonts(part: Any, scale: float) -> Any:
    if isinstance(part, list) and part and isinstance(part[0], dict):
        return [_with_fonts(item, scale) for item in part]
    if not isinstance(part, dict):
        return part
    return {
        name: value | {("size"): value["size"] * scale}
        if name.endswith("font") and "size" in value
        else _with_fonts(value, scale)
        for name, value in part.items()
    }
