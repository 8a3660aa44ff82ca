"""Measured pairs: the combinations that a screen has tried, ranked, and what goes with their synergy."""

from contextlib import suppress
from typing import Any, Self

from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls, measured_panels
from macau_explorer.components.combination_links import untested_link
from macau_explorer.components.elements import button_link, message
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.data.names import match_drugs
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.synergy.measured import measured_everywhere
from macau_explorer.engine.synergy.selection import MeasuredSpec, Selection

_PAIR = ("pair", "feature")
_TARGETS_OFFERED = 4


class CombinationsView(MeasuredSpec, FitView):
    """`pair` is a combination, "A.B", and `feature` one of its markers."""

    pair: str = ""
    feature: str = ""

    @classmethod
    def opening(cls, dataset: str | None) -> dict[str, Any]:
        """As the command does, it starts from all tissues."""
        return super().opening(dataset) | {"tissue": PAN_CANCER}

    def completed(self) -> Self:
        # The page itself says why there is no screen to choose.
        with suppress(UserError):
            if not self.screen and len((best := self.selection()).pairs):
                return self.changed(screen=best.screen)
        return self

    def sources(self) -> list[Source]:
        """Every screen, as each is set beside the chosen one."""
        return [self.data(), *(measured.screen for measured in measured_everywhere(self).values())]

    def about(self) -> About:
        return {
            "Data set": self.data().title,
            "Cohort": self.cohort_label(),
            "Screen": library.screens_beside(self.data()).get(self.screen, ""),
            "With drug": self.drug_name(),
            "With target": self.target,
        }

    def cohort_label(self) -> str:
        """No model is fitted here, so none has a say in it."""
        return self.fit_spec(model="tissue").cohort_label()

    def drug_name(self) -> str:
        return str(self.data().drugs["name"].get(self.drug, self.drug))


def _controls(view: CombinationsView) -> list[Component | None]:
    everywhere = measured_everywhere(view.fit_spec(tissue=PAN_CANCER, merge=(), mutation="")).values()
    tissues = {tissue for each in everywhere for tissue in each.lines["tissue"]} & set(
        view.data().lines.tissue
    )
    labels = {
        tissue: tissue_label(tissue) for tissue in sorted(tissues - {""} | {view.tissue}, key=tissue_label)
    }
    drugs = {name: name for each in everywhere for name in each.compounds.index}
    drugs = dict(sorted(drugs.items(), key=lambda drug: drug[1].casefold()))
    if view.drug not in ("", *drugs):
        drugs.pop(view.drug_name(), None)
        drugs = {view.drug: view.drug_name()} | drugs
    targets = sorted({name for each in everywhere for name in each.all_targets}, key=str.casefold)
    anew = ("screen", *_PAIR)
    screens = library.screens_beside(view.data())
    narrowing = fit_controls.cohort_controls(view.changed(model="tissue"), merging=True)
    return [
        fit_controls.dataset_control(view),
        controls.select(
            view,
            "tissue",
            "Tissue",
            {PAN_CANCER: tissue_label(PAN_CANCER)} | labels,
            resets=("merge", *_PAIR),
        ),
        controls.select(view, "drug", "With the drug", drugs, placeholder="Any drug", resets=anew),
        controls.select(
            view, "target", "With the target", targets, placeholder="Any target", resets=anew, width=150
        ),
        controls.select(view, "screen", "Combination screen", screens, resets=_PAIR, width=230)
        if screens
        else None,
        controls.more("More options", narrowing, in_use=bool(view.merge or view.mutation)),
    ]


def _content(view: CombinationsView) -> list[Block]:
    choices.check_screen(view)
    if not library.screens_beside(view.data()):
        go = button_link("Go to Data", link("data", kind="combinations"), primary=True)
        return [message("No combination screen yet", "Import one to rank its pairs.", go)]
    selection = view.selection()
    if selection.pairs.empty:
        return [_nothing_measured(view, selection)]
    choices.check_offered(
        view, "pair", selection.pairs.index, lambda pair: f"“{pair[:80]}” is not among these measured pairs."
    )
    pair = view.pair or selection.pairs.index[0]
    return [
        measured_panels.ranking_panel(view, selection, _subject(view)),
        measured_panels.lines_panel(view, selection, pair),
        measured_panels.feature_panel(view, selection, pair, view.feature),
        measured_panels.markers_panel(view, selection),
        measured_panels.screens_panel(view, selection),
    ]


def _subject(view: CombinationsView) -> str:
    parts = [view.drug_name(), view.target and f"a drug against {view.target}"]
    return f" with {' and '.join(filter(None, parts))}" if any(parts) else ""


def _nothing_measured(view: CombinationsView, selection: Selection) -> Component:
    """With a way to each near view that has pairs, and to each screen that can predict them."""
    anew = view.changed(screen=None, pair=None, feature=None)
    near = {
        f"See {each.measured.screen.title}": anew.changed(screen=name)
        for name, each in view.selections().items()
    }
    widest = anew.changed(tissue=PAN_CANCER, merge=None, mutation=None, wild_type=None)
    near["Look in all tissues"] = widest
    for target in [] if view.target else _targets_of_drug(view):
        here = anew.changed(drug=None, target=target)
        near[f"Pairs with a drug against {target}"] = (
            here if len(here.selection().pairs) else widest.changed(drug=None, target=target)
        )
    near["Show all pairs"] = anew.changed(drug=None, target=None)
    offers = {label: link(PAGE.path, other) for label, other in near.items() if len(other.selection().pairs)}
    for each in view.selections().values():
        if each.pairs.empty and (untested := untested_link(view, each)):
            offers[f"Predict from {each.measured.screen.title}"] = untested
    who = f"{selection.measured.screen.title} has no" if view.screen else "No screen here has a"
    return message(
        "Not measured",
        f"{who} pair{_subject(view)} in {view.cohort_label()}.",
        *(
            button_link(label, address, primary=not place)
            for place, (label, address) in enumerate(offers.items())
        ),
    )


def _targets_of_drug(view: CombinationsView) -> list[str]:
    dataset = view.data()
    found = match_drugs([view.drug], dataset.drugs)
    ids = [*found.matched.values(), *found.ambiguous.get(view.drug, ())] if view.drug else []
    return dataset.targets.columns[(dataset.targets.loc[ids] != 0).any()][:_TARGETS_OFFERED].tolist()


PAGE = Page(
    path="combinations",
    title="Measured pairs",
    summary="Which combinations were synergistic where they were measured, and in which lines?",
    view=CombinationsView,
    controls=_controls,
    content=_content,
    awaited=lambda view: view.selection().marker_table() if view.screen else None,
    methods=lambda _: (
        "Within one combination screen and cohort, each line's median offset was removed from the synergy scores, and "
        "each pair's mean was shrunk towards that of all pairs by empirical Bayes. Pairs were ranked by the low end of "
        "their 95% interval. Screens were compared by rank alone. Scores were regressed on each pathway and mutation "
        "within subtypes, after removing the lines' general synergy, with Benjamini-Hochberg correction."
    ),
)
