"""Running the app: the WSGI server, the job supervisor, and the work of a first start."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
from typing import Any

import waitress
from flask import Flask
from threadpoolctl import threadpool_limits

from macau_explorer.app import create_app
from macau_explorer.components.background import start_fork_server
from macau_explorer.engine import library, settings
from macau_explorer.engine.data import atlas
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import supervisor
from macau_explorer.server import bodies, connections, credentials, sites
from macau_explorer.server.first_start import prepare

_DOWNLOAD_PATIENCE_SECONDS = 6
_log = logging.getLogger("macau")


def serve(*, host: str, port: int, precompute: bool) -> None:
    logging.basicConfig(format="%(message)s")
    _log.setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # A wrong value is refused now, rather than by every job.
    settings.workers()
    start_fork_server()
    # Uploads wait in temporary files, and /tmp may be small.
    tempfile.tempdir = str(settings.folder("buffers"))
    os.environ["MACAU_PASSWORD"] = password_for(host)
    application = create_app().server
    server = _listen(application, host, port)
    # Requests multiply small matrices, for which more threads only spin against the jobs.
    threadpool_limits(1)
    # Otherwise each full collection walks all that was imported, and holds every request for 0.1 s.
    gc.freeze()
    with supervisor.running("macau_explorer.engine.worker_main"):
        fetched = threading.Event()
        threading.Thread(target=prepare, args=[application, precompute, fetched], daemon=True).start()
        if library.recommended_dataset() != atlas.NAME:
            # So that the first page shows the atlas. On a slow link the app opens on what it has meanwhile.
            fetched.wait(_DOWNLOAD_PATIENCE_SECONDS)
        _log.info(
            "Macau Explorer is at http://%s:%s%s",
            f"[{host}]" if ":" in host else host,
            port,
            settings.url_prefix(),
        )
        server.run()


def password_for(host: str) -> str:
    """The password that everyone must give. On loopback it is "", which spares the server's own account."""
    if settings.password():
        return settings.password()
    password, new = credentials.generated_password()
    local = _stays_on_this_machine(host)
    if local:
        # It is not printed, since those accounts may be able to read the log.
        _log.info("Other accounts on this machine need a password to open this server.")
    elif new:
        _log.info("Other machines can reach this server, so it has been given a password: %s", password)
    _log.info(
        "The password is kept in %s. To change it, delete that file or set MACAU_PASSWORD, and restart.",
        credentials.password_file(),
    )
    return "" if local else password


def _stays_on_this_machine(host: str) -> bool:
    try:
        return all(sites.is_loopback(str(found[4][0])) for found in socket.getaddrinfo(host, None))
    except (OSError, ValueError):
        return False


def _listen(application: Flask, host: str, port: int) -> Any:
    listeners: dict[int, Any] = {}
    try:
        server = waitress.create_server(
            application,
            map=listeners,
            host=host,
            port=port,
            ident=None,
            threads=8,
            # A browser keeps up to six open, and the default of 100 would turn the 17th person away.
            connection_limit=500,
            asyncore_use_poll=True,
            recv_bytes=2**16,
            max_request_body_size=bodies.LARGEST_BYTES,
            # Answers stay in memory, so that pages load on a full disk.
            outbuf_overflow=2**30,
            # They are read where a forged one does no harm: see sites.py and attempts.py.
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from error
    for listener in listeners.values():
        listener.channel_class = connections.channel(application.extensions["gate"].admits)
    return server
