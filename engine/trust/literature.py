"""Whether larger weights have more publications on their target, pathway and tissue."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import PAN_CANCER, tissue_label
from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.fit import Fit
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress
from macau_explorer.engine.trust import pubmed
from macau_explorer.engine.trust.significance import Significance

MOST_QUERIES = 20_000
_SECONDS_PER_QUERY = 0.4
_COPY_NUMBER = {"gain": "amplification", "loss": "deletion"}


def search_term(spec: FitSpec, target: str, pathway: str) -> str:
    return pubmed.query(*_concepts(spec, target, pathway))


def _concepts(spec: FitSpec, target: str, pathway: str) -> pubmed.Concepts:
    tissues = (
        ["cancer"] if spec.tissue == PAN_CANCER else sorted(map(tissue_label, {spec.tissue, *spec.merge}))
    )
    change, name, genes = alteration(pathway)
    if change in _COPY_NUMBER:
        return [[target], [f"{gene} {_COPY_NUMBER[change]}" for gene in genes or [name]], tissues]
    return [[target], [f"{name} {change}".strip()], tissues]


class LiteratureTask(SpecTask):
    """One batch for each target, so that an interrupted count goes on where it stopped."""

    version: ClassVar[int] = 2
    serial: ClassVar[bool] = True

    def title(self) -> str:
        return f"PubMed counts: {self.spec.data().title} · {self.spec.cohort_label()}"

    def identity(self) -> dict[str, Any]:
        # Counts depend on names alone, so every model and seed shares them.
        return {
            "tissues": search_term(self.spec, "", ""),
            "features": [self.spec.drug_features, self.spec.line_features],
        }

    def names(self) -> tuple[pd.Index, pd.Index]:
        dataset = self.spec.data()
        targets = dataset.supported_features(self.spec.drug_features)
        pathways = dataset.features("line", self.spec.line_features).columns
        if (queries := len(targets) * len(pathways)) > MOST_QUERIES:
            raise UserError(
                f"That would be {queries:,} PubMed searches, and the limit is {MOST_QUERIES:,}. Use pathways."
            )
        return targets, pathways

    def effort(self) -> Effort:
        targets, pathways = self.names()
        return Effort(len(targets), len(pathways) * _SECONDS_PER_QUERY)

    def batches(self) -> list[Batch]:
        targets, pathways = self.names()
        return [
            functools.partial(_count, [_concepts(self.spec, target, pathway) for pathway in pathways])
            for target in targets
        ]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        return {"counts": np.array([batch["counts"] for batch in batches])}


def literature_table(fit: Fit, counts: Arrays, test: Significance | None) -> pd.DataFrame:
    """A row for each cell: weight, publications, and why it is left out of the correlation, if it is."""
    targets, pathways = LiteratureTask(spec=fit.spec).names()
    publications = pd.DataFrame(counts["counts"], targets, pathways).loc[fit.targets, fit.pathways].to_numpy()
    shorter_first = (
        sorted((key(target), key(pathway)), key=len) for target in fit.targets for pathway in fit.pathways
    )
    reasons = {
        "same name": np.array([longer.startswith(shorter) for shorter, longer in shorter_first]),
        "no publication": publications.ravel() == 0,
        "q = 1": test.q().to_numpy().ravel() >= 1 if test else np.zeros(publications.size, bool),
    }
    columns = {
        "weight": fit.weights.to_numpy().ravel(),
        "publications": publications.ravel(),
        "left_out": np.select(list(reasons.values()), list(reasons), ""),
    }
    return pd.DataFrame(columns, pd.MultiIndex.from_product([fit.targets, fit.pathways])).reset_index()


def _count(searches: list[pubmed.Concepts], _progress: Progress | None) -> Arrays:
    with pubmed.connect() as session:
        return {"counts": np.array([pubmed.count(concepts, session) for concepts in searches])}
