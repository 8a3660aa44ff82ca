"""The command that computes a downloaded view again."""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from macau_explorer.cli import common
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.tasks import parse_task


class _Manifest(BaseModel):
    version: str
    link: str
    panel: str
    inputs: dict[str, dict[str, Any]]
    results: list[dict[str, Any]]
    numbers_sha256: str = ""


def recompute(
    manifest: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="The manifest.json of a bundle.")
    ],
    out: common.Out,
    pubmed: Annotated[
        bool, typer.Option("--pubmed", help="Allow names to be sent to NCBI for publication counts.")
    ] = False,
) -> None:
    """Compute the numbers of a downloaded bundle again, and say whether they are the same."""
    from macau_explorer.engine.jobs import store
    from macau_explorer.engine.trust.literature import LiteratureTask
    from macau_explorer.pages.exports import export
    from macau_explorer.pages.router import resolve

    recorded = _Manifest.model_validate_json(manifest.read_bytes())
    for source in resolve(recorded.link)[1].sources():
        if source.name in recorded.inputs and source.fingerprint != recorded.inputs[source.name].get(
            "sha256"
        ):
            raise UserError(f"“{source.name}” here is not the one that the manifest was made from.")
    tasks = [parse_task(result) for result in recorded.results]
    if not pubmed and any(isinstance(task, LiteratureTask) and not store.has(task) for task in tasks):
        raise UserError(
            "These numbers need PubMed counts, for which target, pathway and tissue names go to NCBI. "
            "Add --pubmed to allow it."
        )
    common.compute(tasks)
    exported = export(recorded.link, recorded.panel)
    with common.output(out) as file:
        written = exported.write_csv(file)
    if not recorded.numbers_sha256:
        common.report("This manifest has no hash of its numbers, so they could not be compared.")
    elif written["numbers_sha256"] == recorded.numbers_sha256:
        common.report("The numbers match the bundle's exactly.")
    else:
        raise UserError(
            f"The numbers differ from the bundle's, which version {recorded.version} made; this is version "
            f"{written['version']}. Another release or another kind of processor can be the cause."
        )
