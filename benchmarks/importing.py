"""Importing a 500 MB expression file, by command and by upload, beside reading it with pandas.

python -m benchmarks.importing

It needs PROGENy's model and the table of gene symbols: the internet once, or MACAU_MIRROR.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import psutil
import requests

from benchmarks.harness import measure
from macau_explorer.engine import settings
from macau_explorer.engine.data import progeny
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.importing import exporting, uploads
from macau_explorer.engine.importing.genes import GeneFinder
from macau_explorer.engine.importing.task import ImportTask
from macau_explorer.engine.jobs import queue
from tests.servers import APP, running_server, wait_until

FILE_BYTES, GENES = 500_000_000, 19_200
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH_BYTES = 60, 1000, 30e6


def write_expression(path: Path, screened: Sequence[str], genes: Sequence[str]) -> None:
    """As DepMap's: samples in rows, columns like TSPAN6 (7105), and log2(TPM + 1) with every digit."""
    rng = np.random.default_rng(0)
    names = [*genes, *(f"OTHER{number}" for number in range(GENES - len(genes)))]
    cells = np.array([repr(value) for value in np.log2(1 + rng.lognormal(1, 2, 100_000)).tolist()], object)
    with path.open("w") as file:
        file.write("".join(f",{name} ({number})" for number, name in enumerate(names)) + "\n")
        for row in range(10**6):
            sample = screened[row] if row < len(screened) else f"ACH-{row:06d}"
            file.write(",".join([sample, *rng.choice(cells, GENES)]) + "\n")
            if file.tell() >= FILE_BYTES:
                return


def prepare(files: dict[str, Path]) -> None:
    genes = progeny.weights("11").index
    # Converts the table of symbols, which only a machine's first import waits for.
    GeneFinder(genes, aliases=True)
    screen = simulate(tissues={"lab": 1000}).dataset
    screen.response.rename_axis(index="drug", columns="line").stack().rename("ln_ic50").to_csv(
        files["response"]
    )
    files["targets"].write_text(exporting.example("targets")[1])
    write_expression(files["expression"], list(screen.lines.index), list(genes))


def upload(files: dict[str, Path]) -> tuple[float, float]:
    """The seconds from the first byte to the report, and by how many bytes the web process grew meanwhile."""
    with running_server(settings.home(), mirror=settings.mirror()) as server:
        wait_until((settings.home() / "datasets/gdsc").exists)
        web, finished, identity = psutil.Process(server.process.pid), threading.Event(), uploads.new_id()
        sizes = [web.memory_info().rss]

        def watch() -> None:
            while not finished.wait(0.02):
                sizes.append(web.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        for role, path in files.items():
            with path.open("rb") as body:
                requests.put(f"{server.url}uploads/{identity}/{role}", body, timeout=300).raise_for_status()
        task = ImportTask(upload=identity, files=uploads.files(identity))
        queue.submit(task)
        if problem := wait_until(task.report).problem:
            sys.exit(problem)
        finished.set()
        return time.perf_counter() - start, max(sizes) - sizes[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MACAU_HOME"] = f"{scratch}/home"
        files = {role: Path(scratch, f"{role}.csv") for role in ("response", "targets", "expression")}
        prepare(files)
        flags = [part for role, path in files.items() for part in (f"--{role}", path)]
        reading = f"import pandas; pandas.read_csv({str(files['expression'])!r}, index_col=0)"
        runs = {
            "pandas.read_csv alone": measure([sys.executable, "-c", reading]),
            "import": measure([*APP, "import", "scored", *flags]),
            "import --keep-expression": measure([*APP, "import", "kept", *flags, "--keep-expression"]),
        }
        uploading, growth = upload(files)
    for name, (seconds, peak) in runs.items():
        ratio = seconds / runs["pandas.read_csv alone"][0]
        print(f"{name:26} {seconds:5.1f} s ({ratio:.2f} of pandas) {peak:6.0f} MB")
    print(f"{'upload and report':26} {uploading:5.1f} s; the web process grew by {growth / 1e6:.0f} MB")
    seconds, peak = runs["import"]
    if max(seconds, uploading) > MOST_SECONDS or peak > MOST_MEGABYTES or growth > MOST_GROWTH_BYTES:
        sys.exit("A bound was missed.")


if __name__ == "__main__":
    main()
