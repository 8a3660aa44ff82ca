"""A fit as one row for each target and pathway."""

from typing import get_args

import pandas as pd

from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.trust.significance import Significance


def weight_table(fit: Fit, significance: Significance | None = None) -> pd.DataFrame:
    direct = fit.effect("direct")
    others = [effect for effect in get_args(EffectName)[1:] if fit.has(effect)]
    columns = {"weight": direct.weight, "low": direct.low, "high": direct.high}
    columns |= {effect: fit.effect(effect).weight for effect in others}
    if "own" in others:
        own = fit.effect("own")
        columns |= {"own_low": own.low, "own_high": own.high, "shared": direct.weight - own.weight}
    if significance:
        columns |= {"p": significance.p(), "q": significance.q()}
        for effect in others:
            columns |= {f"{effect}_p": significance.p(effect), f"{effect}_q": significance.q(effect)}
    cells = pd.MultiIndex.from_product([fit.targets, fit.pathways])
    return pd.DataFrame(
        {name: matrix.to_numpy().ravel() for name, matrix in columns.items()}, cells
    ).reset_index()
