"""A data set's findings: in every tissue and across them, for pathways, mutations and subtypes.

A target's finds on closely correlated features are one finding, led by the strongest. A tissue lists its own
findings, and those across tissues that it agrees with.
"""

import functools
import io
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, Dataset
from macau_explorer.engine.evidence import cells, checks
from macau_explorer.engine.evidence.cells import Evidence, evidence_for
from macau_explorer.engine.evidence.grades import Grade, agreeing, everywhere, genotype, grade
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.fitting.spec import FitSpec, SpecTask
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import Effort
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress

KINDS = (PATHWAYS, MUTATIONS, SUBTYPES)
_RANKS = {Grade.STRONG: 0, Grade.ACROSS: 1, Grade.MODERATE: 1, Grade.ONE_COMPOUND: 2}
# What a finding that a tissue only agrees with takes from the finding across tissues.
_BORROWED = [
    "support", "related", "shadowed", "screens", "screens_for", "screens_against", "compounds", "key_compound",
    "z_without_it", "mutations", "beyond_genotype",
]  # fmt: skip
# Those that a column with no rows would not have by itself.
_TYPES = {
    **dict.fromkeys(["feature", "key_compound", "grade", "tissue", "kind"], "str"),
    **dict.fromkeys(["targets", "related", "shadowed", "mutations", "shown_in"], "object"),
    **dict.fromkeys(["screens", "screens_for", "screens_against", "compounds", "rank"], "int64"),
}
_LEADING_SUBTYPE_FINDINGS = 3
_SECONDS_PER_RESPONSE = 1.5e-5


class FindingsTask(SpecTask):
    # Each tissue reads the tests across tissues, which one thread then computes once.
    serial: ClassVar[bool] = True

    def title(self) -> str:
        return f"Findings: {self.spec.data().title}"

    def identity(self) -> dict[str, Any]:
        dataset = self.spec.data()
        return {"test": cells.VERSION, "subtypes": dataset.subtypes_fingerprint, "tissues": dataset.tissues}

    def effort(self) -> Effort:
        dataset = self.spec.data()
        batches = len(self._cohorts())
        return Effort(batches, dataset.response.size * _SECONDS_PER_RESPONSE / batches)

    def batches(self) -> list[Batch]:
        return [functools.partial(_batch, cohort) for cohort in self._cohorts()]

    def combine(self, batches: Sequence[Arrays]) -> Arrays:
        tables = list(map(_unpacked, batches))
        # Empty tables would blur the columns' types, but one of them gives an empty result its columns.
        table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
        return _packed(_ranked(table).astype(_TYPES))

    def _cohorts(self) -> list[FitSpec]:
        dataset = self.spec.data()
        # All lines are no cohort of their own if one tissue has them all.
        is_one_tissue = dataset.tissues and dataset.lines.tissue[dataset.measured_lines].nunique() == 1
        tissues = list(dataset.tissues) if is_one_tissue else [PAN_CANCER, *dataset.tissues]
        return [
            FitSpec(dataset=self.spec.dataset, tissue=tissue, line_features=kind)
            for tissue in tissues
            for kind in KINDS
            # Subtypes are compared within their tissue, and need no second test across tissues.
            if kind in dataset.line_features
            or (kind == SUBTYPES and (tissue != PAN_CANCER or len(tissues) == 1))
        ]


def read_findings(dataset: str) -> pd.DataFrame:
    """The most believable first. Raises store.Pending. Beside the columns of `grades.grade`:

    tissue, kind     the cohort, and the kind of feature
    targets          those with the same drugs
    shadowed         other targets that cannot be told from them
    related          correlated features that are found for them too
    mutations        those found for the target, and `beyond_genotype`, whether it holds beside them
    is_echo          whether it repeats, in a tissue, a finding across tissues
    shown_in         for a finding across tissues, the tissues that show it by themselves
    """
    task = FindingsTask(spec=FitSpec(dataset=dataset))
    store.require(task)
    return _read(task.spec.data(), task)


@functools.lru_cache(maxsize=4)
def _read(_dataset: Dataset, task: FindingsTask) -> pd.DataFrame:
    return _unpacked(*store.require(task))


def _batch(spec: FitSpec, _progress: Progress | None) -> Arrays:
    own = _own_findings(spec.data(), spec)
    wider = everywhere(spec)
    return _packed(own if wider is None else _with_echoes(spec, own, _own_findings(spec.data(), wider)))


