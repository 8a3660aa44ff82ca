"""Two screens' weights and evidence, on the targets and pathways that both support."""

import functools
from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd

from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.data.dataset import PAN_CANCER, SMALLEST_COHORT, Dataset
from macau_explorer.engine.data.names import key, match_targets
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import cohort_of, evidence_for
from macau_explorer.engine.fitting.cohort import is_large_enough
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.significance import P_THRESHOLD


def paired_tissues(spec: FitSpec, other: str) -> list[tuple[FitSpec, FitSpec]]:
    """The cohorts that both data sets can fit, with all of their lines last."""
    theirs = {key(tissue): tissue for tissue in spec.fit_spec(dataset=other).data().tissues}
    tissues = [(tissue, theirs[key(tissue)]) for tissue in spec.data().tissues if key(tissue) in theirs]
    pairs = [
        (spec.fit_spec(tissue=ours, merge=()), spec.fit_spec(dataset=other, tissue=its, merge=()))
        for ours, its in [*tissues, (PAN_CANCER, PAN_CANCER)]
    ]
    return [pair for pair in pairs if all(map(is_large_enough, pair))]


def share_a_screen(ours: Dataset, theirs: Dataset) -> bool:
    """Whether a drug has the very same measurements in both, as in a pool and one of its screens."""
    return not _profiles(ours).isdisjoint(_profiles(theirs))


@functools.lru_cache(maxsize=8)
def _profiles(dataset: Dataset) -> frozenset[int]:
    """A hash of each drug's values. They are sorted, since a pool may give their lines other ids."""
    measured = (np.sort(row[np.isfinite(row)]) for row in dataset.response.to_numpy(np.float32))
    return frozenset(hash(row.tobytes()) for row in measured if len(np.unique(row)) >= SMALLEST_COHORT)


@functools.lru_cache(maxsize=8)
def shared_names(ours: tuple[str, ...], theirs: tuple[str, ...]) -> dict[str, str]:
    """Our names to theirs, one to one: of two that match the same name, only an exact match is kept."""
    matched = match_targets(ours, theirs).matched
    claims = Counter(matched.values())
    return {our: their for our, their in matched.items() if claims[their] == 1 or our == their}


def compare(fits: tuple[Fit, Fit], effect: EffectName = "direct") -> pd.DataFrame:
    """A row for each shared cell: target, other_target, pathway, other_pathway, weight, other_weight."""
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
        "other_pathway": np.tile(list(pathways.values()), len(targets)),
        "weight": ours.effect(effect).weight.to_numpy()[our_cells].ravel(),
        "other_weight": theirs.effect(effect).weight.to_numpy()[their_cells].ravel(),
    }
    return pd.DataFrame(columns)


def compare_with_evidence(fits: tuple[Fit, Fit], effect: Literal["direct", "total"]) -> pd.DataFrame:
    """`compare`, with the first screen's slope and q and the second's other_slope and other_p. NaN is no test."""
    cells = compare(fits, effect)
    ours, theirs = (
        _tested(fit.spec.data(), cohort_of(fit.spec), effect).reindex(pd.MultiIndex.from_frame(cells[names]))
        for fit, names in zip(fits, (["target", "pathway"], ["other_target", "other_pathway"]), strict=True)
    )
    return cells.assign(
        slope=ours["slope"].to_numpy(),
        q=ours["q"].to_numpy(),
        other_slope=theirs["slope"].to_numpy(),
        other_p=theirs["p"].to_numpy(),
    )


def agreement(cells: pd.DataFrame, cutoff: float) -> dict[str, float | None]:
    """How many cells have q < cutoff and how many of those replicate, and the weights' r in all and in those."""
    firm = firm_cells(cells, cutoff)
    r, firm_r = (
        correlate(part["weight"], part["other_weight"]).as_row()["Pearson r"] for part in (cells, firm)
    )
    return {"r": r, "firm": len(firm), "replicated": int(firm["replicates"].sum()), "firm_r": firm_r}


def firm_cells(cells: pd.DataFrame, cutoff: float) -> pd.DataFrame:
    """Those with q < cutoff in the first screen, the surest first.

    One `replicates` if its slope in the second screen has the same sign, at p < 0.05.
    """
    firm = cells[cells["q"] < cutoff].sort_values("q", kind="stable")
    return firm.assign(replicates=(firm["slope"] * firm["other_slope"] > 0) & (firm["other_p"] < P_THRESHOLD))


# A view reads two tests for each tissue, which is more than `evidence_for` keeps.
@functools.lru_cache(maxsize=128)
def _tested(_dataset: Dataset, cohort: FitSpec, effect: str) -> pd.DataFrame:
    """By target and feature: slope, p, q."""
    evidence = evidence_for(cohort, effect)
    tables = {"slope": evidence.effect, "p": evidence.p, "q": evidence.q}
    cells = pd.MultiIndex.from_product([evidence.groups.index, evidence.study.features.columns])
    return pd.DataFrame({name: table.to_numpy().ravel() for name, table in tables.items()}, cells)
