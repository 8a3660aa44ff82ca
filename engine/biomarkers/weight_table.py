"""A fit as one row for each target and pathway."""

import pandas as pd

from macau_explorer.engine.evidence.differences import differences
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.trust.significance import Significance

_DIFFERENCE_COLUMNS = {
    "difference": "difference", "low": "difference_low", "high": "difference_high", "p": "own_p", "q": "own_q",
}  # fmt: skip


def weight_table(fit: Fit, significance: Significance | None = None) -> pd.DataFrame:
    direct = fit.effect("direct")
    columns = {"weight": direct.weight, "low": direct.low, "high": direct.high}
    if fit.has("total"):
        columns["total"] = fit.effect("total").weight
    if fit.has("own"):
        own = fit.effect("own").weight
        columns |= {"own": own, "shared": direct.weight - own}
    if significance:
        columns |= {"p": significance.p(), "q": significance.q()}
        if fit.has("total"):
            columns |= {"total_p": significance.p("total"), "total_q": significance.q("total")}
    cells = pd.MultiIndex.from_product([fit.targets, fit.pathways])
    table = pd.DataFrame({name: matrix.to_numpy().ravel() for name, matrix in columns.items()}, cells)
    return (table.join(_differences(fit)) if fit.has("own") else table).reset_index()


def _differences(fit: Fit) -> pd.DataFrame:
    """How far the tissue's direct effects lie from the others'. The own part is shrunk too much to say that."""
    table = differences(fit.spec, "direct").rename(columns={"feature": "pathway"})
    own = table[table["tissue"] == fit.spec.tissue].set_index(["target", "pathway"])
    return own[list(_DIFFERENCE_COLUMNS)].rename(columns=_DIFFERENCE_COLUMNS)
