"""A view's panel as files: its numbers, its methods, and what is needed to compute it again."""

import functools
import hashlib
import importlib.metadata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd
import plotly.graph_objects as go

from macau_explorer.components import naming
from macau_explorer.components.figure_style import styled
from macau_explorer.components.graph import titled
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.views import Source, View
from macau_explorer.components.wording import CITATIONS
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import store
from macau_explorer.engine.tables import csv_blocks
from macau_explorer.pages.addresses import resolve

# The width in pixels that a figure is fitted to outside the app.
PAPER_WIDTH = 1000
RECOMPUTE = "macau-explorer recompute manifest.json --out numbers.csv"


@dataclass(frozen=True)
class Export:
    """`recipe` is the manifest, but for the hash of the numbers, which is known once they are written."""

    name: str
    table: pd.DataFrame
    methods: str
    recipe: dict[str, Any]

    def write_csv(self, file: IO[bytes]) -> dict[str, Any]:
        """Write the numbers, and return their manifest."""
        return self.recipe | {"numbers_sha256": self.numbers_sha256(file.write)}

    def numbers_sha256(self, write: Callable[[bytes], object] = lambda _: None) -> str:
        """The hash of the CSV, whose parts are passed to `write` on the way."""
        digest = hashlib.sha256()
        for block in csv_blocks(self.table):
            write(block)
            digest.update(block)
        return digest.hexdigest()


def export(address: str, key: str | None) -> Export:
    """Raises store.Pending if the view's results have yet to be computed."""
    page, view = resolve(address)
    with store.recording() as used:
        panel = _chosen(page, view, key)
        table = labelled_numbers(panel, view)
    version = importlib.metadata.version("macau-explorer")
    methods = f"{page.methods(view)} Computed with Macau Explorer {version}."
    if view.is_simulated():
        methods += " The data are simulated."
    return Export(
        name=naming.file_name(page.path, panel, view),
        table=table,
        methods=f"{methods}\n\n{CITATIONS}",
        recipe={
            "version": version,
            "link": link(page.path, view),
            "panel": panel.key,
            "about": _about(panel, view),
            "parameters": view.model_dump(mode="json"),
            "inputs": {source.name: _input(source) for source in view.sources()},
            "results": [task.dump() for task in used.values()],
            "command": RECOMPUTE,
        },
    )


def labelled_numbers(panel: Panel, view: View) -> pd.DataFrame:
    """With what they are about in the last columns."""
    table: pd.DataFrame = panel.numbers() if panel.numbers else panel.table
    # As categories, since a table can have millions of rows.
    labels = {
        label: pd.Categorical([value]).repeat(len(table))
        for label, value in _about(panel, view).items()
        if label not in table
    }
    return table.assign(**labels)


def standalone_figure(address: str, key: str | None) -> go.Figure:
    """Raises store.Pending if the view's results have yet to be computed."""
    page, view = resolve(address)
    panel = _chosen(page, view, key, with_figure=True)
    panel = styled(panel, view, PAPER_WIDTH)
    assert panel.figure is not None
    return titled(panel.figure, panel.title, naming.caption(panel, view))


def whole_content(page: Page[Any], view: View) -> Sequence[Block]:
    """With no progress bar in place of a panel. Raises store.Pending."""
    page.awaited(view)
    return page.content(view)


def _chosen(page: Page[Any], view: View, key: str | None, *, with_figure: bool = False) -> Panel:
    """With no key, the first. One that is ready does not wait for the rest of its page."""
    for blocks in (page.content, functools.partial(whole_content, page)):
        panels = [
            block for block in blocks(view) if isinstance(block, Panel) and (block.figure or not with_figure)
        ]
        for panel in panels:
            if key in (panel.key, None):
                return panel
    if key is None:
        raise UserError(
            "This view has nothing to give yet. Its page says which choice or which run it needs."
        )
    known = ", ".join(panel.key for panel in panels) or "none"
    raise UserError(f"This view has no panel called “{key[:60]}”. It has: {known}.")


def _about(panel: Panel, view: View) -> dict[str, str]:
    return ({"Data": "simulated"} if view.is_simulated() else {}) | naming.about(panel, view)


def _input(source: Source) -> dict[str, Any]:
    return {"sha256": source.fingerprint, "files": library.files_of(source)}
