"""Each feature through each interface, on the demo, on GDSC and on a simulated screen ten times its size.

python -m benchmarks.scaling [SECTION ...]
"""

import functools
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import command, cpu_seconds, import_ctrp, run_sections, show
from macau_explorer.components.links import link
from macau_explorer.engine import library, settings
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.fit import FitTask, warm_up
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.runner import run
from macau_explorer.engine.synergy.examples import EXAMPLES
from macau_explorer.engine.trust.significance import PermutationTask
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from macau_explorer.pages import heatmap
from tests.browser.driver import Tab
from tests.lab import stored
from tests.servers import running_server
from tests.visitors import Visitor

DATASETS = ("demo", "gdsc", "large")
MOST_MILLISECONDS = 150
# What a page costs does not depend on how long its fits ran, and the large screen's take minutes.
SHORT = {"sweeps": 50, "chains": 16}
PAIR = "targets=AKT1&targets=MTOR&mechanism=1"
ATLAS_HEATMAP = link(
    "heatmap", FitSpec(dataset="atlas", model="joint", within="subtype"), **heatmap.PAGE.recommended
)
ATLAS_VIEWS = {
    "Findings": "findings?",
    "Evidence": "evidence?target=MEK1&pathway=MAPK&",
    "Heatmap, by evidence": "heatmap?rows=evidence&effect=total&",
    "Across tissues": "tissues?",
}
VIEWS = {
    "Heatmap": "heatmap?",
    "Heatmap, all targets": "heatmap?rows=all&",
    "Scatter": "scatter?target=MEK1&response=adjusted&",
    "Across tissues": "tissues?",
    "Predictions": "predictions?",
    "Validation": "validation?",
    "Compare": "compare?",
    "Synergy": "synergy?",
    "Synergy, map": "synergy?show=map&",
    "Enrichment": "enrichment?",
    "Stratify": f"stratify?{PAIR}&",
    "Search": "search?q=mek&",
}
STRATIFY_CHANGES = [
    {"sensitive": None, "sensitive_threshold": 0.4}, {"mechanism": "2"}, {"known": ("p53",), "sensitive": None},
    {"minus": ("TP53_mut",)}, {"carrying": "TP53_mut"}, {"combinations": None, "at_least": 1}, {"tune": True},
    {"prune": True, "resistant": None}, {"targets": None, "drugs": ("1053", "1")},
]  # fmt: skip


def prepare() -> None:
    """2,650 drugs, 1,200 targets and 990 lines: ten times GDSC's responses, and 140 times its target pairs."""
    if not library.DATASETS.is_stored("large"):
        tissues = {"breast": 51} | {f"tissue{number}": 63 - (number < 6) for number in range(15)}
        stored(simulate(seed=7, drugs=2650, targets=1200, tissues=tissues).dataset, "large")
    warm_up()


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def commands() -> None:
    prepare()
    features = {
        "fit": "fit {} --tissue breast",
        "fit, 160 permutations": "fit {} --tissue breast --permutations 160",
        "fit, pan-cancer": "fit {} --tissue all",
        "fit, joint": "fit {} --tissue each --model joint",
        "validate, with controls": "validate {} --tissue breast --setting 1 --no-baselines",
        "validate, adding baselines": "validate {} --tissue breast --setting 1",
        "synergy, from a fit": "synergy {} --tissue breast",
        "stratify, from a fit": "stratify {} --tissue breast --target AKT1 --target MTOR --mechanism 1",
    }
    rows = []
    for feature, arguments in features.items():
        measured = {name: command(f"{arguments.format(name)} --out {os.devnull}") for name in DATASETS}
        rows.append(
            {"Command": feature}
            | {name: f"{wall:.1f} s, {memory:.0f} MB" for name, (wall, memory) in measured.items()}
        )
    show(rows)


