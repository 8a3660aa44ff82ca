"""What all figures share. Plotly reads labels as HTML, so every text from data goes through `escape`."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from dash import dcc
from dash.development.base_component import Component

from macau_explorer.components.page import Figure

SENSITIVE, RESISTANT, NEUTRAL = "#c8501e", "#2f78b7", "#7d8896"
# Okabe and Ito's colours, each with a shape, so that colour never carries a meaning alone.
SERIES = (
    ("#2f78b7", "circle"), ("#d55e00", "diamond"), ("#009e73", "square"), ("#cc79a7", "triangle-up"),
    ("#e69f00", "cross"), ("#56b4e9", "triangle-down"), ("#7d8896", "x"),
)  # fmt: skip
Ends = tuple[str, str]
HIGH_IS_SENSITIVE, LOW_IS_SENSITIVE = ("resistant", "sensitive"), ("sensitive", "resistant")
HIGH_IS_SYNERGISTIC = ("antagonistic", "synergistic")
FONT_SIZE = 12
_TITLE_HEIGHT = 76
# plotly.js would otherwise offer to upload the figure to its makers' cloud.
CONFIG: Any = {"showSendToCloud": False, "displayModeBar": False}
_INK, _GRID = "#27313d", "#e4e8ee"
_FONT = "Inter, system-ui, Segoe UI, Helvetica, Arial, sans-serif"


def escape(text: object) -> str:
    return html.escape(str(text), quote=False)


def shortened(name: str, most: int) -> str:
    """Both ends stay, since names often differ only in their last part."""
    tail = most // 3
    return name if len(name) <= most else f"{name[: most - tail - 1]}…{name[-tail:]}"


def figure(traces: Sequence[Mapping[str, Any]], *, height: int, **layout: Any) -> Figure:
    """Light colours on a clear ground; style.css adapts them to the dark theme, and exports keep them.

    A point whose `customdata` is a link opens it when clicked.
    """
    base = {
        "height": height,
        "font": {"family": _FONT, "size": FONT_SIZE, "color": _INK},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 16, "r": 16, "t": 16, "b": 16},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": _INK, "bordercolor": _INK, "font": {"color": "#fff", "family": _FONT}},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "top", "yref": "container"},
    }
    # Dash fails on every hover over a trace whose `customdata` is there but null.
    data = [{name: value for name, value in trace.items() if value is not None} for trace in traces]
    return {"data": data, "layout": base | layout}


def axis(title: str = "", ends: Ends | None = None, **options: Any) -> dict[str, Any]:
    """A numeric axis. `title` is plain text, and `ends` say what its low and its high values mean."""
    ways = f"<br><span style='font-size:90%'>← {escape(ends[0])} · {escape(ends[1])} →</span>" if ends else ""
    heading = {"text": escape(title) + ways, "standoff": 8, "font": {"size": FONT_SIZE}}
    return {
        "title": heading,
        "automargin": True,
        "gridcolor": _GRID,
        "zerolinecolor": NEUTRAL,
        "zeroline": False,
    } | options


def category_axis(labels: Iterable[str], **options: Any) -> dict[str, Any]:
    """For labels that are already escaped. The type is set because Plotly would read `1-Mar` as a date."""
    order = list(labels)
    return (
        axis(type="category", categoryorder="array", categoryarray=order, showgrid=False, fixedrange=True)
        | options
    )


def marked_as_simulated(figure: Figure) -> Figure:
    mark = {
        "text": "Simulated data",
        "xref": "paper", "yref": "paper", "x": 1, "y": 0, "xanchor": "right", "yanchor": "bottom",
        "showarrow": False, "font": {"size": 10, "color": NEUTRAL}, "opacity": 0.8,
    }  # fmt: skip
    if figure["data"] and figure["data"][0].get("type") == "heatmap":
        mark["yanchor"] = "top"
    return figure | {
        "layout": figure["layout"] | {"annotations": [*figure["layout"].get("annotations", []), mark]}
    }


def titled(drawn: Figure, title: str, caption: str) -> go.Figure:
    """As Plotly's own object, on white and under a title, for use outside the page."""
    whole, height = go.Figure(drawn), drawn["layout"]["height"] + _TITLE_HEIGHT
    # The legend and the colour bar are placed from the very top, so they make way too.
    below_title = 1 - _TITLE_HEIGHT / height
    whole.update_traces(colorbar_y=below_title, selector={"type": "heatmap"})
    return whole.update_layout(
        template="none",
        paper_bgcolor="#fff",
        height=height,
        margin_t=drawn["layout"]["margin"]["t"] + _TITLE_HEIGHT,
        legend_y=below_title,
        title={
            "text": escape(title),
            "subtitle_text": escape(caption),
            "x": 0.01,
            "y": 1 - 22 / height,
            "font_size": 15,
        },
    )


def graph(key: str, drawn: Figure) -> Component:
    return dcc.Graph(
        id={"graph": key},
        figure=drawn,
        responsive=True,
        style={side: drawn["layout"][side] for side in ("width", "height") if side in drawn["layout"]},
        config=CONFIG,
    )
