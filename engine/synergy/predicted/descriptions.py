"""What is known of a screen's drugs and lines from their targets and from a screen of single drugs.

None of it comes from the combinations' scores, so it may be shared by training and held-out parts.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, Dataset
from macau_explorer.engine.data.names import key, match_drugs, match_targets
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.synergy.measured import Measured
from macau_explorer.engine.synergy.predicted.scores import Scores

# The ways in which two lines can be alike, in the order of `Descriptions.likeness`.
LIKENESSES = ("any line", "same line", "tissue", "pathways", "mutations", "responses", "own targets")
_PROFILE_RANK = 12
# The model crosses one drug's targets with the other's, so its work grows with the square of this.
_MOST_TARGETS = 8
_LARGEST_Z = 3
# A line that lacks most of a target's drugs is drawn towards the average, as if this share more had been average.
_SHRINKAGE = 0.3
# Model-labelled: the atlas's targets that stand for families, and for names that single-drug screens do not use.
_STAND_INS = {
    "dna": ["DNA alkylating agent", "DNA crosslinker"],
    "erbb": ["EGFR", "ERBB2"],
    "hdac": ["HDAC1"],
    "ikbk": ["IKK"],
    "mek": ["MEK1", "MEK2"],
    "methylation": ["DNMT1"],
    "microtubule": ["Microtubule destabiliser", "Microtubule stabiliser"],
    "niap": ["BIRC2", "XIAP"],
    "parp": ["PARP1", "PARP2"],
    "pi3k": ["PI3K (class 1)", "PI3Kalpha", "PI3Kbeta"],
    "pik3c": ["PI3K (class 1)", "PI3Kalpha", "PI3Kbeta"],
    "prkc": ["PKC"],
    "top": ["TOP1", "TOP2"],
    "tubb": ["Microtubule destabiliser"],
    "tubb1": ["Microtubule stabiliser"],
    "uba3": ["NAE"],
    "wnt": ["PORCN"],
}


@dataclass(frozen=True, eq=False)
class Descriptions:
    """lines        ids: the screen's lines, then the data set's others
    tissues      those of the lines, and "" where unknown
    targets      drugs x up to _MOST_TARGETS numbers of targets, and -1 where a drug has no more
    classes      for each drug, a number that it shares with the drugs that have the very same targets
    profiles     drugs x a few; close for drugs to which the same lines are sensitive
    sensitivity  drugs x lines: z-scores of the response to the drug itself and to those with its targets
    likeness     LIKENESSES x lines x the screen's lines
    """

    lines: np.ndarray
    tissues: np.ndarray
    targets: np.ndarray
    classes: np.ndarray
    profiles: np.ndarray
    sensitivity: np.ndarray
    likeness: np.ndarray


def describe(dataset: Dataset, measured: Measured, scores: Scores) -> Descriptions:
    lines = scores.lines.append(dataset.measured_lines.difference(scores.lines))
    own = len(scores.lines)
    hit = measured.screen.targets.reindex(scores.drugs, fill_value=0).sort_index(axis=1) != 0
    responses = _relative_sensitivity(dataset).reindex(lines)
    sensitivity = _through_single_drugs(responses.to_numpy(np.float32), _similar_drugs(dataset, hit))
    tissues = measured.lines.tissue.reindex(lines).fillna(dataset.lines.tissue).to_numpy(str)
    pathways = pd.concat([dataset.pathways, measured.pathways], axis=1).reindex(lines)
    mutations = dataset.line_features.get(MUTATIONS, pd.DataFrame()).reindex(lines)
    features = [
        _z_scores(pathways, own),
        # Scaling would make much of mutations that one line has.
        (mutations - mutations[:own].mean()).fillna(0).to_numpy(float),
        _z_scores(responses, own),
        _z_scores(sensitivity, own),
    ]
    same_tissue = tissues[:, None] == tissues[:own]
    likeness = [np.ones(same_tissue.shape), np.eye(*same_tissue.shape), same_tissue]
    likeness += [_likeness(kind, same_tissue) for kind in features]
    return Descriptions(
        lines=lines.to_numpy(str),
        tissues=tissues,
        targets=_most_telling(hit.to_numpy(bool)),
        classes=_classes(hit.to_numpy(bool)),
        profiles=_profiles(_z_scores(sensitivity, len(lines))),
        sensitivity=_z_scores(sensitivity, len(lines)).T.copy(),
        likeness=np.array(likeness, np.float32),
    )


def _relative_sensitivity(dataset: Dataset) -> pd.DataFrame:
    """Lines x drugs. Unlike the evidence test's, it keeps the differences between tissues, which predict."""
    response = dataset.response[dataset.measured_lines].T
    scaled = (response.mean() - response) / response.std().where(lambda spread: spread > 0)
    return scaled.sub(scaled.median(axis=1), axis=0)


