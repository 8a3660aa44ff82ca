"""Real responses with a known truth: features are shuffled, and effects are then added. The benchmark uses it too."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PATHWAYS
from macau_explorer.engine.evidence.study import study
from macau_explorer.engine.fitting.design import shuffled_within
from macau_explorer.engine.fitting.spec import FitSpec

_NUMBERS = itertools.count()


class Variant:
    """A data set with some fields replaced, which can be loaded for as long as this object lives."""

    def __init__(self, dataset, **fields):
        name = f"variant-{next(_NUMBERS)}"
        self.data = replace(
            dataset, name=name, fingerprint=name, **{"own_subtypes": dataset.subtypes} | fields
        )
        library.DATASETS.hold(self.data)

    def spec(self, **options):
        return FitSpec(dataset=self.data.name, **options)


def shuffled(features, groups, rng):
    """Each line gets the whole profile of another one in its group."""
    order = shuffled_within(pd.factorize(groups)[0], rng, 1)[:, 0]
    return features.iloc[order].set_axis(features.index)


def without_signal(dataset, rng):
    """Features are shuffled within subtype, so that what subtypes confound is still there."""
    screened = {
        kind: table.loc[table.index.intersection(dataset.measured_lines)]
        for kind, table in dataset.line_features.items()
    }
    features = {kind: shuffled(table, dataset.strata[table.index], rng) for kind, table in screened.items()}
    return Variant(dataset, line_features=features)


def planted(variant, effects, kind=PATHWAYS):
    """`effects` are (target, feature, size, tissue or None), in standard deviations within subtypes."""
    dataset = variant.data
    features = dataset.line_features[kind].reindex(dataset.response.columns)
    strata, tissues = dataset.strata[features.index], dataset.lines.tissue[features.index]
    spreads = _within(dataset.response.T, strata)[1].fillna(0).to_numpy()
    if kind == PATHWAYS:
        centred, spread = _within(features, strata)
        features = centred / spread
    response = dataset.response.to_numpy(float, copy=True)
    for target, feature, size, tissue in effects:
        drugs = dataset.targets[target][dataset.response.index].to_numpy() > 0
        shift = features[feature].where(tissues == tissue) if tissue else features[feature]
        response[drugs] -= size * np.outer(spreads[drugs], shift.fillna(0))
    return Variant(dataset, response=pd.DataFrame(response, *dataset.response.axes))


def random_effects(variant, rng, count, size, kind=PATHWAYS, tissues=(None,), among=None):
    """On different targets, with either sign. Any target that can be tested may be drawn."""
    tested = study(variant.spec(line_features=kind))
    features = tested.features.columns if among is None else among
    return [
        (tested.targets[row][0], rng.choice(features), size * rng.choice([-1, 1]), rng.choice(tissues))
        for row in rng.choice(len(tested.targets), count, replace=False)
    ]


def _within(table, strata):
    groups = table.groupby(strata)
    centred = table - groups.transform("mean")
    return centred, np.sqrt((centred**2).sum() / (groups.count() - 1).clip(lower=0).sum())
