"""Stratify: from a pair of targets to the cell lines to test it in."""

import math
from contextlib import suppress
from typing import Literal, Self

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, controls, fit_controls, stratify_panels, wording
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    facts,
    interval,
    note,
    notice,
    signed,
)
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.significance import null_notice, offer_test, permutation_controls
from macau_explorer.components.synergy_verdicts import formula_verdict, next_steps
from macau_explorer.components.views import About, FitView, Source
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.drugs import caveats
from macau_explorer.engine.correlation import Correlation
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import Fit, read_fit
from macau_explorer.engine.synergy.delta_pa import DETERMINED_BEYOND
from macau_explorer.engine.synergy.examples import EXAMPLES, is_example
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.stratification import Derivation, StratifySpec, chosen_combinations, derive
from macau_explorer.engine.synergy.verdicts import check_formula, supports
from macau_explorer.engine.text import sentences

_RULES = ("sensitive", "resistant")
_PAIR = (*_RULES, "mechanism", "screen", "scores", "combinations", "at_least", "known", "plus", "minus")
_MOST_COMBINATIONS_OFFERED = 2000
_MODELS = {
    1: "Synergy by similarity (the paper's Model 1) is expected where pathways that sensitise to both are active.",
    2: "Synergy by compensation (the paper's Model 2) is expected where the lines resist the drugs alone.",
}
_DELTA_PA = "Delta PA is a line's difference in pathway activity (PA) between two groups of pathways."


class StratifyView(StratifySpec, FitView):
    """`scores` says whose pathway scores both the ranking and its check use. None is the cohort's."""

    tune: bool = False
    scores: Literal["cohort", "screen"] | None = None

    def completed(self) -> Self:
        if self.scores is None and is_example(self):
            return self.changed(scores="screen")
        return self if self.screen else self.changed(screen=_screen_that_tests(self))

    def sources(self) -> list[Source]:
        sources = super().sources()
        if library.offers(self.screen, self.data()):
            sources.append(library.COMBINATIONS.load(self.screen))
        if library.SAMPLES.has(self.samples):
            sources.append(library.SAMPLES.load(self.samples))
        return sources

    def about(self) -> About:
        drugs = [self.data().drug_labels.get(drug, drug) for drug in self.drugs]
        return super().about() | {"Pair": " + ".join(drugs or self.targets)}


def _controls(view: StratifyView) -> list[Component | None]:
    dataset = view.data()
    targets = fit_controls.target_options(view)
    return [
        fit_controls.dataset_control(view),
        fit_controls.tissue_control(view, resets=(*_RULES, "screen", "combinations")),
        controls.multi_select(
            view,
            "targets",
            "Targets",
            targets,
            placeholder="Two or more",
            resets=["drugs", *_PAIR],
            width=240,
        ),
        controls.multi_select(
            view,
            "drugs",
            "Or two drugs",
            dataset.drug_labels.sort_values().to_dict(),
            placeholder="Choose",
            resets=["targets", *_PAIR],
            width=240,
            most=2,
        ),
        fit_controls.model_control(view),
        fit_controls.advanced_controls(view, *permutation_controls(view, nulls=False), features=False),
    ]


