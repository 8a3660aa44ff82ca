"""Computing in the test's own process what a page would queue."""

from macau_explorer.engine import library
from macau_explorer.engine.fitting.fit import read_fit
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.library import formats

QUICK = {"chains": 16, "sweeps": 150}


def computed(read, *arguments):
    for _ in range(3):
        try:
            return read(*arguments)
        except Pending as pending:
            for task in pending.tasks:
                runner.run(task)
    raise AssertionError("still pending after its tasks were run")


def fitted(**options):
    return computed(read_fit, FitSpec(**options))


def stored(dataset, name="mine", **tables):
    """Store a data set with some of its tables replaced, and return its name."""
    fields = ("title", "measure", "response", "drugs", "lines", "drug_features", "line_features")
    changed = type(dataset).build(name=name, **{field: getattr(dataset, field) for field in fields} | tables)
    formats.write_dataset(changed, library.DATASETS.root / name, provenance={})
    return name
