"""Screens as plain CSV files that import again to the same numbers, and example files to start from."""

import io
import shlex
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.curves.example import example_wells
from macau_explorer.engine.data import simulation
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS, CombinationScreen, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing.measures import MEASURES
from macau_explorer.engine.importing.options import SIMULATED_PREFIX
from macau_explorer.engine.tables import exact_csv, to_csv

EXAMPLES = ("response", "wells", "targets", "pathways", "lines", "combinations", "expression", "weights")


@dataclass(frozen=True)
class _File:
    """`option` is what goes before the file's name in the command that imports it.

    The responses of a pool are a file for each `screen`, since a file has one unit.
    """

    stem: str
    option: str
    text: Iterable[str]
    screen: str = ""


def write_archive(name: str, destination: IO[bytes]) -> None:
    """A zip of the tables of anything in the library, with a README that says how to import them."""
    files, about, simulated = _contents(name)
    prefix = SIMULATED_PREFIX if simulated else ""
    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for file in files:
            with io.TextIOWrapper(
                archive.open(f"{prefix}{file.stem}.csv", "w", force_zip64=True), "utf-8-sig", newline=""
            ) as text:
                text.writelines(file.text)
        notes = [about, "These data are simulated." if simulated else ""]
        if files[0].option:
            commands = (f"    macau-explorer {shlex.join(words)}" for words in _commands(name, files, prefix))
            notes += ["To import them again:", "\n".join(commands)]
        archive.writestr("README.txt", "\n\n".join(filter(None, notes)) + "\n")


def _commands(name: str, files: list[_File], prefix: str) -> list[list[str]]:
    def given(file: _File) -> list[str]:
        return f"{file.option}{prefix}{file.stem}.csv".split()

    # The name of a screen that is not stored has a colon, which a stored one cannot have.
    name = name.partition(":")[0]
    copy = f"{name[:55]}-copy"
    common = [word for file in files if not file.screen for word in given(file)]
    if all(file.stem != TARGETS for file in files):
        common.append("--no-known-targets")
    screens = {f"{name[:50]}-part{number}": file for number, file in enumerate(files, 1) if file.screen}
    if not screens:
        return [["import", copy, *common]]
    imports = [
        ["import", part, *given(file), *common, "--title", file.screen] for part, file in screens.items()
    ]
    return [*imports, ["pool", copy, *screens]]


def example(role: str) -> tuple[str, str]:
    """The name and text of a simulated file in one of the EXAMPLES roles. Together they make a screen."""
    if role not in EXAMPLES:
        raise UserError(f"There is no example of that. There are: {', '.join(EXAMPLES)}.")
    demo = library.DATASETS.load(simulation.DEMO)
    if role == "response":
        table = demo.response.rename_axis(index="drug", columns="line").stack().dropna()
        table = table.rename("ln_ic50_um").reset_index()
    elif role == "wells":
        table = example_wells(demo.response.loc[demo.targets.idxmax(axis=1).sort_values(kind="stable").index])
    elif role == "targets":
        lists = ["; ".join(demo.targets.columns[hits > 0]) for hits in demo.targets.to_numpy()]
        table = pd.DataFrame({"drug": demo.targets.index, "targets": lists})
    elif role == "pathways":
        table = _labelled(demo.pathways, "line")
    elif role == "lines":
        table = _labelled(demo.lines[["tissue"]].join(demo.line_features[MUTATIONS]), "line")
    elif role == "combinations":
        table = library.COMBINATIONS.load(simulation.DEMO_COMBINATIONS).scores
    else:
        expression, weights = _invented_genes(demo.pathways)
        table = _labelled(expression if role == "expression" else weights, "gene")
    return f"{SIMULATED_PREFIX}{role}.csv", to_csv(table, digits=4)


