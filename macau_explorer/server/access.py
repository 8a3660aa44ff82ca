"""Who is served. One check stands before every route, so a new route is covered from the start."""

import hmac
from pathlib import Path
from urllib.parse import quote

from flask import Flask, current_app, make_response, redirect, render_template_string, request
from werkzeug import Request, Response

from macau_explorer.components.frame import PRODUCT
from macau_explorer.engine import settings
from macau_explorer.server import connections, credentials, sites
from macau_explorer.server.attempts import Attempts
from macau_explorer.server.sessions import Sessions

# The choice that the app's “Light / dark” button stores.
THEME_SCRIPT = (
    "const chosen = localStorage.getItem('mantine-color-scheme-value');"
    "const dark = chosen === 'dark' || (chosen !== 'light' && matchMedia('(prefers-color-scheme: dark)').matches);"
    "document.documentElement.dataset.mantineColorScheme = dark ? 'dark' : 'light';"
)
_LOGIN_PAGE = Path(__file__).with_name("login.html").read_text(encoding="utf-8")
_PUBLIC = ("login", "assets/style.css", "assets/logo.svg")
_LARGEST_LOGIN_BYTES = 16 * 2**10
_URL_PUNCTUATION = "/?&=%:,+;@!$'()*"


def can_sign_out() -> bool:
    """Whether the current request was admitted by its session cookie."""
    return current_app.extensions["gate"].signed_in(request)


class Gate:
    def __init__(self, password: str) -> None:
        """With no `password`, the server's own account needs none, and the others a generated one."""
        # Listing host names says that a proxy is there, and it may run under the server's account.
        self._local_only = not password and not settings.allowed_hosts()
        self._password = _bytes(password or credentials.generated_password()[0])
        self._prefix = settings.url_prefix()
        self._attempts = Attempts()
        self._sessions = Sessions(self._password)

    def guard(self, server: Flask) -> None:
        server.extensions["gate"] = self
        # Ahead of the hooks that Dash has registered.
        server.before_request_funcs.setdefault(None, []).insert(0, self._check)
        server.add_url_rule(f"{self._prefix}login", "login", self._login, methods=["GET", "POST"])
        server.add_url_rule(
            f"{self._prefix}logout", "logout", self._logout, methods=["POST"], provide_automatic_options=False
        )

    def admits(self, asked: Request) -> bool:
        return not sites.refusal(asked, local_only=self._local_only) and self._knows(asked)

    def signed_in(self, asked: Request) -> bool:
        return self._sessions.current(asked) is not None

    def _knows(self, asked: Request) -> bool:
        return self.signed_in(asked) or (
            self._local_only and not sites.is_proxied(asked) and connections.is_own(asked)
        )

    def _check(self) -> Response | None:
        if request.endpoint == "health":
            return None
        if refusal := sites.refusal(request, local_only=self._local_only):
            return Response(refusal, 403, mimetype="text/plain")
        public = request.endpoint == "logout" or request.path in (self._prefix + path for path in _PUBLIC)
        if public or self._knows(request):
            return None
        path = request.path[len(self._prefix) :] if request.path.startswith(self._prefix) else ""
        if request.method not in ("GET", "HEAD") or path.startswith(("_", "assets/")):
            return Response("You are not signed in. Reload the page to sign in.", 401, mimetype="text/plain")
        view = quote(path)
        if request.query_string:
            view += f"?{quote(request.query_string, _URL_PUNCTUATION)}"
        return redirect(f"{self._prefix}login" + (f"?next={quote(view, '')}" if view else ""))

    def _login(self) -> Response:
        # Always below the prefix, and quoted, since browsers read "/\host" and "/<tab>/host" as "//host".
        onward = redirect(
            self._prefix + quote(request.args.get("next", "").lstrip("/"), _URL_PUNCTUATION), 303
        )
        if request.method != "POST":
            return onward if self._knows(request) else self._form()
        request.max_content_length = _LARGEST_LOGIN_BYTES
        correct = hmac.compare_digest(_bytes(request.form.get("password", "").strip()), self._password)
        # The last address is the one that the nearest proxy added.
        client = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()[:64]
        if wait := self._attempts.wait_after(correct=correct, peer=request.remote_addr or "", client=client):
            refused = self._form(f"Too many wrong passwords. Try again in {wait} seconds.", 429)
            refused.headers["Retry-After"] = str(wait)
            return refused
        if not correct:
            return self._form("That is not the password.", 401)
        self._sessions.start(request, onward)
        return onward

    def _logout(self) -> Response:
        onward = redirect(f"{self._prefix}login", 303)
        self._sessions.end(request, onward)
        return onward

    def _form(self, problem: str = "", status: int = 200) -> Response:
        page = render_template_string(
            _LOGIN_PAGE, product=PRODUCT, prefix=self._prefix, problem=problem, theme_script=THEME_SCRIPT
        )
        return make_response(page, status)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
