"""Waitress's connections, made to say whose they are and to bound their requests' bodies."""

import functools
import socket
from collections.abc import Callable
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask
from werkzeug import Request

from macau_explorer.server import bodies, peers

# The WSGI environment's key for a function that says whether the server's own account has connected.
IS_OWN = "macau.connection_is_own"


def is_own(asked: Request) -> bool:
    """Whether the server's own account sent the request. Under another WSGI server the answer is always no."""
    return IS_OWN in asked.environ and asked.environ[IS_OWN]()


def channel(admits: Callable[[Request], bool]) -> type[HTTPChannel]:
    """A waitress connection that stores a large body only if `admits` accepts its request."""

    class Channel(HTTPChannel):
        task_class = _Task

        def __init__(self, server: Any, connection: socket.socket, *others: Any, **options: Any) -> None:
            # Looked up once for a connection, and only if it matters.
            self.environ = {IS_OWN: functools.cache(functools.partial(peers.is_own, connection))}
            super().__init__(server, connection, *others, **options)

        def parser_class(self, adjustments: Any) -> HTTPRequestParser:
            return bodies.Parser(adjustments, admits, self.environ)

    return Channel


class _Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        environ = super().get_environment()
        environ.update(self.channel.environ)
        return environ
