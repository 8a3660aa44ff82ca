"""The kernels on other processors, and their cache."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import llvmlite.binding as llvm
import pytest

from macau_explorer.engine.macau import compilation

ROOT = Path(__file__).parents[3]
CHECK_AND_PRINT_IR = """
from macau_explorer.engine.macau.sweep import run_sweeps
from tests.engine.macau import test_summaries, test_sweep

test_sweep.test_default_rank()
test_summaries.test_weights()
print(*run_sweeps.inspect_llvm().values())
"""


def run_python(code, cwd=ROOT, **settings):
    environment = os.environ | {"PYTHONPATH": str(cwd)} | settings
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def generic_ir(tmp_path_factory):
    cache = str(tmp_path_factory.mktemp("kernels"))
    return run_python(CHECK_AND_PRINT_IR, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=cache)


def test_a_generic_processor_agrees_with_the_twin_using_portable_instructions(generic_ir):
    assert "<16 x float>" in generic_ir
    assert "llvm.x86" not in generic_ir


def test_the_kernels_compile_for_arm(generic_ir):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    triple = "aarch64-unknown-linux-gnu"
    try:
        machine = llvm.Target.from_triple(triple).create_target_machine()
    except RuntimeError:
        pytest.skip("this build of llvmlite has no ARM back end")
    module = llvm.parse_assembly(generic_ir)
    module.triple, module.data_layout = triple, str(machine.target_data)
    assert "fmla" in machine.emit_assembly(module)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="AVX2 is an x86 extension")
def test_avx2_agrees_with_the_twin(tmp_path):
    settings = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    assert "<16 x float>" in run_python(CHECK_AND_PRINT_IR, NUMBA_CACHE_DIR=str(tmp_path), **settings)


def test_the_cache_is_under_the_home_and_follows_every_source_file(tmp_path, home):
    shutil.copytree(ROOT / "macau_explorer", tmp_path / "macau_explorer")
    code = "from macau_explorer.engine.macau.gram import add_products; print(add_products.stats.cache_path)"
    before = Path(run_python(code, tmp_path, NUMBA_CACHE_DIR="").strip())
    with (tmp_path / "macau_explorer/engine/macau/packs.py").open("a") as callee:
        callee.write("# changed\n")
    after = Path(run_python(code, tmp_path, NUMBA_CACHE_DIR="").strip())
    assert before != after
    assert before.parents[1] == after.parents[1] == home / "kernels"


def test_kernels_run_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(compilation, "cache_folder", compilation.cache_folder.__wrapped__)
    double = compilation.kernel(lambda x: 2 * x)
    assert double(4) == 8
    assert double.stats.cache_path is None
