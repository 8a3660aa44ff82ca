"""The functions that fit the model. Each passes its arguments on as `locals()`, so that none can be forgotten."""

from collections.abc import Mapping
from typing import Literal

import pandas as pd

from macau_explorer.api.arguments import (
    EACH_TISSUE,
    ModelName,
    Names,
    Screen,
    cohorts,
    name_of,
    names,
    with_shared_options,
)
from macau_explorer.api.work import ProgressOption, Work, working
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.weight_table import weight_table
from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.fitting.fit import FitTask, read_fit
from macau_explorer.engine.fitting.screens import common_unit
from macau_explorer.engine.fitting.spec import FitSpec, Within
from macau_explorer.engine.synergy import stratification
from macau_explorer.engine.synergy.similarity import eligible_pairs
from macau_explorer.engine.synergy.verdicts import supports
from macau_explorer.engine.trust.significance import UNCALIBRATED, Null, PermutationTask
from macau_explorer.engine.trust.validation.results import compared_tasks, method_table
from macau_explorer.engine.trust.validation.tasks import ValidationTask


@with_shared_options
def fit(
    dataset: str | Screen, tissue: str, *, model: ModelName = "tissue", within: Within = "tissue",
    permutations: int = 0, null: Null = "lines", line_features: str = "pathways", drug_features: str = "targets",
    merge: Names = (), mutation: str = "", wild_type: bool = False, seed: int = 0, chains: int = 32,
    sweeps: int = 1000, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """Each supported target's weight with each pathway: `weight`, its interval `low` to `high`, and `total`.

    A positive weight means that lines with the pathway active are more sensitive to drugs against the target
    than to other drugs. Its unit is the response's, per standard deviation of the pathway.
    In a tissue of the joint model, the evidence test says whether a pair differs from the other tissues:
    `difference`, from `difference_low` to `difference_high`, with `own_p` and `own_q`.

    permutations: How many refits the permutation test makes, which adds `p` and `q`. 0 is no test.
    null: "lines" shuffles whole lines within subtype, and needs the evidence test to agree. "published"
        is the first paper's test, which is not calibrated.
    """
    with working(progress) as work:
        specs = cohorts(work, locals())
        tests = {
            spec: PermutationTask(spec=spec, permutations=permutations, null=null)
            for spec in specs
            if permutations
        }
        if tests and null == "published":
            work.note(UNCALIBRATED)
        work.compute([*(FitTask(spec=spec) for spec in specs), *tests.values()])
        fits = {spec: read_fit(spec) for spec in specs}
        return _stacked(
            work,
            {
                spec: weight_table(found, tests[spec].find(found) if tests else None)
                for spec, found in fits.items()
            },
        )


@with_shared_options
def validate(
    dataset: str | Screen, tissue: str, *, setting: Literal[1, 2, 3, 4], model: ModelName = "tissue",
    within: Within = "tissue", folds: int = 10, repeats: int = 1, holdout: float = 0.1, controls: bool = True,
    baselines: bool = True, line_features: str = "pathways", drug_features: str = "targets", merge: Names = (),
    mutation: str = "", wild_type: bool = False, seed: int = 0, sweeps: int = 1000, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """The scores of the model, its shuffled controls and baselines on held-out data, a method to a row.

    `pooled_r` is the papers' score. `interaction_r` is high only if a method knows which line suits which drug.

    setting: What is held out: 1 lines, 2 drugs, 3 entries, 4 drugs and lines.
    folds: At most a third of the lines are used.
    repeats: How often the folds are dealt anew.
    holdout: The share of entries that setting 3 holds out.
    controls: Also fit 19 controls with shuffled lines.
    baselines: Also fit means, linear models, trees and the kernel ridge.
    line_features: "pathways", another imported kind, or "all": everything known of the lines, and for a public
        screen the rest of the atlas too. With "all" the kernel ridge is always scored.
    """
    with working(progress) as work:
        tasks = [
            ValidationTask(
                spec=spec, setting=setting, folds=folds, repeats=repeats, holdout=holdout, controls=controls
            )
            for spec in cohorts(work, locals())
        ]
        work.compute(each for task in tasks for each in compared_tasks(task, baselines=baselines))
        return _stacked(work, {task.spec: method_table(task, baselines=baselines) for task in tasks})


@with_shared_options
def synergy(
    dataset: str | Screen, tissue: str, *, model: ModelName = "tissue", within: Within = "tissue",
    max_targets: int | None = None, merge: Names = (), mutation: str = "", wild_type: bool = False, seed: int = 0,
    chains: int = 32, sweeps: int = 1000, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """Every target pair that two drugs can test, by functional similarity, the most certain first.

    These are hypotheses: `combinations` ranks the pairs that were measured.

    max_targets: Leave out drugs with more targets than this.
    """
    with working(progress) as work:
        specs = cohorts(work, locals())
        if max_targets is not None and max_targets < 1:
            raise UserError("“max_targets” must be 1 or more.")
        work.compute(FitTask(spec=spec) for spec in specs)
        return _stacked(
            work, {spec: eligible_pairs([read_fit(spec)], max_targets=max_targets).table() for spec in specs}
        )


@with_shared_options
def stratify(
    dataset: str | Screen, tissue: str, *, target: Names = (), drug: Names = (),
    mechanism: Literal["auto", "1", "2", 1, 2] = "auto", sensitive_threshold: float = 0.7,
    resistant_threshold: float = 0.7, known: Names = (), sensitive: Names = (), resistant: Names = (),
    prune: bool = False, plus: Names = (), minus: Names = (), carrying: str = "", samples: str | pd.DataFrame = "",
    screen: str | Screen = "", combination: Names = (), at_least: int = 1, model: ModelName = "tissue",
    within: Within = "tissue", merge: Names = (), mutation: str = "", wild_type: bool = False, seed: int = 0,
    chains: int = 32, sweeps: int = 1000, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """The lines to test a combination in, best first by `delta_pa`. `attrs["notes"]` has the formula.

    target: Two or more targets. The first two decide the mechanism.
    drug: Instead of targets, two drugs by name or id.
    mechanism: 1 is synergy by similarity, and 2 by compensation. "auto" follows the targets' similarity.
    sensitive_threshold: A pathway joins the sensitive group if it has this share of the top one's weight.
    resistant_threshold: The share that a pathway needs to join the resistant group.
    known: Pathways known from the literature, which join the group on their side.
    sensitive: The sensitive group, in place of the rule's.
    resistant: The resistant group, in place of the rule's.
    prune: Drop lesser pathways that are not significant. It runs the permutation test.
    plus: Mutations or copy-number terms that sensitise.
    minus: Those that protect.
    carrying: Rank only the lines with this mutation.
    samples: Rank these instead of the lines: a stored name, or the table that `score` returned.
    screen: A combination screen to check the formula against, which adds `observed`.
    combination: The combinations of that screen to use, each as "A.B". By default, all that test the targets.
    at_least: The fewest of them that a line must have been measured with.
    """
    with working(progress) as work:
        specs = cohorts(work, locals())
        choices = {
            "targets": names(target), "drugs": names(drug), "mechanism": str(mechanism), "known": names(known),
            "sensitive_threshold": sensitive_threshold, "resistant_threshold": resistant_threshold, "prune": prune,
            "sensitive": names(sensitive) or None, "resistant": names(resistant) or None, "plus": names(plus),
            "minus": names(minus), "carrying": carrying, "samples": name_of(samples, work), "at_least": at_least,
            "screen": name_of(screen, work), "combinations": names(combination) or None,
        }  # fmt: skip
        rankings = {
            spec: _ranking(work, stratification.StratifySpec(**dict(spec), **choices)) for spec in specs
        }
        determined = {spec: table for spec, table in rankings.items() if table is not None}
        if not determined:
            raise OptionError(
                "Neither mechanism follows from this similarity. Choose one",
                Option("mechanism", ("1", "2")),
                ".",
            )
        return _stacked(work, determined)


@with_shared_options
def precompute(
    dataset: str | Screen,
    *,
    model: ModelName = "tissue",
    within: Within = "tissue",
    permutations: int = 0,
    progress: ProgressOption = True,
) -> None:
    """Fit every tissue, and all of them together, so that pages open at once.

    permutations: Also run the permutation test of each, with this many refits.
    """
    with working(progress) as work:
        specs = [
            spec
            for tissue in (EACH_TISSUE, PAN_CANCER)
            for spec in cohorts(
                work, {"dataset": dataset, "tissue": tissue, "model": model, "within": within}
            )
        ]
        work.compute(FitTask(spec=spec) for spec in specs)
        work.compute(PermutationTask(spec=spec, permutations=permutations) for spec in specs if permutations)
        work.note(f"The fits of {specs[0].data().title} are ready.")


def _ranking(work: Work, spec: stratification.StratifySpec) -> pd.DataFrame | None:
    """None if the mechanism is undetermined."""
    derived = work.read(stratification.read_derivation, spec)
    about = f"{spec.cohort_label()}: similarity {derived.similarity:.2f}"
    if not derived.model:
        work.note(f"{about}, so the case is undetermined.")
        return None
    work.note(f"{about}, Model {derived.model}. {derived.formula}")
    table = stratification.ranking_table(spec, derived.formula)
    if spec.screen:
        found = correlate(table["screen_delta_pa"], table["observed"])
        outcome = found.problem or f"r = {found.pearson:.3f}, p = {found.p:.2g}."
        work.note(
            f"Against {library.COMBINATIONS.describe(spec.screen).title}, in {found.n} measured lines: {outcome}"
        )
        if not supports(found):
            work.note(
                "Measured synergy does not support this formula. Do not choose lines by it, except to test it."
            )
    else:
        work.note("This formula is unchecked, as no combination screen was named.")
    if spec.samples:
        work.note(library.SAMPLES.load(spec.samples).scaled_against)
        if estimated := stratification.sample_scores(spec, derived.formula).note():
            work.note(estimated)
    return table


def _stacked(work: Work, tables: Mapping[FitSpec, pd.DataFrame]) -> pd.DataFrame:
    """One table of all cohorts, with the tissue in its first column."""
    dataset = next(iter(tables)).data()
    if dataset.simulated:
        work.note("These data are simulated.")
    labelled = [
        table.assign(tissue="+".join([spec.tissue, *spec.merge]))[["tissue", *table]]
        for spec, table in tables.items()
    ]
    return work.annotated(
        pd.concat(labelled, ignore_index=True), measure=common_unit(dataset), simulated=dataset.simulated
    )
