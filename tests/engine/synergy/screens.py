"""Combination screens with a known truth."""

import itertools

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import CombinationScreen


def planted(dataset, *, drugs=24, lines=16, kept=0.6, signal=1.0, seed=0):
    """A screen of some of the data set's drugs and lines, and the noiseless score of every pair and line.

    A drug has an effect of its own, and another in each line. Two targets' drugs are synergistic together.
    """
    rng = np.random.default_rng(seed)
    names = dataset.targets.index[
        np.argsort(dataset.targets.to_numpy().argmax(axis=1), kind="stable")[:drugs]
    ]
    ids = dataset.lines.index[np.linspace(0, len(dataset.lines) - 1, lines).astype(int)]
    target = dataset.targets.loc[names].to_numpy().argmax(axis=1)
    a, b = np.array(list(itertools.combinations(range(drugs), 2))).T
    own = rng.normal(0, 5, (drugs, 1)) + rng.normal(0, 5, (drugs, lines))
    together = 25 * (target[a] + target[b] == 1)[:, None]
    pairs = pd.MultiIndex.from_arrays(np.sort([names[a], names[b]], axis=0), names=["drug_a", "drug_b"])
    grid = signal * (own[a] + own[b] + together) + rng.normal(0, 8, lines)
    truth = pd.DataFrame(grid, pairs, ids.rename("line")).stack()
    measured = (rng.random((len(a), 1)) < kept) & (rng.random(grid.shape) < 0.85)
    scores = (truth + rng.normal(0, 5, len(truth)))[measured.ravel()]
    return screen_of(dataset, scores.rename("score").reset_index()), truth


def screen_of(dataset, scores, name="ours"):
    return CombinationScreen(
        name=name,
        title="Ours",
        measure="ZIP",
        scores=scores,
        targets=dataset.targets.loc[sorted({*scores.drug_a.unique(), *scores.drug_b.unique()})],
        lines=dataset.lines.loc[scores.line.unique()],
        simulated=dataset.simulated,
    )


def shelved(screen, name="ours"):
    library.formats.write_combinations(screen, library.COMBINATIONS.root / name, provenance={})
    return name
