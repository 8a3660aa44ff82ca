"""Reading a page without a browser."""

import contextlib
import io
import json
import re

import pandas as pd
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from macau_explorer.api.work import computed
from macau_explorer.components.page import Panel
from macau_explorer.engine.errors import UserError
from macau_explorer.pages.exports import export, whole_content
from macau_explorer.pages.router import draw, resolve

QUICK = "chains=16&sweeps=100"


def panels(address):
    page, view = resolve(f"{address}&{QUICK}")
    return {block.key: block for block in computed(whole_content, page, view) if isinstance(block, Panel)}


def said(address):
    """The text of a page, once it is computed."""
    page, view = resolve(f"{address}&{QUICK}")
    with contextlib.suppress(UserError):
        computed(whole_content, page, view)
    drawing = draw(f"{address}&{QUICK}")
    return json.dumps(json.loads(to_json_plotly([drawing.resets, drawing.content])), ensure_ascii=False)


def csv(address, key):
    file = io.BytesIO()
    computed(export, f"{address}&{QUICK}", key).write_csv(file)
    return pd.read_csv(io.BytesIO(file.getvalue()))


def check_panels(address, keys):
    drawn = panels(address)
    assert set(drawn) >= set(keys.split())
    for key, panel in drawn.items():
        if panel.figure:
            go.Figure(panel.figure)
        table = csv(address, key)
        assert len(table)
        assert set(table["Data"]) == {"simulated"}
    assert not re.search(r"\bnan\b|Something went wrong", said(address), re.IGNORECASE)
