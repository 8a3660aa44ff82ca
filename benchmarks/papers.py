"""The product's figures beside those of the two papers: python -m benchmarks.papers [SECTION ...]"""

import itertools

import numpy as np
import pandas as pd

from benchmarks.harness import import_ctrp, public_data, run_sections, show
from macau_explorer.engine.correlation import correlate
from macau_explorer.engine.data import downloads
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.runner import run
from macau_explorer.engine.synergy.enrichment import TOP_SCORES, enrichment
from macau_explorer.engine.synergy.examples import EXAMPLES
from macau_explorer.engine.synergy.measured import measured_in
from macau_explorer.engine.synergy.similarity import pair_similarity
from macau_explorer.engine.synergy.stratification import StratifySpec, against_measured, derive
from macau_explorer.engine.synergy.threshold_tuning import tune
from macau_explorer.engine.trust.comparison import compare_with_evidence, firm_cells, paired_tissues
from macau_explorer.engine.trust.significance import Q_THRESHOLD, PermutationTask, Significance
from macau_explorer.engine.trust.validation.results import Validation
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.lab import fitted

GDSC = FitSpec(dataset="gdsc")
SIMILARITIES = {
    ("skin", "BRAF", "MEK1"): 0.74, ("colon", "BRAF", "IR"): 0.73, ("breast", "AKT1", "EGFR"): 0.9,
    ("breast", "AKT1", "MTOR"): 0.8, ("breast", "BCL2", "MTOR"): 0.7, ("breast", "EGFR", "MTOR"): 0.6,
    ("breast", "AKT1", "BCL2"): 0.5, ("breast", "AKT1", "ALK"): -0.4, ("breast", "AKT1", "PARP1"): -0.8,
}  # fmt: skip
ENRICHMENT = {"breast": 0.25, "colon": 0.45, "lung_NSCLC": 0.14}
CTRP = {
    "aero_dig_tract": 0.68,
    "breast": 0.82,
    "colon": 0.34,
    "ovary": 0.81,
    "pancreas": 0.61,
    "skin": 0.63,
    "stomach": 0.33,
}
PERMUTATIONS = 200
PAN_CANCER = [(1, 0.1, 0.30), (2, 0.1, 0.42), (3, 0.1, 0.932), (3, 0.99, 0.834), (4, 0.1, 0.44)]


def validated(task: ValidationTask) -> Validation:
    return Validation(task, run(task))


def tested(spec: FitSpec) -> Significance:
    return Significance(fitted(**dict(spec)), run(PermutationTask(spec=spec, permutations=PERMUTATIONS)))


def tissues() -> None:
    rows = []
    for spec in GDSC.each_tissue():
        ours, test = fitted(**dict(spec)).weights, tested(spec)
        theirs = pd.read_csv(public_data() / "published" / "weights" / f"{spec.tissue}.csv", index_col=0)
        found = correlate(ours.to_numpy().ravel(), theirs.loc[ours.index].to_numpy().ravel())
        firm = {
            f"{effect}, q < 0.2": int((test.q(effect) < Q_THRESHOLD).sum(axis=None))
            for effect in ("direct", "total")
        }
        rows.append({"Tissue": spec.cohort_label(), "r": found.pearson, "Slope": found.slope} | firm)
    show(rows)


def validation() -> None:
    rows = []
    for spec in GDSC.each_tissue():
        lines, both = (validated(ValidationTask(spec=spec, setting=setting)) for setting in (1, 4))
        pooled = [score.pooled_r for score in both.scores()]
        row = {"Tissue": spec.cohort_label(), "4: pooled r": pooled[0], "4: shuffled": pooled[1]}
        for name, report in (("4", both), ("1", lines)):
            row[f"{name}: interaction r"] = report.scores()[0].interaction_r
            row[f"{name}: beats controls"] = "yes" if report.beats_controls() else "no"
        rows.append(row)
    show([*rows, {"Tissue": "Mean"} | pd.DataFrame(rows).mean(numeric_only=True).to_dict()])


def pan_cancer() -> bool:
    rows = []
    for setting, holdout, paper in PAN_CANCER:
        task = ValidationTask(
            spec=GDSC, setting=setting, holdout=holdout, controls=False, folds=3 if setting == 3 else 10
        )
        ours = validated(task).scores()[0]
        rows.append(
            {"Setting": f"{setting}, {holdout:.0%} held out" if setting == 3 else setting, "Paper": paper}
            | ours._asdict()
        )
    show(rows, 3)
    return all(row["pooled_r"] >= row["Paper"] - 0.03 for row in rows)


