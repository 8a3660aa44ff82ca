"""Bounds on what a request may send.

Waitress receives a whole body before the app sees the request, so that slow clients hold no thread.
Here it stores only the bodies that the app may read, and leaves the app to answer for the others.
"""

from collections.abc import Callable
from typing import Any

from flask import Flask, request
from waitress.buffers import OverflowableBuffer
from waitress.parser import HTTPRequestParser
from werkzeug import Request, Response
from werkzeug.exceptions import RequestEntityTooLarge

from macau_explorer.engine import files

# Above what any route accepts, so that the route's own refusal is the one that people see.
LARGEST_BYTES = 64 * 2**30
# A route that takes files raises `request.max_content_length` for itself.
_DEFAULT_BYTES = 4 * 2**20
_ANYONES_BYTES = 64 * 2**10
_NO_ROOM = "X_MACAU_NO_ROOM"


def bound(server: Flask) -> None:
    server.config["MAX_CONTENT_LENGTH"] = _DEFAULT_BYTES

    @server.before_request
    def check() -> Response | None:
        if f"HTTP_{_NO_ROOM}" in request.environ:
            return Response(files.DISK_FULL, 507, mimetype="text/plain")
        # Dash would unpack it to many times the limit.
        if request.content_encoding:
            return Response("Compressed requests are not accepted.", 415, mimetype="text/plain")
        return None

    @server.errorhandler(RequestEntityTooLarge)
    def refuse(_error: RequestEntityTooLarge) -> Response:
        return Response("This request is larger than the server accepts.", 413, mimetype="text/plain")


class Parser(HTTPRequestParser):
    """Stores a large body only if `admits` accepts its headers, with the connection's own `environ`."""

    def __init__(self, adjustments: Any, admits: Callable[[Request], bool], environ: dict[str, Any]) -> None:
        super().__init__(adjustments)
        self._admits, self._environ = admits, environ

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self)

    def admitted(self) -> bool:
        headers = {f"HTTP_{name}": value for name, value in self.headers.items()}
        first_line = {"REQUEST_METHOD": self.command, "SERVER_PROTOCOL": f"HTTP/{self.version}"}
        return self._admits(Request(headers | first_line | self._environ))


class _Body(OverflowableBuffer):
    """Goes on counting after it has stopped storing, so that the request ends and gets its answer."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser.adj.inbuf_overflow)
        self._parser = parser
        self._received = 0
        self._storing = True

    def __len__(self) -> int:
        return self._received

    def append(self, chunk: bytes) -> None:
        before, self._received = self._received, self._received + len(chunk)
        if before <= _ANYONES_BYTES < self._received:
            self._storing = self._parser.admitted()
        if self._storing and not self._store(chunk):
            self._storing = False
            self._parser.headers[_NO_ROOM] = "1"

    def _store(self, chunk: bytes) -> bool:
        to_come = max(self._parser.content_length - self._received, 0) + len(chunk)
        try:
            if self._received >= self.overflow and not files.has_room(to_come):
                return False
            super().append(chunk)
        except OSError:
            return False
        return True
