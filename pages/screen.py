"""Your screen: what a few drugs on a few lines show, when the atlas does the heavy lifting."""

from contextlib import suppress

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import (
    choices,
    controls,
    fit_controls,
    screen_findings,
    screen_measured,
    screen_resemblance,
)
from macau_explorer.components.elements import button_link, message, notice
from macau_explorer.components.entity_links import entity_link
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.screen_glance import at_a_glance
from macau_explorer.components.screen_lines import next_lines
from macau_explorer.components.screen_view import PATH, ScreenView
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.replication import replication
from macau_explorer.engine.reference.overlap import Overlap, default_reference
from macau_explorer.engine.text import sentences

_METHODS = (
    "Each drug's responses were standardised and compared, on shared cell lines, with profiles of the compounds and "
    "targets of a reference, with the lines' general sensitivity held fixed. The reference's findings were tested "
    "one-sided, where its own compounds showed them on the same lines. Other lines were predicted by Bayesian "
    "averaging over the profiles, with a Gaussian process over lines. q-values are Benjamini and Hochberg's."
)


def _controls(view: ScreenView) -> list[Component | None]:
    dataset = view.data()
    default = library.DATASETS.built_in[default_reference(dataset)].title
    others = {
        item.name: item.title
        for item in library.datasets()
        if item.simulated == dataset.simulated and item.name != view.dataset and item.title != default
    }
    return [
        fit_controls.dataset_control(view),
        controls.select(
            view, "reference", "Reference", others, placeholder=default, resets=["like", "lines"], width=210
        ),
    ]


def _content(view: ScreenView) -> list[Block]:
    dataset = view.data()
    choices.check_offered(
        view, "drug", dataset.drug_labels.index, lambda name: f"{dataset.title} has no drug “{name}”."
    )
    try:
        shared = view.overlap()
        if not shared.screens and library.DATASETS.is_built_in(view.dataset):
            return [_invitation()]
        shared.check()
    except UserError as error:
        why = notice(
            html.Strong("Only what the screen shows by itself is here. "), str(error), tone="caution"
        )
        return [
            why,
            screen_measured.matrix(view),
            screen_findings.own_biomarkers(view, view.drug or dataset.response.index[0]),
        ]
    drug = _chosen_drug(view, shared)
    caveats = sentences(*shared.caveats())
    return [
        at_a_glance(view, drug),
        notice(caveats, tone="caution") if caveats else None,
        screen_measured.matrix(view),
        screen_measured.known_drugs(view),
        screen_findings.holding(view),
        screen_findings.own_biomarkers(view, drug, shared),
        screen_resemblance.overview(view),
        _choosing(view, shared, drug),
        *screen_resemblance.of_drug(view, drug),
        *next_lines(view, drug),
    ]


def _chosen_drug(view: ScreenView, shared: Overlap) -> str:
    """By default the one that most surely resembles something, with those that have no target first."""
    labels, source = shared.dataset.drug_labels, shared.reference.title
    offers = {
        "drug": (shared.sensitivity.index, lambda drug: f"{labels[drug]} cannot be compared with {source}."),
        "like": (
            shared.profiles.targets.index,
            lambda name: f"{source} has no profile of the target “{name}”.",
        ),
        "lines": (set(shared.reference.lines.tissue), lambda name: f"{source} has no tissue “{name}”."),
    }
    for option, (offered, reason) in offers.items():
        choices.check_offered(view, option, offered, reason)
    leading = [*screen_resemblance.suggestions(shared), *screen_resemblance.summary(shared).index]
    return view.drug or str([*leading, *shared.sensitivity.index][0])


def _choosing(view: ScreenView, shared: Overlap, drug: str) -> Component:
    labels = shared.dataset.drug_labels[shared.sensitivity.index].sort_values(
        key=lambda names: names.str.casefold()
    )
    fields = [
        controls.select(view, "drug", "Drug", labels.to_dict(), value=drug, resets=["like"], width=240),
        button_link("Its own page", entity_link(view, "drug", drug)),
    ]
    return html.Section(
        [html.H2("One drug in depth"), html.Div(fields, className="controls")],
        className="card span-12",
    )


def _invitation() -> Component:
    own = [item for item in library.datasets() if item.imported]
    return message(
        "This page is for a screen of your own",
        "One drug on a dozen cell lines is enough. The atlas then says whether your assay agrees with the public ones, "
        "which findings hold, what each compound resembles, and which lines to test next.",
        *(button_link(item.title, link(PATH, dataset=item.name), primary=True) for item in own[:6]),
        button_link("Import a screen", link("data"), primary=not own),
        button_link("See it on simulated data", link(PATH, dataset="demo")),
    )


def _awaited(view: ScreenView) -> None:
    with suppress(UserError):
        view.overlap().check()
        replication(view.overlap())


PAGE = Page(
    path=PATH,
    title="Your screen",
    summary="What do my few drugs and lines show, with the atlas behind them?",
    view=ScreenView,
    controls=_controls,
    content=_content,
    awaited=_awaited,
    methods=lambda _: _METHODS,
)
