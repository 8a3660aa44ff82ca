"""Counting publications through NCBI's E-utilities, within NCBI's limits."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError
from urllib3.util import Retry

from macau_explorer.engine import settings
from macau_explorer.engine.errors import UserError

# What a publication must be about: all of the concepts, each by any of its names.
Concepts = Sequence[Sequence[str]]

_TIMEOUT_SECONDS = (5, 30)
_BUSY = (429, 500, 502, 503, 504)
_KEPT = "The counts so far are kept"


class _PatientRetry(Retry):
    def get_backoff_time(self) -> float:
        # urllib3 makes its first retry at once, which would break NCBI's limit.
        return max(super().get_backoff_time(), self.backoff_factor)


_RETRY = _PatientRetry(
    total=5,
    # A server that is offline should say so soon.
    connect=2,
    allowed_methods=["POST"],
    status_forcelist=_BUSY,
    raise_on_status=False,
    backoff_factor=1,
    retry_after_max=60,
)


def query(*concepts: Iterable[str]) -> str:
    """The concepts in PubMed's syntax. Names lose what PubMed would read as operators."""
    return " AND ".join(f"({' OR '.join(map(_plain, names))})" for names in concepts)


def search_url(term: str) -> str:
    return f"https://pubmed.ncbi.nlm.nih.gov/?term={quote(term)}"


def requests_per_second() -> int:
    return 10 if settings.ncbi_api_key() else 3


def connect() -> requests.Session:
    session = requests.Session()
    session.mount(settings.eutils_url(), HTTPAdapter(max_retries=_RETRY))
    return session


def count(concepts: Concepts, session: requests.Session) -> int:
    """Returns only after its share of a second, so that calls in a row keep to the limit."""
    found, unknown = _search(query(*concepts), session)
    if not unknown:
        return found
    # PubMed drops a word that it has never seen and counts the rest, but no publication has a name with it.
    known = [
        [name for name in names if not any(_words(phrase) <= _words(name) for phrase in unknown)]
        for names in concepts
    ]
    narrowed = sum(map(len, known)) < sum(map(len, concepts))
    return count(known, session) if narrowed and all(known) else 0


def _search(term: str, session: requests.Session) -> tuple[int, list[str]]:
    """The count, and the phrases that PubMed left out of the search."""
    retry = _RETRY
    while True:
        with _ask(term, session) as reply:
            try:
                result: dict[str, Any] = reply.json()["esearchresult"]
                return int(result["count"]), (result.get("errorlist") or {}).get("phrasesnotfound", [])
            except (requests.RequestException, ValueError, KeyError, TypeError):
                # The session's retries do not see a body that breaks off, or says "Search Backend failed".
                try:
                    retry = retry.increment()
                except MaxRetryError as error:
                    raise UserError(f"PubMed keeps failing to count. {_KEPT}: try again later.") from error
        retry.sleep()


def _ask(term: str, session: requests.Session) -> requests.Response:
    """A reply with status 200, whose body has yet to be read."""
    form = {"db": "pubmed", "term": term, "retmode": "json", "retmax": "0", "tool": "macau-explorer"}
    if settings.ncbi_api_key():
        form["api_key"] = settings.ncbi_api_key()
    try:
        # POST keeps the key out of URLs, and so out of error messages and logs.
        reply = session.post(
            f"{settings.eutils_url()}/esearch.fcgi", data=form, timeout=_TIMEOUT_SECONDS, stream=True
        )
    except requests.RequestException as error:
        raise UserError(
            f"PubMed cannot be reached from this server. {_KEPT}: try again when it is online."
        ) from error
    time.sleep(1 / requests_per_second())
    if reply.status_code == 200:
        return reply
    reply.close()
    if reply.status_code in _BUSY:
        raise UserError(f"PubMed is too busy (HTTP {reply.status_code}). {_KEPT}: try again later.")
    hint = " Check NCBI_API_KEY." if reply.status_code == 400 and settings.ncbi_api_key() else ""
    raise UserError(f"PubMed did not answer with a count (HTTP {reply.status_code}).{hint}")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _plain(name: str) -> str:
    words = re.sub(r"[^\w.-]+|_", " ", name).split()
    return " ".join(word.lower() if word in ("AND", "OR", "NOT") else word for word in words)
