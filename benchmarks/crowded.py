"""Pages with far more rows than they can show: time, reply size and the web process's memory.

python -m benchmarks.crowded
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import run_sections, show
from macau_explorer.engine import library, settings
from macau_explorer.engine.data.dataset import CombinationScreen
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.library import formats
from tests.lab import stored
from tests.servers import running_server
from tests.visitors import Visitor

COHORT = "dataset=wide&tissue=breast&sweeps=50"
VIEWS = {
    "Predictions, 1,400 samples on 4,500 drugs": f"predictions?{COHORT}&subject=samples&samples=cohort",
    "Enrichment, 700,000 scores": f"enrichment?{COHORT}&screen=many",
    "Stratify, the same screen": f"stratify?{COHORT}&screen=many&targets=AKT1&targets=MTOR&mechanism=1",
}


def prepare() -> None:
    """The combination screen has the size of DrugComb."""
    if library.DATASETS.is_stored("wide"):
        return
    rng, dataset = np.random.default_rng(0), simulate(drugs=4500, targets=600, tissues={"breast": 50}).dataset
    stored(dataset, "wide")
    scores = pd.DataFrame(rng.normal(size=(1400, 11)), columns=dataset.pathways.columns).add_prefix(
        "S", axis=0
    )
    formats.write_samples(scores, library.SAMPLES.root / "cohort", scaled_against="", provenance={})
    pairs = pd.DataFrame(rng.choice(dataset.drugs.index, (70_000, 2)), columns=["drug_a", "drug_b"])
    measured = pairs.loc[pairs.index.repeat(10)].assign(
        line=rng.choice(dataset.lines.index, 700_000), score=rng.normal(size=700_000)
    )
    screen = CombinationScreen(
        name="many",
        title="many",
        measure="ZIP",
        scores=measured,
        targets=dataset.targets,
        lines=dataset.lines,
    )
    formats.write_combinations(screen, library.COMBINATIONS.root / "many", provenance={})


def pages() -> None:
    prepare()
    rows = []
    for name, address in VIEWS.items():
        # A server for each, so that one view's memory is not counted for the next.
        with (
            running_server(settings.home(), mirror=settings.mirror()) as server,
            ThreadPoolExecutor() as pool,
        ):
            visitor, process, peak = Visitor(server.url), psutil.Process(server.process.pid), 0
            visitor.view(address)
            began, drawing = time.perf_counter(), pool.submit(visitor.draw, address)
            while not drawing.done():
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.005)
            seconds = time.perf_counter() - began
        rows.append(
            {
                "View": name,
                "Seconds": seconds,
                "Reply, MB": len(drawing.result()) / 1e6,
                "Peak MB": peak // 10**6,
            }
        )
    show(rows)


if __name__ == "__main__":
    run_sections(__doc__, {"pages": pages})
