"""The signed cookie of a browser that has given the password."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress

from itsdangerous import BadSignature, TimestampSigner
from werkzeug import Request, Response

from macau_explorer.engine import settings
from macau_explorer.server import credentials

SECONDS = 30 * 86400


class Sessions:
    def __init__(self, password: bytes) -> None:
        # A new password ends all sessions.
        key = hmac.digest(credentials.signing_key().encode(), password, "sha256")
        self._signer = TimestampSigner(key, digest_method=hashlib.sha256)
        # Browsers send a host's cookies to all its ports, so each instance needs a name of its own.
        self._cookie = f"macau-{hmac.digest(key, bytes(settings.home()), 'sha256').hex()[:12]}"
        self._path = settings.url_prefix()
        self._ended = settings.folder("access") / "ended"

    def current(self, asked: Request) -> str | None:
        """The id of the request's session, if it has one that still holds."""
        try:
            session = self._signer.unsign(asked.cookies.get(self._cookie, ""), max_age=SECONDS).decode()
        except BadSignature:
            return None
        return None if (self._ended / session).exists() else session

    def start(self, asked: Request, answer: Response) -> None:
        answer.set_cookie(
            self._cookie,
            self._signer.sign(secrets.token_hex(16)).decode(),
            max_age=SECONDS,
            path=self._path,
            httponly=True,
            # Not Strict, or a link in an email would ask for the password every time.
            samesite="Lax",
            secure=asked.headers.get("Origin", "").startswith("https:")
            or asked.headers.get("X-Forwarded-Proto") == "https",
        )

    def end(self, asked: Request, answer: Response) -> None:
        """Take the cookie from the browser, and record the end so that a copy of it is refused too."""
        answer.delete_cookie(self._cookie, path=self._path)
        if session := self.current(asked):
            # A full disk must not keep the browser signed in.
            with suppress(OSError):
                self._ended.mkdir(exist_ok=True)
                (self._ended / session).touch()
                for record in self._ended.iterdir():
                    if time.time() - record.stat().st_mtime > SECONDS:
                        record.unlink()
