"""The function that gives the evidence test's results. It needs no fit."""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from macau_explorer.api.arguments import Names, Screen, cohorts, with_shared_options
from macau_explorer.api.work import ProgressOption, Work, working
from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS, TARGETS
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.evidence.cells import evidence_for
from macau_explorer.engine.evidence.findings import KINDS, read_findings
from macau_explorer.engine.evidence.grades import grade_cells
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.fitting.spec import FitSpec

_COLUMNS = ["tissue", "target", "feature", "effect", "p", "q", "grade", "low", "high"]
_RANKED_COLUMNS = [
    *_COLUMNS, "kind", "related", "shadowed", "screens", "screens_for", "screens_against", "compounds",
    "key_compound", "mutations", "beyond_genotype", "shown_in", "is_echo",
]  # fmt: skip
_LISTS = ["targets", "related", "shadowed", "mutations", "shown_in"]


@with_shared_options
def findings(
    dataset: str | Screen, tissue: str | None = None, *, line_features: str | None = None,
    effect: Literal["total", "direct"] = "total", ranked: bool = False, drug_features: str = "targets",
    merge: Names = (), mutation: str = "", wild_type: bool = False, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """Every tested target and feature, the surest first: `effect`, `p`, `q`, `grade`, and the interval `low` to `high`.

    A positive effect means more sensitive. Its unit is standard deviations of a drug's response, for one of the
    pathway, or for having the mutation or subtype. A find has q < 0.1.

    tissue: A tissue id, "all" for one test across tissues, which is the default, or "each" for every tissue.
    line_features: "pathways", which is the default, "mutations", "subtypes", or another imported kind.
    effect: "total" takes each feature alone. "direct" holds the other pathways fixed.
    ranked: Give the start page's table instead: a row for each finding, the most believable first. It has every
        tissue and kind of feature, unless `tissue` or `line_features` names one.
    """
    with working(progress) as work:
        if effect not in ("total", "direct"):
            raise UserError("“effect” must be 'total' or 'direct'.")
        specs = _cohorts(work, locals())
        if ranked:
            _check_rankable(specs[0], effect)
            table = _ranked(work, specs, every_tissue=not tissue, every_kind=not line_features)
        else:
            table = _graded(work, specs, effect)
        if simulated := specs[0].data().simulated:
            work.note("These data are simulated.")
        return work.annotated(table, simulated=simulated)


def _cohorts(work: Work, arguments: Mapping[str, Any]) -> list[FitSpec]:
    kind = arguments["line_features"] or PATHWAYS
    # Subtypes are no table of features. Their test takes the lines that have pathway scores.
    chosen = {
        "tissue": arguments["tissue"] or PAN_CANCER,
        "line_features": PATHWAYS if kind == SUBTYPES else kind,
    }
    return [spec.fit_spec(line_features=kind) for spec in cohorts(work, {**arguments, **chosen})]


def _graded(work: Work, specs: list[FitSpec], effect: str) -> pd.DataFrame:
    kind, tables, alone = specs[0].line_features, [], False
    for spec in specs:
        if (table := grade_cells(spec, effect)).empty:
            work.note(f"{spec.cohort_label()}: {_why_untested(spec, effect)}")
        else:
            alone |= effect == "direct" and not evidence_for(spec, effect).study.regression.direct
            tables.append(table.assign(tissue="+".join([spec.tissue, *spec.merge]))[_COLUMNS])
    if alone:
        work.note(f"The {kind} are tested one at a time, so their direct effects are their total effects.")
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)


def _why_untested(spec: FitSpec, effect: str) -> str:
    tested = evidence_for(spec, effect).study
    if not tested.targets:
        return "nothing was tested, as no target has two compounds."
    if tested.features.empty:
        return f"nothing was tested, as its lines differ too little in their {spec.line_features}."
    return f"too few lines can be compared to test {effect} effects."


def _check_rankable(spec: FitSpec, effect: str) -> None:
    is_whole = not (spec.merge or spec.mutation)
    if not (is_whole and effect == "total" and spec.drug_features == TARGETS and spec.line_features in KINDS):
        raise OptionError(
            "The ranked findings are the total effects of pathways, mutations and subtypes on targets, in whole "
            "tissues. For other choices, do not ask for them",
            Option("ranked"),
            ".",
        )


def _ranked(work: Work, specs: list[FitSpec], *, every_tissue: bool, every_kind: bool) -> pd.DataFrame:
    table = work.read(read_findings, specs[0].dataset)
    if table.empty:
        return pd.DataFrame(columns=_RANKED_COLUMNS)
    # A data set of one tissue files its findings under that tissue, also when all lines are asked for.
    if not every_tissue and (specs[0].tissue != PAN_CANCER or len(specs[0].data().tissues) > 1):
        table = table[table["tissue"].isin([spec.tissue for spec in specs])]
    if not every_kind:
        table = table[table["kind"] == specs[0].line_features]
    # Names of copy-number features have commas in them.
    joined = table.assign(**{name: table[name].map("; ".join) for name in _LISTS})
    joined["beyond_genotype"] = table["beyond_genotype"].astype("boolean").where(joined["mutations"] != "")
    counts = dict.fromkeys(["screens", "screens_for", "screens_against", "compounds"], "Int64")
    return joined.rename(columns={"targets": "target"})[_RANKED_COLUMNS].astype(counts).reset_index(drop=True)
