"""What commands share: their options, progress bars and output."""

import functools
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, Literal

import typer

from macau_explorer.engine.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from macau_explorer.engine.fitting.spec import FitSpec
    from macau_explorer.engine.jobs.task import Task

# Closed when the command ends.
command_scope = ExitStack()


def _writable(path: Path) -> Path:
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent} to write {path.name} in.")
    return path


DatasetName = Annotated[str, typer.Argument(metavar="DATASET", help="gdsc, demo or an imported name.")]
Tissue = Annotated[str, typer.Option(help="A tissue id, all (one pan-cancer fit) or each (every tissue).")]
Out = Annotated[
    Path,
    typer.Option(dir_okay=False, callback=_writable, help="The CSV file to write; - is standard output."),
]
Model = Annotated[
    Literal["tissue", "joint"], typer.Option(help="Fit each tissue alone, or all in one model.")
]
Merge = Annotated[list[str] | None, typer.Option(help="Another tissue to add to the cohort. Repeatable.")]
Mutation = Annotated[str, typer.Option(help="Keep the lines with this mutation, such as KRAS_mut.")]
WildType = Annotated[bool, typer.Option("--wild-type", help="Keep the lines without the mutation instead.")]
LineFeatures = Annotated[str, typer.Option(help="pathways, mutations or expression.")]
DrugFeatures = Annotated[str, typer.Option(help="targets, or another imported kind.")]
Seed = Annotated[int, typer.Option()]
Chains = Annotated[int, typer.Option(help="A multiple of 16.")]
Sweeps = Annotated[int, typer.Option(help="Per chain; the first 40% are burn-in.")]


def specs(*, tissue: str, merge: Sequence[str] | None = None, **options: Any) -> "list[FitSpec]":
    """The cohorts that the options name, checked before anything is computed."""
    from macau_explorer.engine.data.dataset import PAN_CANCER
    from macau_explorer.engine.fitting.cohort import check_fittable, fittable
    from macau_explorer.engine.fitting.spec import EACH_TISSUE, FitSpec

    spec = FitSpec(tissue=tissue, merge=tuple(merge or ()), **options)
    if merge and tissue in (EACH_TISSUE, PAN_CANCER):
        raise UserError(f"--merge goes with one tissue, not with {tissue}.")
    if tissue != EACH_TISSUE:
        check_fittable(spec)
        return [spec]
    kept = fittable(spec.each_tissue())
    for skipped in (other for other in spec.each_tissue() if other not in kept):
        report(f"Left out, as too small to fit: {skipped.cohort_label()}.")
    return kept


def compute(tasks: "Sequence[Task]") -> None:
    """Run the tasks whose results are missing, each with a progress bar."""
    from rich import progress
    from rich.console import Console

    from macau_explorer.engine.jobs import cap, runner, store

    command_scope.enter_context(cap.keeping(tasks))
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    for task in {task.id: task for task in tasks}.values():
        if store.find(task) is None:
            with progress.Progress(*columns, console=Console(stderr=True)) as bars:
                bar = bars.add_task(task.title(), total=1)
                runner.run(
                    task,
                    progress=functools.partial(lambda bar, share: bars.update(bar, completed=share), bar),
                )


def write_table(tables: "Sequence[tuple[FitSpec, pd.DataFrame]]", out: Path) -> None:
    """One table of all cohorts, with the tissue in its first column."""
    import pandas as pd

    from macau_explorer.engine.tables import to_csv

    labelled = [
        table.assign(tissue="+".join([spec.tissue, *spec.merge]))[["tissue", *table]]
        for spec, table in tables
    ]
    write_text(to_csv(pd.concat(labelled)), out)
    if tables[0][0].data().simulated:
        report("These data are simulated.")


def write_text(text: str, out: Path) -> None:
    with output(out) as file:
        file.write(text.encode())


@contextmanager
def output(out: Path) -> Iterator[IO[bytes]]:
    if out == Path("-"):
        yield sys.stdout.buffer
    else:
        with out.open("wb") as file:
            yield file
        report(f"Wrote {out}.")


def report(text: str) -> None:
    print(text, file=sys.stderr)
