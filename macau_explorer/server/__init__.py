"""The Flask routes beside Dash's own, and the server that runs them."""

from collections.abc import Sequence

from flask import Flask, Response, request

from macau_explorer.engine import settings
from macau_explorer.engine.errors import UserError
from macau_explorer.pages.search import suggestions
from macau_explorer.server import (
    access,
    bodies,
    bundles,
    collections,
    credentials,
    downloads,
    responses,
    uploads,
)


def add_routes(server: Flask) -> None:
    prefix = settings.url_prefix()
    server.register_blueprint(downloads.blueprint, url_prefix=prefix)
    server.register_blueprint(collections.blueprint, url_prefix=prefix)
    server.register_blueprint(uploads.blueprint, url_prefix=prefix)
    server.add_url_rule(
        (f"{prefix}suggestions"),
        "suggestions",
        lambda: suggestions(request.query_string.decode(errors="replace")),
    )
    server.add_url_rule(f"{prefix}health", "health", lambda: {"status": "ok"})
    bundles.announce(server)


def protect(server: Flask, *, script_hashes: Sequence[str]) -> None:
    """Put every route, present or future, behind the access check and the limits."""
    # Dash signs its background callbacks with it, so that open tabs outlive a restart.
    server.secret_key = credentials.signing_key()
    access.Gate(settings.password()).guard(server)
    bodies.bound(server)
    responses.finish_all(server, script_hashes=[*script_hashes, responses.script_hash(access.THEME_SCRIPT)])
    server.register_error_handler(UserError, lambda error: Response(str(error), 400, mimetype="text/plain"))
