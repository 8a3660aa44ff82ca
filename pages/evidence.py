"""Evidence: why one target with one feature should, or should not, be believed."""

import functools
from typing import Literal
from urllib.parse import urlencode

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, claims, controls, fit_controls, wording
from macau_explorer.components.elements import (
    actions,
    button_link,
    card,
    facts,
    interval,
    message,
    note,
    outside_link,
    probability,
    signed,
)
from macau_explorer.components.entity_links import entity_link, pair_names
from macau_explorer.components.evidence_panels import lines_panel, slopes_panel
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.pair_answers import answers
from macau_explorer.components.views import About, FitView
from macau_explorer.engine.biomarkers.selection import highest_cell
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, TARGETS, tissue_label
from macau_explorer.engine.evidence.cells import Evidence, evidence_for
from macau_explorer.engine.evidence.grades import Grade
from macau_explorer.engine.evidence.pairs import Pair, find_pair
from macau_explorer.engine.evidence.study import FEWEST_COMPOUNDS, SUBTYPES
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.literature import search_term
from macau_explorer.engine.trust.pubmed import search_url
from macau_explorer.pages import heatmap


class EvidenceView(FitView):
    """`kind` stands in for `line_features` on this page alone, so that the other pages keep to pathways."""

    target: str = ""
    pathway: str = ""
    kind: str = ""
    effect: Literal["total", "direct"] = "total"

    def tested(self) -> FitSpec:
        return self.fit_spec(line_features=self.kind or self.line_features)

    def about(self) -> About:
        pair = " and ".join(filter(None, [self.target, self.pathway]))
        about = {"Data set": self.data().title, "Cohort": self.cohort_label(), "Pair": pair}
        return about | {"Effect": wording.EFFECTS[self.effect]}


def _controls(view: EvidenceView) -> list[Component | None]:
    dataset = view.data()
    kinds = {kind: kind.capitalize() for kind in (*dataset.line_features, SUBTYPES)}
    choices.check_offered(view, "kind", kinds, lambda kind: f"{dataset.title} has no {kind}.")
    spec = view.tested()
    evidence = evidence_for(spec, view.effect)
    target, feature = _chosen(view, evidence) or (view.target, view.pathway)
    targets = sorted(evidence.groups.index, key=str.casefold)
    return [
        fit_controls.dataset_control(
            view, keeping=["target", "pathway", "kind", "effect", "model", "within"]
        ),
        fit_controls.tissue_control(view),
        controls.select(
            view, "target", "Target", targets, value=target, keeps={"pathway": feature}, width=150
        ),
        controls.select(
            view,
            "kind",
            "Kind",
            kinds,
            value=spec.line_features,
            resets=["pathway"],
            keeps={"target": target},
            width=130,
        ),
        controls.select(
            view,
            "pathway",
            wording.feature_noun(spec),
            evidence.study.features.columns,
            value=feature,
            keeps={"target": target},
        ),
        controls.choice(view, "effect", "Effect", {"total": "Total", "direct": "Direct"})
        if spec.line_features == PATHWAYS or view.effect == "direct"
        else None,
    ]


def _chosen(view: EvidenceView, evidence: Evidence) -> tuple[str, str] | None:
    """The link's pair. What it leaves open is filled with the strongest."""
    return highest_cell(evidence.table(abs(evidence.z)), view.target, view.pathway)


def _content(view: EvidenceView) -> list[Block]:
    spec = view.tested()
    chosen = _chosen(view, evidence_for(spec, view.effect))
    if not (pair := chosen and find_pair(spec, view.effect, *chosen)):
        return [_untested(view)]
    dataset, (shared, plotted) = view.data(), _elsewhere(view, pair)

    slopes = functools.partial(slopes_panel, is_binary=pair.is_binary)
    here = view.changed(target=pair.target, pathway=pair.feature)
    tissues, screens, compounds = pair.by_tissue, pair.association.by_screen, pair.association.by_compound
    return [
        _summary(view, pair),
        lines_panel(pair, view),
        slopes(
            "Tissue",
            tissues,
            list(map(tissue_label, tissues.index)),
            [link("evidence", here, tissue=tissue, merge=None) for tissue in tissues.index],
            "Slopes with 95% intervals, on one scale. Click one to open its tissue.",
        ),
        slopes(
            "Compound",
            compounds,
            dataset.drugs["name"][compounds.index].tolist(),
            [link("scatter", shared, drug=drug, **plotted) for drug in compounds.index],
            "Each over all the screens that have it. Click one for its responses.",
        ),
        slopes(
            "Screen",
            screens,
            screens.index.tolist(),
            None,
            "Screens share lines, so this checks the assay.",
        ),
    ]


