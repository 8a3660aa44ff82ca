"""What a researcher arrives with, one compound or one target, and the features of lines that go with it."""

import functools
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, Dataset
from macau_explorer.engine.data.names import match_drugs
from macau_explorer.engine.evidence import checks
from macau_explorer.engine.evidence.association import with_intervals
from macau_explorer.engine.evidence.cells import Evidence, cohort_of
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.grades import STRONG_BELOW, Grade, agrees, everywhere, is_replicated
from macau_explorer.engine.evidence.regression import p_value
from macau_explorer.engine.evidence.study import Study, study
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.fitting.spec import FitSpec

_RANKS = {Grade.STRONG: 0, Grade.MODERATE: 1, Grade.ACROSS: 2, Grade.ONE_COMPOUND: 3, Grade.SHADOWED: 4}
_COLUMNS = ["kind", "feature", "grade", "q", "related"]


@dataclass(frozen=True)
class Subject:
    """`drugs` are ids: every screen's copies of a compound, or all the drugs against a target."""

    kind: Literal["drug", "target"]
    name: str
    drugs: tuple[str, ...]
    targets: tuple[str, ...]

    @classmethod
    def of_drug(cls, dataset: Dataset, drug: str) -> "Subject":
        """The compound of the drug with this id."""
        compounds, table = dataset.drugs.compound, hits(dataset)
        copies = compounds.index[compounds == compounds[drug]]
        targets = table.columns[table.loc[copies].any()]
        return cls("drug", dataset.drugs["name"][copies[0]], tuple(copies), tuple(targets))

    @classmethod
    def of_target(cls, dataset: Dataset, target: str) -> "Subject":
        table = hits(dataset)
        return cls("target", target, tuple(table.index[table[target]]), (target,))


@functools.lru_cache(maxsize=256)
def find_drug(dataset: Dataset, name: str) -> str | None:
    """The id of the compound that has this id, name or synonym. None if there is none, or more than one."""
    if name in dataset.drugs.index:
        return str(dataset.first_drugs[name])
    # The app's own links have the exact name, which spares matching every spelling.
    if (drugs := dataset.drugs.index[dataset.drugs["name"] == name]).empty:
        matches = match_drugs([name], dataset.drugs)
        drugs = [*matches.matched.values(), *matches.ambiguous.get(name, ())]
    compounds = dataset.first_drugs[drugs].unique()
    return str(compounds[0]) if len(compounds) == 1 else None


def cohort_study(spec: FitSpec) -> Study:
    return _cohort_study(spec.data(), cohort_of(spec))


def subject_evidence(spec: FitSpec, subject: Subject) -> Evidence:
    """The evidence test of this subject alone, so that its q allows only for searching the features."""
    return _subject_evidence(spec.data(), cohort_of(spec), subject)


def biomarkers(spec: FitSpec, subject: Subject) -> pd.DataFrame:
    """The pathways and mutations that go with a subject in a cohort, the most believable first.

    A target that the findings cover has their grades, so that no two pages disagree, and may raise store.Pending.
    The columns are kind, feature, grade, q, related (the correlated features that it stands for), value, low,
    high, z, p, and those of `checks.by_screen`.
    """
    graded = _findings_of(spec, subject) if has_findings(spec, subject) else None
    tables = []
    for kind in [kind for kind in (PATHWAYS, MUTATIONS) if kind in spec.data().line_features]:
        cohort = spec.fit_spec(line_features=kind)
        listed = _own_finds(cohort, subject) if graded is None else graded[graded["kind"] == kind]
        tables.append(_measured(cohort, subject, listed))
    table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    if graded is None:
        is_strong = (table["q"] < STRONG_BELOW) & is_replicated(table) & (table["grade"] == Grade.MODERATE)
        table["grade"] = table["grade"].mask(is_strong, str(Grade.STRONG))
    order = np.lexsort((-table.pop("support"), table["grade"].map(_RANKS)))
    return table.iloc[order].reset_index(drop=True)