def _content(view: StratifyView) -> list[Block]:
    choices.check_narrowing(view, PAGE.path)
    choices.check_targets(view, "targets")
    choices.check_screen(view)
    if len(view.drugs or view.targets) < 2:
        ranked = html.A("ranked pairs", href=link("synergy", view.shared()))
        return [
            card(
                "Choose a combination",
                html.P(["Pick two or more targets or two drugs above, or start from the ", ranked, "."]),
            ),
            _examples(),
        ]
    fit = read_fit(view)
    choices.check_pathways(view, fit, "known", *_RULES)
    test = view.permutation_task().find(fit) if view.prune else None
    derived = derive(view, fit, test)
    formula: list[Block] = [
        _formula_card(view, fit, derived, tested=test is not None),
        stratify_panels.weights_panel(view, derived),
    ]
    if not derived.model:
        return [_undetermined(view), *formula, _examples()]
    measured = measured_in(view, view.screen) if view.screen else None
    own = view.scores == "screen" and measured is not None and measured.pathways is not None
    check = (
        Correlation(0, problem="No combination screen here has measured this pair in this cohort.")
        if measured is None
        else check_formula(view, derived.formula, measured, own_scores=own)
    )
    supported, scored_by = supports(check), measured if own else None
    return [
        null_notice(view) if view.prune else None,
        formula_verdict(view, view.shared(), derived, check),
        *formula,
        stratify_panels.ranking_panel(
            view,
            derived.formula,
            _ranking_controls(view),
            supported=supported,
            scored_by=scored_by,
        ),
        stratify_panels.measured_panel(
            view, derived.formula, check, _screen_controls(view, measured), own_scores=own
        ),
        stratify_panels.order_panel(view, derived.formula, supported=supported, scored_by=scored_by),
        stratify_panels.tuning_panel(view, view.screen) if view.tune and view.screen else None,
        _examples(),
    ]


def _undetermined(view: StratifyView) -> Component:
    return notice(
        html.Strong("This case is undetermined. "),
        f"The similarity is between −{DETERMINED_BEYOND} and {DETERMINED_BEYOND}, so neither mechanism follows "
        "from it. Go by measurements, or choose the mechanism below from what you know of the drugs.",
        next_steps(view, view.shared()),
        tone="caution",
    )


def _formula_card(view: StratifyView, fit: Fit, derived: Derivation, *, tested: bool) -> Component:
    formula, mutations = derived.formula, fit_controls.mutation_options(view)
    first, second = ("/".join(side) for side in view.sides()[:2])
    if derived.model:
        source = "under Mechanism" if view.mechanism != "auto" else f"as |similarity| ≥ {DETERMINED_BEYOND}"
        reading = [
            html.P(str(formula), className="formula"),
            note(f"{_DELTA_PA} {_MODELS[derived.model]} It was chosen {source}."),
        ]
    else:
        reading = [note(sentences(*_MODELS.values()))]
    similarity = {f"Similarity of {first} and {second}": signed(derived.similarity)}
    if not math.isnan(derived.interval[0]):
        similarity["95% interval"] = interval(*derived.interval)
    groups = [
        controls.multi_select(
            view, "sensitive", "Sensitive group", fit.pathways, value=formula.sensitive, width=290
        ),
        controls.multi_select(
            view, "resistant", "Resistant group", fit.pathways, value=formula.resistant, width=290
        ),
    ]
    rules = [
        controls.choice(
            view, "mechanism", "Mechanism", {"auto": "Automatic", "1": "Similarity", "2": "Compensation"}
        ),
        controls.number(view, "sensitive_threshold", "Sensitive threshold", step=0.05, resets=["sensitive"]),
        controls.number(view, "resistant_threshold", "Resistant threshold", step=0.05, resets=["resistant"]),
        controls.multi_select(
            view,
            "known",
            "Known from the literature",
            fit.pathways,
            placeholder="No pathway",
            width=290,
        ),
        controls.choice(view, "prune", "Lesser pathways", {False: "Keep", True: "Drop if not significant"}),
    ]
    terms = [
        controls.multi_select(view, name, label, mutations, placeholder="No term", width=290)
        for name, label in (
            ("plus", "Mutation or copy number that sensitises"),
            ("minus", "One that protects"),
        )
        if mutations
    ]
    limits = [
        caveat
        for target in derived.weights.index
        for caveat in caveats(view, target, among=derived.weights.index)
    ]
    edited = view.sensitive is not None or view.resistant is not None
    return card(
        "The formula",
        *reading,
        *(notice(caveat, tone="caution") for caveat in limits),
        facts(similarity),
        html.Div([*groups, *rules, *terms], className="controls"),
        offer_test(view, "Dropping pathways needs the permutation test. Until then all are kept.")
        if view.prune and not tested
        else None,
        actions(
            button_link(
                "Let the rule choose the groups", link("stratify", view, sensitive=None, resistant=None)
            ),
            *_offers_to_join(view, derived),
        )
        if edited
        else None,
        span=7,
    )


