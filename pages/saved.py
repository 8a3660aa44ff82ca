"""Saved: named collections of pinned views, with their notes and their history."""

from typing import Any

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from macau_explorer.components import choices
from macau_explorer.components.elements import (
    actions,
    button,
    button_link,
    card,
    labelled,
    message,
    note,
    notice,
)
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.views import View
from macau_explorer.engine.library import collections
from macau_explorer.engine.library.collections import Add, Annotate, Collection, Move, Pin, Restore
from macau_explorer.engine.text import counted
from macau_explorer.pages import pins, report

_CHANGES_LISTED = 100


class SavedView(View):
    """`version` shows an earlier one. `report` computes whatever the collection's report still needs."""

    collection: str = Field("", max_length=collections.LONGEST_NAME)
    version: int | None = Field(None, ge=1)
    report: bool = False


def _content(view: SavedView) -> list[Block]:
    if not view.collection.strip():
        return _shelf()
    collection = collections.read(view.collection)
    if view.version and view.version > collection.version:
        raise choices.StaleChoice(f"{collection.name} has no version {view.version}.", {"version": None})
    version = view.version or collection.version
    shown, is_latest = collection.versions[version], version == collection.version
    if view.report:
        report.sections(shown)
    empty = message(
        "This collection is empty", "Pin a view to it, or bring an earlier version back from its history."
    )
    return [
        _toolbar(view, collection, version),
        notice("Everything that the report needs is computed. Export it now.", tone="good")
        if view.report
        else None,
        *([_pin(collection, shown, place, is_editable=is_latest) for place in range(len(shown))] or [empty]),
        _history(collection),
    ]


def _shelf() -> list[Block]:
    shelf = collections.shelf()
    problems = [notice(problem, tone="error") for problem in shelf.problems]
    live = [one for one in shelf.collections if one.pins]
    deleted = [
        html.A(one.name, href=link(("saved"), collection=one.name), className="chip")
        for one in shelf.collections
        if not one.pins
    ]
    rows = [
        html.Tr(
            [
                html.Td(html.A(one.name, href=link(("saved"), collection=one.name))),
                html.Td(counted(len(one.pins), "view")),
                html.Td(report.when(one.changes[-1].time)),
            ]
        )
        for one in live
    ]
    head = html.Thead(html.Tr([html.Th(header) for header in ("Collection", "Holds", "Last changed")]))
    how = (
        "Pin, at the top of any page, saves its view with a note. Colleagues open a collection by its link, "
        "and it exports as one report."
    )
    return [
        *problems,
        card("Collections", note(how), html.Table([head, html.Tbody(rows)], className="listing"))
        if live
        else message(
            "Nothing is saved yet", how, button_link("Go to the findings", link("findings"), primary=True)
        ),
        card("Deleted", note("Their history can bring them back."), html.Div(deleted, className="chips"))
        if deleted
        else None,
    ]


def _toolbar(view: SavedView, collection: Collection, version: int) -> Component:
    name, is_empty = collection.name, not collection.versions[version]
    export = (
        None
        if is_empty
        else button("Export report", "saveReport", primary=True, collection=name, version=version)
    )
    if version == collection.version:
        delete = button("Delete collection", "restoreVersion", collection=name, version=0, seen=version)
        return actions(export, button_link("All collections", link("saved")), None if is_empty else delete)
    made = report.when(collection.changes[version - 1].time)
    return notice(
        html.P(f"This is version {version} of {collection.version}, from {made}."),
        actions(
            export,
            button(
                ("Bring this version back"),
                "restoreVersion",
                collection=name,
                version=version,
                seen=collection.version,
            ),
            button_link("Go to the latest", link("saved", view, version=None)),
        ),
        tone="caution",
    )


def _pin(collection: Collection, shown: tuple[Pin, ...], place: int, *, is_editable: bool) -> Component:
    pin = shown[place]
    own: dict[str, Any] = {"collection": collection.name, "pin": pin.id, "seen": pin.note}
    changes = actions(
        button("Edit note", "editNote", **own),
        button("Move up", "movePin", by=-1, **own) if place else None,
        button("Move down", "movePin", by=1, **own) if place < len(shown) - 1 else None,
        button("Remove", "removePin", **own),
    )
    caution = pins.caution(pin)
    return card(
        [html.A(pin.title, href=pin.link)],
        html.P(pin.note, className="written") if pin.note else None,
        notice(caution, tone="caution") if caution else None,
        changes if is_editable else None,
    )


def _history(collection: Collection) -> Component:
    rows = [
        html.Tr(
            [
                html.Td(
                    html.A(
                        f"Version {version}", href=link("saved", collection=collection.name, version=version)
                    )
                ),
                html.Td(report.when(collection.changes[version - 1].time)),
                html.Td(_described(collection, version)),
            ]
        )
        for version in range(collection.version, 0, -1)[:_CHANGES_LISTED]
    ]
    table = html.Table(html.Tbody(rows), className="listing", **labelled("History"))
    return card(
        None,
        html.Details(
            [html.Summary(f"History: {counted(collection.version, 'change')}"), table], className="more"
        ),
    )


def _described(collection: Collection, version: int) -> str:
    made = collection.changes[version - 1].made
    if isinstance(made, Restore):
        return f"Brought back version {made.version}" if made.version else "Deleted the collection"
    if isinstance(made, Add):
        return f"Pinned {made.pin.title}"
    title = next(pin.title for pin in collection.versions[version - 1] if pin.id == made.pin)
    verb = (
        "Changed the note on"
        if isinstance(made, Annotate)
        else "Moved"
        if isinstance(made, Move)
        else "Removed"
    )
    return f"{verb} {title}"


PAGE = Page(
    path="saved",
    title="Saved",
    summary="Pinned views with their notes, to share by link or as one report.",
    view=SavedView,
    heading=lambda view: view.collection.strip(),
    content=_content,
)
