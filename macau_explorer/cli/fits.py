"""The commands that fit the model: fit, synergy and precompute."""

from typing import Annotated, Literal

import typer

from macau_explorer.cli import common

Permutations = Annotated[
    int, typer.Option(min=0, help="How many refits the permutation test makes; 0 for no test.")
]


def fit(
    dataset: common.DatasetName,
    tissue: common.Tissue,
    out: common.Out,
    model: common.Model = "tissue",
    permutations: Permutations = 0,
    null: Annotated[
        Literal["lines", "published"], typer.Option(help="published is not calibrated.")
    ] = "lines",
    line_features: common.LineFeatures = "pathways",
    drug_features: common.DrugFeatures = "targets",
    merge: common.Merge = None,
    mutation: common.Mutation = "",
    wild_type: common.WildType = False,
    seed: common.Seed = 0,
    chains: common.Chains = 32,
    sweeps: common.Sweeps = 1000,
) -> None:
    """Write each supported target's weight with each pathway."""
    from macau_explorer.engine.biomarkers.weight_table import weight_table
    from macau_explorer.engine.fitting.fit import FitTask, read_fit
    from macau_explorer.engine.trust.significance import UNCALIBRATED, PermutationTask

    specs = common.specs(
        dataset=dataset, tissue=tissue, model=model, line_features=line_features, drug_features=drug_features,
        merge=merge, mutation=mutation, wild_type=wild_type, seed=seed, chains=chains, sweeps=sweeps,
    )  # fmt: skip
    tests = {
        spec: PermutationTask(spec=spec, permutations=permutations, null=null)
        for spec in specs
        if permutations
    }
    if tests and null == "published":
        common.report(UNCALIBRATED)
    common.compute([*(FitTask(spec=spec) for spec in specs), *tests.values()])
    fits = map(read_fit, specs)
    common.write_table(
        [(fit.spec, weight_table(fit, tests[fit.spec].find(fit) if tests else None)) for fit in fits], out
    )


def synergy(
    dataset: common.DatasetName,
    tissue: common.Tissue,
    out: common.Out,
    model: common.Model = "tissue",
    max_targets: Annotated[int | None, typer.Option(min=1, help="Leave out drugs with more targets.")] = None,
    merge: common.Merge = None,
    mutation: common.Mutation = "",
    wild_type: common.WildType = False,
    seed: common.Seed = 0,
    chains: common.Chains = 32,
    sweeps: common.Sweeps = 1000,
) -> None:
    """Write every eligible target pair, ranked by functional similarity."""
    from macau_explorer.engine.fitting.fit import FitTask, read_fit
    from macau_explorer.engine.synergy.similarity import eligible_pairs

    specs = common.specs(
        dataset=dataset, tissue=tissue, model=model, merge=merge, mutation=mutation, wild_type=wild_type,
        seed=seed, chains=chains, sweeps=sweeps,
    )  # fmt: skip
    common.compute([FitTask(spec=spec) for spec in specs])
    common.write_table(
        [(spec, eligible_pairs([read_fit(spec)], max_targets=max_targets).table()) for spec in specs], out
    )


def precompute(
    dataset: common.DatasetName, model: common.Model = "tissue", permutations: Permutations = 0
) -> None:
    """Fit every tissue, and all of them together, so that pages open at once."""
    from macau_explorer.engine.fitting.fit import FitTask
    from macau_explorer.engine.trust.significance import PermutationTask

    specs = [
        spec
        for tissue in ("each", "all")
        for spec in common.specs(dataset=dataset, tissue=tissue, model=model)
    ]
    common.compute([FitTask(spec=spec) for spec in specs])
    common.compute([PermutationTask(spec=spec, permutations=permutations) for spec in specs if permutations])
    common.report(f"The fits of {specs[0].data().title} are ready.")