@contextmanager
def _browsing() -> Iterator[tuple[Visitor, Callable[[], Tab]]]:
    """A server's visitor, and a function that opens a browser that has not seen the app."""
    with (
        running_server(settings.home(), mirror=settings.mirror()) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": 1366, "height": 900}
        yield Visitor(server.url), lambda: Tab(browser.new_context(viewport=size), server.url)


def _time_views(visitor: Visitor, tab: Tab, views: Mapping[str, str], cohort: str) -> bool:
    """The 95th percentile of the server's answer, and the median time from a click to the picture."""
    rows = []
    tab.visit("search")
    for feature, view in views.items():
        served = _served(visitor, address := view + cohort)
        drawn = 1000 * np.median([_drawn(tab, address) for _ in range(3)])
        rows.append({"View": feature, "Answer, ms": served, "Picture, ms": drawn})
    show(rows, 0)
    return bool(max(row["Answer, ms"] for row in rows) < MOST_MILLISECONDS)


def pages(name: str) -> bool:
    prepare()
    if name == "gdsc":
        import_ctrp()
    spec = FitSpec(dataset=name, tissue="breast", **SHORT)
    for task in (*(FitTask(spec=each) for each in spec.each_tissue()), ValidationTask(spec=spec)):
        run(task)
    # The large screen has no second screen, and no combinations.
    absent = ("Compare", "Enrichment") if name == "large" else ()
    views = {feature: view for feature, view in VIEWS.items() if feature not in absent}
    with _browsing() as (visitor, new_tab):
        return _time_views(
            visitor, new_tab(), views, urlencode({"dataset": name, "tissue": "breast"} | SHORT)
        )


def clicks() -> bool:
    warm_up()
    with _browsing() as (visitor, new_tab):
        changed = max(
            _served(visitor, link("stratify", EXAMPLES["AKT/EGFR"], **change)) for change in STRATIFY_CHANGES
        )
        (tab := new_tab()).visit("heatmap")
        clicked = 1000 * np.median([_clicked(tab, y) for y in range(10, 310, 30)])
        fresh = seconds(lambda: _drawn(tab, f"heatmap?dataset=gdsc&tissue=breast&seed={int(time.time())}"))
    print(f"The slowest Stratify control: {changed:.0f} ms. A click on a cell: {clicked:.0f} ms.")
    print(f"A tissue with no fit yet, from click to heatmap: {fresh:.1f} s")
    return bool(changed < MOST_MILLISECONDS)


def first_page() -> bool:
    """The median of three browsers with nothing cached, on a server that has shown the page before."""
    taken = {}
    with _browsing() as (_, new_tab):
        for page in ("findings", "heatmap"):
            visits = [seconds(functools.partial(new_tab().visit, page)) for _ in range(4)]
            taken[page] = np.median(visits[1:])
            print(f"First page in a new browser, {page}: {taken[page]:.2f} s")
    return bool(max(taken.values()) <= 1)


def atlas_pages() -> bool:
    """As `pages`, for the views that read the evidence test."""
    with _browsing() as (visitor, new_tab):
        return _time_views(visitor, new_tab(), ATLAS_VIEWS, "dataset=atlas")


def _served(visitor: Visitor, address: str) -> float:
    visitor.view(address)
    return 1000 * np.percentile([seconds(lambda: visitor.draw(address)) for _ in range(20)], 95)


def _clicked(tab: Tab, y: int) -> float:
    tab.page.locator(".nsewdrag").hover(position={"x": 50, "y": y}, force=True)
    tab.page.wait_for_timeout(400)
    tab.page.mouse.down()
    return seconds(lambda: tab.changing(tab.page.mouse.up))


def _drawn(tab: Tab, address: str) -> float:
    tab.changing(lambda: tab.page.evaluate("macau.go('jobs')"))
    return seconds(lambda: tab.changing(lambda: tab.page.evaluate("address => macau.go(address)", address)))


def start() -> bool:
    moments = []
    with tempfile.TemporaryDirectory() as home:
        for label in ("First start", "Second start"):
            began = time.perf_counter()
            with running_server(home, mirror=settings.mirror(), arguments=(), NUMBA_CACHE_DIR="") as server:
                visitor, reached = Visitor(server.url), {"Serving": time.perf_counter() - began}
                for name, address in (("Findings", ""), ("The atlas's heatmap", ATLAS_HEATMAP)):
                    visitor.view(address)
                    reached[name] = time.perf_counter() - began
            moments.append({"Seconds until": label} | reached)
    show(moments, 1)
    print(f"--help: {command('--help')[0]:.2f} s")
    return moments[0]["Findings"] <= 15 and moments[0]["The atlas's heatmap"] <= 60


def missing() -> bool:
    """CPU time for a sweep of 16 pan-cancer chains, with their weights."""
    prepare()
    rows = []
    for name, sweeps in (("gdsc", 500), ("large", 50)):
        spec = FitSpec(dataset=name, sweeps=sweeps)
        # The difference of two lengths leaves out the set-up.
        short, long = (
            cpu_seconds(functools.partial(FitTask(spec=spec.fit_spec(sweeps=length)).batches()[0], None))
            for length in (sweeps, 3 * sweeps)
        )
        responses = int(spec.data().response.count().sum())
        rows.append({"Screen": name, "Responses": responses, "ms a sweep": 500 * (long - short) / sweeps})
    show(rows, 1)
    size, cost = (rows[1][column] / rows[0][column] for column in ("Responses", "ms a sweep"))
    print(f"{size:.1f} times the responses cost {cost:.1f} times as much.")
    return bool(cost <= size)


def validation_cost() -> bool:
    warm_up()
    specs = [FitSpec(dataset="gdsc", tissue="breast", seed=seed) for seed in range(1000, 1010)]
    fits = sum(seconds(lambda spec=spec: run(FitTask(spec=spec))) for spec in specs)
    folds = seconds(lambda: run(ValidationTask(spec=specs[0], setting=4, controls=False)))
    lines = seconds(lambda: run(ValidationTask(spec=specs[0], setting=1, controls=False)))
    print(
        f"Ten default fits of breast: {fits:.1f} s. Ten folds: {lines:.1f} s in setting 1, {folds:.1f} s in setting 4."
    )
    return max(folds, lines) <= fits


def memory() -> bool:
    """A command is the same code as a worker, in a process that is easier to measure."""
    warm_up()
    runs = {("lung_NSCLC", 32): 500, ("lung_NSCLC", 2000): 500, ("all", 32): 1500, ("all", 320): 1500}
    peaks = {
        (tissue, count): command(
            f"fit gdsc --tissue {tissue} --permutations {count} --sweeps 200 --out {os.devnull}"
        )[1]
        for tissue, count in runs
    }
    show(
        [
            {"Tissue": tissue, "Permutations": count, "Peak MB": peak}
            for (tissue, count), peak in peaks.items()
        ],
        0,
    )
    return all(peaks[key] < limit for key, limit in runs.items())


def first_paper() -> None:
    specs = FitSpec(dataset="gdsc").each_tissue()
    took = seconds(lambda: [run(PermutationTask(spec=spec)) for spec in specs])
    print(f"16 tissues with 1,000 permutations each: {took:.0f} s on {settings.workers()} cores")


if __name__ == "__main__":
    sections = {
        "start": start,
        "commands": commands,
        "missing": missing,
        **{f"{name}-pages": functools.partial(pages, name) for name in DATASETS},
        "atlas-pages": atlas_pages,
        "clicks": clicks,
        "first-page": first_page,
        "validation": validation_cost,
        "memory": memory,
        "first-paper": first_paper,
    }
    run_sections(__doc__, sections)