def _summary(view: EvidenceView, pair: Pair) -> Component:
    found, spec = pair.summary, view.tested()
    verb = claims.verb_for(found["grade"])
    held = (
        f", with the other {spec.line_features} held fixed" if pair.evidence.study.regression.direct else ""
    )
    unit = claims.effect_unit(is_binary=pair.is_binary)
    figures = {
        f"Effect [{unit}]": signed(found["effect"]),
        "95% interval": interval(found["low"], found["high"]),
        "p": probability(found["p"]),
        "q": probability(found["q"]),
    }
    return card(
        [f"{view.cohort_label()}: ", *pair_names(view, spec.line_features, pair.target, pair.feature)],
        html.P(
            f"{claims.claim(spec.line_features, pair.feature, pair.targets, found['effect'], verb=verb)}{held}.",
            className="lead",
        ),
        note(claims.badge(found["grade"]), " ", claims.MEANINGS[found["grade"]]),
        facts(figures),
        answers(pair),
        actions(
            _lines_to_order(view, pair),
            *_onward_links(view, pair),
            outside_link(
                "PubMed",
                search_url(
                    search_term(
                        spec,
                        pair.target,
                        pair.feature.replace("_", " ") if spec.line_features == SUBTYPES else pair.feature,
                    )
                ),
            ),
        ),
        span=5,
    )


def _elsewhere(view: EvidenceView, pair: Pair) -> tuple[FitView, dict[str, str]]:
    """The shared options and the feature, for other pages. Those have no subtypes, and keep to the view's own kind."""
    kind = pair.spec.line_features
    if kind == SUBTYPES:
        return view.shared(), {}
    # Other kinds are too many to fit in all tissues together.
    shared = view.shared() if kind == view.line_features else view.shared(line_features=kind, model="tissue")
    return shared, {"pathway": pair.feature}


def _lines_to_order(view: EvidenceView, pair: Pair) -> Component | None:
    """The next step for a pair that may be real. Any other leads to what its target does go with."""
    if view.drug_features != TARGETS:
        return None
    option = {PATHWAYS: "pathway", MUTATIONS: "against"}.get(pair.spec.line_features)
    page = entity_link(view, "target", pair.target)
    if option is None or pair.summary["grade"] in (Grade.NONE, Grade.SUBTYPE):
        return button_link(f"What predicts response to {pair.target} drugs?", page, primary=True)
    return button_link("Choose lines to test it", f"{page}&{urlencode({option: pair.feature})}", primary=True)


def _onward_links(view: EvidenceView, pair: Pair) -> list[Component]:
    shared, feature = _elsewhere(view, pair)
    shown = heatmap.PAGE.recommended | {"effect": view.effect, "target": pair.target} | feature
    if not feature:
        return [button_link(f"This target's {view.line_features}", link("heatmap", shared, **shown))]
    return [
        button_link("Heatmap", link("heatmap", shared, **shown)),
        button_link("Scatterplots", link("scatter", shared, target=pair.target, **feature)),
    ]


def _untested(view: EvidenceView) -> Component:
    wider = link("evidence", view, tissue=PAN_CANCER, merge=None, mutation=None, wild_type=None)
    return message(
        "This cannot be tested",
        f"In {view.cohort_label()}, the test needs a target with {FEWEST_COMPOUNDS} measured compounds, and a "
        "feature that varies among enough lines of one subtype. Choose another of either.",
        button_link("Try all tissues", wider, primary=True) if wider != link("evidence", view) else None,
        button_link("Back to the findings", link("findings", view.shared())),
    )


PAGE = Page(
    path="evidence",
    title="Evidence",
    summary="Can I believe it?",
    view=EvidenceView,
    controls=_controls,
    content=_content,
    methods=lambda view: claims.methods(view.data()),
)
