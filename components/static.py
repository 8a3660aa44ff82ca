"""What a page says, as plain HTML for a file. Controls and buttons are left out, and links become their text."""

from collections.abc import Callable, Collection
from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component
from markupsafe import Markup, escape

from macau_explorer.components.elements import decimals, probability

_INTERACTIVE_CLASSES = {"actions", "button", "controls", "pickers", "job"}


def markup(part: Any) -> Markup:
    if isinstance(part, list | tuple):
        return Markup("").join(map(markup, part))
    if not isinstance(part, Component):
        return escape("" if part is None else part)
    classes = getattr(part, "className", None) or ""
    if not type(part).__module__.startswith(html.__name__) or _INTERACTIVE_CLASSES.intersection(
        classes.split()
    ):
        return Markup("")
    tag = "span" if isinstance(part, html.A) else type(part).__name__.lower()
    return Markup('<{0} class="{1}">{2}</{0}>').format(tag, classes, markup(getattr(part, "children", None)))


def table(rows: pd.DataFrame, probabilities: Collection[str]) -> Markup:
    """With its numbers rounded as on the page."""
    columns = [
        ["" if pd.isna(value) else text(value) for value in values]
        for header, values in rows.items()
        for text in [probability if header in probabilities else _formatter(values)]
    ]
    head = html.Thead(html.Tr([html.Th(str(header)) for header in rows]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in zip(*columns, strict=True)])
    return markup(html.Table([head, body], className="listing"))


def _formatter(values: pd.Series) -> Callable[[Any], str]:
    if not pd.api.types.is_float_dtype(values):
        return str
    digits = decimals(values.abs().max())
    return lambda value: f"{value:z.{digits}f}".replace("-", "−")
