"""A collection as one HTML file, with its figures, numbers and methods. It needs no server and no network."""

import base64
import importlib.metadata
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import plotly.io
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from macau_explorer.components import naming, static
from macau_explorer.components.choices import check_cohort
from macau_explorer.components.figure_style import styled
from macau_explorer.components.graph import CONFIG
from macau_explorer.components.page import Panel
from macau_explorer.components.simulation_notice import simulation_notice
from macau_explorer.components.views import FitView, View
from macau_explorer.components.wording import CITATIONS
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.jobs.task import Task
from macau_explorer.engine.library import collections
from macau_explorer.engine.library.collections import Pin
from macau_explorer.engine.tables import to_csv
from macau_explorer.pages.addresses import resolve
from macau_explorer.pages.exports import PAPER_WIDTH, labelled_numbers, whole_content
from macau_explorer.pages.pins import caution

_ABOUT_CLICKING = re.compile(r"\s*Click [^.]*\.")
_HERE = Path(__file__).parent
_ROWS_PRINTED, _MOST_ROWS_ATTACHED = 25, 20_000


@dataclass(frozen=True)
class Section:
    """One pin. If its view can no longer be shown, it has only a `problem`."""

    pin: Pin
    problem: str
    view: View = field(default_factory=View)
    path: str = ""
    blocks: Sequence[Any] = ()
    methods: str = ""


def write(name: str, *, version: int | None = None, server: str = "") -> str:
    """Raises store.Pending. `server` is the app's address, for links back to it."""
    collection = collections.read(name)
    version = version or collection.version
    if not 0 < version <= collection.version:
        raise UserError(f"{collection.name} has versions 1 to {collection.version}.")
    if server and not server.startswith(("http://", "https://")):
        raise UserError("The server's address must begin with http:// or https://.")
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True)
    return templates.get_template("report.html").render(
        name=collection.name,
        version=version,
        written=when(datetime.now(UTC)),
        release=importlib.metadata.version("macau-explorer"),
        server=server and f"{server.rstrip('/')}/",
        sections=[
            (section, [_part(section, block) for block in section.blocks])
            for section in sections(collection.versions[version])
        ],
        citations=CITATIONS.splitlines(),
        style=Markup((_HERE.parent / "assets" / "style.css").read_text(encoding="utf-8")),
        plotly=Markup(get_plotlyjs()),
    )


def sections(pins: Sequence[Pin]) -> list[Section]:
    """Raises store.Pending, with what all of them need."""
    made: list[Section] = []
    missing: dict[str, Task] = {}
    for pin in pins:
        try:
            made.append(_section(pin))
        except Pending as pending:
            missing |= {task.id: task for task in pending.tasks}
        except UserError as error:
            made.append(Section(pin, f"This view can no longer be shown. {error}"))
    if missing:
        raise Pending(list(missing.values()))
    return made


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def _section(pin: Pin) -> Section:
    page, view = resolve(pin.link)
    if isinstance(view, FitView):
        check_cohort(view)
    blocks = [simulation_notice() if view.is_simulated() else None, *whole_content(page, view)]
    return Section(
        pin,
        caution(pin),
        view,
        page.path,
        [block for block in blocks if block is not None],
        page.methods(view),
    )


def _part(section: Section, block: Any) -> dict[str, Any]:
    if not isinstance(block, Panel):
        return {"markup": static.markup(block)}
    panel = styled(block, section.view, PAPER_WIDTH)
    numbers = labelled_numbers(block, section.view)
    printed: pd.DataFrame | None = None if panel.table is None else panel.table.head(_ROWS_PRINTED)
    return {
        "panel": panel,
        "note": _ABOUT_CLICKING.sub("", panel.note),
        "figure": panel.figure
        and Markup(
            plotly.io.to_html(panel.figure, CONFIG, include_plotlyjs=False, full_html=False, validate=False)
        ),
        "table": None if printed is None else static.table(printed, panel.probabilities),
        "printed": 0 if printed is None else len(printed),
        "rows": len(numbers),
        "attached": min(len(numbers), _MOST_ROWS_ATTACHED),
        "csv": base64.b64encode(to_csv(numbers.head(_MOST_ROWS_ATTACHED)).encode()).decode(),
        "file": f"{naming.file_name(section.path, block, section.view)}.csv",
        "footer": static.markup(panel.footer),
    }
