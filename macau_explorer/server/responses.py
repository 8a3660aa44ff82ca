"""What every answer carries: the browser's security policy, how long to cache it, and compression."""

import base64
import functools
import gzip
import hashlib
from collections.abc import Sequence

from flask import Flask, Response, request

from macau_explorer.engine import settings

_YEAR_SECONDS = 365 * 86400
_SMALLEST_COMPRESSED_BYTES = 2048
_TEXT = ("application/json", "application/javascript", "text/javascript")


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
        if response.mimetype in _TEXT and not response.direct_passthrough:
            _compress(response, lasting=bundle)
        return response


def _compress(response: Response, *, lasting: bool) -> None:
    response.vary.add("Accept-Encoding")
    content = response.get_data()
    if request.accept_encodings["gzip"] and len(content) >= _SMALLEST_COMPRESSED_BYTES:
        response.set_data(_compressed_once(content) if lasting else gzip.compress(content, 1))
        response.content_encoding = "gzip"


@functools.lru_cache(maxsize=64)
def _compressed_once(content: bytes) -> bytes:
    return gzip.compress(content, 6)
