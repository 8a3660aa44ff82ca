"""Getting the scripts to a new browser early."""

import re

from flask import Flask, Response, request

from macau_explorer.engine import settings

# Dash asks for these only once a page that needs them has arrived.
_PLOTLY = "_dash-component-suites/plotly/package_data/plotly.min.js"
_GRID = "_dash-component-suites/dash_ag_grid/async-community.js"
_START_PAGES = ("", "findings")


def announce(server: Flask) -> None:
    """Let a browser fetch and parse the largest script of its first page while it runs the others."""
    prefix = settings.url_prefix()

    @server.after_request
    def preload(response: Response) -> Response:
        if response.mimetype == "text/html" and request.endpoint in (prefix, f"{prefix}<path:path>"):
            # The start page has a table and no figure.
            script = _GRID if request.path.removeprefix(prefix) in _START_PAGES else _PLOTLY
            response.headers["Link"] = f"<{prefix}{script}>; rel=preload; as=script; fetchpriority=low"
        return response


def compress_ahead(server: Flask) -> None:
    """Each bundle is compressed when it is first asked for, and the first visitor should not wait for that."""
    prefix = settings.url_prefix()

    def answer(path: str) -> Response:
        # Straight to the view, as no browser is asking.
        with server.test_request_context(path, headers={"Accept-Encoding": "gzip"}):
            return server.process_response(server.make_response(server.dispatch_request()))

    linked = re.findall(r'src="([^"]*_dash-component-suites/[^"]*)"', answer(prefix).get_data(as_text=True))
    for path in (*linked, prefix + _GRID, prefix + _PLOTLY):
        answer(path)
