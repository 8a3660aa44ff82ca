"""Pinning views, changing a collection, and its report. Whatever changes something is a PUT."""

import io
import re

from flask import Blueprint, Response, request, send_file
from pydantic import BaseModel, Field, ValidationError

from macau_explorer.components.links import link
from macau_explorer.engine.errors import explain
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.library import collections
from macau_explorer.pages import report
from macau_explorer.pages.pins import pin_of

blueprint = Blueprint("collections", __name__)


class _Pinning(BaseModel):
    collection: str
    address: str
    note: collections.Note = ""


class _Editing(BaseModel):
    collection: str
    edit: collections.Edit = Field(discriminator="action")


@blueprint.get("/collections")
def names() -> list[str]:
    return [collection.name for collection in collections.shelf().collections if collection.pins]


@blueprint.put("/collections/pins")
def pin() -> dict[str, str]:
    asked = _Pinning.model_validate_json(request.get_data())
    collection = collections.change(asked.collection, collections.Add(pin=pin_of(asked.address, asked.note)))
    return {"name": collection.name, "link": link("saved", collection=collection.name)}


@blueprint.put("/collections/edits")
def edit() -> Response:
    asked = _Editing.model_validate_json(request.get_data())
    collections.change(asked.collection, asked.edit)
    return Response(status=204)


@blueprint.get("/collections/report")
def export() -> Response:
    name, version = request.args.get("collection", ""), request.args.get("version", type=int)
    text = report.write(name, version=version, server=request.args.get("server", ""))
    return send_file(
        io.BytesIO(text.encode()), as_attachment=True, download_name=re.sub(r"\W+", "-", name) + ".html"
    )


@blueprint.errorhandler(collections.Conflict)
def disagree(conflict: collections.Conflict) -> tuple[dict[str, str], int]:
    return {"message": str(conflict), "note": conflict.note}, 412


@blueprint.errorhandler(Pending)
def defer(_pending: Pending) -> Response:
    return Response("Some of its views have not been computed yet.", 409, mimetype="text/plain")


@blueprint.errorhandler(ValidationError)
def refuse(error: ValidationError) -> Response:
    return Response(explain(error), 400, mimetype="text/plain")
