"""A stand-in on loopback for NCBI's esearch, with its documented replies."""

import json
import re
import threading
import time
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

# What can go wrong beside an HTTP status: no reply, half of one, and an error under status 200.
DROPPED, CUT_SHORT, BACKEND_FAILED = "dropped", "cut short", "backend failed"
_FAILURE = "Search Backend failed: An error occurred while processing request. Status: 500."


def count_for(term):
    return zlib.crc32(term.encode()) % 50


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.asked.append((time.monotonic(), self.path, form))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == DROPPED:
            return
        result = {"count": str(count_for(form["term"])), "retmax": "0", "retstart": "0", "idlist": []}
        # PubMed leaves out the words that it does not know, and counts what matches the rest.
        if unknown := re.findall(r"Unheardof\w*", form["term"]):
            result |= {"count": "999", "errorlist": {"phrasesnotfound": unknown, "fieldsnotfound": []}}
        header = {"type": "esearch", "version": "0.3"}
        replies = {
            400: {"error": "API key invalid", "api-key": form.get("api_key"), "type": "invalid"},
            429: {"error": "API rate limit exceeded", "count": "11"},
            BACKEND_FAILED: {"header": header, "esearchresult": {"ERROR": _FAILURE}},
        }
        body = json.dumps(replies.get(status, {"header": header, "esearchresult": result})).encode()
        self.send_response(200 if status in (CUT_SHORT, BACKEND_FAILED) else status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:20] if status == CUT_SHORT else body)

    def log_message(self, *_):
        pass


@contextmanager
def mock_pubmed():
    """`asked` lists the requests; `statuses`, or the faults above, are answered first, in order."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.asked, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
