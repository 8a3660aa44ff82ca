"""What is stored on the server, with what can be done with each thing and where it is used."""

from collections.abc import Callable, Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button, button_link, card, notice
from macau_explorer.components.links import link
from macau_explorer.components.upload_slots import download_link
from macau_explorer.components.views import FitView, recommended_options
from macau_explorer.engine import library

_COLUMNS = ("Name", "Kind", "Contents", "Imported", "Actions")


def listing(items: Sequence[library.Item], deleting: str, asking: Callable[[str | None], str]) -> Component:
    """`deleting` names what a deletion is asked about. `asking` gives the link that asks about a name, or none."""
    redone_as = {item.redoes: item for item in items}
    own_first = sorted(items, key=lambda item: not item.imported)
    rows = [_row(item, redone_as.get(item.name), item.name == deleting, asking) for item in own_first]
    head = html.Thead(html.Tr([html.Th(text) for text in _COLUMNS]))
    table = html.Table([head, html.Tbody(rows)], className="listing library")
    return card("On this server", html.Div(table, className="library-scroll"))


def welcome(item: library.Item) -> Component:
    """What a finished import says."""
    onward = [
        button_link(label, href, primary=not position)
        for position, (label, href) in enumerate(_uses(item).items())
    ]
    earlier = f" “{item.redoes}” is as it was, until you delete it below." if item.redoes else ""
    return notice(
        html.P([html.Strong(f"Imported {item.title}: "), f"{item.summary}.{earlier}"]),
        html.Div(onward, className="actions onward"),
        tone="good",
    )


def decisions(notes: Sequence[str]) -> Component:
    return html.Ul([html.Li(text) for text in notes], className="decisions")


def _uses(item: library.Item) -> dict[str, str]:
    """The pages that use it, by label. The first is the place to start."""
    if item.shelf is library.DATASETS:
        paths = {
            "See what it shows": "screen" if item.imported and not item.is_pool else "",
            "Check its curves": "curves" if item.has_curves else "",
            "Open its heatmap": "heatmap",
        }
        return {label: link(path, dataset=item.name) for label, path in paths.items() if path}
    cohort = FitView(**FitView.opening("demo" if item.simulated else recommended_options()["dataset"]))
    if item.shelf is library.COMBINATIONS:
        return {
            "Test the predicted pairs": link("enrichment", cohort, screen=item.name),
            "Stratify its lines": link("stratify", cohort, screen=item.name),
        }
    return {
        "Predict their responses": link(
            "predictions", cohort, subject="samples", samples=item.name, using="best"
        ),
        "Rank them for a combination": link("stratify", cohort, samples=item.name),
    }


def _row(
    item: library.Item, successor: library.Item | None, is_deleting: bool, asking: Callable[[str | None], str]
) -> Component:
    uses = _uses(item)
    start = next(iter(uses.values()))
    name = [html.A(item.title, href=start), " ", html.Code(item.name) if item.name != item.title else None]
    contents: list[Any] = [item.summary]
    if successor:
        contents.append(html.P(f"Imported again as {successor.name}.", className="remark warning"))
    if item.notes:
        contents.append(
            html.Details([html.Summary("Where it comes from"), decisions(item.notes)], className="remark")
        )
    if item.imported:
        contents.append(html.P([html.A(label, href=href) for label, href in uses.items()], className="uses"))
    buttons = [download_link("Export", f"library/{item.name}.zip", f"Export {item.name}", style="button")]
    if item.imported and is_deleting:
        fate = "open the built-in one" if item.name in item.shelf.built_in else "stop working"
        what = "it, its files" if item.has_sources else "it"
        contents = [
            html.Strong(
                f"Delete {what} and all its results? This cannot be undone, and links to it will {fate}."
            )
        ]
        for_good: Any = button("Delete for good", "deleteStored", name=item.name)
        for_good.className = "button danger"
        buttons += [button_link("Keep", asking(None)), for_good]
    elif item.imported:
        if item.has_sources:
            buttons.append(button("Redo", "redoImport", name=item.name))
        buttons.append(button_link("Delete", asking(item.name)))
    cells: tuple[Any, ...] = (
        name,
        item.shelf.noun.capitalize(),
        contents,
        item.imported or "Built in",
        actions(*buttons),
    )
    return html.Tr([html.Td(cell) for cell in cells], key=item.name)
