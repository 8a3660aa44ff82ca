import hashlib
import io
import json
import shutil
import subprocess

import pandas as pd
import pytest

from macau_explorer.api.work import computed
from macau_explorer.engine.library import formats
from macau_explorer.pages.exports import export
from tests.lab import fitted
from tests.servers import APP

QUICK = "--chains 16 --sweeps 60"


@pytest.fixture
def command(tmp_path):
    def run(arguments):
        return subprocess.run([*APP, *arguments.split()], cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture
def table(command, tmp_path):
    def run(arguments):
        finished = command(f"{arguments} --out out.csv")
        assert (finished.returncode, finished.stdout) == (0, ""), finished.stderr
        return pd.read_csv(tmp_path / "out.csv")

    return run


def test_fit_writes_the_same_weights_as_the_pages(table):
    written = table(f"fit demo --tissue each {QUICK}")
    assert ",".join(written) == "tissue,target,pathway,weight,low,high,total"
    assert len(written) == 5 * 30 * 11
    expected = fitted(dataset="demo", tissue="skin", chains=16, sweeps=60).weights.at["BRAF", "MAPK"]
    assert written.set_index(["tissue", "target", "pathway"]).at[
        ("skin", "BRAF", "MAPK"), "weight"
    ] == pytest.approx(expected, rel=1e-5)
    tested = table(f"fit demo --tissue skin --permutations 20 {QUICK}")
    assert ",".join(tested).endswith("total,p,q,total_p,total_q")


def test_validate_and_synergy(table):
    scores = table("validate demo --tissue skin --setting 4 --folds 2 --sweeps 60")
    assert ",".join(scores).startswith("tissue,method,pooled_r,interaction_r")
    assert list(scores["method"][:4]) == ["macau", "shuffled", "means", "ridge"]
    pairs = table(f"synergy demo --tissue all {QUICK}")
    assert ",".join(pairs).startswith("tissue,target_a,target_b,similarity")
    assert len(pairs) == 30 * 29 // 2


def test_stratify_after_precompute(command, table):
    assert "100%" in command("precompute demo").stderr
    undetermined = command("stratify demo --tissue skin --target MDM2 --target JAK2 --out x.csv")
    assert "100%" not in undetermined.stderr
    assert undetermined.returncode == 1
    assert "Choose one (--mechanism 1|2)" in undetermined.stderr
    ranked = table("stratify demo --tissue skin --target AKT1 --target MTOR --screen demo-combinations")
    assert ranked["delta_pa"].corr(ranked["observed"]) > 0.3


@pytest.fixture
def bundle(tmp_path):
    """Call with a link and a panel, to write its manifest. Returns that, and the numbers."""

    def write(address, key):
        numbers = io.BytesIO()
        manifest = computed(export, address, key).write_csv(numbers)
        (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        return manifest, numbers.getvalue()

    return write


def test_a_manifest_is_recomputed_in_an_empty_home(bundle, command, tmp_path, monkeypatch):
    manifest, numbers = bundle("synergy?tissue=colon&chains=16&sweeps=60&seed=7", "pairs")
    monkeypatch.setenv("MACAU_HOME", str(tmp_path / "elsewhere"))
    recompute = manifest["command"].removeprefix("macau-explorer")
    same = command(recompute)
    assert (same.returncode, (tmp_path / "numbers.csv").read_bytes()) == (0, numbers)
    assert "The numbers match" in same.stderr
    assert manifest["numbers_sha256"] == hashlib.sha256(numbers).hexdigest()

    (tmp_path / "manifest.json").write_text(
        json.dumps(manifest | {"link": f"{manifest['link']}&threshold=0.5"})
    )
    other = command(recompute)
    assert (other.returncode, "The numbers differ" in other.stderr) == (1, True)

    del manifest["numbers_sha256"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    released = command(recompute)
    assert (released.returncode, "could not be compared" in released.stderr) == (0, True)


def test_a_test_that_was_run_since_does_not_change_a_recomputed_bundle(bundle, command, table):
    bundle("heatmap?tissue=skin&chains=16&sweeps=60&permutations=16", "weights")
    table(f"fit demo --tissue skin --permutations 16 {QUICK}")
    assert "The numbers match" in command("recompute manifest.json --out x.csv").stderr


def test_a_manifest_refuses_other_samples_of_the_same_name(bundle, command, demo, home):
    def score(scores):
        shutil.rmtree(home / "samples/patients", ignore_errors=True)
        formats.write_samples(scores, home / "samples/patients", scaled_against="", provenance={})

    score(demo.dataset.pathways.head(4))
    manifest, _ = bundle("stratify?targets=AKT1&targets=MTOR&samples=patients&chains=16&sweeps=60", "ranking")
    assert set(manifest["inputs"]) == {"demo", "demo-combinations", "patients"}
    score(demo.dataset.pathways.tail(4))
    assert "“patients” here is not the one" in command("recompute manifest.json --out x.csv").stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("fit demo --tissue brain --out x.csv", "It has: breast"),
        ("fit gdsc --tissue skin --out x.csv", "MACAU_MIRROR"),
        ("fit demo --tissue skin --chains 5 --out x.csv", "“chains” cannot be"),
        ("fit demo --tissue skin --out nowhere/x.csv", "no folder nowhere"),
    ],
)
def test_failure_is_one_message(command, tmp_path, arguments, reason):
    finished = command(arguments)
    assert finished.returncode == 1
    assert reason in finished.stderr
    assert len(finished.stderr.splitlines()) == 1
    assert not (tmp_path / "x.csv").exists()


def test_a_command_finishes_under_a_small_cap_and_then_keeps_to_it(table, home, monkeypatch):
    monkeypatch.setenv("MACAU_RESULTS_GB", "0.0005")
    assert len(table(f"fit demo --tissue each {QUICK}")) == 5 * 30 * 11
    assert 0 < sum(path.stat().st_size for path in home.glob("results/**/*.npz")) <= 500_000
