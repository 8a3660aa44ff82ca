"""Small files that could be spread into large tables, beside an ordinary small screen.

python -m benchmarks.import_cost
"""

import os
import sys
import tempfile
from pathlib import Path

import openpyxl

from benchmarks.harness import measure

LINES = [f"L{number}" for number in range(60)]
MOST_EXTRA_MEGABYTES, MOST_STORED_MEGABYTES = 100, 5
# A refusal is an outcome here, so it is written down and is no failure.
IMPORT = """
import sys, pathlib, macau_explorer
from macau_explorer.engine.errors import UserError
folder = pathlib.Path(sys.argv[1])
files = {path.stem: path for path in folder.iterdir()}
try:
    outcome = macau_explorer.import_screen(folder.name, **files, measure="auc", progress=False).summary
except UserError as error:
    outcome = f"Refused: {error}"
(folder / "outcome").write_text(outcome)
"""


def write(path: Path, header: list[str], rows: list[list[object]]) -> None:
    path.write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]))


def screen(folder: Path, drugs: int = 30) -> list[list[object]]:
    rows: list[list[object]] = [
        [f"D{d}", *((d * 7 + n * 3) % 11 / 10 for n in range(len(LINES)))] for d in range(drugs)
    ]
    write(folder / "response.csv", ["drug", *LINES], rows)
    write(folder / "targets.csv", ["drug", "targets"], [[f"D{d}", f"T{d // 2}"] for d in range(drugs)])
    write(
        folder / "pathways.csv", ["line", "EGFR", "p53"], [[line, n, n % 7] for n, line in enumerate(LINES)]
    )
    return rows


def stray_space(folder: Path) -> None:
    book = openpyxl.Workbook()
    for row in [["drug", *LINES], *screen(folder)]:
        book.worksheets[0].append(row)
    book.worksheets[0]["A1048576"] = " "
    book.save(folder / "response.xlsx")
    (folder / "response.csv").unlink()


def long_name(folder: Path) -> None:
    screen(folder)
    many = ";".join(f"T{number}" for number in range(1200))
    write(folder / "targets.csv", ["drug", "targets"], [["D0", many], ["D1", "T1"], ["D2", "x" * 100_000]])


def sparse_responses(folder: Path) -> None:
    each = range(7000)
    write(folder / "response.csv", ["drug", "line", "value"], [[f"D{n}", f"L{n}", n % 9 / 10] for n in each])
    write(folder / "targets.csv", ["drug", "targets"], [[f"D{n}", "EGFR"] for n in each])
    write(folder / "pathways.csv", ["line", "EGFR", "p53"], [[f"L{n}", n, n % 7] for n in each])


def sparse_targets(folder: Path) -> None:
    screen(folder)
    write(folder / "targets.csv", ["drug", "targets"], [[f"D{n}", f"T{n}"] for n in range(12_000)])


CASES = {
    "An ordinary screen": screen,
    "A space in a workbook's last row": stray_space,
    "A target name of 100,000 characters": long_name,
    "7,000 drugs, each on a line of its own": sparse_responses,
    "12,000 drugs, each with a target of its own": sparse_targets,
}


def main() -> None:
    peaks, sizes = [], []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MACAU_HOME"] = f"{scratch}/home"
        for title, prepare in CASES.items():
            folder = Path(scratch, prepare.__name__)
            folder.mkdir()
            prepare(folder)
            largest = max(path.stat().st_size for path in folder.iterdir())
            seconds, peak = measure([sys.executable, "-c", IMPORT, folder])
            stored = sum(
                path.stat().st_size for path in Path(scratch, "home/datasets", folder.name).glob("*")
            )
            print(
                f"{title:44} {largest / 1e3:4.0f} kB {seconds:4.1f} s {peak:4.0f} MB, {stored / 1e3:3.0f} kB stored"
            )
            print(f"    {(folder / 'outcome').read_text()[:110]}")
            peaks.append(peak)
            sizes.append(stored / 1e6)
    if max(peaks) > peaks[0] + MOST_EXTRA_MEGABYTES or max(sizes) > MOST_STORED_MEGABYTES:
        sys.exit("A bound was missed.")


if __name__ == "__main__":
    main()
