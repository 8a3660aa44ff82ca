"""Files into the library and out of it. Whatever changes something is a PUT or a DELETE."""

import io
import tempfile

from flask import Blueprint, Response, request, send_file
from pydantic import BaseModel, ValidationError

from macau_explorer.engine import library, settings
from macau_explorer.engine.errors import UserError, explain
from macau_explorer.engine.importing import exporting, limits, uploads
from macau_explorer.engine.importing.adopting import adopt_target
from macau_explorer.engine.importing.task import ImportTask

blueprint = Blueprint("uploads", __name__)
blueprint.record_once(lambda _: uploads.sweep())
_LARGEST_CONFIRMATION = 2**20


class _Confirmation(BaseModel):
    task: ImportTask
    name: str
    title: str = ""


class _Adoption(BaseModel):
    drug: str
    target: str


class _Pooling(BaseModel):
    datasets: list[str]
    name: str
    title: str = ""


@blueprint.put("/uploads/<upload>/<role>")
def receive(upload: str, role: str) -> Response:
    """The body is the file itself."""
    name, size = request.args.get("name", ""), request.content_length or 0
    request.max_content_length = limits.FILE_BYTES
    limits.check(size, limits.FILE_BYTES, "This file", "bytes")
    uploads.receive(upload, role, name, request.stream, size)
    return Response(status=204)


@blueprint.delete("/uploads/<upload>/<role>")
def remove(upload: str, role: str) -> Response:
    uploads.remove(upload, role)
    return Response(status=204)


@blueprint.delete("/uploads/<upload>")
def discard(upload: str) -> Response:
    uploads.discard(upload)
    return Response(status=204)


@blueprint.put("/library")
def confirm() -> Response:
    request.max_content_length = _LARGEST_CONFIRMATION
    confirmation = _Confirmation.model_validate_json(request.get_data())
    confirmation.task.confirm(confirmation.name, title=confirmation.title)
    return Response(status=204)


@blueprint.put("/library/pools")
def pool() -> Response:
    request.max_content_length = _LARGEST_CONFIRMATION
    asked = _Pooling.model_validate_json(request.get_data())
    library.check_name(library.DATASETS, asked.name)
    library.store_pool(asked.name, library.pool_of(asked.datasets), title=asked.title)
    return Response(status=204)


@blueprint.put("/library/<name>/targets")
def add_target(name: str) -> Response:
    """The reply is the name of the new version."""
    request.max_content_length = _LARGEST_CONFIRMATION
    asked = _Adoption.model_validate_json(request.get_data())
    return Response(adopt_target(name, asked.drug, asked.target), mimetype="text/plain")


@blueprint.delete("/library/<name>")
def delete(name: str) -> Response:
    library.delete(name)
    uploads.sweep()
    return Response(status=204)


@blueprint.put("/library/<name>/redo/<visit>")
def redo(name: str, visit: str) -> Response:
    """The reply is the kind of import. The files themselves never leave the server."""
    return Response(uploads.start_redo(visit, name), mimetype="text/plain")


@blueprint.get("/library/<name>.zip")
def export(name: str) -> Response:
    library.find(name)
    # Closed, and so removed, when the response has been sent.
    packed = tempfile.TemporaryFile(dir=settings.folder("scratch"))  # noqa: SIM115
    exporting.write_archive(name, packed)
    packed.seek(0)
    return send_file(packed, as_attachment=True, download_name=f"{name}.zip")


@blueprint.get("/examples/<role>.csv")
def example(role: str) -> Response:
    name, text = exporting.example(role)
    return send_file(io.BytesIO(text.encode()), as_attachment=True, download_name=name)


@blueprint.errorhandler(UserError)
@blueprint.errorhandler(ValidationError)
def refuse(error: Exception) -> Response:
    return Response(
        explain(error) if isinstance(error, ValidationError) else str(error), 400, mimetype="text/plain"
    )
