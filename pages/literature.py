"""Literature: whether the larger weights are the ones that have been written about."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from macau_explorer.components import choices, fit_controls, wording
from macau_explorer.components.elements import card, note, notice
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.jobs import job_box
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page, Panel
from macau_explorer.components.significance import null_notice, permutation_controls
from macau_explorer.components.views import FitView
from macau_explorer.engine.fitting.fit import read_fit
from macau_explorer.engine.jobs import store
from macau_explorer.engine.trust import pubmed
from macau_explorer.engine.trust.literature import LiteratureTask, literature_table, search_term


def _controls(view: FitView) -> list[Component | None]:
    return [
        fit_controls.dataset_control(view),
        fit_controls.tissue_control(view),
        fit_controls.model_control(view),
        fit_controls.advanced_controls(view, *permutation_controls(view)),
    ]


def _content(view: FitView) -> list[Block]:
    choices.check_narrowing(view, PAGE.path)
    task, fit = LiteratureTask(spec=view.fit_spec()), read_fit(view)
    if (counts := store.find(task)) is None:
        return [_offer(view, task)]
    # The paper leaves out cells with q = 1. Under the default null, that is nearly all of them.
    as_published = view.null == "published"
    test = view.permutation_task().find(fit) if as_published else None
    cells = literature_table(fit, counts, test).sort_values("publications", ascending=False)
    kept, unit = cells[cells["left_out"] == ""], wording.weight_unit(view)
    shared = view.shared()

    def to_heatmap(cell: Mapping[str, Any]) -> str:
        return link("heatmap", shared, target=cell["target"], pathway=cell["pathway"])

    points = kept.assign(
        name=kept["target"] + " · " + kept["pathway"], x=kept["weight"].abs(), y=kept["publications"]
    )
    logarithmic = points.assign(y=np.log10(points["y"]))
    headers = ["Target", wording.feature_noun(view), f"Weight [{unit}]", "Publications", "Left out because"]
    untested = (
        ""
        if test
        else " Cells with q = 1 under the published null are left out too, once it is chosen and run."
    )
    return [
        null_notice(view),
        Panel(
            key="correlation",
            title=f"Publications and weights: {view.cohort_label()}",
            note=(
                "Without cells that have no publication, or whose target and pathway share a "
                f"name.{untested} Much-studied targets have many publications whatever their weights, so "
                "this is weak support at best."
            ),
            figure=scatter(
                [
                    Plot("Counts, as in the paper", points, link=to_heatmap),
                    Plot("log10 of the counts", logarithmic, link=to_heatmap),
                ],
                x_title=f"|weight| [{unit}]",
                y_title="Publications",
                x_ends=("no effect", "strong, either way"),
                y_ends=None,
            ),
            numbers=lambda: kept.set_axis(headers, axis=1).iloc[:, :-1],
        ),
        Panel(key="counts", title="PubMed counts", table=cells.set_axis(headers, axis=1)),
    ]


def _offer(view: FitView, task: LiteratureTask) -> Component:
    targets, pathways = task.names()
    searches = len(targets) * len(pathways)
    return card(
        "Count the publications for each cell",
        notice(
            html.Strong("This sends names to NCBI. "),
            "The names of this data set's targets, pathways and tissue go to PubMed from this server. "
            "Responses, weights, drugs and lines do not.",
            tone="caution",
        ),
        note(
            f"There are {searches:,} searches such as ",
            html.Code(search_term(view, targets[0], pathways[0])),
            f". At NCBI's limit of {pubmed.requests_per_second()} a second they take at least "
            f"{-(-searches // pubmed.requests_per_second() // 60)} min. The counts are kept, and an "
            "interrupted run goes on where it stopped.",
        ),
        job_box([task], "Send the names and count"),
    )


PAGE = Page(
    path="literature",
    title="Literature",
    summary="Are the larger weights the ones that have been written about?",
    view=FitView,
    controls=_controls,
    content=_content,
    methods=lambda view: (
        f"{wording.fit_methods(view)} PubMed counts for target AND pathway AND tissue were correlated "
        "with absolute weights."
    ),
)
