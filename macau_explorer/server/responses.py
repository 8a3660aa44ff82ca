"""What every answer carries: the browser's security policy, how long to cache it, and compression."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from dash.fingerprint import check_fingerprint
from flask import Flask, Response, request
from flask_compress import Compress, DictCache

from macau_explorer.engine import settings

_YEAR_SECONDS = 365 * 86400


def script_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def finish_all(server: Flask, *, script_hashes: Sequence[str]) -> None:
    policy = [
        "default-src 'self'",
        f"script-src 'self' {' '.join(script_hashes)}",
        # Plotly, Mantine and AG Grid write their styles into the page.
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "font-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        # Merely opening a view queues its jobs.
        "frame-ancestors 'none'",
    ]
    headers = {
        "Content-Security-Policy": "; ".join(policy),
        "Cross-Origin-Resource-Policy": "same-origin",
        # Addresses name a lab's data sets and targets.
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "DENY",
    }
    prefix = settings.url_prefix()
    answers = _compressor(COMPRESS_LEVEL=1)
    # Bundles are large and never change, so each is compressed once, whatever version its address names.
    bundles = _compressor(
        COMPRESS_LEVEL=6,
        COMPRESS_CACHE_BACKEND=DictCache,
        COMPRESS_CACHE_KEY=lambda asked: check_fingerprint(asked.path)[0],
    )

    @server.after_request
    def finish(response: Response) -> Response:
        response.headers.update(headers)
        sound = response.status_code in (200, 304)
        bundle = sound and request.path.startswith(f"{prefix}_dash-component-suites/")
        asset = sound and request.path.startswith(f"{prefix}assets/")
        # Dash puts a file's version into its address: in the name of most bundles, and as ?m= for assets.
        if (bundle and response.cache_control.max_age) or (asset and "m" in request.args):
            response.headers["Cache-Control"] = f"private, max-age={_YEAR_SECONDS}, immutable"
        else:
            response.headers["Cache-Control"] = "private, no-cache" if bundle or asset else "no-store"
        return (bundles if bundle else answers).after_request(response)


def _compressor(**options: Any) -> Compress:
    """Flask-Compress has one level and one cache for an app, so each compressor gets an app for its settings."""
    holder = Flask(__name__)
    holder.config.update(
        COMPRESS_ALGORITHM="gzip",
        COMPRESS_MIMETYPES=["application/json", "application/javascript", "text/javascript"],
        COMPRESS_MIN_SIZE=2048,
        # Downloads go out as they are read.
        COMPRESS_STREAMS=False,
        **options,
    )
    return Compress(holder)
