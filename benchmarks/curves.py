"""Fitting 10,000 dose-response curves: the whole import by command, how well it recovers the truth, and the page.

python -m benchmarks.curves

It needs no public file.
"""

import os
import statistics
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import macau_explorer as mx
from benchmarks.harness import command, show
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.pages.router import draw
from tests.engine.curves.planting import planted, true_areas, true_ic50s, wells

MOST_SECONDS = 30


def import_wells(folder: Path) -> tuple[pd.DataFrame, float, float]:
    """The truth, and the import's seconds and megabytes."""
    screen = simulate(tissues={"lab": 100}, drugs=100).dataset
    truth = planted(screen.drugs.index, screen.lines.index)
    table = wells(truth)
    table.assign(value=100 * table.pop("viability")).to_csv(folder / "response.csv", index=False)
    screen.targets.rename_axis("drug").to_csv(folder / "targets.csv")
    screen.pathways.rename_axis("line").to_csv(folder / "pathways.csv")
    files = " ".join(f"--{role} {folder / role}.csv" for role in ("response", "targets", "pathways"))
    return truth, *command(f"import wells --measure viability_percent {files}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MACAU_HOME"] = f"{scratch}/home"
        truth, seconds, megabytes = import_wells(Path(scratch))
        fits = mx.curves("wells").merge(
            truth.assign(true_area=true_areas(truth), true_ic50=true_ic50s(truth))
        )
        page = statistics.median(timeit.repeat(lambda: draw("curves?dataset=wells"), number=1, repeat=9))
    print(f"{len(fits):,} curves of {fits['wells'].sum():,} wells: {seconds:.1f} s, {megabytes:.0f} MB.")
    print(f"The page takes {1000 * page:.0f} ms.\n")
    never = fits["true_ic50"].isna()
    errors = {
        "Area, all curves": (fits["area"] - fits["true_area"]).abs(),
        "Area, curves that never reach 50%": (fits["area"] - fits["true_area"])[never].abs(),
        "IC50, as a factor": np.exp(np.log(fits["ic50_um"] / fits["true_ic50"])[~never].abs()),
    }
    show(
        [
            {
                "Error": name,
                "Curves": f"{len(own):,}",
                "Median": own.median(),
                "95th percentile": own.quantile(0.95),
            }
            for name, own in errors.items()
        ],
        digits=3,
    )
    if seconds > MOST_SECONDS:
        sys.exit("A bound was missed.")


if __name__ == "__main__":
    main()