def _contents(name: str) -> tuple[list[_File], str, bool]:
    shelf = library.find(name)
    if shelf is library.DATASETS:
        dataset = library.DATASETS.load(name)
        about = "\n".join([dataset.title, *library.DATASETS.describe(name).notes, dataset.caveat]).strip()
        return list(_dataset_files(dataset)), about, dataset.simulated
    if shelf is library.COMBINATIONS:
        screen = library.COMBINATIONS.load(name)
        return list(_combination_files(screen)), f"{screen.title}: {screen.measure}", screen.simulated
    scored = library.SAMPLES.load(name)
    return (
        [_File("scores", "", _text(scored.scores, "sample"))],
        f"{scored.title}. {scored.scaled_against}",
        False,
    )


def _responses(response: pd.DataFrame, unit: str) -> Iterator[str]:
    header, measure = next((name, known) for name, known in MEASURES.items() if known.stored == unit)
    values = response.rename_axis(index="drug_id", columns="line_id").stack().dropna() / measure.slope
    return exact_csv(values.to_frame(header))


def _dataset_files(dataset: Dataset) -> Iterator[_File]:
    drugs = dataset.drugs[["name", "synonyms"]].rename(columns={"name": "drug"})
    if dataset.is_pool:
        for number, (screen, own) in enumerate(dataset.response.groupby(dataset.screens, sort=False), 1):
            text = _responses(own, dataset.measures[own.index[0]])
            yield _File(f"response-{number}", "--response ", text, str(screen))
        # The files undo the negation of an AAC.
        drugs = drugs.assign(screen=dataset.screens, unit=dataset.measures.str.removeprefix("negated "))
    else:
        yield _File("response", "--response ", _responses(dataset.response, dataset.measure))
    yield _File("drugs", "--drugs ", _text(drugs, "drug_id"))
    lines = dataset.lines.rename(columns={"name": "line"})
    if dataset.subtypes.ne("").any():
        lines = lines.assign(subtype=dataset.subtypes)
    separately = np.where(lines.tissue.isin(dataset.tissues), "yes", "no")
    yield _File("lines", "--lines ", _text(lines.assign(fit_separately=separately), "line_id"))
    for side, tables in (("drug", dataset.drug_features), ("line", dataset.line_features)):
        for kind, table in tables.items():
            if table.columns.empty:
                continue
            if (side, kind) in (("drug", TARGETS), ("line", PATHWAYS)):
                yield _File(kind, f"--{kind} ", _text(table, f"{side}_id"))
            else:
                yield _File(f"{side}-{kind}", f"--{side}-features {kind}=", _text(table, f"{side}_id"))


def _combination_files(screen: CombinationScreen) -> Iterator[_File]:
    yield _File(
        "combinations",
        "--combinations ",
        exact_csv(screen.scores.rename(columns={"line": "line_id"}).set_index("drug_a")),
    )
    if not screen.targets.columns.empty:
        yield _File("targets", "--targets ", _text(screen.targets, "drug"))
    yield _File("lines", "--lines ", _text(screen.lines.rename(columns={"name": "line"}), "line_id"))
    if screen.pathways is not None:
        yield _File("pathways", "--pathways ", _text(screen.pathways, "line_id"))


def _labelled(table: pd.DataFrame, heading: str) -> pd.DataFrame:
    return table.rename_axis(index=heading, columns=None).reset_index(allow_duplicates=True)


def _text(table: pd.DataFrame, heading: str) -> Iterator[str]:
    return exact_csv(table.rename_axis(index=heading, columns=None))


def _invented_genes(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes x samples and genes x pathways, which give nearly these scores."""
    per_pathway, rng = 10, np.random.default_rng(0)
    genes = [f"SIMGENE{number}" for number in range(1, per_pathway * scores.shape[1] + 1)]
    membership = np.repeat(np.eye(scores.shape[1]), per_pathway, axis=0)
    weights = pd.DataFrame(membership * rng.uniform(0.5, 1.5, (len(genes), 1)), genes, scores.columns)
    return weights @ scores.T + rng.normal(7, 0.3, (len(genes), len(scores))), weights
