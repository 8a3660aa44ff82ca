"""Everything in a data set that has a page, with the names that people know it by."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from macau_explorer.engine.data.alterations import alteration
from macau_explorer.engine.data.compounds import known_as
from macau_explorer.engine.data.dataset import MUTATIONS, Dataset, subtype_label, tissue_label
from macau_explorer.engine.data.everyday_names import OTHER_NAMES
from macau_explorer.engine.data.names import key, target_key
from macau_explorer.engine.data.target_aliases import SAME_TARGET
from macau_explorer.engine.fitting.hits import hits

Kind = Literal["drug", "target", "pathway", "mutation", "copy number", "tissue", "subtype", "line"]
_SAME_GENE = {key(names[0]): names for names in SAME_TARGET}


@dataclass(frozen=True)
class Entry:
    """names   its own first
    size    a drug's screens, a target's compounds, or else the screened lines that it covers
    tissue  that of a subtype or a line
    """

    kind: Kind
    id: str
    names: tuple[str, ...]
    size: int
    tissue: str = ""


@functools.lru_cache(maxsize=4)
def catalogue(dataset: Dataset) -> list[Entry]:
    """Only what has measurements behind it."""
    entries = [*_drugs_and_targets(dataset), *_features(dataset), *_lines_and_groups(dataset)]
    return [entry for entry in entries if entry.size]


def _drugs_and_targets(dataset: Dataset) -> Iterator[Entry]:
    measured = dataset.response.index[dataset.response.notna().any(axis=1)]
    drugs, compounds = dataset.drugs.loc[measured], dataset.first_drugs[measured]
    listed = (drugs["name"] + "; " + drugs["synonyms"]).groupby(compounds, sort=False).agg("; ".join)
    screens = dataset.screens[measured].groupby(compounds).nunique()
    for drug, names in listed.items():
        own = dataset.drugs["name"][drug]
        yield Entry("drug", str(drug), tuple(known_as(f"{own}; {names}")), screens[drug])
    for target, count in hits(dataset).loc[measured].groupby(compounds).any().sum().items():
        yield Entry("target", str(target), _gene_names(str(target)), count)


def _features(dataset: Dataset) -> Iterator[Entry]:
    lines = dataset.measured_lines
    for pathway, count in dataset.pathways.reindex(lines).count().items():
        yield Entry("pathway", str(pathway), (str(pathway), *OTHER_NAMES.get(str(pathway), ())), count)
    if MUTATIONS not in dataset.line_features:
        return
    for feature, count in (dataset.line_features[MUTATIONS].reindex(lines) == 1).sum().items():
        change, name, genes = alteration(str(feature))
        names = (
            name,
            *(other for gene in genes if len(gene) > 1 for other in _gene_names(gene)),
            str(feature),
        )
        yield Entry("copy number" if change in ("gain", "loss") else "mutation", str(feature), names, count)


def _lines_and_groups(dataset: Dataset) -> Iterator[Entry]:
    lines = dataset.lines.loc[dataset.measured_lines].assign(subtype=dataset.subtypes)
    for tissue, count in lines["tissue"].value_counts().drop("", errors="ignore").items():
        yield Entry(
            "tissue", tissue, (tissue_label(tissue), tissue, *OTHER_NAMES.get(tissue, ())), count, tissue
        )
    for (tissue, subtype), count in lines.value_counts(["tissue", "subtype"]).items():
        # One that only repeats its tissue's name is no second thing to find.
        if tissue and subtype and key(subtype) != key(tissue):
            yield Entry(
                "subtype", subtype, (subtype_label(subtype), *OTHER_NAMES.get(subtype, ())), count, tissue
            )
    for line, name, tissue in lines[["name", "tissue"]].itertuples():
        yield Entry("line", line, (name, line), 1, tissue)


def _gene_names(gene: str) -> tuple[str, ...]:
    return (gene, *_SAME_GENE.get(target_key(gene), ()))
