"""The functions that lean on a reference, so that a screen of a few drugs and lines is enough. They need no fit."""

from typing import Literal

import pandas as pd

from macau_explorer.api.arguments import Screen, name_of, with_shared_options
from macau_explorer.api.work import ProgressOption, Work, working
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.prediction.other_lines import with_measured
from macau_explorer.engine.reference import resemblance
from macau_explorer.engine.reference.overlap import Overlap, overlap


@with_shared_options
def predict(
    dataset: str | Screen,
    tissue: str = PAN_CANCER,
    *,
    reference: str | Screen = "",
    progress: ProgressOption = True,
) -> pd.DataFrame:
    """Each drug in every line of the screen and of the atlas: `measured`, `predicted`, and `low` to `high`.

    Values are in the unit that the screen is stored in, so lower means more sensitive. The interval is for one new
    measurement, at 95%. `line` is an id. A line that the reference lacks has no prediction.

    tissue: Keep the lines of this tissue id. The default is "all".
    reference: The data set to lean on. The default is the atlas, or a simulated one for simulated data.
    """
    with working(progress) as work:
        shared = _overlap(work, dataset, reference)
        labels, tables = shared.dataset.drug_labels, {}
        with work.following(f"Predicting {shared.dataset.title}") as report:
            for done, drug in enumerate(shared.dataset.response.index, 1):
                tables[labels[drug]] = _of_tissue(with_measured(shared, drug), tissue)
                report(done / len(shared.dataset.response))
        table = pd.concat(tables, names=["drug"])[["measured", "predicted", "low", "high"]].reset_index()
        return work.annotated(table, simulated=shared.dataset.simulated, measure=shared.dataset.measure)


@with_shared_options
def resembles(
    dataset: str | Screen, *, among: Literal["targets", "compounds"] = "targets", reference: str | Screen = "",
    progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """The atlas's targets for each drug, the most similar first: `similarity`, from -1 to 1, and `q`.

    Only the drug's measurements count, not its name or its annotated targets. A q below 0.1 means more alike than
    chance, allowing for all that the drug was compared with. A target whose own compounds disagree has no q.

    among: "compounds" ranks the atlas's compounds instead, in the column `compound`.
    reference: The data set to lean on. The default is the atlas, or a simulated one for simulated data.
    """
    with working(progress) as work:
        if among not in ("targets", "compounds"):
            raise UserError("“among” must be 'targets' or 'compounds'.")
        shared = _overlap(work, dataset, reference)
        drugs, labels = list(shared.sensitivity.index), shared.dataset.drug_labels
        found = resemblance.to_targets(shared) if among == "targets" else resemblance.to_compounds(shared)
        ranked = pd.concat({labels[drug]: found.ranked(drug) for drug in drugs}, names=["drug", among[:-1]])
        return work.annotated(ranked[["similarity", "q"]].reset_index(), simulated=shared.dataset.simulated)


def _overlap(work: Work, dataset: str | Screen, reference: str | Screen) -> Overlap:
    if not (isinstance(dataset, str | Screen) and isinstance(reference, str | Screen)):
        raise UserError(
            "`dataset` and `reference` take a name, or what `import_screen` makes of your tables."
        )
    shared = overlap(library.DATASETS.load(name_of(dataset, work)), name_of(reference, work))
    shared.check()
    for note in shared.caveats():
        work.note(note)
    if shared.dataset.simulated:
        work.note("These data are simulated.")
    return shared


def _of_tissue(lines: pd.DataFrame, tissue: str) -> pd.DataFrame:
    if tissue == PAN_CANCER:
        return lines
    if tissue not in (known := sorted(set(lines["tissue"]) - {""})):
        raise UserError(f"No line has the tissue “{tissue}”. There are: {', '.join([*known, PAN_CANCER])}.")
    return lines[lines["tissue"] == tissue]
