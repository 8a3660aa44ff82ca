"""The pages of a drug, a target, a line and a feature: their speed, false finds and order sheets."""

import time

import numpy as np
import pandas as pd

from benchmarks.harness import run_sections, show
from macau_explorer.api.work import computed
from macau_explorer.components.links import link
from macau_explorer.engine import library, settings
from macau_explorer.engine.biomarkers import measured
from macau_explorer.engine.biomarkers.catalogue import catalogue
from macau_explorer.engine.biomarkers.ordering import both_ends
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.dataset import PAN_CANCER
from macau_explorer.engine.evidence.cells import adjusted
from macau_explorer.engine.evidence.findings import read_findings
from macau_explorer.engine.evidence.regression import p_value
from macau_explorer.engine.evidence.subjects import Subject, cohort_study, find_drug
from macau_explorer.engine.fitting.spec import FitSpec
from tests.engine.evidence.planting import without_signal
from tests.servers import running_server
from tests.visitors import Visitor, faults

MOST_MILLISECONDS, VISITS = 150, 60
# A page, with the kind of name that it opens on and its other options.
PAGES = {
    "Drug": ("drug", "drug", {}),
    "Drug, by tissue": ("drug", "drug", {"show": "tissues"}),
    "Drug, screens and similar drugs": ("drug", "drug", {"show": "similar"}),
    "Target": ("target", "target", {}),
    "Pathway": ("feature", "pathway", {}),
    "Mutation": ("feature", "mutation", {}),
    "Line": ("line", "line", {}),
}
FEWEST_LINES_IN_BOTH, MOST_FALSE_PERCENT = 25, 12


def addresses(rng: np.random.Generator) -> dict[str, list[str]]:
    """Names and tissues at random. A third are over all tissues, which is the slowest."""
    atlas = library.DATASETS.load("atlas")
    entries = catalogue(atlas)

    def drawn(kind: str) -> list:
        own = [entry for entry in entries if entry.kind == kind]
        return [own[place] for place in rng.integers(len(own), size=VISITS)]

    def cohort() -> dict[str, str]:
        return {
            "dataset": "atlas",
            "tissue": PAN_CANCER if rng.random() < 1 / 3 else str(rng.choice(atlas.tissues)),
        }

    visits = {
        name: [link(path, **cohort(), **{path: entry.id}, **options) for entry in drawn(kind)]
        for name, (path, kind, options) in PAGES.items()
    }
    visits["Subtype"] = [
        link("lines", dataset="atlas", tissue=entry.tissue, subtype=entry.id) for entry in drawn("subtype")
    ]
    visits["Search"] = [link("search", **cohort(), q=entry.names[0][1:8]) for entry in drawn("drug")]
    return visits


def pages() -> bool:
    """Each visit is to another name, so little is cached. The server has shown one view of each page before."""
    library.prepare_built_ins()
    computed(read_findings, "atlas")
    rows = []
    with running_server(settings.home(), mirror=settings.mirror()) as server:
        visitor = Visitor(server.url)
        for name, (first, *others) in addresses(np.random.default_rng(0)).items():
            visitor.view(first)
            times = []
            for address in others:
                began, content = time.perf_counter(), visitor.draw(address)
                times.append(1000 * (time.perf_counter() - began))
                assert not faults(content), address
            rows.append(
                {
                    "Page": name,
                    "Median, ms": np.median(times),
                    "95th percentile, ms": np.percentile(times, 95),
                }
            )
    show(rows, 0)
    return bool(max(row["95th percentile, ms"] for row in rows) < MOST_MILLISECONDS)


def null() -> bool:
    """How often a single drug has a pathway find in a tissue, when pathways are shuffled within subtype."""
    library.prepare_built_ins()
    atlas, rows = library.DATASETS.load("atlas"), []
    for seed in range(2):
        variant = without_signal(atlas, np.random.default_rng(seed))
        for tissue in atlas.tissues:
            study = cohort_study(variant.spec(tissue=tissue))
            compounds = atlas.first_drugs[study.sensitivity.columns].to_numpy(object)
            scores = study.scores(compounds[:, None] == np.unique(compounds))
            for p, lines in zip(
                p_value(study.regression.z(scores)), (scores.weights > 0).sum(axis=0), strict=True
            ):
                if np.isfinite(p).any():
                    rows.append({"lines": lines, "q": np.nanmin(adjusted(p))})
    tested = pd.DataFrame(rows)
    shares = pd.DataFrame(
        {"q < 0.1, %": 100 * (tested["q"] < 0.1), "q < 0.01, %": 100 * (tested["q"] < 0.01)}
    )
    by_size = shares.groupby(pd.cut(tested["lines"], [0, 10, 15, 25, 50, 200])).mean()
    show(by_size.reset_index(), 1)
    return bool(by_size["q < 0.1, %"].max() <= MOST_FALSE_PERCENT)


def sheets() -> None:
    """Lines are chosen from GDSC2 alone, and judged by CTRPv2, among the lines that both measured."""
    library.prepare_built_ins()
    chooser, judge = map(library.DATASETS.load, ("gdsc2", "ctrpv2"))
    rows = []
    for drug in chooser.first_drugs.unique():
        subject = Subject.of_drug(chooser, drug)
        if (other := find_drug(judge, subject.name)) is None:
            continue
        own, truth = measured.scaled(chooser, subject), measured.scaled(judge, Subject.of_drug(judge, other))
        for tissue in chooser.tissues:
            lines = own.index.intersection(truth.index)
            lines = lines[chooser.lines.tissue[lines] == tissue]
            question = Question(FitSpec(dataset=chooser.name, tissue=tissue), subject)
            if len(lines) < FEWEST_LINES_IN_BOTH or question.pathways.empty or question.predictor is None:
                continue
            predicted = question.predictor.contrast.predicted["fitted"].reindex(lines)
            ways = {
                "The order sheet": both_ends(predicted, 3, own[lines]),
                "Biomarkers alone": both_ends(predicted, 3),
                "The measurement alone": both_ends(own[lines], 3),
            }
            rows += [{"Chosen by": way, **_judged(chosen["is_high"], truth)} for way, chosen in ways.items()]
    table = pd.DataFrame(rows).groupby("Chosen by", sort=False)
    show(table.mean().assign(Sheets=table.size()).reset_index())


def _judged(is_high: pd.Series, truth: pd.Series) -> dict[str, float]:
    gaps = np.subtract.outer(
        truth[is_high.index[is_high]].to_numpy(), truth[is_high.index[~is_high]].to_numpy()
    )
    return {"Pairs in the right order, %": 100 * (gaps > 0).mean(), "Gap between the ends, SD": gaps.mean()}


if __name__ == "__main__":
    run_sections(__doc__, {"pages": pages, "null": null, "sheets": sheets})
