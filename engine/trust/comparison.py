"""Two screens' weights on the targets and pathways that both support."""

import functools
from collections import Counter

import numpy as np
import pandas as pd

from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.data.names import key, match_targets
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import is_large_enough
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.significance import P_THRESHOLD, Significance


def paired_tissues(spec: FitSpec, other: str) -> list[tuple[FitSpec, FitSpec]]:
    """The cohorts that both data sets can fit, with all of their lines last."""
    theirs = {key(tissue): tissue for tissue in spec.fit_spec(dataset=other).data().tissues}
    tissues = [(tissue, theirs[key(tissue)]) for tissue in spec.data().tissues if key(tissue) in theirs]
    pairs = [
        (spec.fit_spec(tissue=ours, merge=()), spec.fit_spec(dataset=other, tissue=its, merge=()))
        for ours, its in [*tissues, (PAN_CANCER, PAN_CANCER)]
    ]
    return [pair for pair in pairs if all(map(is_large_enough, pair))]


@functools.lru_cache(maxsize=8)
def shared_names(ours: tuple[str, ...], theirs: tuple[str, ...]) -> dict[str, str]:
    """Our names to theirs, one to one: of two that match the same name, only an exact match is kept."""
    matched = match_targets(ours, theirs).matched
    claims = Counter(matched.values())
    return {our: their for our, their in matched.items() if claims[their] == 1 or our == their}


def compare(
    fits: tuple[Fit, Fit],
    effect: EffectName = "direct",
    tests: tuple[Significance, Significance] | None = None,
) -> pd.DataFrame:
    """A row for each shared cell: target, other_target, pathway, weight, other_weight, and with tests q and other_p."""
    ours, theirs = fits
    targets = shared_names(tuple(ours.targets), tuple(theirs.targets))
    pathways = shared_names(tuple(ours.pathways), tuple(theirs.pathways))
    if not targets or not pathways:
        what = "pathway" if targets else "target with two or more drugs"
        raise UserError(f"{ours.spec.data().title} and {theirs.spec.data().title} share no {what}.")
    our_cells = np.ix_(ours.targets.get_indexer(list(targets)), ours.pathways.get_indexer(list(pathways)))
    their_cells = np.ix_(
        theirs.targets.get_indexer(list(targets.values())),
        theirs.pathways.get_indexer(list(pathways.values())),
    )
    columns = {
        "target": np.repeat(list(targets), len(pathways)),
        "other_target": np.repeat(list(targets.values()), len(pathways)),
        "pathway": np.tile(list(pathways), len(targets)),
        "weight": ours.effect(effect).weight.to_numpy()[our_cells].ravel(),
        "other_weight": theirs.effect(effect).weight.to_numpy()[their_cells].ravel(),
    }
    if tests:
        columns["q"] = tests[0].q(effect).to_numpy()[our_cells].ravel()
        columns["other_p"] = tests[1].p(effect).to_numpy()[their_cells].ravel()
    return pd.DataFrame(columns)


def agreement(cells: pd.DataFrame, cutoff: float) -> dict[str, float | None]:
    """The correlation of the two screens' weights in all cells and, if they were tested, in those with q < cutoff."""
    found = {"r": correlate(cells["weight"], cells["other_weight"]).as_row()["Pearson r"]}
    if "q" in cells:
        firm = correlate(*firm_cells(cells, cutoff)[["weight", "other_weight"]].to_numpy().T)
        found |= {"firm": firm.n, "firm_r": firm.as_row()["Pearson r"]}
    return found


def firm_cells(cells: pd.DataFrame, cutoff: float) -> pd.DataFrame:
    """Those with q < cutoff in the first screen, the surest first.

    One `replicates` if the second screen finds the same direction, at p < 0.05.
    """
    firm = cells[cells["q"] < cutoff].sort_values("q")
    return firm.assign(
        replicates=(firm["weight"] * firm["other_weight"] > 0) & (firm["other_p"] < P_THRESHOLD)
    )
