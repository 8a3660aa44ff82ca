"""All that a predicting model may learn from: every line, every kind of line feature, and the rest of the atlas."""

import functools
from dataclasses import replace
from typing import Any

import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data import atlas
from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS, Dataset
from macau_explorer.engine.fitting.cohort import Cohort, select_cohort
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.library import public

SUBTYPE, COPY_NUMBER = "subtype", "copy number"


def whole_spec(spec: FitSpec) -> FitSpec:
    """The same features, for all the data set's lines."""
    return FitSpec(dataset=spec.dataset, line_features=spec.line_features, drug_features=spec.drug_features)


def select_whole(spec: FitSpec) -> Cohort:
    """All lines, with each drug's compound. If the spec uses everything, borrowed drugs follow the data set's own."""
    return _select_whole(spec.data(), lender_of(spec), whole_spec(spec))


@functools.lru_cache(maxsize=2)
def _select_whole(dataset: Dataset, lender: Dataset | None, spec: FitSpec) -> Cohort:
    cohort = with_compounds(select_cohort(spec.plain()), spec)
    if spec.uses_everything:
        cohort = replace(cohort, blocks=line_blocks(dataset))
    if lender is None:
        return cohort
    own, lines = cohort.response.axes
    same = f"{dataset.name}:" + own
    borrowed = lender.response.index.difference(same, sort=False)
    order, drugs = same.append(borrowed), own.append(borrowed)
    return replace(
        cohort,
        response=pd.concat([cohort.response, lender.response.loc[borrowed].reindex(columns=lines)]),
        drug_features=lender.targets.loc[order].set_axis(drugs),
        screens=lender.screens[order].set_axis(drugs),
        compounds=lender.drugs.compound[order].set_axis(drugs),
    )


def with_compounds(cohort: Cohort, spec: FitSpec) -> Cohort:
    return replace(cohort, compounds=spec.data().drugs.compound)


def drug_count(spec: FitSpec) -> int:
    """With those that are borrowed."""
    return len((lender_of(spec) or spec.data()).response)


def lender_of(spec: FitSpec) -> Dataset | None:
    """The atlas, for one of its own screens. A lab's screen might be a copy of those, and so borrows nothing."""
    is_part = spec.dataset in atlas.PARTS and library.DATASETS.is_built_in(spec.dataset)
    if not (spec.uses_everything and is_part and spec.drug_features == TARGETS):
        return None
    lender = public.load_atlas()
    return lender if atlas.PARTS[spec.dataset] in set(lender.screens) else None


def identity(spec: FitSpec) -> dict[str, Any]:
    """What results that use everything depend on, beyond the data's fingerprint."""
    if not spec.uses_everything:
        return {}
    lender = lender_of(spec)
    return {"subtypes": spec.data().subtypes_fingerprint, "borrowed": lender.fingerprint if lender else ""}


@functools.lru_cache(maxsize=4)
def line_blocks(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """By name, the tables about lines besides their pathways. A table may lack some lines."""
    blocks = {SUBTYPE: pd.get_dummies(dataset.strata[dataset.subtypes != ""], dtype="float32")}
    blocks[SUBTYPE] = blocks[SUBTYPE].reindex(dataset.lines.index, fill_value=0)
    for kind in dataset.line_features:
        if kind == MUTATIONS:
            table = dataset.line_features[kind]
            is_segment = pd.Index([alteration(name).change for name in table]).isin(["gain", "loss"])
            blocks |= {kind: table.loc[:, ~is_segment], COPY_NUMBER: table.loc[:, is_segment]}
        elif kind != PATHWAYS:
            blocks[f"{kind} table" if kind in (SUBTYPE, COPY_NUMBER) else kind] = dataset.line_features[kind]
    return {name: table for name, table in blocks.items() if table.shape[1]}


def known_of_lines(spec: FitSpec) -> list[str]:
    """In words, what a model that learns from all lines is told about each."""
    dataset = spec.data()
    tissue = ["tissue"] if dataset.lines.tissue.nunique() > 1 else []
    return [spec.plain().line_features, *tissue, *(line_blocks(dataset) if spec.uses_everything else ())]
