"""The places to put files on the Data page. assets/upload.js sends them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button, note
from macau_explorer.components.jobs import progress_bar
from macau_explorer.engine.importing import exporting, limits, options, uploads


@dataclass(frozen=True)
class Slot:
    """A role that ends in a colon is completed by the user, with a kind of features."""

    role: str
    title: str
    form: str
    need: str = "optional"


_TARGETS = Slot(
    options.TARGETS, "Targets", "drug,targets, or a numeric table. Drugs that the atlas knows need none."
)
_LINES = Slot(
    options.LINES,
    "Tissues and mutations",
    "line,tissue,subtype, then any 0/1 columns. Model lists load as they are.",
)
_DRUGS = Slot(options.DRUGS, "Drug names", "drug_id,drug, when one file has ids and another has names.")
_WEIGHTS = Slot(options.WEIGHTS, "Gene weights", "Genes by pathways, to score with in place of PROGENy's.")
_PATHWAYS = Slot(options.PATHWAYS, "Pathway scores", "Lines by pathways. Lines that GDSC has need none.")
_EXPRESSION = Slot(
    options.EXPRESSION, "Expression", "Genes by lines or the reverse, in place of pathway scores."
)

# For each kind of import: the slots in sight, and those that are folded away.
SLOTS = {
    "screen": (
        (
            Slot(
                options.RESPONSE,
                "Responses",
                "Drugs by lines, the reverse, drug,line,value, or wells: drug,line,dose,value.",
                "needed",
            ),
            _TARGETS,
            _PATHWAYS,
            _LINES,
        ),
        (
            _EXPRESSION,
            _WEIGHTS,
            _DRUGS,
            Slot(options.EXPERIMENTS, "Experiments", "experiment_id,line, where responses go by experiment."),
            Slot(options.DRUG_FEATURES, "Other drug features", "Any numeric table, such as fingerprints."),
            Slot(options.LINE_FEATURES, "Other line features", "Any numeric table, such as mutations."),
        ),
    ),
    "combinations": (
        (
            Slot(options.COMBINATIONS, "Synergy scores", "drug_a,drug_b,line,score.", "needed"),
            _TARGETS,
            _DRUGS,
            _PATHWAYS,
        ),
        (_LINES, _EXPRESSION, _WEIGHTS),
    ),
    "samples": (
        (
            Slot(
                options.EXPRESSION,
                "Expression",
                "Genes by samples, or the reverse: logs, TPM or counts.",
                "needed",
            ),
            _WEIGHTS,
        ),
        (),
    ),
}


def files_for(kind: str, files: Mapping[str, uploads.File]) -> dict[str, uploads.File]:
    """Those of an upload's files that this kind of import has a place for."""
    slots = [slot for group in SLOTS[kind] for slot in group]
    return {role: file for role, file in files.items() if any(_holds(slot, role) for slot in slots)}


def slots(kind: str, upload: str, files: Mapping[str, uploads.File]) -> Component:
    shown, folded = SLOTS[kind]
    in_use: dict[str, Any] = {"open": True} if any(_holds(s, role) for s in folded for role in files) else {}
    summary = html.Summary(f"More files: {', '.join(slot.title.lower() for slot in folded)}")
    more = html.Details([summary, _grid(folded, files)], className="more-files", **in_use) if folded else None
    marks: dict[str, Any] = {"data-upload": upload, "data-limit": limits.FILE_BYTES}
    return html.Div([_grid(shown, files), more], className="stack", **marks)


def download_link(label: str, href: str, description: str, *, style: str = "") -> Component:
    described: dict[str, Any] = {"aria-label": description}
    # An empty `download` keeps the name that the server gives.
    return html.A(label, href=href, download="", className=style, **described)


def _holds(slot: Slot, role: str) -> bool:
    return role.startswith(slot.role) if slot.role.endswith(":") else role == slot.role


def _grid(group: tuple[Slot, ...], files: Mapping[str, uploads.File]) -> Component:
    drawn = []
    for slot in group:
        drawn += [_filled(slot, role, file) for role, file in files.items() if _holds(slot, role)]
        if slot.role not in files:
            drawn.append(_empty(slot))
    return html.Div(drawn, className="slots")


def _empty(slot: Slot) -> Component:
    kind = None
    if slot.role.endswith(":"):
        kind = dmc.TextInput(
            placeholder="A name for this kind", size="xs", **{"aria-label": f"Kind of {slot.title}"}
        )
    example = None
    if slot.role in exporting.EXAMPLES:
        example = download_link("Example", f"examples/{slot.role}.csv", f"Example of {slot.title.lower()}")
    children = [note(slot.form), kind, actions(button("Choose a file", "chooseFile"), example)]
    return _frame(slot.title, slot.need, slot.role, slot.need, children)


def _filled(slot: Slot, role: str, file: uploads.File) -> Component:
    size = f"{file.size / 1e6:,.1f} MB" if file.size >= 1e5 else f"{file.size / 1e3:.1f} kB"
    title = slot.title if role == slot.role else f"{slot.title}: {role.removeprefix(slot.role)}"
    buttons = actions(button("Replace", "chooseFile"), button("Remove", "removeFile"))
    return _frame(title, size, role, "filled", [html.P(file.name, className="file"), buttons])


def _frame(title: str, remark: str, role: str, state: str, children: list[Any]) -> Component:
    marks: dict[str, Any] = {"data-role": role, "aria-label": title}
    heading = html.H3([title, html.Small(remark)])
    return html.Div(
        [heading, *children, progress_bar(0, f"Sending {title}")],
        className=f"slot {state}",
        role="group",
        **marks,
    )
