"""A panel's numbers as CSV, or everything about it as one archive."""

import json
import zipfile
from collections.abc import Callable
from tempfile import SpooledTemporaryFile
from typing import IO

from flask import Blueprint, Response, request, send_file

from macau_explorer.engine import files
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.pages.exports import Export, export

blueprint = Blueprint("downloads", __name__)
_LARGEST_FIGURES = 64 * 2**20
# Larger downloads wait on disk.
_LARGEST_IN_MEMORY = 16 * 2**20


@blueprint.get("/download/<page>/<key>.csv")
def numbers(page: str, key: str) -> Response:
    exported = _export(page, key)
    return _attachment(exported.write_csv, f"{exported.name}.csv")


@blueprint.post("/download/<page>/<key>.zip")
def bundle(page: str, key: str) -> Response:
    """The browser draws the figure, if there is one, and sends it along."""
    request.max_content_length = _LARGEST_FIGURES
    exported = _export(page, key)

    def pack(file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for kind in {"svg", "png"} & set(request.files):
                archive.writestr(f"figure.{kind}", request.files[kind].read())
            with archive.open("numbers.csv", "w", force_zip64=True) as csv:
                manifest = exported.write_csv(csv)
            archive.writestr("methods.txt", exported.methods)
            archive.writestr("manifest.json", json.dumps(manifest, indent=2))

    return _attachment(pack, f"{exported.name}.zip")


@blueprint.errorhandler(Pending)
def defer(_pending: Pending) -> Response:
    return Response("This view has not been computed yet. Open its page first.", 409, mimetype="text/plain")


def _export(page: str, key: str) -> Export:
    return export(f"{page}?{request.query_string.decode(errors='replace')}", key)


def _attachment(write: Callable[[IO[bytes]], object], name: str) -> Response:
    # Closed, and so removed, when the response has been sent.
    file = SpooledTemporaryFile(_LARGEST_IN_MEMORY)  # noqa: SIM115
    with files.explaining_full_disk():
        write(file)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=name)
