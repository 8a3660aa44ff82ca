"""What pages say and export, without a browser."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from macau_explorer.api.work import computed
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.grid import ROWS_SHOWN
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.jobs import runner, store
from macau_explorer.engine.library import formats
from macau_explorer.engine.trust.literature import LiteratureTask
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from macau_explorer.pages.exports import export
from macau_explorer.pages.router import draw, resolve
from tests.lab import stored
from tests.pages.reading import QUICK, check_panels, csv, panels, said


@pytest.mark.parametrize(
    ("address", "keys"),
    [
        ("heatmap?rows=all&effect=total&order=name", "weights"),
        ("heatmap?rows=chosen&targets=BRAF", "weights"),
        ("heatmap?model=joint&effect=own", "weights"),
        ("heatmap?tissue=all&line_features=mutations", "weights"),
        (
            "scatter?drug=SIM-0001&beside=skin&colour=KRAS_mut&response=adjusted&line=BREAST-001",
            "points statistics",
        ),
        ("scatter?line_features=mutations&tissue=all", "points"),
        ("tissues?ranking=divergent&target=ERBB2", "differences ranking pair"),
        ("tissues?model=joint&effect=total", "differences ranking pair antagonistic"),
        ("synergy?average=true&max_targets=1", "pairs profiles tissues"),
        ("synergy?show=map&model=joint&target=AKT1", "map profiles"),
        ("synergy?show=drugs", "pairs"),
        ("enrichment?average=true", "enrichment tissues pairs"),
        (
            "stratify?targets=AKT1&targets=MTOR&targets=EGFR&tune=true&plus=KRAS_mut&known=p53",
            "weights ranking measured tuning",
        ),
        ("stratify?targets=AKT1&targets=PARP1&model=joint&carrying=TP53_mut", "ranking measured"),
        ("predictions?subject=line&model=joint", "leading predictions"),
        ("predictions?subject=drug&targets=MDM2", "leading predictions"),
        ("predictions?subject=unmeasured", "predictions"),
        ("compare?model=joint", "weights tissues replication"),
    ],
)
def test_views_draw_valid_figures_and_export_their_numbers(address, keys):
    check_panels(address, keys)


@pytest.mark.parametrize("model", ["tissue", "joint"])
def test_views_that_show_a_permutation_test(model):
    options = f"model={model}&permutations=48"
    view = resolve(f"heatmap?{options}&{QUICK}")[1]
    runner.run(view.permutation_task())
    assert "★" in said(f"heatmap?{options}")
    check_panels(f"stratify?{options}&targets=AKT1&targets=MTOR&prune=true", "ranking")


def test_the_verdict_on_the_heatmap_follows_the_validation():
    for dataset, verdict in (
        ("demo", "Predicts beyond chance"),
        (stored(simulate(shared=0, own=0).dataset, "noise"), "Does not predict"),
    ):
        address = f"heatmap?dataset={dataset}&tissue=skin"
        assert "Not yet checked" in said(address)
        runner.run(ValidationTask(spec=resolve(f"{address}&{QUICK}")[1].fit_spec()))
        assert verdict in said(address)
    check_panels("validation?tissue=skin", "methods points tissues chains")


def test_literature_warns_before_it_sends_and_then_shows_the_counts():
    assert "This sends names to NCBI" in said("literature?tissue=skin")
    task = LiteratureTask(spec=resolve("literature?tissue=skin")[1].fit_spec())
    store.write(store.result_path(task), {"counts": np.arange(330).reshape(30, 11)})
    check_panels("literature?tissue=skin", "correlation counts")


def test_scored_samples_are_ranked_and_predicted_with_their_reference(demo, shared_home):
    scores = demo.dataset.pathways.head(4).set_axis(["P1", "P2", "P3", "P4"])
    formats.write_samples(
        scores,
        shared_home / "samples" / "patients",
        scaled_against="Scaled against these 4.",
        provenance={},
    )
    for address, key in (
        ("stratify?targets=AKT1&targets=MTOR", "ranking"),
        ("predictions?subject=samples", "predictions"),
    ):
        assert "Scaled against these 4." in said(f"{address}&samples=patients")
        assert set(csv(f"{address}&samples=patients", key)["Sample"]) == set(scores.index)


def test_the_heatmaps_csv_is_its_figure():
    trace, table = (
        panels("heatmap?tissue=skin")["weights"].figure["data"][0],
        csv("heatmap?tissue=skin", "weights"),
    )
    matrix = table.pivot(index="Target", columns="Pathway", values="Direct weight [ln IC50 (µM) per SD]")
    assert matrix.size == np.size(trace["z"])
    assert np.allclose(matrix.loc[trace["y"], trace["x"]], trace["z"], atol=1e-3)
    assert trace["zmin"] == -trace["zmax"]


@pytest.mark.parametrize(
    ("address", "explanation"),
    [
        ("heatmap?target=NOPE", "no target called “NOPE”"),
        ("heatmap?rows=chosen", "Choose targets"),
        ("heatmap?null=published", "not calibrated"),
        ("heatmap?effect=own", "Direct effects hold"),
        (
            "stratify?targets=AKT1&targets=MTOR&screen=demo-combinations&combinations=A.B",
            "no combination called",
        ),
        ("synergy?average=true&mutation=KRAS_mut", "with KRAS_mut"),
        ("scatter?drug=9", "no drug with the id"),
        ("synergy?threshold=1", "No pair passes"),
        ("stratify?targets=MDM2&targets=JAK2&tissue=skin", "undetermined"),
        ("stratify?targets=SRC&targets=KIT&mechanism=1", "No combination screen here has measured"),
        ("stratify?targets=AKT1&targets=MTOR&at_least=9", "at least 3 points"),
        ("stratify?targets=AKT1&targets=MTOR&sensitive=p53&resistant=p53", "every line the same value"),
        ("stratify?targets=AKT1&targets=MTOR&sensitive=&resistant=", "does not vary"),
        ("heatmap?colour=red", "no option called “colour”, so it was ignored"),
        ("heatmap?tissue=brian", "It has: Breast"),
        ("heatmap?model=joint&merge=skin", "cannot fit Breast + Skin. That choice was reset"),
        ("enrichment?screen=astrazeneca", "“astrazeneca” for Demo (simulated). That choice was reset"),
        ("search?q=zzz", "Nothing matches"),
    ],
)
def test_dead_ends_are_explained(address, explanation):
    assert explanation in said(address)


def test_other_folds_give_no_verdict_of_their_own():
    address = "validation?tissue=colon&folds=2"
    runner.run(resolve(f"{address}&{QUICK}")[1].task())
    assert "methods" in panels(address)
    assert "Not yet checked" in said(address)
    assert "beyond chance" not in said(address)


def test_pan_cancer_predictions_say_that_no_means_were_removed():
    methods = computed(export, f"predictions?tissue=all&{QUICK}", "predictions").methods
    assert "no means were removed" in methods
    assert "within each tissue" not in methods


def test_views_that_differ_export_under_other_names_and_say_how():
    changes = ["", "model=joint", "effect=total", "dataset=demo2", "merge=colon", "seed=1", "null=published"]
    names = {computed(export, f"heatmap?tissue=skin&{change}&{QUICK}", "weights").name for change in changes}
    assert len(names) == len(changes)
    row = csv("tissues?model=joint&effect=total&target=BRAF&pathway=MAPK", "pair").iloc[0]
    assert row[["Data set", "Cohort", "Model", "Effect", "Pair"]].tolist() == [
        "Demo (simulated)", "Every tissue", "Tissues together", "Total", "BRAF and MAPK",
    ]  # fmt: skip
    assert set(csv("predictions?model=joint", "predictions")["Model"]) == {"Each tissue alone"}


def test_a_link_starts_only_short_work():
    def drawn(address):
        return to_json_plotly(draw(address).content)

    assert "data-automatic" in drawn("tissues?seed=5")
    long = drawn("tissues?seed=5&sweeps=10000&chains=256")
    assert "Not computed yet" in long
    assert "data-automatic" not in long


def test_a_long_table_of_predictions_starts_as_its_csv_does(demo, shared_home):
    folder = shared_home / "samples" / "many"
    formats.write_samples(demo.dataset.pathways, folder, scaled_against="", provenance={})
    for address in ("predictions?subject=samples&samples=many", "predictions?subject=unmeasured&tissue=all"):
        panel, written = panels(address)["predictions"], csv(address, "predictions")
        assert len(panel.table) == ROWS_SHOWN < panel.rows == len(written)
        start = written.loc[: ROWS_SHOWN - 1, panel.table.columns]
        pd.testing.assert_frame_equal(panel.table.astype(start.dtypes), start, rtol=1e-4, atol=1e-4)


def test_a_crowded_scatter_sends_a_sample_with_its_extremes_and_the_statistics_of_all():
    x, noise = np.random.default_rng(0).normal(size=(2, 50_000))
    points = pd.DataFrame({"name": np.arange(len(x)).astype(str), "x": x, "y": x + noise})
    figure = scatter(
        [Plot("All", points, ["7"], lambda point: point["name"])], x_title="x", y_title="y", y_ends=None
    )
    drawn = figure["data"][0]
    assert len(drawn["x"]) == 2000
    assert drawn["customdata"] == drawn["text"]
    assert {"7", str(x.argmax()), str(points["y"].argmin())} <= set(drawn["text"])
    assert "n = 50000" in figure["layout"]["annotations"][0]["text"]


def test_the_web_process_imports_neither_numba_nor_scikit_learn():
    script = (
        "import sys, app; from pages import PAGES, router; app.create_app(); [router.draw(path) for path "
        "in PAGES]; "
    )
    script += "sys.exit(', '.join({'numba', 'sklearn'} & set(sys.modules)) or None)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 0
