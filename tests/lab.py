"""A small simulated lab: its clean tables, importing them or altered ones, and fitting them."""

import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.fit import read_fit
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.importing import importer
from macau_explorer.engine.importing.options import Options, Source
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.importing.sheet import Inputs
from macau_explorer.engine.library import formats

TRUTH = simulate(tissues={"breast": 18, "skin": 16}, drugs=12, targets=4).dataset
WIDE = TRUTH.response.round(4).rename_axis("drug")
LONG = WIDE.rename_axis(columns="line").stack().dropna().rename("value").reset_index()
LISTS = pd.DataFrame(
    {
        "drug": WIDE.index,
        "targets": [", ".join(TRUTH.targets.columns[hits > 0]) for hits in TRUTH.targets.to_numpy()],
    }
)
PATHWAYS = TRUTH.pathways.round(4).rename_axis("line")
LINES = TRUTH.lines[["tissue"]].rename_axis("line")
CLEAN = {"response": WIDE, "targets": LISTS, "pathways": PATHWAYS, "lines": LINES}


QUICK = {"chains": 16, "sweeps": 150}


def fitted(**options):
    return computed(read_fit, FitSpec(**options))


def stored(dataset, name="mine", **tables):
    """Store a data set with some of its tables replaced, and return its name."""
    fields = ("title", "measure", "response", "drugs", "lines", "drug_features", "line_features")
    changed = type(dataset).build(name=name, **{field: getattr(dataset, field) for field in fields} | tables)
    formats.write_dataset(changed, library.DATASETS.root / name, provenance={})
    return name


def text_of(table, **options):
    return table.to_csv(index=not isinstance(table.index, pd.RangeIndex), **options)


def workbook_of(sheets, *, hidden=()):
    """An xlsx file with these tables, by the name of their sheet."""
    saved = io.BytesIO()
    with pd.ExcelWriter(saved, engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=not isinstance(table.index, pd.RangeIndex))
        for name in hidden:
            book.sheets[name].sheet_state = "hidden"
    return saved.getvalue()


@dataclass
class Imported:
    name: str
    report: Report

    @property
    def data(self):
        return library.DATASETS.load(self.name)

    @property
    def pairs(self):
        return library.COMBINATIONS.load(self.name)

    def finding(self, code):
        (found,) = (finding for finding in self.report.findings if finding.code == code)
        return found

    def weights(self, tissue="breast"):
        return weights_of(self.name, tissue)


def weights_of(name, tissue, **options):
    return fitted(dataset=name, tissue=tissue, chains=16, sweeps=50, **options).weights


class Lab:
    def __init__(self, folder):
        self.folder, self.count = folder, 0

    def file(self, content, name="table.csv"):
        """`content` is a table, text, bytes or the path of a file that is there."""
        if isinstance(content, Path):
            return content
        self.count += 1
        path = self.folder / f"{self.count}" / name
        path.parent.mkdir()
        content = text_of(content) if isinstance(content, pd.DataFrame) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def only(self, files, *, name=None, **options):
        """Import just these files, by role."""
        paths = {role: self.file(content) for role, content in files.items() if content is not None}
        inputs = Inputs({role: Source(path, path.name) for role, path in paths.items()}, Options(**options))
        self.count += 1
        name = name or f"import{self.count}"
        importer.store(name, importer.read(inputs), inputs)
        return Imported(name, inputs.report)

    def screen(self, files=None, *, measure="ln_ic50_um", **options):
        """Import the clean screen, with these files in place of its own. None leaves one out."""
        return self.only(CLEAN | (files or {}), measure=measure, **options)