# Those across tissues must outlast one tissue's own, as every tissue reads them.
@functools.lru_cache(maxsize=2 * len(KINDS))
def _own_findings(_dataset: Dataset, spec: FitSpec) -> pd.DataFrame:
    here = evidence_for(spec)
    clusters = here.clusters()
    table = _described(spec, [(row, members[0]) for row, members in clusters])
    names, targets = here.study.features.columns, here.study.targets
    verdicts = [genotype(spec, row, members[0]) for row, members in clusters]
    return table.assign(
        support=table["z"].abs(),
        related=[names[members[1:]].tolist() for _, members in clusters],
        shadowed=[
            [target for other in _shadowed(here, *cluster) for target in targets[other]]
            for cluster in clusters
        ],
        mutations=[mutations for mutations, _ in verdicts],
        beyond_genotype=np.array([holds for _, holds in verdicts], bool),
        is_echo=False,
        echo_of=-1,
    )


def _shadowed(evidence: Evidence, row: int, columns: list[int]) -> np.ndarray:
    """The targets that this one's drugs account for, and that have no find of their own among these features."""
    claimed = evidence.shadowed[:, columns] & (evidence.claimant[:, columns] == row)
    return np.flatnonzero(claimed.any(axis=1) & ~evidence.found[:, columns].any(axis=1))


def _described(spec: FitSpec, positions: Sequence[tuple[int, int]]) -> pd.DataFrame:
    rows, columns = np.array(positions, int).reshape(-1, 2).T
    here = evidence_for(spec)
    return grade(spec, "total", rows, columns).assign(
        tissue=spec.tissue,
        kind=spec.line_features,
        targets=[list(here.study.targets[row]) for row in rows],
        plain=here.plain[rows, columns],
    )


def _with_echoes(spec: FitSpec, own: pd.DataFrame, across: pd.DataFrame) -> pd.DataFrame:
    """A tissue's own findings, and those across tissues that it agrees with. `echo_of` is their number there."""
    here, agrees = evidence_for(spec), agreeing(spec)
    own, positions, sources = own.copy(), [], []
    by_cell = {
        (target, feature, finding.z > 0): finding.Index
        for finding in own.itertuples()
        for target in finding.targets
        for feature in (finding.feature, *finding.related)
    }
    for finding in across.itertuples():
        target, direction = finding.targets[0], finding.z > 0
        keys = [(target, feature, direction) for feature in (finding.feature, *finding.related)]
        if same := [by_cell[key] for key in keys if key in by_cell]:
            own.loc[same, ["is_echo", "echo_of"]] = True, finding.Index
            own.loc[same, "support"] = own.loc[same, "support"].clip(lower=finding.support)
        elif (
            target in here.groups
            and finding.feature in here.study.features
            and finding.grade != Grade.ONE_COMPOUND
        ):
            cell = here.groups[target], here.study.features.columns.get_loc(finding.feature)
            if agrees[cell] and not here.found[cell]:
                positions.append(cell)
                sources.append(finding.Index)
    borrowed = across.loc[sources, _BORROWED].reset_index(drop=True)
    echoes = _described(spec, positions).assign(**borrowed, is_echo=True, echo_of=sources)
    return pd.concat([own, echoes], ignore_index=True) if sources else own


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    """By grade, and then by the z that the grade rests on.

    Two subtypes differ in so much that their findings would crowd out the rest, so they come last in their grade,
    and all but a tissue's first few come after the other kinds.
    What a tissue finds by itself and is also found across tissues moves up a grade.
    """
    shown_in: dict[tuple[str, int], list[str]] = {}
    for echo in table[table["is_echo"]].sort_values("plain", key=abs, ascending=False).itertuples():
        if abs(echo.plain) >= checks.SHOWS:
            shown_in.setdefault((echo.kind, echo.echo_of), []).append(echo.tissue)
    numbers = table.groupby(["tissue", "kind"]).cumcount()
    tissues = [
        list(dict.fromkeys(shown_in.get((kind, number), []))) if tissue == PAN_CANCER else []
        for tissue, kind, number in zip(table["tissue"], table["kind"], numbers, strict=True)
    ]
    found_twice = table["is_echo"] & (table["grade"] != Grade.ACROSS)
    ranks = (table["grade"].map(_RANKS) - found_twice).clip(lower=0)
    places = table.groupby(["tissue", "kind"])["support"].rank(ascending=False)
    ranks += (table["kind"] == SUBTYPES) * np.where(places <= _LEADING_SUBTYPE_FINDINGS, 0.5, 2.5)
    ranked = table.assign(shown_in=tissues, rank=ranks)
    return ranked.sort_values(["rank", "support"], ascending=[True, False], kind="stable", ignore_index=True)


def _packed(table: pd.DataFrame) -> Arrays:
    """A result is plain arrays, and this table has lists in its cells."""
    return {"parquet": np.frombuffer(table.to_parquet(), np.uint8)}


def _unpacked(result: Arrays) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(result["parquet"].tobytes()))
