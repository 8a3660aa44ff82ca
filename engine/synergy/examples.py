"""The formulas and combinations of Yang et al. (2020), who chose them with the outcome at hand."""

from typing import Any

from macau_explorer.engine.data import gdsc
from macau_explorer.engine.data.combination_screens import ASTRAZENECA, COLON
from macau_explorer.engine.synergy.stratification import StratifySpec

_EGFR_GAIN = ("gain:cnaPANCAN124 (EGFR)",)


def _example(targets: str, model: str, sensitive: str, resistant: str, **options: Any) -> StratifySpec:
    return StratifySpec(
        dataset=gdsc.NAME, targets=targets.split(), mechanism=model, sensitive=sensitive.split(),
        resistant=resistant.split(), **options,
    )  # fmt: skip


def _breast(*formula: str, rows: str, **options: Any) -> StratifySpec:
    return _example(
        *formula, tissue="breast", screen=ASTRAZENECA, combinations=rows.split(), at_least=2, **options
    )


def _colon(**options: Any) -> StratifySpec:
    return _example(
        "BRAF IR IGF1R", "1", "Hypoxia p53 MAPK", "Trail VEGF PI3K", tissue="colon", screen=COLON, **options
    )


def is_example(spec: StratifySpec) -> bool:
    """Whether it checks one of the paper's choices of pathways against the paper's screen."""
    return any(
        (spec.screen, spec.sensitive, spec.resistant) == (paper.screen, paper.sensitive, paper.resistant)
        for paper in EXAMPLES.values()
    )


EXAMPLES = {
    "AKT/EGFR": _breast(
        "AKT1 EGFR",
        "1",
        "EGFR NFkB PI3K",
        "MAPK",
        plus=_EGFR_GAIN,
        rows="AKT_1.EGFR AKT_1.EGFR_2 AKT.EGFR AKT.EGFR_2",
    ),
    "AKT/MTOR": _breast(
        "AKT1 MTOR",
        "1",
        "EGFR VEGF PI3K",
        "MAPK TNFa",
        rows="AKT.MTOR_1 AKT.MTOR_2 AKT.MTOR_3 AKT.MTOR_4 AKT.MTOR_5",
    ),
    "BCL2/MTOR": _breast(
        "BCL2 MTOR",
        "1",
        "VEGF NFkB Trail",
        "MAPK TNFa",
        rows="BCL2_2.MTOR_1 BCL2_3.MTOR_1 BCL2_BCL2L1.MTOR_1 BCL2.MTOR",
    ),
    "EGFR/MTOR": _breast(
        "EGFR MTOR",
        "1",
        "EGFR NFkB VEGF",
        "MAPK TNFa",
        plus=_EGFR_GAIN,
        rows="EGFR_2.MTOR_1 EGFR_2.MTOR_2 EGFR_2.MTOR_3 EGFR_2.MTOR_4 EGFR_2.MTOR_5 EGFR.MTOR_1",
    ),
    "AKT/BCL2": _breast(
        "AKT1 BCL2", "1", "EGFR VEGF PI3K", "MAPK", rows="AKT.BCL2 AKT.BCL2_2 AKT.BCL2_3 AKT.BCL2L1"
    ),
    "AKT/ALK": _breast(
        "AKT1 ALK", "2", "EGFR VEGF PI3K", "MAPK TNFa", rows="AKT_1.ALK_IGFR AKT.ALK_IGFR AKT.MET_ALK"
    ),
    "AKT/PARP1": _breast(
        "AKT1 PARP1", "2", "EGFR VEGF PI3K", "MAPK TNFa", rows="AKT_1.PARP1 AKT_PIK3C.PARP1 AKT.PARP1"
    ),
    "BRAF/IR in colon": _colon(),
    "BRAF/IR + KRAS": _colon(plus=("KRAS_mut",)),
    "BRAF/IR + BRAF, in KRAS mutants": _colon(plus=("BRAF_mut",), carrying="KRAS_mut"),
}
