"""Simulated screens with known effects: the offline demo, and the truth that tests check against."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS, CombinationScreen, Dataset
from macau_explorer.engine.data.progeny import PATHWAY_NAMES

DEMO, DEMO_COMBINATIONS = "demo", "demo-combinations"
# The built-in studies and their titles. Each one's seed is its position.
STUDIES = {DEMO: "Demo (simulated)", "demo2": "Demo 2 (simulated)"}
TARGET_NAMES = [
    "AKT1", "ALK", "ATR", "AURKA", "BCL2", "BRAF", "BRD4", "CDK4", "CHEK1", "EGFR", "ERBB2", "FGFR1",
    "HDAC1", "HSP90", "IGF1R", "JAK2", "KIT", "MDM2", "MEK1", "MET", "MTOR", "PARP1", "PI3Kalpha", "PLK1",
    "SRC", "TOP1", "TOP2", "VEGFR2", "WEE1", "XIAP",
]  # fmt: skip
TISSUE_SIZES = {"breast": 44, "colon": 40, "leukemia": 36, "lung_NSCLC": 48, "skin": 40}

_CORRELATED = {
    ("EGFR", "MAPK"): 0.6,
    ("NFkB", "TNFa"): 0.75,
    ("JAK-STAT", "NFkB"): 0.3,
    ("JAK-STAT", "TNFa"): 0.3,
}
_SHARED_EFFECTS = {
    "MEK1": {"MAPK": 0.9, "PI3K": -0.5},
    "BRAF": {"MAPK": 0.7, "PI3K": -0.4, "VEGF": -0.3},
    "MDM2": {"p53": 1.0},
    "EGFR": {"EGFR": 0.8, "TGFb": -0.4},
    "ERBB2": {"EGFR": 0.5},
    "AKT1": {"PI3K": 0.8, "MAPK": -0.6},
    "MTOR": {"PI3K": 0.7, "MAPK": -0.4, "Hypoxia": 0.3},
    "PARP1": {"PI3K": -0.6, "MAPK": 0.3, "p53": -0.3},
    "JAK2": {"JAK-STAT": 0.7},
    "XIAP": {"TNFa": 0.6, "Trail": 0.4},
    "BCL2": {"NFkB": -0.6, "Trail": 0.4},
    "VEGFR2": {"VEGF": 0.5, "Hypoxia": 0.4},
}
_OWN_EFFECTS = {
    ("skin", "BRAF", "MAPK"): 0.7,
    ("breast", "ERBB2", "NFkB"): 0.9,
    ("colon", "ERBB2", "NFkB"): -0.9,
    ("leukemia", "TOP1", "Trail"): 0.9,
    ("lung_NSCLC", "MET", "Hypoxia"): 0.9,
}
# A mutation, and the pathway whose activity makes it likelier.
_MUTATIONS = {
    "BRAF_mut": "MAPK",
    "KRAS_mut": "EGFR",
    "PIK3CA_mut": "PI3K",
    "TP53_mut": "TGFb",
    "VHL_mut": "Hypoxia",
}


@dataclass(frozen=True)
class Simulation:
    """A screen, and the weights (targets x pathways) that were planted in each of its tissues."""

    dataset: Dataset
    weights: Mapping[str, pd.DataFrame]


def simulate(
    name: str = "demo",
    *,
    seed: int = 0,
    title: str = "Demo (simulated)",
    tissues: Mapping[str, int] = TISSUE_SIZES,
    drugs: int = 105,
    targets: int = len(TARGET_NAMES),
    shared: float = 1.0,
    own: float = 1.0,
    subtypes: int = 0,
    subtype_shift: float = 1.0,
) -> Simulation:
    """`shared` and `own` scale the effects planted in all tissues and in one; both 0 leaves no signal.

    `subtypes` splits each tissue into that many. Each is shifted in every pathway and, independently, in its
    response to each target's drugs, by amounts whose standard deviation is `subtype_shift`.
    """
    rng = np.random.default_rng(seed)
    drug_ids = [f"SIM-{seed}{number:03d}" for number in range(1, drugs + 1)]
    hits = _draw_targets(rng, drug_ids, targets)
    line_tissues = pd.Series(
        {
            f"{tissue.upper()}-{seed}{number:02d}": tissue
            for tissue, size in tissues.items()
            for number in range(size)
        }
    )
    scores = _draw_scores(rng, line_tissues)
    line_subtypes, shifts = None, np.zeros((len(scores), targets))
    if subtypes:
        numbers = line_tissues.groupby(line_tissues).cumcount() % subtypes + 1
        line_subtypes = line_tissues + "_type_" + numbers.astype(str)
        codes, distinct = pd.factorize(line_subtypes)
        scores += rng.normal(0, subtype_shift, (len(distinct), scores.shape[1]))[codes]
        shifts = rng.normal(0, subtype_shift, (len(distinct), targets))[codes]
    weights = {tissue: _plant(hits.columns, tissue, shared, own) for tissue in tissues}

    potency = hits.to_numpy() @ rng.normal(0, 1.4, targets) + rng.normal(2, 1.8, drugs)
    response = potency[:, None] + rng.normal(0, 0.6, len(scores)) + rng.normal(0, 0.7, (drugs, len(scores)))
    # Structure that pathways do not explain, as real screens have.
    response += rng.normal(0, 0.5, (drugs, 3)) @ rng.normal(0, 0.6, (3, len(scores)))
    for tissue, planted in weights.items():
        members = (line_tissues == tissue).to_numpy()
        centred = scores[members] - scores[members].mean()
        response[:, members] += rng.normal(0, 0.3, (drugs, 1)) - (hits @ planted @ centred.T).to_numpy()
    response += hits.to_numpy() @ shifts.T
    response[rng.random(response.shape) < 0.12] = np.nan

    odds = scores[list(_MUTATIONS.values())].to_numpy() + rng.normal(0, 1, (len(scores), len(_MUTATIONS)))
    mutations = pd.DataFrame(odds > 0.3, index=scores.index, columns=list(_MUTATIONS), dtype="float32")
    dataset = Dataset.build(
        name=name,
        title=title,
        measure="ln IC50 (µM)",
        response=pd.DataFrame(response, index=drug_ids, columns=scores.index),
        drugs=pd.DataFrame({"name": drug_ids, "synonyms": "", "compound": drug_ids}, index=drug_ids),
        lines=pd.DataFrame({"name": line_tissues.index, "tissue": line_tissues}),
        drug_features={TARGETS: hits},
        line_features={PATHWAYS: scores, MUTATIONS: mutations},
        simulated=True,
        own_subtypes=line_subtypes,
    )
    return Simulation(dataset, weights)


@functools.cache
def study(name: str) -> Simulation:
    return simulate(name, seed=list(STUDIES).index(name), title=STUDIES[name])


def simulate_combinations(simulation: Simulation, *, seed: int = 0) -> CombinationScreen:
    """Pairs whose synergy follows the second paper's hypothesis, plus noise."""
    rng = np.random.default_rng(seed)
    dataset = simulation.dataset
    selective = dataset.targets[dataset.targets.sum(axis=1) == 1].idxmax(axis=1)
    tested = selective[selective.isin(list(_SHARED_EFFECTS))].groupby(selective).head(2)
    blocks = []
    for tissue, planted in simulation.weights.items():
        scores = dataset.pathways[dataset.lines.tissue == tissue]
        centred, profiles = (scores - scores.mean()).to_numpy(), planted.loc[tested].to_numpy()
        a, b = np.array(
            [
                pair
                for pair in itertools.combinations(range(len(tested)), 2)
                if tested.iloc[pair[0]] != tested.iloc[pair[1]]
            ]
        ).T
        similarity = np.corrcoef(profiles)[a, b][:, None]
        synergy = 22 * abs(similarity) + 9 * similarity * ((profiles[a] + profiles[b]) @ centred.T)
        pairs = pd.MultiIndex.from_arrays([tested.index[a], tested.index[b]], names=["drug_a", "drug_b"])
        block = pd.DataFrame(rng.normal(synergy, 9), index=pairs, columns=scores.index.rename("line"))
        blocks.append(block.stack().sample(frac=0.7, random_state=rng).sort_index())
    return CombinationScreen(
        name=f"{dataset.name}-combinations",
        title="Demo combinations (simulated)",
        measure="synergy score",
        scores=pd.concat(blocks).rename("score").reset_index(),
        targets=dataset.targets.loc[tested.index],
        lines=dataset.lines,
        simulated=True,
    )


