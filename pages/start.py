"""The start page: how to read a heatmap, and findings to begin with."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button_link, card, note
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Page
from macau_explorer.components.simulation_notice import simulation_notice
from macau_explorer.components.views import View
from macau_explorer.engine import library
from macau_explorer.engine.data import gdsc, simulation
from macau_explorer.engine.synergy.examples import EXAMPLES

_READING = [
    (
        "Each cell joins a target and a pathway.",
        "Rows are what drugs hit. Columns are signalling pathways, whose activity in each cell line is "
        "inferred from gene expression.",
    ),
    (
        "Positive, in red, is sensitive.",
        "Lines with that pathway active respond more to drugs against that target than to other drugs. "
        "Negative, in blue, is resistant.",
    ),
    (
        "A colour is only an estimate.",
        "Click the cell for its interval and the scatterplots behind it. Run the permutation test: ★ "
        "marks what chance does not explain.",
    ),
    (
        "It is an association.",
        "Use it to choose the next experiment, in the lines that the Stratify page ranks first.",
    ),
]


def _finding(title: str, text: str, href: str) -> Component:
    return html.A([html.Strong(title), html.Span(text)], href=href, className="finding")


def _papers_findings() -> list[Component]:
    def cell(path: str, tissue: str, target: str, pathway: str) -> str:
        return link(path, dataset=gdsc.NAME, tissue=tissue, target=target, pathway=pathway)

    return [
        _finding(
            "Skin: BRAF and MAPK",
            "Melanoma lines with active MAPK are more sensitive to BRAF inhibitors.",
            cell("heatmap", "skin", "BRAF", "MAPK"),
        ),
        _finding(
            "Lymphoma: antimetabolites and NFkB",
            "Active NFkB goes with resistance to antimetabolites.",
            cell("heatmap", "lymphoma", "Antimetabolite", "NFkB"),
        ),
        _finding(
            "ERBB2 and NFkB: breast against stomach",
            "The same pair points to sensitivity in one tissue and to resistance in the other.",
            cell("tissues", "breast", "ERBB2", "NFkB"),
        ),
        _finding(
            "Colon: BRAF with the insulin receptor",
            "A combination chosen by similarity, and the lines in which it was tested.",
            link("stratify", EXAMPLES["BRAF/IR in colon"]),
        ),
    ]


def _planted_findings() -> list[Component]:
    demo = {"dataset": simulation.DEMO}
    return [
        _finding(
            "Skin: BRAF and MAPK",
            "A planted effect for the heatmap to find.",
            link("heatmap", **demo, tissue="skin", target="BRAF", pathway="MAPK"),
        ),
        _finding(
            "ERBB2 and NFkB",
            "Planted with opposite signs in breast and colon.",
            link("tissues", **demo, target="ERBB2", pathway="NFkB"),
        ),
        _finding(
            "AKT1 with MTOR",
            "Two similar targets, and the lines to test them in.",
            link("stratify", **demo, targets=("AKT1", "MTOR")),
        ),
        _finding(
            "Two studies",
            "Which interactions replicate in a second simulated screen.",
            link("compare", **demo),
        ),
    ]


def _content(_view: View) -> list[Block]:
    real = library.has_gdsc()
    steps = html.Ol([html.Li([html.Strong(lead), " ", text]) for lead, text in _READING], className="steps")
    begin = actions(
        button_link("Open the heatmap", "heatmap", primary=True), button_link("Bring your own screen", "data")
    )
    if real:
        findings = card(
            "The papers' findings, computed live", html.Div(_papers_findings(), className="findings"), span=7
        )
    else:
        findings = card(
            "Things to find in the simulated demo",
            html.Div(_planted_findings(), className="findings"),
            span=7,
        )
    return [
        None if real else simulation_notice(),
        card("How to read a heatmap", steps, begin, span=5),
        findings,
        note(
            "The methods are those of Yang et al., Scientific Reports 2018 "
            "(doi:10.1038/s41598-018-25947-y) and npj Systems Biology and Applications 2020 "
            "(doi:10.1038/s41540-020-0136-x). The GDSC screen and PROGENy are their authors' work, "
            "under their own terms."
        ),
    ]


PAGE = Page(
    path="",
    title="Macau Explorer",
    section="",
    summary="In this tissue, which active pathway makes cells sensitive to drugs against which target?",
    view=View,
    content=_content,
)
