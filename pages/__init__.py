"""One module a page. Each has a PAGE, and is listed here and in components/navigation.py."""

import importlib
from typing import Any

from macau_explorer.components.page import Page

_MODULES = (
    "findings",
    "evidence",
    "search",
    "drug",
    "target",
    "feature",
    "line",
    "lines",
    "heatmap",
    "scatter",
    "tissues",
    "predictions",
    "validation",
    "compare",
    "literature",
    "combinations",
    "predicted_pairs",
    "synergy",
    "stratify",
    "enrichment",
    "screen",
    "data",
    "curves",
    "saved",
    "jobs",
)
PAGES: dict[str, Page[Any]] = {
    page.path: page for page in (importlib.import_module(f"{__name__}.{name}").PAGE for name in _MODULES)
}
