"""How pages name what a fit reports, and describe it for a paper's methods."""

import pandas as pd

from macau_explorer.engine.data.dataset import PATHWAYS, SCREEN_SD, Dataset, Samples
from macau_explorer.engine.fitting import schedule
from macau_explorer.engine.fitting.cohort import fittable, select_lines
from macau_explorer.engine.fitting.layers import EffectName
from macau_explorer.engine.fitting.screens import common_unit
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.text import sentences

EFFECTS = {"direct": "Direct", "total": "Total", "own": "Own"}
CITATIONS = """\
Yang M, et al. (2018) Linking drug target and pathway activation for effective therapy using multi-task \
learning. Scientific Reports. doi:10.1038/s41598-018-25947-y
Yang M, et al. (2020) npj Systems Biology and Applications 6:16. doi:10.1038/s41540-020-0136-x
"""
_EFFECT_METHODS = {
    "total": "Total effects are the weights multiplied by the features' correlation matrix.",
    "own": "A tissue's own part is its weight minus the mean over tissues.",
}
MECHANISMS = {1: "similarity", 2: "compensation", None: "undetermined"}
SIMILARITY_METHODS = (
    "Functional similarity is the Pearson correlation of two targets' direct weights over pathways (Yang et al., "
    "2020), with intervals from posterior draws, extended to the estimate where it lay beyond them."
)


def sized_label(spec: FitSpec) -> str:
    return f"{spec.cohort_label()} ({len(select_lines(spec))})"


def estimate_headers(name: str, unit: str) -> list[str]:
    return [f"{part} [{unit}]" for part in (name, "95% low", "95% high")]


def estimates(rows: pd.DataFrame, name: str, unit: str, *labels: str) -> pd.DataFrame:
    """A table of value, low and high for a CSV. `labels` head the levels of its index."""
    return rows.set_axis(estimate_headers(name, unit), axis=1).rename_axis(list(labels)).reset_index()


def weight_unit(spec: FitSpec) -> str:
    return f"{common_unit(spec.data())} per SD"


def screens_label(dataset: Dataset) -> str:
    """Each screen of a pool, with its unit."""
    units = dataset.measures.groupby(dataset.screens, sort=False).first()
    return "; ".join(f"{screen}, as {unit}" for screen, unit in units.items())


def own_unit(dataset: Dataset) -> str:
    """For the header of a column of responses. A pool's table has the columns of `drug_sources` beside it."""
    return "the row's unit" if dataset.measure == SCREEN_SD else dataset.measure


def drug_sources(dataset: Dataset) -> dict[str, pd.Series]:
    """By header and drug id, what a table of a pool's drugs says about each."""
    return {"Screen": dataset.screens, "Unit": dataset.measures} if dataset.is_pool else {}


def feature_noun(spec: FitSpec) -> str:
    """What one column of the weights is."""
    return {PATHWAYS: "Pathway", "mutations": "Mutation", "expression": "Gene", "subtypes": "Subtype"}.get(
        spec.line_features, "Feature"
    )


def tissues_label(spec: FitSpec) -> str:
    """The tissues that a view of each of them covers."""
    covered = fittable(spec.each_tissue())
    return covered[0].cohort_label() if len(covered) == 1 else f"{len(covered)} tissues{_narrowing(spec)}"


def every_tissue(spec: FitSpec) -> str:
    return f"Every tissue{_narrowing(spec)}"


def _narrowing(spec: FitSpec) -> str:
    return f", {'without' if spec.wild_type else 'with'} {spec.mutation}" if spec.mutation else ""


def pathway_mismatch(ours: pd.Index, theirs: pd.Index) -> str:
    """A caution when two sets of scores cannot have come from one model, or else ""."""
    if not len(apart := ours.symmetric_difference(theirs)):
        return ""
    return (
        f" Caution: only one of the two sets of scores has {', '.join(apart[:5])}, so they may come from different "
        "models. PROGENy's 11- and 14-pathway models score even the same pathway differently."
    )


def samples_note(spec: FitSpec, samples: Samples) -> str:
    ours, theirs = spec.data().pathways.columns, samples.scores.columns
    # Samples lose a pathway whose genes they lack, and that is no sign of another model.
    is_gap = theirs.isin(ours).all() and len(ours) - len(theirs) < 3
    return samples.scaled_against + ("" if is_gap else pathway_mismatch(ours, theirs))


def fit_methods(
    spec: FitSpec, *, each_tissue: bool = False, effect: EffectName = "direct", keep_means: bool = False
) -> str:
    """`keep_means` is as in design.build_design."""
    dataset = spec.data()
    cohort = (
        f"tissue by tissue ({tissues_label(spec)})"
        if each_tissue
        else f"{spec.cohort_label()} ({len(select_lines(spec))} cell lines)"
    )
    tissues = dataset.lines.tissue[select_lines(spec)]
    centred = not keep_means and spec.centres(tissues.head(1) if each_tissue else tissues)
    run = schedule.for_fit(spec)
    return sentences(
        f"Drug responses, as {common_unit(dataset)}, of {len(dataset.response)} drugs in {dataset.title}, "
        f"{cohort}, were modelled by Bayesian matrix factorisation (Macau) as in Yang et al. (2018), "
        f"with {spec.drug_features} as drug features and {spec.line_features}, standardised within "
        f"{'the cohort' if keep_means else spec.within}, as cell line features.",
        f"Each screen ({screens_label(dataset)}) was first centred and divided by its own standard deviation."
        if dataset.is_pool
        else "",
        f"Drug and line means were removed within each {spec.within}." if centred else "",
        spec.model.methods,
        f"Weights are posterior means over {spec.chains} Gibbs chains of {run.sweeps:,} "
        f"{'overrelaxed ' if run.overrelaxation else ''}sweeps, the first {run.burn_in:,} discarded "
        f"(seed {spec.seed}); a positive weight means sensitivity.",
        _EFFECT_METHODS.get(effect, ""),
    )
