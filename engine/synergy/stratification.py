"""From a choice of targets to a formula, ranked samples, and a check against measured synergy."""

import functools
import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PATHWAYS, Dataset
from macau_explorer.engine.data.names import match_drugs
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import mutation_status, select_lines
from macau_explorer.engine.fitting.fit import Fit, read_fit
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.fitting.scaling import standardised
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.prediction.absent import Completed, complete
from macau_explorer.engine.synergy import delta_pa
from macau_explorer.engine.synergy.measured import Measured, measured_in
from macau_explorer.engine.synergy.similarity import pair_similarity
from macau_explorer.engine.trust.significance import Q_THRESHOLD, PermutationTask, Significance

Names = tuple[str, ...]
# Below this, the order of samples would owe more to what is unknown of them than to what is known.
_LEAST_KNOWN_SHARE = 0.5


class StratifySpec(FitSpec):
    """Groups and combinations that are None follow from the rules; given, they replace them."""

    targets: Names = Field(default=(), max_length=20)
    drugs: Names = Field(default=(), max_length=2)
    mechanism: Literal["auto", "1", "2"] = "auto"
    sensitive_threshold: float = Field(default=delta_pa.GROUP_THRESHOLD, ge=0, le=1)
    resistant_threshold: float = Field(default=delta_pa.GROUP_THRESHOLD, ge=0, le=1)
    known: Names = ()
    prune: bool = False
    sensitive: Names | None = None
    resistant: Names | None = None
    plus: Names = ()
    minus: Names = ()
    carrying: str = ""
    samples: str = ""
    screen: str = ""
    combinations: Names | None = None
    at_least: int = Field(default=1, ge=1, le=100)

    def drug_ids(self) -> list[str]:
        if not self.drugs:
            return []
        dataset = self.data()
        found, chosen = match_drugs(self.drugs, dataset.drugs), []
        for name in self.drugs:
            ids = [found.matched[name]] if name in found.matched else list(found.ambiguous.get(name, ()))
            # Rescreens of one compound have the same targets.
            if dataset.drugs.compound[ids].nunique() != 1:
                raise UserError(
                    f"{dataset.title} has {'several drugs' if ids else 'no drug'} called “{name}”."
                )
            chosen.append(ids[0])
        return chosen

    def sides(self) -> list[Names]:
        """Each target on its own, or the targets of each drug. The first two decide the model."""
        if not self.drugs:
            return [(target,) for target in self.targets]
        if self.targets:
            raise UserError("Choose either targets or two drugs, not both.")
        dataset = self.data()
        table = hits(dataset, self.drug_features).loc[
            self.drug_ids(), dataset.supported_features(self.drug_features)
        ]
        if len(lacking := table.index[~table.any(axis=1)]):
            raise UserError(
                f"No target of {dataset.drug_labels[lacking[0]]} is shared with another drug, so none has weights."
            )
        return [tuple(table.columns[hit]) for hit in table.to_numpy()]


@dataclass(frozen=True, eq=False)
class Derivation:
    """`formula` has Model 1's signs while `model` is None, that is, undetermined and not chosen.

    `interval` is the similarity's, and NaN for a fit without draws.
    """

    weights: pd.DataFrame
    similarity: float
    interval: tuple[float, float]
    model: int | None
    formula: delta_pa.Formula

    @property
    def left_after_summing(self) -> float:
        """The size of the summed profile over the sum of its parts' sizes. Near 0, they cancel."""
        sizes = np.linalg.norm(self.weights, axis=1)
        return float(np.linalg.norm(self.weights.sum()) / sizes.sum())


def derive(spec: StratifySpec, fit: Fit, test: Significance | None = None) -> Derivation:
    sides = spec.sides()
    targets = list(dict.fromkeys(itertools.chain(*sides)))
    if len(sides) < 2 or len(targets) < 2:
        raise UserError("Choose at least two targets, or two drugs with different targets.")
    fit.check_names(targets=targets, pathways=[*spec.known, *(spec.sensitive or ()), *(spec.resistant or ())])
    weights = fit.weights.loc[targets]
    similarity, low, high = pair_similarity([fit], *sides[:2])
    model = delta_pa.model_for(similarity) if spec.mechanism == "auto" else int(spec.mechanism)
    significant: Collection[str] | None = None
    if spec.prune and test:
        significant = fit.pathways[(test.q().loc[targets] < Q_THRESHOLD).any()]
    sensitive, resistant = (
        delta_pa.group(sign * weights.sum(), threshold, known=spec.known, significant=significant)
        if given is None
        else given
        for sign, threshold, given in (
            (1, spec.sensitive_threshold, spec.sensitive),
            (-1, spec.resistant_threshold, spec.resistant),
        )
    )
    formula = delta_pa.Formula(model or 1, sensitive, resistant, spec.plus, spec.minus)
    return Derivation(weights, similarity, (low, high), model, formula)


def read_derivation(spec: StratifySpec) -> Derivation:
    """Raises store.Pending until the fit is there and, for pruning, the default permutation test."""
    fit = read_fit(spec)
    test = Significance(fit, *store.require(PermutationTask(spec=spec.fit_spec()))) if spec.prune else None
    return derive(spec, fit, test)


