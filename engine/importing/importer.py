"""Importing, in two steps: files are read, and what was read is stored as a draft that is given a name."""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import Any

from macau_explorer.engine import library, settings
from macau_explorer.engine.data import dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import kept, options, screens
from macau_explorer.engine.importing.combinations import read_combinations
from macau_explorer.engine.importing.expression import score_expression
from macau_explorer.engine.importing.sheet import Inputs
from macau_explorer.engine.library import formats

Stored = dataset.Dataset | dataset.CombinationScreen | dataset.Samples

_SCORING = {options.EXPRESSION, options.WEIGHTS}
_ABOUT_A_SCREEN = {options.TARGETS, options.DRUGS, options.LINES, options.PATHWAYS, *_SCORING}
_BUILT_IN_KINDS = {options.DRUG_FEATURES + dataset.TARGETS, options.LINE_FEATURES + dataset.PATHWAYS}


def read(inputs: Inputs) -> Stored:
    """What the files hold, as yet without a name. It fills in `inputs.report`."""
    shelf = options.shelf_for(inputs.files)
    _check_roles(inputs, shelf)
    if shelf is library.DATASETS:
        return screens.read_screen(inputs)
    if shelf is library.COMBINATIONS:
        return read_combinations(inputs)
    scored, _ = score_expression(inputs)
    inputs.report.tally("Lines", "samples", "Samples", scored.values.index)
    inputs.report.summary = f"{len(scored.values):,} samples scored for {scored.values.shape[1]} pathways"
    (scaling,) = (found.text for found in inputs.report.findings if found.code == "scaled against")
    return dataset.Samples("", "", scored.values, scaling)


def store(
    name: str, data: Stored, inputs: Inputs, *, title: str = "", dry_run: bool = False, redoes: str = ""
) -> None:
    shelf = options.shelf_for(inputs.files)
    with tempfile.TemporaryDirectory(dir=settings.folder("scratch")) as scratch:
        draft = Path(scratch) / "draft"
        write_draft(data, inputs, draft)
        if dry_run:
            library.check_name(shelf, name, draft)
        else:
            kept.keep(draft, inputs.files, redoes=redoes)
            library.adopt(shelf, name, draft, title=title)


def _check_roles(inputs: Inputs, shelf: library.Shelf[Any]) -> None:
    roles = set(inputs.files)
    features = {role for role in roles if role.startswith((options.DRUG_FEATURES, options.LINE_FEATURES))}
    for role in features:
        if role in _BUILT_IN_KINDS or not re.fullmatch(options.KIND, role.partition(":")[2]):
            raise UserError(
                f"“{role.partition(':')[2]}” cannot name a kind of features. Use letters, digits, - and _, "
                "and neither “targets” nor “pathways”."
            )
    if shelf is library.SAMPLES and options.EXPRESSION not in roles:
        raise UserError("A table of responses, of combinations or of expression is needed.")
    allowed = {
        library.DATASETS: {options.RESPONSE, options.EXPERIMENTS, *_ABOUT_A_SCREEN, *features},
        library.COMBINATIONS: {options.COMBINATIONS, *_ABOUT_A_SCREEN},
        library.SAMPLES: _SCORING,
    }[shelf]
    if surplus := sorted(roles - allowed):
        raise UserError(f"A {shelf.noun} has no use for a file of {surplus[0]}. Import that separately.")
    if {options.PATHWAYS, options.EXPRESSION} <= roles:
        raise UserError("Give pathway scores or expression, not both.")
    if options.EXPRESSION not in roles and (options.WEIGHTS in roles or inputs.options.keep_expression):
        raise UserError("Gene weights, and keeping the transcriptome, need a table of expression.")
    if unknown := {*inputs.options.rows, *inputs.options.columns, *inputs.options.sheets} - roles:
        raise UserError(
            f"There is no file in the role “{min(unknown)}”. There are: {', '.join(sorted(roles))}."
        )


def write_draft(data: Stored, inputs: Inputs, folder: Path) -> None:
    provenance = _provenance(inputs)
    if isinstance(data, dataset.Dataset):
        formats.write_dataset(data, folder, provenance=provenance)
    elif isinstance(data, dataset.CombinationScreen):
        formats.write_combinations(data, folder, provenance=provenance)
    else:
        formats.write_samples(data.scores, folder, scaled_against=data.scaled_against, provenance=provenance)


def _provenance(inputs: Inputs) -> dict[str, Any]:
    hashes = {}
    for role, source in inputs.files.items():
        with source.path.open("rb") as file:
            hashes[f"{role}: {source.name}"] = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "files": hashes,
        "options": inputs.options.model_dump(mode="json", exclude_defaults=True),
        "report": inputs.report.model_dump(mode="json", exclude={"offers"}),
    }
