"""Controls, each bound to one field of the view. A change goes to the URL, and the URL redraws the page.

`resets` names the options that a change makes stale; "*" is all of them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component
from pydantic import BaseModel

from macau_explorer.components.elements import labelled

Options = Mapping[str, str] | Iterable[str]
_OPTIONS_LISTED = 200


def select(
    view: BaseModel,
    name: str,
    label: str,
    options: Options,
    *,
    value: str | None = None,
    placeholder: str = "",
    resets: Sequence[str] = (),
    keeps: Mapping[str, str] | None = None,
    width: int = 180,
) -> Component:
    """With a placeholder, it can be cleared. `value` stands in when the view leaves the choice to the page.

    `keeps` are other such choices, which a change writes into the link so that the page does not make them anew.
    """
    chosen = str(getattr(view, name) or value or "")
    data = _data(options, [chosen])
    return dmc.Select(
        **_bound(name, resets, chosen or None, keeps),
        label=label,
        data=data,
        searchable=len(data) > 8,
        clearable=bool(placeholder),
        clearButtonProps={"aria-label": f"Clear {label}"},
        allowDeselect=False,
        placeholder=placeholder,
        **_dropdown(width),
    )


def multi_select(
    view: BaseModel,
    name: str,
    label: str,
    options: Options,
    *,
    value: Sequence[str] = (),
    placeholder: str = "",
    resets: Sequence[str] = (),
    width: int | str = 260,
    most: int | None = None,
) -> Component:
    chosen = list(value if getattr(view, name) is None else getattr(view, name))
    return dmc.MultiSelect(
        **_bound(name, resets, chosen),
        label=label,
        data=_data(options, chosen),
        searchable=True,
        # Left unset, the box gets back what was last typed into it.
        searchValue="",
        hidePickedOptions=True,
        maxValues=most or _OPTIONS_LISTED,
        placeholder="" if chosen else placeholder,
        **_dropdown(width),
    )


def choice(
    view: BaseModel, name: str, label: str, options: Mapping[Any, str], *, resets: Sequence[str] = ()
) -> Component:
    """A few alternatives, all in sight. The keys may be text, numbers or booleans."""
    control = dmc.SegmentedControl(
        **_bound(name, resets, _text(getattr(view, name))),
        data=[{"value": _text(key), "label": said} for key, said in options.items()],
        transitionDuration=0,
        **labelled(label),
    )
    return html.Div([html.Span(label, className="control-label"), control], className="choice")


def number(
    view: BaseModel,
    name: str,
    label: str,
    *,
    step: float = 1,
    placeholder: str = (""),
    resets: Sequence[str] = (),
    width: int = 130,
) -> Component:
    """Its bounds are the field's own."""
    bounds = type(view).model_fields[name].metadata
    limits = {
        key: getattr(bound, rule)
        for bound in bounds
        for key, rule in (("min", "ge"), ("max", "le"))
        if hasattr(bound, rule)
    }
    value = getattr(view, name)
    return dmc.NumberInput(
        **_bound(name, resets, "" if value is None else value),
        **limits,
        label=label,
        step=step,
        placeholder=placeholder,
        allowDecimal=step < 1,
        # On Enter or on leaving the box: half-typed numbers must not reach the link.
        debounce=True,
        hideControls=True,
        w=width,
    )


def text(view: BaseModel, name: str, label: str, *, placeholder: str = "", width: int = 260) -> Component:
    return dmc.TextInput(
        **_bound(name, (), getattr(view, name)), label=label, placeholder=placeholder, debounce=True, w=width
    )


def more(label: str, controls: Sequence[Component | None], *, in_use: bool = False) -> Component:
    """Controls that most visits do not need, folded away unless one of them is in use."""
    inner = html.Div([control for control in controls if control is not None], className="controls")
    return html.Details([html.Summary(label), inner], className="more", open=in_use or None)


def option_of(control: Any) -> str:
    """The field that a control sets."""
    bound = control.children[-1] if isinstance(control, html.Div) else control
    return str(bound.id["option"])


def _bound(
    name: str, resets: Sequence[str], value: Any, keeps: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """What assets/choices.js reads."""
    return {
        "id": {"option": name},
        "value": value,
        "data-drawn": json.dumps(value),
        "data-resets": " ".join(resets),
        "data-keeps": json.dumps(keeps or {}),
    }


def _dropdown(width: int | str) -> dict[str, Any]:
    return {
        "w": width,
        "limit": _OPTIONS_LISTED,
        "nothingFoundMessage": "No match",
        "selectFirstOptionOnChange": True,
        "maxDropdownHeight": 340,
        "comboboxProps": {
            "width": max(width, 240) if isinstance(width, int) else "target",
            "position": "bottom-start",
            "shadow": "md",
            "keepMounted": False,
        },
    }


def _data(options: Options, chosen: Sequence[str]) -> list[dict[str, str]]:
    labels = dict(options) if isinstance(options, Mapping) else {option: option for option in options}
    # A value from a link stays visible even when it is not on offer, so that it can be changed.
    labels |= {value: value for value in chosen if value and value not in labels}
    return [{"value": str(value), "label": label} for value, label in labels.items()]


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