def has_findings(spec: FitSpec, subject: Subject) -> bool:
    """Whether the findings have tested this subject in this cohort."""
    is_whole = not (spec.merge or spec.mutation) and spec.tissue in (PAN_CANCER, *spec.data().tissues)
    tested = cohort_study(spec.fit_spec(line_features=PATHWAYS)).targets
    return subject.kind == "target" and is_whole and any(subject.name in group for group in tested)


def estimates(evidence: Evidence) -> pd.DataFrame:
    """For the test of one subject, by feature: value, low, high, z and p."""
    table = with_intervals(evidence.slopes[0], evidence.errors[0], evidence.study.features.columns)
    return table.assign(z=evidence.plain[0], p=p_value(evidence.plain[0])).dropna()


def _findings_of(spec: FitSpec, subject: Subject) -> pd.DataFrame:
    found = read_findings(spec.dataset)
    # One tissue that has all the lines is the only cohort.
    if spec.tissue != PAN_CANCER or len(spec.data().tissues) > 1 or (found["tissue"] == PAN_CANCER).any():
        found = found[found["tissue"] == spec.tissue]
    own, shadowed = (
        found.loc[[subject.name in names for names in found[column]]] for column in ("targets", "shadowed")
    )
    listed = pd.concat([own, shadowed.assign(grade=str(Grade.SHADOWED), q=np.nan)])
    return listed[_COLUMNS].drop_duplicates(["kind", "feature"])


def _own_finds(spec: FitSpec, subject: Subject) -> pd.DataFrame:
    """What the cohort shows by itself, and then what it agrees with across tissues."""
    here = subject_evidence(spec, subject)
    finds = [(Grade.MODERATE, names) for names in _clustered(here)]
    if wider := everywhere(spec):
        across, told = subject_evidence(wider, subject), {name for _, names in finds for name in names}
        agreed = set(here.study.features.columns[agrees(here, across)[0]])
        clusters = [[name for name in names if name in agreed] for names in _clustered(across)]
        finds += [(Grade.ACROSS, names) for names in clusters if names and told.isdisjoint(names)]
    q = pd.Series(here.q_values[0], here.study.features.columns)
    rows = [(spec.line_features, lead, str(grade), q[lead], rest) for grade, (lead, *rest) in finds]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _clustered(evidence: Evidence) -> list[list[str]]:
    return [evidence.study.features.columns[columns].tolist() for _, columns in evidence.clusters()]


def _measured(spec: FitSpec, subject: Subject, listed: pd.DataFrame) -> pd.DataFrame:
    """`support` orders a grade. For what holds across tissues, it counts its strength there as well as here."""
    evidence = subject_evidence(spec, subject)
    table = listed.join(estimates(evidence), on="feature", how="inner").reset_index(drop=True)
    table["support"] = table["z"].abs()
    if (is_borrowed := table["grade"] == Grade.ACROSS).sum() > 1 and (wider := everywhere(spec)):
        across = estimates(subject_evidence(wider, subject))["z"].abs()
        table.loc[is_borrowed, "support"] *= table["feature"][is_borrowed].map(across)
    columns = evidence.study.features.columns.get_indexer(table["feature"])
    return table.join(checks.by_screen(evidence, np.zeros_like(columns), columns))


@functools.lru_cache(maxsize=40)
def _cohort_study(_dataset: Dataset, cohort: FitSpec) -> Study:
    return study(cohort)


@functools.lru_cache(maxsize=32)
def _subject_evidence(dataset: Dataset, cohort: FitSpec, subject: Subject) -> Evidence:
    whole = _cohort_study(dataset, cohort)
    own = replace(
        whole,
        sensitivity=whole.sensitivity[list(subject.drugs)],
        targets=[subject.targets or (subject.name,)],
        hits=np.ones((len(subject.drugs), 1), bool),
    )
    return Evidence.of(own)
