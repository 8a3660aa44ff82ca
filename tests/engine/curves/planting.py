"""Wells from known curves, written without the product's own formulas."""

import numpy as np
import pandas as pd

DOSES = np.logspace(-3, 1, 9)


def viability(dose, ec50, slope, floor):
    return floor + (1 - floor) / (1 + (dose / ec50) ** slope)


def planted(drugs, lines, seed=0):
    """A row for each curve. About a third never reach 50% within DOSES."""
    truth = pd.MultiIndex.from_product([drugs, lines], names=["drug", "line"]).to_frame(index=False)
    rng, count = np.random.default_rng(seed), len(truth)
    return truth.assign(
        ec50=10 ** rng.uniform(-2.2, 1.3, count),
        slope=rng.uniform(0.7, 2.5, count),
        floor=0.7 * rng.random(count) ** 2,
    )


def wells(truth, doses=DOSES, *, replicates=3, noise=0.05, seed=0):
    design = pd.MultiIndex.from_product([doses, range(1, replicates + 1)], names=["dose", "replicate"])
    rows = truth.merge(design.to_frame(index=False), how="cross")
    exact = viability(rows["dose"], rows["ec50"], rows["slope"], rows["floor"])
    measured = exact + np.random.default_rng(seed).normal(0, noise, len(rows))
    return rows[["drug", "line", "dose", "replicate"]].assign(viability=measured)


def _on_grid(truth, low, high):
    doses = np.geomspace(low, high, 2001)
    return doses, viability(doses, *(truth[[name]].to_numpy() for name in ("ec50", "slope", "floor")))


def true_areas(truth, low=DOSES[0], high=DOSES[-1]):
    return _on_grid(truth, low, high)[1].mean(axis=1)


def true_ic50s(truth):
    """NaN where 50% is not reached within DOSES."""
    doses, curves = _on_grid(truth, DOSES[0], DOSES[-1])
    return np.where(curves[:, -1] < 0.5, doses[(curves < 0.5).argmax(axis=1)], np.nan)
