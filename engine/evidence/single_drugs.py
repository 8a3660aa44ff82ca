"""Searching a small screen afresh: every compound against every pathway and mutation.

Within subtypes, 24 lines of many tissues leave almost nothing to compare. So such a screen is also searched over
all its lines, and what is found only there may reflect their tissues.
"""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, Dataset
from macau_explorer.engine.evidence.cells import Evidence
from macau_explorer.engine.evidence.regression import Regression, p_value
from macau_explorer.engine.evidence.sensitivity import overall_sensitivity
from macau_explorer.engine.evidence.strata import Strata
from macau_explorer.engine.evidence.study import Study
from macau_explorer.engine.evidence.subjects import Subject, cohort_study
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.reference.resemblance import for_ranks

# Each subtype's mean uses up a line. With this share of the lines left, subtypes cost too little to do without.
_ENOUGH_LEFT = 0.8
_ENOUGH_SHARED = 0.8
_COLUMNS = ["drug", "kind", "feature", "effect", "p", "q", "within_subtypes"]


@functools.lru_cache(maxsize=16)
def search(dataset: Dataset, drugs: tuple[str, ...], shared: Overlap | None) -> pd.DataFrame:
    """The finds for the compounds of these drugs, the surest first. `q` allows for all of them, within each kind.

    `drug` is the id of a compound's first drug. `shared` lends the lines' general sensitivity.
    """
    subjects = list(dict.fromkeys(Subject.of_drug(dataset, drug) for drug in drugs))
    rows: list[tuple[object, ...]] = []
    for kind in [kind for kind in (PATHWAYS, MUTATIONS) if kind in dataset.line_features]:
        within = _of_subjects(cohort_study(FitSpec(dataset=dataset.name, line_features=kind)), subjects)
        lines, strata = len(within.features), len(within.regression.strata.sizes)
        studies = (
            [within, _over_all_lines(within, shared)]
            if strata > 1 and lines - strata < _ENOUGH_LEFT * lines
            else [within]
        )
        told: set[tuple[int, int]] = set()
        for study in studies:
            evidence = Evidence.of(study)
            for row, columns in evidence.clusters():
                if told.isdisjoint(cells := [(row, column) for column in columns]):
                    lead = cells[0]
                    figures = evidence.slopes[lead], float(p_value(evidence.z[lead])), evidence.q_values[lead]
                    rows.append(
                        (
                            subjects[row].drugs[0],
                            kind,
                            study.features.columns[lead[1]],
                            *figures,
                            study is within,
                        )
                    )
                told.update(cells)
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values("p", ignore_index=True)


def _of_subjects(whole: Study, subjects: list[Subject]) -> Study:
    drugs = pd.Index([drug for subject in subjects for drug in subject.drugs])
    return replace(
        whole,
        sensitivity=whole.sensitivity[drugs],
        targets=[subject.targets or (subject.name,) for subject in subjects],
        hits=np.column_stack([drugs.isin(subject.drugs) for subject in subjects]),
    )


def _over_all_lines(study: Study, shared: Overlap | None) -> Study:
    if shared and len(shared.shared_lines) >= _ENOUGH_SHARED * len(shared.line_ids):
        sensitivity = for_ranks(shared).set_axis(shared.shared_lines.index, axis=1).T
    else:
        sensitivity = overall_sensitivity(study.dataset)
    together = Strata(np.zeros(len(study.features), int))
    return replace(
        study,
        sensitivity=sensitivity.reindex_like(study.sensitivity),
        regression=Regression(study.regression.features, together),
    )
