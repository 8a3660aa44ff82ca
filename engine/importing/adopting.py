"""A data set with one more target for a drug. What is stored never changes, so that is a new version of it."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
from filelock import FileLock

from macau_explorer.engine import library, settings
from macau_explorer.engine.data.dataset import TARGETS, Dataset, dataset_fingerprint
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing.kept import next_version
from macau_explorer.engine.library import formats

# How the note of an adoption ends.
ADOPTED = "The same responses are therefore no independent evidence about that target."
_VERSION_IN_TITLE = re.compile(r"(, version |-v)\d+$")
_LONGEST_TARGET = 100


def adopt_target(name: str, drug: str, target: str) -> str:
    """Store the next version, and return its name. Asking again for the same returns the same."""
    shelf = library.DATASETS
    dataset = shelf.load(name)
    changed, label = _with_target(dataset, drug, target), dataset.drug_labels[drug]
    note = f"{label} was given the target {target}, which its responses in “{name}” resemble. {ADOPTED}"
    provenance = {
        "files": library.files_of(dataset) or {},
        "report": {"summary": f"{dataset.title}, with {target} as a target of {label}"},
        "notes": [*shelf.describe(name).notes, note],
    }
    with FileLock(settings.folder("locks") / "adopting"):
        for other in shelf.imported():
            if note in shelf.describe(other).notes and shelf.load(other).fingerprint == changed.fingerprint:
                return other
        new_name = next_version(name)
        title = f"{_VERSION_IN_TITLE.sub('', dataset.title)[:85]}, version {new_name.rpartition('-v')[2]}"
        with tempfile.TemporaryDirectory(dir=settings.folder("scratch")) as scratch:
            draft = Path(scratch) / "draft"
            formats.write_dataset(changed, draft, provenance=provenance)
            library.adopt(shelf, new_name, draft, title=title)
    return new_name


def takes_targets(dataset: Dataset) -> bool:
    """A table of binding strengths has no value to give an adopted target."""
    return bool(dataset.targets.isin([0, 1]).all(axis=None))


def _with_target(dataset: Dataset, drug: str, target: str) -> Dataset:
    if drug not in dataset.drugs.index:
        raise UserError(f"{dataset.title} has no drug “{drug[:60]}”.")
    if not 0 < len(target.strip()) <= _LONGEST_TARGET:
        raise UserError(f"A target's name has 1 to {_LONGEST_TARGET} characters.")
    if not takes_targets(dataset):
        raise UserError(f"The targets of {dataset.title} are not 0 or 1, so one cannot be added.")
    targets = dataset.targets.astype("float32")
    # The screen may know it by another name.
    column = next((own for own in targets.columns if target_key(own) == target_key(target)), target)
    if column not in targets:
        targets[column] = pd.Series(0, targets.index, "float32")
    if targets.at[drug, column]:
        raise UserError(f"{dataset.drug_labels[drug]} has the target {column} already.")
    targets.loc[dataset.drugs["compound"] == dataset.drugs.at[drug, "compound"], column] = 1
    features = {**dataset.drug_features, TARGETS: targets}
    tables = {"response": dataset.response, "drugs": dataset.drugs, "lines": dataset.lines}
    return replace(
        dataset,
        drug_features=features,
        fingerprint=dataset_fingerprint(tables, features, dataset.line_features),
    )
