"""Ways into the papers' own results, or into the simulated demo when GDSC is missing."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import card, note
from macau_explorer.components.links import link
from macau_explorer.engine import library
from macau_explorer.engine.data import gdsc, simulation
from macau_explorer.engine.synergy.examples import EXAMPLES


def papers_card(*, span: int) -> Component:
    real = library.has_gdsc()
    return card(
        "As in the papers" if real else "Things to find in the simulated demo",
        html.Div(_papers_findings() if real else _planted_findings(), className="findings"),
        note(
            "The model is that of Yang et al., Scientific Reports 2018 (doi:10.1038/s41598-018-25947-y) and npj "
            "Systems Biology and Applications 2020 (doi:10.1038/s41540-020-0136-x). The screens and PROGENy are "
            "their authors' work, under their own terms."
        ),
        span=span,
    )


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
