"""A sortable table."""

import hashlib
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import decimals, note
from macau_explorer.components.page import Panel

ROWS_SHOWN = 500
_ROWS_IN_SIGHT = 17
_SCROLLING_HEIGHT, _PROSE_HEIGHT = 500, 620
_PROSE = {
    "cellRenderer": "Text",
    "cellClass": "prose",
    "wrapText": True,
    "autoHeight": True,
    "tooltipField": None,
}


def grid(key: str, panel: Panel, table: pd.DataFrame) -> Component:
    shown, total, links = table.head(ROWS_SHOWN), panel.rows or len(table), panel.links
    cells: dict[str, list[Any]] = {}
    columns = []
    for position, (header, values) in enumerate(shown.items()):
        # Fields are numbered because AG Grid reads a dot in a field's name as nesting.
        field = f"c{position}"
        cells[field] = values.astype(object).where(values.notna(), None).tolist()
        columns.append(_column(field, str(header), values, is_probability=header in panel.probabilities))
        if header in panel.prose:
            share = panel.prose[str(header)]
            columns[-1] |= _PROSE | {"flex": share, "minWidth": max(4 * share, 120)}
        if header in panel.tones:
            columns[-1] |= {
                "cellRenderer": "Badge",
                "cellRendererParams": {"tones": panel.tones[str(header)]},
            }
            columns[-1] |= {"minWidth": 7 * int(values.str.len().max()) + 44, "flex": 1}
        if header in links:
            columns[-1]["cellRenderer"] = "Text"
            cells[f"{field}link"] = list(map(links[str(header)], shown.to_dict("records")))
    height = panel.height or (_PROSE_HEIGHT if panel.prose else _SCROLLING_HEIGHT)
    in_sight = _ROWS_IN_SIGHT // 2 if panel.prose else _ROWS_IN_SIGHT
    scrolls = len(shown) > (panel.height // (50 if panel.prose else 32) if panel.height else in_sight)
    drawn = dag.AgGrid(
        # A grid keeps its sort, its layout and even its rows when it is given others, so it is replaced.
        id={"grid": key, "content": hashlib.sha256(repr((columns, cells)).encode()).hexdigest()[:16]},
        rowData=[dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)],
        columnDefs=columns,
        defaultColDef={"wrapHeaderText": True, "autoHeaderHeight": True, "cellDataType": False},
        dashGridOptions={
            "domLayout": "normal" if scrolls else "autoHeight",
            "rowHeight": 32,
            "headerHeight": 36,
            "enableCellTextSelection": True,
            "ensureDomOrder": True,
            "animateRows": False,
            # Otherwise a grid below the window has no cells for a screen reader.
            "suppressContentVisibilityAuto": True,
            "tooltipShowMode": "whenTruncated",
            "tooltipShowDelay": 300,
        },
        style={"height": height if scrolls else "auto"},
    )
    cut = f"The first {len(shown):,} of {total:,} rows. The CSV has them all."
    return html.Div([drawn, note(cut) if total > len(shown) else None], className="grid")


def _column(field: str, header: str, values: pd.Series, *, is_probability: bool) -> dict[str, Any]:
    column = {"field": field, "headerName": header}
    longest_word = max(map(len, header.split()), default=0)
    if not pd.api.types.is_numeric_dtype(values):
        longest = max(longest_word, *map(len, map(str, values)), 0)
        return column | {
            "minWidth": min(7 * longest + 36, 130),
            "flex": min(longest + 4, 36),
            "tooltipField": field,
        }
    column_of_numbers = {
        "type": "rightAligned",
        "minWidth": max(8 * longest_word + 26, 72),
        "flex": min(max(len(header), 8), 16),
    }
    if not pd.api.types.is_float_dtype(values):
        return column | column_of_numbers
    formatter = (
        "probability(params.value)"
        if is_probability
        else f"fixed(params.value, {decimals(values.abs().max())})"
    )
    return column | column_of_numbers | {"valueFormatter": {"function": formatter}}