def _offers_to_join(view: StratifyView, derived: Derivation) -> list[Component]:
    """A pathway from the literature joins a group that the rule chooses. One that was edited is the user's."""
    summed, offers = derived.weights.sum(), []
    for pathway in view.known:
        side = _RULES[0 if summed[pathway] > 0 else 1]
        if (group := getattr(view, side)) is not None and pathway not in group:
            joined = link("stratify", view, **{side: (*group, pathway)})
            offers.append(button_link(f"Add {pathway} to the {side} group", joined))
    return offers


def _ranking_controls(view: StratifyView) -> list[Component | None]:
    mutations, scored = fit_controls.mutation_options(view), library.SAMPLES.names()
    return [
        controls.select(view, "carrying", "Only lines with", mutations, placeholder="Any genotype", width=220)
        if mutations
        else None,
        controls.select(
            view,
            "samples",
            "Rank instead",
            scored,
            placeholder="No scored samples",
            resets=["carrying", "plus", "minus"],
        )
        if scored or view.samples
        else None,
    ]


def _screen_controls(view: StratifyView, measured: Measured | None) -> list[Component | None]:
    screens = library.screens_beside(view.data())
    row = [
        controls.select(
            view,
            "screen",
            "Combination screen",
            screens,
            placeholder="None",
            resets=["combinations", "at_least", "scores"],
            width=230,
        )
        if screens
        else None
    ]
    if measured is not None:
        included = view.combinations or chosen_combinations(view, measured)
        whose = {"cohort": "The data set's", "screen": "The screen's own"}
        row += [
            None
            if measured.pathways is None
            else controls.select(view, "scores", "Pathway scores", whose, value="cohort", width=160),
            controls.number(view, "at_least", "Fewest measured", width=120),
            controls.multi_select(
                view,
                "combinations",
                "Combinations included",
                _combinations_on_offer(view, measured),
                value=included,
                placeholder="Add one",
                width="100%",
            ),
            controls.choice(view, "tune", "Thresholds", {False: "As set", True: "Tune on other pairs"}),
        ]
    return row


def _combinations_on_offer(view: StratifyView, measured: Measured) -> list[str]:
    """A screen can hold many thousands, so those with a drug against one of the targets come first."""
    targets = [target for side in view.sides() for target in side]
    related = measured.testing(targets, measured.targets.columns)
    return related.union(measured.synergy.index, sort=False)[:_MOST_COMBINATIONS_OFFERED].tolist()


def _screen_that_tests(view: StratifyView) -> str:
    if len(view.drugs or view.targets) < 2:
        return ""
    # With its last combination removed, a pair still has its screen.
    view = view.changed(combinations=view.combinations or None)
    for name in library.screens_beside(view.data()):
        # A screen that cannot be fetched must not keep the lines from being ranked.
        with suppress(UserError):
            if chosen_combinations(view, measured_in(view, name)):
                return name
    return ""


def _examples() -> Component | None:
    if not library.has_gdsc():
        return None
    chips = [html.A(name, href=link("stratify", spec), className="chip") for name, spec in EXAMPLES.items()]
    caution = (
        "Their pathways and combinations were chosen with the outcome at hand, so they do better than the "
        "rule alone."
    )
    return card(
        "The paper's examples",
        note(f"Seven pairs in breast and one in colon, on GDSC. {caution}"),
        html.Div(chips, className="chips"),
    )


def _methods(view: StratifyView) -> str:
    fit = read_fit(view)
    derived = derive(view, fit, view.permutation_task().find(fit))
    ranking = f"Samples were ranked as in Yang et al. (2020), by {derived.formula}."
    return sentences(wording.fit_methods(view), ranking if derived.model else "")


PAGE = Page(
    path="stratify",
    title="Stratify",
    summary="The second paper's method: in which cell lines do the pathways predict most synergy for a pair?",
    view=StratifyView,
    controls=_controls,
    content=_content,
    methods=_methods,
)
