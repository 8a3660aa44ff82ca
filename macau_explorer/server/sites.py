"""Keeping other web sites out: which host names are served, and whose pages may send requests."""

import ipaddress
from urllib.parse import urlsplit

from werkzeug import Request

from macau_explorer.engine import settings

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def is_proxied(request: Request) -> bool:
    # A bare nginx adds no header, but may speak HTTP/1.0, which no browser does.
    return request.environ.get("SERVER_PROTOCOL") != "HTTP/1.1" or any(
        name.lower().startswith(_PROXY_HEADERS) for name, _ in request.headers
    )


def refusal(request: Request, *, local_only: bool) -> str:
    """Why the request is not served, or ""."""
    allowed = {_split(host)[0] for host in settings.allowed_hosts()} - {""}
    host = _split(request.headers.get("Host", ""))[0]
    if local_only and not all(map(is_loopback, [request.remote_addr or "localhost", *request.access_route])):
        return "This server answers only its own machine. Set MACAU_PASSWORD to let others in."
    # A site can point its own name at this server, and so act through the owner's browser. It gets no
    # session cookie that way, so where all sign in any name is safe, unless the operator has listed some.
    checks_names = local_only or bool(allowed)
    if checks_names and not is_loopback(host) and host not in allowed:
        remedy = "Set MACAU_PASSWORD, or add the name to" if local_only else "Add it to"
        return f"This server does not answer to that host name. {remedy} MACAU_ALLOWED_HOSTS."
    if not _is_own(request, allowed):
        return (
            "Requests from other sites are refused. If this is the server's own page, its proxy must pass "
            "the Host header on, or MACAU_ALLOWED_HOSTS must list the name in the address bar."
        )
    return ""


def _is_own(request: Request, allowed: set[str]) -> bool:
    headers = request.headers
    # The browser's own verdict holds behind any proxy, but is sent only over HTTPS and to loopback.
    if site := headers.get("Sec-Fetch-Site"):
        followed_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        return site in ("same-origin", "none") or followed_link
    if "Origin" not in headers:
        return True
    name, port = _split(headers["Origin"])
    own = [_split(headers[header]) for header in ("Host", "X-Forwarded-Host") if header in headers]
    # Proxies often pass the name on without its port, or not at all.
    ports = {own_port for own_name, own_port in own if name and own_name == name}
    if not ports:
        return name in allowed
    return port in ports or None in ports


def _split(address: str) -> tuple[str, int | None]:
    """The name and port of `host:port`, or of a URL."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        return (parts.hostname or "").removesuffix("."), parts.port
    except ValueError:
        return "", None
