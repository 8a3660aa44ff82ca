"""The dialog that pins a view or edits a pin's note. assets/pins.js works it."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button
from macau_explorer.engine.library.collections import LONGEST_NOTE


def pin_dialog() -> Component:
    named: dict[str, Any] = {"aria-labelledby": "pin-title"}
    fields = [
        html.H2(id="pin-title"),
        # Dash has no plain input, so the script puts one here.
        html.Label(
            "Collection: choose one, or name a new one", id="pin-collection", className="control-label"
        ),
        html.Datalist(id="pin-names"),
        html.Label(
            ["Note", html.Textarea(name="note", rows=5, maxLength=LONGEST_NOTE)], className="control-label"
        ),
        html.P(id="pin-problem", className="notice error written", role="alert"),
        actions(html.Button("Save", type="submit", className="button primary"), button("Cancel", "closePin")),
    ]
    return html.Dialog(
        html.Form(fields, id="pin-form", className="stack"), id="pin", className="card", **named
    )
