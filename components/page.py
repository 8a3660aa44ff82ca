"""What a page declares. The frame does the rest: URL, waiting, errors and downloads."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

import pandas as pd
from dash import Dash
from dash.development.base_component import Component

from macau_explorer.components.links import ViewT
from macau_explorer.components.views import About

Figure = dict[str, Any]
# The link for one row of a table. It is called only for the rows that are shown.
RowLink = Callable[[Mapping[str, Any]], str]


@dataclass(frozen=True, kw_only=True)
class Panel:
    """A card that can be downloaded: its figure as an image, and its numbers as CSV.

    table          shown on the page, and downloaded; its headers carry the units
    numbers        downloaded instead of `table`, and built only then; a figure needs one of the two
    rows           how many there are in all, if `table` holds only the first of them
    probabilities  the columns of `table` that hold p- or q-values
    prose          columns of `table` whose text wraps, with their shares of the width; a second line is an aside
    tones          column of `table` -> value -> the tone of its badge
    links          column of `table` -> the link of a row
    reveals        the id of the card that a click on a link or on the figure brings into view
    about          adds to what the view is about, or replaces parts of that
    height         that of `table` in pixels, if it is long enough to scroll
    span           its width, in twelfths of the page
    """

    key: str
    title: str
    note: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    numbers: Callable[[], pd.DataFrame] | None = None
    rows: int | None = None
    probabilities: Collection[str] = ()
    links: Mapping[str, RowLink] = field(default_factory=dict)
    prose: Mapping[str, int] = field(default_factory=dict)
    tones: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    reveals: str = ""
    about: About = field(default_factory=dict)
    footer: Any = None
    height: int | None = None
    span: int = 12


Block = Panel | Component | None


@dataclass(frozen=True, kw_only=True)
class Page(Generic[ViewT]):
    """heading    what the page is called for one view, if that is not its title
    controls   the toolbar; it must not need results, as it stays up while they are computed
    content    may raise store.Pending, which queues the tasks and waits, StaleChoice, which resets
               that choice, or UserError, which is shown
    awaited    reads the results that `content` draws a progress bar for, so that an export can wait for them
    methods    the paragraph for a paper's methods section
    recommended  its own options that links to it carry when lines are compared within subtype
    callbacks  registers any that the page needs beyond the frame's
    """

    path: str
    title: str
    summary: str
    view: type[ViewT]
    content: Callable[[ViewT], Sequence[Block]]
    controls: Callable[[ViewT], Sequence[Component | None]] = lambda _: ()
    heading: Callable[[ViewT], str] = lambda _: ""
    awaited: Callable[[ViewT], object] = lambda _: None
    methods: Callable[[ViewT], str] = lambda _: ""
    recommended: dict[str, str] = field(default_factory=dict)
    callbacks: Callable[[Dash], None] = lambda _: None