def cohort_scores(spec: FitSpec) -> pd.DataFrame:
    """The cohort's lines x features, z-scored as for the fit."""
    return _cohort_scores(spec.data(), spec.fit_spec())


@functools.lru_cache(maxsize=4)
def _cohort_scores(dataset: Dataset, spec: FitSpec) -> pd.DataFrame:
    lines = select_lines(spec)
    values = dataset.features("line", spec.line_features).loc[lines]
    return standardised(values, dataset.lines.tissue[lines], spec.strata()[lines])


def screen_scores(spec: FitSpec, measured: Measured) -> pd.DataFrame:
    """The scores that a screen's lines are judged by: its own as they are, or else the cohort's."""
    own = measured.pathways if spec.line_features == PATHWAYS else None
    return cohort_scores(spec) if own is None else own


def sample_scores(spec: StratifySpec, formula: delta_pa.Formula) -> Completed:
    """Those of the spec's samples, with an estimate of any pathway that the formula uses and they lack."""
    used = pd.Index([*formula.sensitive, *formula.resistant]).unique()
    completed = complete(spec, library.SAMPLES.load(spec.samples).scores, used)
    known = completed.known_share(pd.Series(formula.coefficients(list(used)), used))
    if known < _LEAST_KNOWN_SHARE:
        raise UserError(
            f"These samples have no score for {', '.join(completed.absent)}, and their other pathways tell only "
            f"{known:.0%} of the variance of this Delta PA. Choose other groups, or score them again with a lower "
            "share of genes that a pathway needs."
        )
    return completed


def rank(spec: StratifySpec, formula: delta_pa.Formula, *, scored_by: Measured | None = None) -> pd.DataFrame:
    """The cohort's lines, or the spec's samples, best first: name, delta_pa, and what went into it.

    `scored_by` a screen, they are its lines in the cohort, with its scores.
    """
    if spec.samples:
        if formula.terms or spec.carrying:
            raise UserError(
                "Scored samples have no mutations. Remove the mutation terms and filter to rank them."
            )
        values = sample_scores(spec, formula).scores
        names = values.index.to_series()
    elif scored_by is not None:
        scores, names = screen_scores(spec, scored_by), scored_by.lines["name"]
        values = _with_mutations(spec, formula, scores[scores.index.isin(names.index)])
    else:
        values, names = _with_mutations(spec, formula, cohort_scores(spec)), spec.data().line_labels
    score = formula.apply(values).sort_values(ascending=False, kind="stable")
    used = list(dict.fromkeys([*formula.sensitive, *formula.resistant, *formula.terms]))
    return pd.concat(
        [names[score.index].rename("name"), score.rename("delta_pa"), values.loc[score.index, used]], axis=1
    )


def chosen_combinations(spec: StratifySpec, measured: Measured) -> list[str]:
    """Those given, or else the two drugs themselves, or else all that test the targets."""
    if spec.combinations is not None:
        return list(dict.fromkeys(map(measured.named, spec.combinations)))
    if len(spec.drugs) == 2 and len(
        same := measured.of_compounds(*spec.data().drugs.compound[spec.drug_ids()])
    ):
        return same.tolist()
    found = [measured.testing(first, second) for first, second in itertools.combinations(spec.sides(), 2)]
    return sorted(set(itertools.chain(*found)))


def against_measured(
    spec: StratifySpec, formula: delta_pa.Formula, measured: Measured, *, own_scores: bool = True
) -> pd.DataFrame:
    """The lines that have both: name, delta_pa, observed, and the formula's mutation terms.

    Pathway scores are the screen's own if it has any, as in the paper, or without `own_scores` the cohort's.
    """
    observed = measured.observed(chosen_combinations(spec, measured), at_least=spec.at_least)
    scores = screen_scores(spec, measured) if own_scores else cohort_scores(spec)
    values = _with_mutations(spec, formula, scores)
    score = formula.apply(values)
    lines = observed.index.intersection(score.index)
    table = pd.DataFrame(
        {"name": measured.lines["name"][lines], "delta_pa": score[lines], "observed": observed[lines]}
    )
    return table.join(values[formula.terms].astype(np.float32))


def ranking_table(spec: StratifySpec, formula: delta_pa.Formula) -> pd.DataFrame:
    """Best first: line and delta_pa. The spec's screen adds screen_delta_pa and observed, and its own lines."""
    ranked = rank(spec, formula)[["name", "delta_pa"]].rename(columns={"name": "line"})
    if not spec.screen:
        return ranked
    lines = against_measured(spec, formula, measured_in(spec, spec.screen))
    measured = lines[["delta_pa", "observed"]].rename(columns={"delta_pa": "screen_delta_pa"})
    both = ranked.join(measured, how="outer", sort=False)
    return both.assign(line=both["line"].fillna(lines["name"])).sort_values("delta_pa", ascending=False)


def _with_mutations(spec: StratifySpec, formula: delta_pa.Formula, scores: pd.DataFrame) -> pd.DataFrame:
    if spec.carrying:
        scores = scores[mutation_status(spec.data(), spec.carrying).reindex(scores.index) == 1]
    return scores.assign(
        **{term: mutation_status(spec.data(), term).reindex(scores.index) for term in formula.terms}
    )