def _similar_drugs(dataset: Dataset, hit: pd.DataFrame) -> np.ndarray:
    """The data set's drugs x the screen's: the share of the one's targets that the other hits, and 1 more if same."""
    theirs = hits(dataset)
    matched = match_targets(hit.columns, theirs.columns).matched
    meant = [[matched[name]] if name in matched else _STAND_INS.get(key(name), []) for name in hit.columns]
    translation = np.array([theirs.columns.isin(names) for names in meant], np.float32)
    ours = hit.to_numpy(np.float32) @ translation.reshape(len(meant), theirs.shape[1]) > 0
    shares = theirs.to_numpy(np.float32) / theirs.sum(axis=1).clip(lower=1).to_numpy(np.float32)[:, None]
    compounds = dataset.drugs.compound[theirs.index]
    found = match_drugs(hit.index, dataset.drugs[~dataset.drugs.compound.duplicated()]).matched
    codes, distinct = pd.factorize(compounds)
    same = codes[:, None] == distinct.get_indexer(hit.index.map(found).map(compounds))
    return np.asarray(shares @ ours.T + same)


def _through_single_drugs(responses: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """Lines x the screen's drugs: weighted means of the responses, and NaN where there is none."""
    present = np.isfinite(responses) @ weights
    present[present == 0] = np.nan
    return pd.DataFrame(np.nan_to_num(responses) @ weights / (present + _SHRINKAGE * weights.sum(axis=0)))


def _z_scores(table: pd.DataFrame, first: int) -> np.ndarray:
    """Against the first rows. What is missing is average."""
    spread = table[:first].std(ddof=0)
    scaled = (table - table[:first].mean()) / spread.where(spread > 1e-6)
    return np.nan_to_num(scaled.to_numpy(np.float32)).clip(-_LARGEST_Z, _LARGEST_Z)


def _likeness(features: np.ndarray, same_tissue: np.ndarray) -> np.ndarray:
    """In how lines differ from the screen's others of their tissue."""
    own = same_tissue.shape[1]
    differences = features - same_tissue @ features[:own] / (same_tissue.sum(axis=1, keepdims=True) + 1)
    products = differences @ differences[:own].T
    return np.asarray(products / (products.diagonal().mean() or 1))


def _profiles(sensitivity: np.ndarray) -> np.ndarray:
    """The leading components of the drugs' correlations across lines."""
    lengths = np.linalg.norm(sensitivity, axis=0)
    left, sizes, _ = np.linalg.svd((sensitivity / np.where(lengths, lengths, 1)).T, full_matrices=False)
    return np.asarray((left * sizes)[:, :_PROFILE_RANK])


def _most_telling(hit: np.ndarray) -> np.ndarray:
    """Of each drug's targets, those that few other drugs share come first, and those that none shares last."""
    drugs = hit.sum(axis=0)
    by_rarity = hit[:, np.lexsort([drugs, drugs < 2])]
    first = np.argsort(~by_rarity, axis=1, kind="stable")[:, : min(hit.sum(axis=1).max(), _MOST_TARGETS)]
    return np.where(np.take_along_axis(by_rarity, first, axis=1), first, -1)


def _classes(hit: np.ndarray) -> np.ndarray:
    """A drug with no known target is a class of its own."""
    sets = [row.tobytes() if row.any() else drug for drug, row in enumerate(hit)]
    return np.asarray(pd.factorize(pd.Series(sets, dtype=object))[0])
