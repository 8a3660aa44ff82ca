"""The function that predicts a combination screen's untested pairs and lines."""

import numpy as np
import pandas as pd

from macau_explorer.api.arguments import EACH_TISSUE, Names, Screen, name_of, names, with_shared_options
from macau_explorer.api.work import ProgressOption, working
from macau_explorer.engine.data.combination_screens import naming_note
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.errors import Option, OptionError
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy.predicted.forecast import cohort_lines, crossed, drug_named, read_forecast
from macau_explorer.engine.synergy.predicted.held_out import NEW_CELLS, NEW_PAIRS
from macau_explorer.engine.synergy.predicted.skill import OF_LINES, OF_PAIRS
from macau_explorer.engine.synergy.predicted.task import ForecastTask
from macau_explorer.engine.synergy.predicted.verdicts import verdict

MOST_ROWS = 10_000_000
_VERDICTS = {
    "Untested pairs": (OF_PAIRS, NEW_PAIRS),
    "The lines of an untested pair": (OF_LINES, NEW_PAIRS),
    "More lines of a tested pair": (OF_LINES, NEW_CELLS),
}


@with_shared_options
def combine(
    dataset: str | Screen, screen: str | Screen, tissue: str = "all", *, drug: Names = (), ranked: bool = False,
    seed: int = 0, progress: ProgressOption = True,
) -> pd.DataFrame:  # fmt: skip
    """Every pair of a combination screen's drugs in each of its lines: `measured`, `predicted`, `low` and `high`.

    All are in the screen's own score, where higher is more synergistic. `measured` is empty for what was not, and
    `low` to `high` is a 95% interval for a new measurement. The notes say how well held-out scores were ranked.

    dataset: The screen of single drugs that describes the drugs and lines. "atlas" describes them best.
    screen: The combination screen to learn from, by name, or what `import_screen` returned.
    tissue: Keep the lines of this tissue, or "all". The model learns from all of them either way.
    drug: Keep the pairs that have one of these drugs.
    ranked: Give a row for each pair instead, with its mean over the lines, the highest first.
    """
    with working(progress) as work:
        spec = FitSpec(
            dataset=name_of(dataset, work), tissue=PAN_CANCER if tissue == EACH_TISSUE else tissue, seed=seed
        )
        task = ForecastTask.of(spec, name_of(screen, work))
        task.check()
        lines, everything = cohort_lines(spec, task.screen), np.arange(len(task.scores().drugs))
        drugs = tuple(sorted({drug_named(task, name) for name in names(drug)}))
        chosen = np.array(drugs) if drugs else everything
        rows = len(chosen) * (2 * len(everything) - len(chosen) - 1) // 2 * len(lines)
        if rows > MOST_ROWS and not ranked:
            raise OptionError(
                f"That is {rows:,} rows, and the limit is {MOST_ROWS:,}. Choose some drugs", Option("drug"),
                ", or rank the pairs", Option("ranked"), ".",
            )  # fmt: skip
        forecast = work.read(read_forecast, spec, task.screen)
        for subject, checked in _VERDICTS.items():
            found = verdict(forecast.skills, *checked, tissue=spec.tissue)
            work.note(f"{subject}: {found.headline} {found.reason}")
        if ranked:
            table = forecast.ranking(lines, drugs)
            if left_out := forecast.left_out(drugs):
                work.note(left_out)
        else:
            table = forecast.table(crossed(chosen, everything), lines)
            table["line_name"] = table["line"].map(task.measured().lines["name"])
        if naming := naming_note(task.combinations()):
            work.note(naming)
        if simulated := task.combinations().simulated:
            work.note("These data are simulated.")
        return work.annotated(table, simulated=simulated, measure=task.combinations().measure)
