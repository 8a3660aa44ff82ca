"""From the address of a view to a pin of it, and from a pin back to what it shows."""

import secrets

from macau_explorer.components.links import link
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library.collections import Pin
from macau_explorer.pages.addresses import heading_of, resolve

_LONGEST_LINK = 20_000


def pin_of(address: str, note: str) -> Pin:
    page, view = resolve(address[:_LONGEST_LINK])
    if not (sources := view.sources()):
        raise UserError(f"{page.title} shows no data, so it cannot be pinned.")
    heading = heading_of(page, view)
    about = [value for value in view.about().values() if value and value != heading]
    return Pin(
        id=secrets.token_hex(6),
        link=link(page.path, view),
        title=" · ".join(filter(None, [view.figure_title, heading, *about])),
        note=note.strip(),
        inputs={source.name: source.fingerprint for source in sources},
    )


def caution(pin: Pin) -> str:
    """Why the view no longer shows what was pinned, or ""."""
    try:
        sources = resolve(pin.link)[1].sources()
    except UserError as error:
        return f"This view no longer opens. {error}"
    changed = [
        source.title
        for source in sources
        if pin.inputs.get(source.name, source.fingerprint) != source.fingerprint
    ]
    return (
        (f"{', '.join(changed)} has changed since this was pinned, so the numbers may differ from the note.")
        if changed
        else ""
    )
