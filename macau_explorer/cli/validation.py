"""The validate command."""

from typing import Annotated

import typer

from macau_explorer.cli import common


def validate(
    dataset: common.DatasetName,
    tissue: common.Tissue,
    setting: Annotated[
        int, typer.Option(min=1, max=4, help="Hold out 1: lines, 2: drugs, 3: entries, 4: drugs and lines.")
    ],
    out: common.Out,
    model: common.Model = "tissue",
    folds: Annotated[int, typer.Option(help="At most a third of the lines are used.")] = 10,
    repeats: Annotated[int, typer.Option()] = 1,
    holdout: Annotated[float, typer.Option(help="The share of entries that setting 3 holds out.")] = 0.1,
    controls: Annotated[bool, typer.Option(help="Also fit 19 controls with shuffled lines.")] = True,
    baselines: Annotated[bool, typer.Option(help="Also fit means, linear models and trees.")] = True,
    line_features: common.LineFeatures = "pathways",
    drug_features: common.DrugFeatures = "targets",
    merge: common.Merge = None,
    mutation: common.Mutation = "",
    wild_type: common.WildType = False,
    seed: common.Seed = 0,
    sweeps: common.Sweeps = 1000,
) -> None:
    """Score the model, its shuffled controls and baselines on held-out data."""
    from macau_explorer.engine.trust.validation.results import method_table
    from macau_explorer.engine.trust.validation.tasks import ValidationTask

    specs = common.specs(
        dataset=dataset, tissue=tissue, model=model, line_features=line_features, drug_features=drug_features,
        merge=merge, mutation=mutation, wild_type=wild_type, seed=seed, sweeps=sweeps,
    )  # fmt: skip
    tasks = [
        ValidationTask(
            spec=spec, setting=setting, folds=folds, repeats=repeats, holdout=holdout, controls=controls
        )
        for spec in specs
    ]
    common.compute([*tasks, *(task.baselines() for task in tasks if baselines)])
    common.write_table([(task.spec, method_table(task, baselines=baselines)) for task in tasks], out)
