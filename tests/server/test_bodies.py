"""What waitress keeps of a request before the app sees it."""

from types import SimpleNamespace

import pytest
from waitress.adjustments import Adjustments

from macau_explorer.engine import files
from macau_explorer.server import bodies

PIECE, PIECES = b"x" * 2**16, 32


def receive(*, chunked=False, cookie="good"):
    parser = bodies.Parser(Adjustments(), lambda request: request.cookies.get("session") == "good", {})
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(PIECE) * PIECES}"
    parser.received(f"PUT / HTTP/1.1\r\nCookie: session={cookie}\r\n{framing}\r\n\r\n".encode())
    for piece in [b"10000\r\n" + PIECE + b"\r\n"] * PIECES + [b"0\r\n\r\n"] if chunked else [PIECE] * PIECES:
        parser.received(piece)
    assert (parser.completed, parser.error) == (True, None)
    assert int(parser.headers["CONTENT_LENGTH"]) == len(PIECE) * PIECES
    with parser.get_body_stream() as stream:
        return SimpleNamespace(kept=len(stream.read()), headers=parser.headers)


@pytest.mark.parametrize("chunked", [False, True])
def test_only_an_admitted_body_is_kept(chunked, home):
    home.mkdir()
    assert receive(chunked=chunked).kept == len(PIECE) * PIECES
    assert receive(chunked=chunked, cookie="bad").kept <= len(PIECE)


def test_a_body_that_would_fill_the_disk_never_reaches_it(monkeypatch):
    monkeypatch.setattr(files, "has_room", lambda size: size < 2**20)
    received = receive()
    assert received.kept < Adjustments.inbuf_overflow
    assert "X_MACAU_NO_ROOM" in received.headers