def _draw_targets(rng: np.random.Generator, drug_ids: list[str], count: int) -> pd.DataFrame:
    names = [*TARGET_NAMES, *(f"T{number}" for number in range(count - len(TARGET_NAMES)))][:count]
    drugs = np.arange(len(drug_ids))
    hits = np.zeros((len(drugs), count), "float32")
    hits[drugs, drugs % count] = 1
    # Each target keeps two selective drugs; half of the rest hit a second target.
    broad = drugs[(drugs >= 2 * count) & (rng.random(len(drugs)) < 0.5)]
    hits[broad, rng.integers(count, size=len(broad))] = 1
    return pd.DataFrame(hits, index=drug_ids, columns=names)


def _draw_scores(rng: np.random.Generator, tissues: pd.Series) -> pd.DataFrame:
    correlation = pd.DataFrame(np.eye(len(PATHWAY_NAMES)), index=PATHWAY_NAMES, columns=PATHWAY_NAMES)
    for (first, second), value in _CORRELATED.items():
        correlation.loc[first, second] = correlation.loc[second, first] = value
    codes, distinct = pd.factorize(tissues)
    within = rng.standard_normal((len(tissues), len(PATHWAY_NAMES))) @ np.linalg.cholesky(correlation).T
    between = rng.normal(0, 0.5, (len(distinct), len(PATHWAY_NAMES)))[codes]
    return pd.DataFrame(within + between, index=tissues.index, columns=PATHWAY_NAMES)


def _plant(targets: pd.Index, tissue: str, shared: float, own: float) -> pd.DataFrame:
    planted = (
        pd.DataFrame(_SHARED_EFFECTS).T.reindex(index=targets, columns=PATHWAY_NAMES).fillna(0.0) * shared
    )
    for (where, target, pathway), effect in _OWN_EFFECTS.items():
        if where == tissue and target in targets:
            planted.loc[target, pathway] += own * effect
    return planted
