"""What the benchmarks share: a command line of sections, a scratch home, and tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from macau_explorer.engine import library, settings
from tests.servers import APP


def run_sections(description: str | None, sections: Mapping[str, Callable[[], bool | None]]) -> None:
    """A section returns False when it misses a target, and the run then fails."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(sections)}; by default all"
    )
    parser.add_argument("--home", help="keep results in this folder, and reuse them")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"There is no section called {unknown.pop()}.")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MACAU_HOME"] = options.home or scratch
        library.DATASETS.load("gdsc")
        for name in options.sections or sections:
            print(f"\n## {name}\n", flush=True)
            if sections[name]() is False:
                missed.append(name)
    sys.exit(f"Missed a target: {', '.join(missed)}." if missed else 0)


def public_data() -> Path:
    """The folder around the mirror, with the authors' results and other public screens."""
    folder = Path(settings.mirror()).parent
    if not (folder / "published").is_dir():
        sys.exit("This needs the folders published and screens beside the MACAU_MIRROR folder.")
    return folder


def import_ctrp() -> str:
    if not library.DATASETS.is_stored("ctrpv2"):
        folder = public_data() / "screens" / "ctrpv2"
        files = ["--response", folder / "auc.csv", "--targets", folder / "v20.meta.per_compound.txt"]
        subprocess.run(
            [*APP, "import", "ctrpv2", "--measure", "auc", *files], check=True, capture_output=True
        )
    return "ctrpv2"


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(arguments: Sequence[object]) -> tuple[float, float]:
    """The wall-clock seconds and peak megabytes of a program.

    Memory is sampled, because the system's own figure for a child starts from that of its parent.
    """
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"Failed: {process.args}")
    return time.perf_counter() - began, peak / 1e6


def command(arguments: str) -> tuple[float, float]:
    return measure([*APP, *arguments.split()])


def show(rows: Any, digits: int = 2) -> None:
    """As a Markdown table."""
    table = pd.DataFrame(rows).map(
        lambda cell: (
            f"{cell:.{digits}f}".replace("-", "−").replace("nan", "")
            if isinstance(cell, float)
            else str(cell)
        )
    )
    for cells in (table.columns, ["---"] * table.shape[1], *table.to_numpy()):
        print("|", " | ".join(cells), "|")
    print(flush=True)
