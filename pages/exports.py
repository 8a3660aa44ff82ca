"""A view's panel as files: its numbers, its methods, and what is needed to compute it again."""

import hashlib
import importlib.metadata
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd

from macau_explorer.components import naming
from macau_explorer.components.links import link
from macau_explorer.components.page import Panel
from macau_explorer.components.views import Source
from macau_explorer.components.wording import CITATIONS
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import store
from macau_explorer.engine.library import folders
from macau_explorer.engine.tables import csv_blocks
from macau_explorer.pages.router import resolve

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
        digest = hashlib.sha256()
        for block in csv_blocks(self.table):
            file.write(block)
            digest.update(block)
        return self.recipe | {"numbers_sha256": digest.hexdigest()}


def export(address: str, key: str) -> Export:
    """Raises store.Pending if the view's results have yet to be computed."""
    page, view = resolve(address)
    with store.recording() as used:
        panels = {block.key: block for block in page.content(view) if isinstance(block, Panel)}
        if key not in panels:
            raise UserError(
                f"This view has no table called “{key[:60]}”. It has: {', '.join(panels) or 'none'}."
            )
        panel = panels[key]
        table: pd.DataFrame = panel.numbers() if panel.numbers else panel.table
    about = naming.about(panel, view)
    version = importlib.metadata.version("macau-explorer")
    methods = f"{page.methods(view)} Computed with Macau Explorer {version}."
    if view.is_simulated():
        about = {"Data": "simulated"} | about
        methods += " The data are simulated."
    # As categories, since a table can have millions of rows.
    labels = {
        label: pd.Categorical([value]).repeat(len(table))
        for label, value in about.items()
        if label not in table
    }
    return Export(
        name=naming.file_name(page.path, panel, view),
        table=table.assign(**labels),
        methods=f"{methods}\n\n{CITATIONS}",
        recipe={
            "version": version,
            "link": link(page.path, view),
            "panel": key,
            "about": about,
            "parameters": view.model_dump(mode="json"),
            "inputs": {source.name: _input(source) for source in view.sources()},
            "results": [task.dump() for task in used.values()],
            "command": RECOMPUTE,
        },
    )


def _input(source: Source) -> dict[str, Any]:
    folder = library.find(source.name).root / source.name
    files = folders.read_about(folder)["provenance"].get("files") if folder.is_dir() else None
    return {"sha256": source.fingerprint, "files": files}
