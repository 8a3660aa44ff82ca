"""Simulated wells, for a file to start from."""

import numpy as np
import pandas as pd

from macau_explorer.engine.curves.hill import Hill

_DRUGS, _LINES = 20, 24
_DOSES = (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


def example_wells(ln_ic50: pd.DataFrame) -> pd.DataFrame:
    """Two replicates of each dose, for the first drugs and lines of a matrix."""
    pairs = ln_ic50.iloc[:_DRUGS, :_LINES].rename_axis(index="drug", columns="line").stack().dropna()
    doses = pd.DataFrame({"dose_um": np.repeat(_DOSES, 2)})
    wells = pairs.rename("midpoint").reset_index().merge(doses, how="cross")
    treated = wells["dose_um"] > 0
    exact = Hill(wells.pop("midpoint"), 1, 0).at(np.log(wells["dose_um"].where(treated))).where(treated, 1)
    return wells.assign(viability_percent=np.random.default_rng(0).normal(100 * exact, 4).round(1))
