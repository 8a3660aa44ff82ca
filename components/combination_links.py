"""From a pair of drugs or targets to the pages that start from measured combinations."""

from collections.abc import Sequence

from dash.development.base_component import Component

from macau_explorer.components.elements import button_link
from macau_explorer.components.links import link
from macau_explorer.components.views import FitView
from macau_explorer.engine.synergy.selection import Selection
from macau_explorer.engine.synergy.stand_ins import FEWEST_COMBINATIONS, stand_in


def predicted_link(view: FitView, screen: str, drugs: Sequence[str]) -> str:
    """The lines to test two of a screen's drugs in, by the model that is learnt from that screen."""
    return link("predicted-pairs", view.shared(), screen=screen, drug_a=drugs[0], drug_b=drugs[1])


def untested_link(view: FitView, selection: Selection) -> str | None:
    """The predictions for the pairs that a selection lacks, if its screen has the drug, the target and the lines."""
    spec, measured = selection.spec, selection.measured
    drug = next(iter(selection.drugs), None)
    lacking = (spec.drug and not drug) or (spec.target and not selection.target) or measured.synergy.empty
    if lacking or len(measured.drugs) < FEWEST_COMBINATIONS:
        return None
    narrowing = {"drug_a": drug, "target": selection.target or None}
    return link("predicted-pairs", view.shared(), screen=selection.screen, untested=True, **narrowing)


def lines_to_test(
    view: FitView, sides: Sequence[Sequence[str]], drug_ids: Sequence[str] = (), *, primary: bool = True
) -> Component | None:
    """A button, if a combination screen has these two drugs, or drugs against these two groups of targets."""
    found = stand_in(view, sides, drug_ids)
    if found is None:
        return None
    label = f"Lines to test {' + '.join(found.drugs)} in, from {found.title}"
    return button_link(label, predicted_link(view, found.screen, found.drugs), primary=primary)


def measured_pairs(view: FitView, *, primary: bool = False, **options: str) -> Component:
    return button_link(
        "See the measured pairs", link("combinations", view.shared(), **options), primary=primary
    )
