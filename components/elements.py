"""Small pieces of text and layout, styled in assets/style.css."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from dash import html
from dash.development.base_component import Component

Tone = Literal["info", "good", "caution", "error"]


def card(title: str | list[Any] | None, *children: Any, span: int = 12) -> Component:
    """A card with nothing to download; see Panel for those that have."""
    return html.Section([html.H2(title) if title else None, *children], className=f"card span-{span}")


def notice(*children: Any, tone: Tone = "info", span: int = 12) -> Component:
    return html.Div(html.Div(list(children)), className=f"notice {tone} span-{span}")


def message(title: str, text: Any, *actions: Any) -> Component:
    """Stands in for content that cannot be shown, or is empty."""
    children = [html.H2(title), html.P(text), html.Div(list(actions), className="actions")]
    return html.Section(children, className="card message span-12")


def note(*children: Any) -> Component:
    return html.P(list(children), className="note")


def facts(values: Mapping[str, Any]) -> Component:
    """Labelled figures in a row."""
    return html.Dl(
        [html.Div([html.Dt(label), html.Dd(value)]) for label, value in values.items()], className="facts"
    )


def answer_list(answers: Mapping[str, Any], *, in_a_row: bool = False) -> Component:
    """Questions beside their answers. One with no answer is left out."""
    return html.Dl(
        [html.Div([html.Dt(question), html.Dd(answer)]) for question, answer in answers.items() if answer],
        className="answers-in-a-row" if in_a_row else "answers",
    )


def actions(*children: Any) -> Component:
    return html.Div(list(children), className="actions")


def button_link(label: str, href: str, *, primary: bool = False) -> Component:
    return html.A(label, href=href, className="button primary" if primary else "button")


def outside_link(label: str, href: str) -> Component:
    return html.A(f"{label} ↗", href=href, target="_blank", rel="noreferrer", className="button")


def button(label: str, action: str, *, primary: bool = False, **data: Any) -> Component:
    """A button that runs `window.macau.actions[action]` with its data attributes."""
    attributes: dict[str, Any] = {f"data-{name}": value for name, value in {"action": action, **data}.items()}
    return html.Button(
        label, type="button", className="button primary" if primary else "button", **attributes
    )


def labelled(label: str) -> dict[str, Any]:
    """Names an element for screen readers: `**labelled("...")`."""
    return {"aria-label": label}


def decimals(size: float) -> int:
    """Two, or as many as it takes to show two digits of a number of this size."""
    return 1 - math.floor(math.log10(size)) if 1e-9 < size < 0.1 else 2


def signed(value: float, digits: int = 2) -> str:
    rounded = round(float(value), digits)
    return f"{rounded:+.{digits}f}".replace("-", "−") if rounded else f"{0:.{digits}f}"


def interval(low: float, high: float, digits: int = 2) -> str:
    return f"{signed(low, digits)} to {signed(high, digits)}"


def estimate(row: Mapping[str, float]) -> str:
    """Of a row with a value, a low and a high."""
    return f"{signed(row['value'])} ({interval(row['low'], row['high'])})"


def probability(value: float) -> str:
    return f"{value:.2g}" if value >= 0.001 else f"{value:.0e}".replace("e-0", "e-")
