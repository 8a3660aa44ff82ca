"""Which page, and which view of it, an address means."""

from typing import Any

# The list of pages is read only when it is needed, since a page that shows other pages' views imports this.
from macau_explorer import pages
from macau_explorer.components.links import parse_view
from macau_explorer.components.page import Page
from macau_explorer.components.views import View
from macau_explorer.engine.errors import UserError

START = "findings"


def resolve(address: str) -> tuple[Page[Any], View]:
    """The page and view of a link such as `heatmap?tissue=skin`."""
    path, query = parts(address)
    if path not in pages.PAGES:
        raise UserError(f"There is no page called “{path[:60]}”.")
    return pages.PAGES[path], parse_view(pages.PAGES[path].view, query).completed()


def parts(address: str) -> tuple[str, str]:
    """Its path and its query."""
    path, _, query = address.partition("?")
    return path or START, query


def heading_of(page: Page[Any], view: View | None) -> str:
    return (page.heading(view) if view else "") or page.title