def synergy() -> None:
    show(
        [
            {"Pair": f"{tissue} {first}/{second}", "Paper": paper}
            | dict(
                zip(
                    ("Here", "Low", "High"),
                    pair_similarity([fitted(dataset="gdsc", tissue=tissue)], first, second),
                    strict=True,
                )
            )
            for (tissue, first, second), paper in SIMILARITIES.items()
        ]
    )
    rows = []
    for name, curated in EXAMPLES.items():
        rule = curated.model_copy(update={"sensitive": None, "resistant": None})
        variants = {"Curated": curated, "Rule": rule.model_copy(update={"plus": ()}), "Rule with terms": rule}
        if curated.combinations:
            variants["Rule, all combinations"] = variants["Rule"].model_copy(
                update={"combinations": None, "at_least": 1}
            )
        rows.append({"Example": name} | {label: _stratified(spec) for label, spec in variants.items()})
    show([*rows, {"Example": "Mean in breast"} | pd.DataFrame(rows[:7]).mean(numeric_only=True).to_dict()], 3)
    breast = GDSC.fit_spec(tissue="breast")
    held_out = tune(breast, measured_in(breast, "astrazeneca")).held_out
    print(
        f"All {len(held_out)} determined pairs in breast: r {held_out['default_r'].mean():.3f}, tuned "
        f"{held_out['tuned_r'].mean():.3f}\n"
    )
    show([_enrichment(tissue, paper) for tissue, paper in ENRICHMENT.items()])


def _stratified(spec: StratifySpec) -> float:
    formula = derive(spec, fitted(**dict(spec.fit_spec()))).formula
    lines = against_measured(spec, formula, measured_in(spec, spec.screen))
    return correlate(lines["delta_pa"], lines["observed"]).pearson


def _enrichment(tissue: str, paper: float) -> dict[str, object]:
    """The product's, and the paper's own procedure: the raw table, with targets matched by exact name."""
    fit = fitted(dataset="gdsc", tissue=tissue)
    measured = measured_in(fit.spec, "astrazeneca")
    pairs = enrichment([fit], measured)
    hit, scores = (
        downloads.ASTRAZENECA_TARGETS.read_csv() > 0,
        downloads.ASTRAZENECA_SYNERGY.read_csv()[measured.lines["name"]],
    )
    named = hit.columns.intersection(fit.targets).drop(["AKT2", "AKT3"])
    raw = [
        (abs(pair_similarity([fit], a, b)[0]), scores[hit[a] & hit[b]].stack().nlargest(TOP_SCORES).mean())
        for a, b in itertools.combinations(named, 2)
    ]
    results = {
        "By exact name": correlate(*zip(*raw, strict=True)),
        "Here": correlate(pairs["similarity"].abs(), pairs["synergy"]),
    }
    return {"Tissue": tissue, "Paper": paper} | {
        name: f"{found.pearson:.2f} (p {found.p:.2f}, {found.n} pairs)" for name, found in results.items()
    }


def ctrp() -> bool:
    rows = []
    for pair in paired_tissues(GDSC, import_ctrp())[:-1]:
        fits = fitted(**dict(pair[0])), fitted(**dict(pair[1]))
        direct, total = compare_with_evidence(fits, "direct"), compare_with_evidence(fits, "total")
        firm = firm_cells(total, Q_THRESHOLD)
        rows.append(
            {
                "Tissue": pair[0].cohort_label(),
                "Paper": CTRP.get(pair[0].tissue, np.nan),
                "Direct": direct["weight"].corr(direct["other_weight"]),
                "Total": total["weight"].corr(total["other_weight"]),
                "Total, q < 0.2": correlate(firm["weight"], firm["other_weight"]).as_row()["Pearson r"]
                or np.nan,
                "Replicate": f"{firm['replicates'].sum()} of {len(firm)}",
            }
        )
    print(f"{direct['target'].nunique()} shared targets\n")
    show([*rows, {"Tissue": "Mean"} | pd.DataFrame(rows)[["Direct", "Total"]].mean().to_dict()])
    return all(row["Direct"] >= 0.4 for row in rows if row["Tissue"] == "Breast")


if __name__ == "__main__":
    run_sections(
        __doc__,
        {
            "tissues": tissues,
            "validation": validation,
            "pan-cancer": pan_cancer,
            "synergy": synergy,
            "ctrp": ctrp,
        },
    )
