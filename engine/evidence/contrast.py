"""A pathway against a mutation: does each still go with sensitivity when the other is known?"""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.evidence import held_out
from macau_explorer.engine.evidence.association import with_intervals
from macau_explorer.engine.evidence.cells import estimate
from macau_explorer.engine.evidence.regression import Regression, Scores
from macau_explorer.engine.evidence.study import Study
from macau_explorer.engine.evidence.subjects import Subject, subject_evidence
from macau_explorer.engine.fitting.spec import FitSpec


@dataclass(frozen=True, eq=False)
class Contrast:
    """`study` is a subject's, with pathways as its features. Lines whose genotype is unknown are left out.

    With no `mutation`, the tables have only the pathway's own rows.
    """

    study: Study
    pathway: str
    mutation: str

    @functools.cached_property
    def lines(self) -> pd.DataFrame:
        """By line id: the `pathway` in SD within subtype, the `score`, and the `mutation` as 0 or 1."""
        table = pd.DataFrame(
            self._features, self.study.features.index, ["pathway", "mutation"][: self._width]
        )
        return table.assign(score=np.where(self._scores.weights > 0, self._scores.values, np.nan)[:, 0])

    @functools.cached_property
    def slopes(self) -> pd.DataFrame:
        """Value, low and high of those rows that can be estimated.

        pathway, mutation               each by itself
        pathway_held, mutation_held     each with the other held fixed
        in_carriers, in_others          the pathway's, among the lines with the mutation and without
        """
        strata, scores = self.study.regression.strata, self._scores
        groups = np.ones((len(scores.values), 1))
        if self.mutation:
            groups = np.column_stack([groups, self._features[:, 1] == 1, self._features[:, 1] == 0])
        by_group = Scores(np.repeat(scores.values, groups.shape[1], axis=1), scores.weights * groups)
        alone = np.array(estimate(Regression(self._features, strata), by_group)[1:])
        rows = {"pathway": alone[:, 0, 0]}
        if self.mutation:
            held = np.array(estimate(Regression(self._features, strata, direct=True), scores)[1:])
            rows |= {
                "pathway_held": held[:, 0, 0], "in_carriers": alone[:, 1, 0], "in_others": alone[:, 2, 0],
                "mutation": alone[:, 0, 1], "mutation_held": held[:, 0, 1],
            }  # fmt: skip
        values, errors = np.transpose(list(rows.values()))
        return with_intervals(values, errors, list(rows)).dropna()

    @functools.cached_property
    def explained(self) -> pd.DataFrame:
        """Shares of the variance within subtypes that are predicted in held-out lines, as value, low and high.

        The rows are pathway, mutation, both, pathway_adds and mutation_adds.
        """
        plain, pathway = self._errors([]), self._errors([0])
        weights = self._scores.weights[:, 0]

        def best(errors: np.ndarray) -> np.ndarray:
            """Undoing the harm of a useless feature is not adding anything."""
            return min(errors, plain, key=lambda either: np.nansum(weights * either**2))

        steps = {"pathway": (pathway, plain)}
        if self.mutation:
            mutation, both = self._errors([1]), self._errors([0, 1])
            steps |= {
                "mutation": (mutation, plain), "both": (both, plain),
                "pathway_adds": (both, best(mutation)), "mutation_adds": (both, best(pathway)),
            }  # fmt: skip
        return pd.DataFrame(
            {name: held_out.explained(*step, plain, weights) for name, step in steps.items()}
        ).T

    @property
    def share(self) -> float:
        """Of the variance in held-out lines, what the features predict together."""
        return float(self.explained.at["both" if self.mutation else "pathway", "value"])

    @functools.cached_property
    def predicted(self) -> pd.DataFrame:
        """By line id, measured or not: `fitted` and `held_out`.

        Only the first is fit to rank lines. Among a few carriers, the second is lowest for the one that responds best.
        """
        made = held_out.predictions(self._features, self._scores, self.study.regression.strata)
        return pd.DataFrame({"fitted": made.fitted, "held_out": made.held_out}, self.study.features.index)

    def _errors(self, columns: list[int]) -> np.ndarray:
        return held_out.predictions(
            self._features[:, columns], self._scores, self.study.regression.strata
        ).errors

    @property
    def _width(self) -> int:
        return 2 if self.mutation else 1

    @functools.cached_property
    def _features(self) -> np.ndarray:
        study = self.study
        pathway = study.regression.x[:, study.features.columns.get_loc(self.pathway)]
        columns = [np.where(study.features[self.pathway].notna(), pathway, np.nan)]
        if self.mutation:
            columns.append(
                study.dataset.line_features[MUTATIONS][self.mutation].reindex(study.features.index)
            )
        return np.column_stack(columns).astype(float)

    @functools.cached_property
    def _scores(self) -> Scores:
        scores = self.study.scores(self.study.hits)
        return Scores(scores.values, scores.weights * np.isfinite(self._features).all(axis=1, keepdims=True))


def contrast(spec: FitSpec, subject: Subject, pathway: str, mutation: str = "") -> Contrast:
    return Contrast(subject_evidence(spec.fit_spec(line_features=PATHWAYS), subject).study, pathway, mutation)
