"""Which drugs hit which target."""

import functools

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import TARGETS, Dataset
from macau_explorer.engine.fitting.scaling import is_indicator

_BINDERS_QUANTILE = 0.9


@functools.lru_cache(maxsize=4)
def hits(dataset: Dataset, kind: str = TARGETS) -> pd.DataFrame:
    """Drugs x features, as booleans. In a dense table, such as predicted binding, the top tenth of drugs hit."""
    table = dataset.features("drug", kind)
    values = np.nan_to_num(table.to_numpy())
    hit = values != 0 if is_indicator(values) else values >= np.quantile(values, _BINDERS_QUANTILE, axis=0)
    return pd.DataFrame(hit, index=table.index, columns=table.columns, copy=False)
