"""The stratify command."""

from typing import Annotated, Literal

import typer

from macau_explorer.cli import common
from macau_explorer.engine.errors import UserError


def _names(text: str) -> object:
    return typer.Option(help=f"{text} Repeatable.", show_default=False)


Names = list[str] | None


def stratify(
    dataset: common.DatasetName,
    tissue: common.Tissue,
    out: common.Out,
    target: Annotated[Names, _names("A target; give two or more. The first two decide the model.")] = None,
    drug: Annotated[Names, _names("Instead of targets, a drug by name or id; give two.")] = None,
    mechanism: Annotated[Literal["auto", "1", "2"], typer.Option(help="Model 1 or 2 of the paper.")] = "auto",
    sensitive_threshold: float = 0.7,
    resistant_threshold: float = 0.7,
    known: Annotated[Names, _names("A pathway known from the literature.")] = None,
    sensitive: Annotated[Names, _names("A pathway of the sensitive group, in place of the rule's.")] = None,
    resistant: Annotated[Names, _names("A pathway of the resistant group, in place of the rule's.")] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop lesser pathways that are not significant.")
    ] = False,
    plus: Annotated[Names, _names("A mutation or copy-number term that sensitises.")] = None,
    minus: Annotated[Names, _names("One that protects.")] = None,
    carrying: Annotated[str, typer.Option(help="Rank only the lines with this mutation.")] = "",
    samples: Annotated[str, typer.Option(help="Rank these scored samples instead of the lines.")] = "",
    screen: Annotated[str, typer.Option(help="A combination screen to check the formula against.")] = "",
    combination: Annotated[Names, _names("A combination of that screen, as A.B.")] = None,
    at_least: Annotated[int, typer.Option(help="The fewest combinations measured in a line.")] = 1,
    model: common.Model = "tissue",
    merge: common.Merge = None,
    mutation: common.Mutation = "",
    wild_type: common.WildType = False,
    seed: common.Seed = 0,
    chains: common.Chains = 32,
    sweeps: common.Sweeps = 1000,
) -> None:
    """Rank cell lines for a combination by Delta PA."""
    from macau_explorer.engine import library
    from macau_explorer.engine.correlation import correlate
    from macau_explorer.engine.fitting.fit import FitTask, read_fit
    from macau_explorer.engine.synergy import stratification
    from macau_explorer.engine.synergy.measured import measured_in
    from macau_explorer.engine.trust.significance import PermutationTask

    tables = []
    cohorts = common.specs(
        dataset=dataset, tissue=tissue, model=model, merge=merge, mutation=mutation, wild_type=wild_type,
        seed=seed, chains=chains, sweeps=sweeps,
    )  # fmt: skip
    for cohort in cohorts:
        spec = stratification.StratifySpec(
            **dict(cohort), targets=target or (), drugs=drug or (), mechanism=mechanism, known=known or (),
            sensitive_threshold=sensitive_threshold, resistant_threshold=resistant_threshold, prune=prune,
            sensitive=sensitive or None, resistant=resistant or None, plus=plus or (), minus=minus or (),
            carrying=carrying, samples=samples, combinations=combination or None, at_least=at_least,
        )  # fmt: skip
        test = PermutationTask(spec=cohort)
        common.compute([FitTask(spec=cohort), *[test] * prune])
        fit = read_fit(cohort)
        derived = stratification.derive(spec, fit, test.find(fit))
        about = f"{cohort.cohort_label()}: similarity {derived.similarity:.2f}"
        if not derived.model:
            common.report(f"{about}, so the case is undetermined.")
            continue
        common.report(f"{about}, Model {derived.model}. {derived.formula}")
        ranked = stratification.rank(spec, derived.formula)[["name", "delta_pa"]].rename(
            columns={"name": "line"}
        )
        if screen:
            lines = stratification.against_measured(spec, derived.formula, measured_in(spec, screen))
            found = correlate(lines["delta_pa"], lines["observed"])
            outcome = found.problem or f"r = {found.pearson:.3f}, p = {found.p:.2g}."
            common.report(f"Against {screen}, in {found.n} measured lines: {outcome}")
            ranked = ranked.join(
                lines[["delta_pa", "observed"]].rename(columns={"delta_pa": "screen_delta_pa"}),
                how="outer",
                sort=False,
            )
            ranked = ranked.assign(line=ranked["line"].fillna(lines["name"])).sort_values(
                "delta_pa", ascending=False
            )
        tables.append((cohort, ranked))
    if not tables:
        raise UserError(
            "Neither mechanism follows from this similarity. Choose --mechanism 1 or --mechanism 2."
        )
    if samples:
        common.report(library.SAMPLES.load(samples).scaled_against)
    common.write_table(tables, out)
