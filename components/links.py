"""Views to and from URLs. Links are relative, so they hold under any prefix or host."""

import difflib
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args, get_origin
from urllib.parse import parse_qs, quote, urlencode

from pydantic import BaseModel, ValidationError

from macau_explorer.components.views import FitView, View
from macau_explorer.engine.errors import UserError, explain
from macau_explorer.engine.fitting.spec import FitSpec

ViewT = TypeVar("ViewT", bound=View)

# Written even at their defaults, which depend on what the server holds.
_ALWAYS_WRITTEN = ("dataset", "tissue")
# What mail programs and social sites are known to add to a link.
_TRACKER = re.compile(r"(utm|mc|mkt)_\w+|_\w+|\w+clid|igsh\w*")


def parse_view(view_type: type[ViewT], query: str) -> ViewT:
    """A list repeats its name (`target=A&target=B`), and an empty one is `target=`."""
    fields: dict[str, Any] = {}
    for name, values in parse_qs(query, keep_blank_values=True).items():
        if name not in view_type.model_fields:
            _refuse_misspelling(view_type, name)
            continue
        annotation = view_type.model_fields[name].annotation
        if tuple in map(get_origin, (annotation, *get_args(annotation))):
            fields[name] = tuple(dict.fromkeys(filter(None, values)))
        elif values[-1]:
            fields[name] = values[-1]
    return make_view(view_type, fields)


def make_view(view_type: type[ViewT], options: Mapping[str, Any]) -> ViewT:
    """A view about a fit gets the default data set and tissue, unless it names them."""
    if issubclass(view_type, FitView):
        options = {**view_type.opening(options.get("dataset")), **options}
    try:
        return view_type.model_validate(options)
    except ValidationError as error:
        raise UserError(explain(error)) from error


def ignored_options(view_type: type[BaseModel], query: str) -> list[str]:
    """Those that the page does not have, and that someone may have meant."""
    return [
        name
        for name in parse_qs(query)
        if name not in view_type.model_fields and not _TRACKER.fullmatch(name)
    ]


def link(path: str, view: BaseModel | None = None, /, **changes: Any) -> str:
    """The link to a page with a view's options and any changes. None removes an option.

    For another page, pass `view.shared()`: the options that all pages share.
    """
    options = view.model_dump(exclude_defaults=True) if view else {}
    if isinstance(view, FitSpec):
        options = {name: getattr(view, name) for name in _ALWAYS_WRITTEN} | options
    query = _encode(options | changes)
    return f"{path or './'}?{query}" if query else path or "./"


def download_link(path: str, view: BaseModel, panel: str, suffix: str = "csv") -> str:
    return f"download/{path}/{panel}.{suffix}?{link(path, view).partition('?')[2]}"


def links_from(path: str, view: FitSpec, /, **changes: Any) -> Callable[..., str]:
    """As `link`, for the many rows of a table. Each adds options that the view lacks, or that `changes` remove."""
    start = link(path, view, **changes)
    return lambda **own: f"{start}&{_encode(own)}"


def _refuse_misspelling(view_type: type[BaseModel], name: str) -> None:
    """Passing over it would show another view than the one that was meant."""
    if meant := difflib.get_close_matches(name.lower(), view_type.model_fields, n=1, cutoff=0.8):
        raise UserError(f"This page has no option called “{name[:60]}”. Did you mean “{meant[0]}”?")


def _encode(options: Mapping[str, Any]) -> str:
    pairs = [
        (name, str(item).lower() if isinstance(item, bool) else item)
        for name, value in options.items()
        if value is not None
        for item in ((value or [""]) if isinstance(value, tuple | list) else [value])
    ]
    return urlencode(pairs, quote_via=quote, safe=":,")
