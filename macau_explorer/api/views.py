"""The functions that give what the pages show. They import the pages when they are called, as that takes a second."""

import functools
import os
from dataclasses import is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

import pandas as pd
from pydantic import BaseModel

from macau_explorer.api.arguments import name_of, with_shared_options
from macau_explorer.api.work import ProgressOption, Work, working
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.jobs import store
from macau_explorer.engine.tasks import parse_task
from macau_explorer.engine.trust.literature import LiteratureTask

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class _Manifest(BaseModel):
    version: str
    link: str
    panel: str
    inputs: dict[str, dict[str, Any]]
    results: list[dict[str, Any]]
    numbers_sha256: str = ""


@with_shared_options
def figure(
    page: str, panel: str | None = None, *, progress: ProgressOption = True, **options: Any
) -> "Figure":
    """A page's Plotly figure, such as `figure("heatmap", dataset="gdsc", tissue="skin", effect="total")`.

    What a page computes by itself is computed, and so is the test if `permutations` is given. For what else
    a page has a button for, call `validate` or `precompute` first.

    page: The page's name in its address, or a whole link that was copied from the app.
    panel: Which of the page's panels. By default, the first that has a figure.
    options: As in the page's links. A screen or samples can also be what `import_screen` or `score` returned.
    """
    from macau_explorer.pages.exports import standalone_figure

    with working(progress) as work:
        return work.read(standalone_figure, _address(work, page, options), panel)


@with_shared_options
def numbers(
    page: str, panel: str | None = None, *, progress: ProgressOption = True, **options: Any
) -> pd.DataFrame:
    """The table that a panel's CSV button gives. `attrs["methods"]` has its paragraph for a paper.

    page, panel, options: As in `figure`. By default, the page's first panel.
    """
    from macau_explorer.pages.exports import export

    with working(progress) as work:
        exported = work.read(export, _address(work, page, options), panel)
        return work.annotated(exported.table, methods=exported.methods)


@with_shared_options
def recompute(
    manifest: str | os.PathLike[str], *, pubmed: bool = False, progress: ProgressOption = True
) -> pd.DataFrame:
    """The numbers of a downloaded bundle, computed again.

    `attrs["matches"]` says whether they are the bundle's, and is None if its manifest has no hash of them.

    manifest: The path of the bundle's manifest.json.
    pubmed: Allow names to be sent to NCBI, if the numbers need publication counts.
    """
    from macau_explorer.pages.addresses import resolve
    from macau_explorer.pages.exports import export

    with working(progress) as work:
        recorded = _Manifest.model_validate_json(Path(manifest).read_bytes())
        for source in resolve(recorded.link)[1].sources():
            if source.name in recorded.inputs and source.fingerprint != recorded.inputs[source.name].get(
                "sha256"
            ):
                raise UserError(f"“{source.name}” here is not the one that the manifest was made from.")
        tasks = [parse_task(result) for result in recorded.results]
        if not pubmed and any(isinstance(task, LiteratureTask) and not store.has(task) for task in tasks):
            raise OptionError(
                "These numbers need PubMed counts, for which target, pathway and tissue names go to NCBI. Allow it",
                Option("pubmed"),
                ".",
            )
        work.compute(tasks)
        # A test that someone has run since would add its columns.
        with store.finding_only(tasks):
            exported = work.read(export, recorded.link, recorded.panel)
        matches = None
        if not recorded.numbers_sha256:
            work.note("This manifest has no hash of its numbers, so they could not be compared.")
        elif matches := exported.numbers_sha256() == recorded.numbers_sha256:
            work.note("The numbers match the bundle's exactly.")
        else:
            work.note(
                f"The numbers differ from the bundle's, which version {recorded.version} made; this is version "
                f"{exported.recipe['version']}. Another release or another kind of processor can be the cause."
            )
        return work.annotated(exported.table, matches=matches)


@with_shared_options
def report(
    collection: str, *, version: int | None = None, server: str = "", progress: ProgressOption = True
) -> str:
    """A collection of saved views as the text of one HTML file, with its figures, numbers and methods.

    collection: Its name, as on the Saved page.
    version: An earlier version of it.
    server: The app's address, such as https://lab.example/macau/, for links back to each view.
    """
    from macau_explorer.pages.report import write

    with working(progress) as work:
        return work.read(functools.partial(write, collection, version=version, server=server))


def serve(*, host: str = "127.0.0.1", port: int = 8050, precompute: bool = True) -> None:
    """Serve the app, until it is interrupted. In a script, call it under `if __name__ == "__main__"`.

    host: The address to listen on.
    port: The port to listen on.
    precompute: Queue the fits of all tissues at the start.
    """
    from macau_explorer.server import serving

    serving.serve(host=host, port=port, precompute=precompute)


def _address(work: Work, page: str, options: dict[str, Any]) -> str:
    """The link that the arguments amount to. A test that they ask for is run."""
    from macau_explorer.components.links import link
    from macau_explorer.components.views import FitView
    from macau_explorer.pages.addresses import resolve

    given = urlsplit(page)
    named: dict[str, Any] = parse_qs(given.query, keep_blank_values=True)
    for name, value in options.items():
        is_data = isinstance(value, pd.DataFrame) or is_dataclass(value)
        named[name] = name_of(value, work) if is_data else value
    # As in `fit`, 0 is no test.
    named["permutations"] = named.get("permutations") or None
    address = link(given.path.rpartition("/")[2], **named)
    view = resolve(address)[1]
    if unknown := options.keys() - type(view).model_fields.keys():
        raise UserError(
            f"This page has no option “{min(unknown)}”. It has: {', '.join(type(view).model_fields)}."
        )
    if named["permutations"] and isinstance(view, FitView):
        work.compute([view.permutation_task()])
    return address
