"""Each feature through each interface, on the demo, on GDSC and on a simulated screen ten times its size.

python -m benchmarks.scaling [SECTION ...]
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import command, import_ctrp, run_sections, show
from macau_explorer.components.links import link
from macau_explorer.engine import library, settings
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.fitting.fit import FitTask, warm_up
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.runner import run
from macau_explorer.engine.synergy.examples import EXAMPLES
from macau_explorer.engine.trust.significance import PermutationTask
from macau_explorer.engine.trust.validation.tasks import ValidationTask
from tests.browser.driver import Tab
from tests.lab import stored
from tests.servers import running_server
from tests.visitors import Visitor

DATASETS = ("demo", "gdsc", "large")
MOST_MILLISECONDS = 150
PAIR = "targets=AKT1&targets=MTOR&mechanism=1"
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


def pages() -> bool:
    """The 95th percentile of the server's answer, and the time from a click to the picture."""
    prepare()
    import_ctrp()
    for name in ("demo2", "ctrpv2", *DATASETS):
        command(f"precompute {name}")
    for name in DATASETS:
        run(ValidationTask(spec=FitSpec(dataset=name, tissue="breast")))
    rows, worst = [], 0.0
    with running_server(settings.home(), mirror=settings.mirror()) as server, sync_playwright() as playwright:
        visitor = Visitor(server.url)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = Tab(browser.new_context(viewport={"width": 1366, "height": 900}), server.url)
        print(f"First page in a new browser: {seconds(lambda: tab.visit('heatmap')):.1f} s\n")
        for feature, view in VIEWS.items():
            row = {"View": feature}
            for name in DATASETS:
                address = f"{view}dataset={name}"
                served = _served(visitor, address)
                worst = max(worst, served * (name != "large"))
                row[name] = (
                    f"{served:.0f} / {1000 * np.median([_drawn(tab, address) for _ in range(3)]):.0f} ms"
                )
            rows.append(row)
        show(rows)
        changed = max(
            _served(visitor, link("stratify", EXAMPLES["AKT/EGFR"], **change)) for change in STRATIFY_CHANGES
        )
        tab.visit("heatmap")
        clicks = [_clicked(tab, y) for y in range(10, 310, 30)]
        fresh = seconds(lambda: _drawn(tab, "heatmap?dataset=gdsc&tissue=breast&seed=99"))
        print(
            f"The slowest Stratify control: {changed:.0f} ms. A click on a cell: {1000 * np.median(clicks):.0f} ms."
        )
    print(f"A tissue with no fit yet, from click to heatmap: {fresh:.1f} s")
    return bool(max(worst, changed) < MOST_MILLISECONDS)


def atlas_pages() -> bool:
    """As `pages`, for the views that read the evidence test."""
    rows = []
    with running_server(settings.home(), mirror=settings.mirror()) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = Tab(browser.new_context(viewport={"width": 1366, "height": 900}), server.url)
        tab.visit("findings")
        for feature, view in ATLAS_VIEWS.items():
            served = _served(Visitor(server.url), address := f"{view}dataset=atlas")
            drawn = 1000 * np.median([_drawn(tab, address) for _ in range(3)])
            rows.append({"View": feature, "Answer, ms": served, "Picture, ms": drawn})
    show(rows, 0)
    return bool(max(row["Answer, ms"] for row in rows) < MOST_MILLISECONDS)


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


def start() -> None:
    with tempfile.TemporaryDirectory() as home:
        for label in ("First start", "Second start"):
            began = time.perf_counter()
            with running_server(home, mirror=settings.mirror(), arguments=(), NUMBA_CACHE_DIR="") as server:
                serving, visitor = time.perf_counter() - began, Visitor(server.url)
                visitor.view("")
                found = time.perf_counter() - began
                visitor.view("heatmap")
                first = time.perf_counter() - began
                visitor.view("tissues")
                print(
                    f"{label}: serving at {serving:.1f} s, findings at {found:.1f} s, a heatmap at {first:.1f} s, "
                    f"all tissues at {time.perf_counter() - began:.1f} s"
                )
    print(f"--help: {command('--help')[0]:.2f} s")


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
        "pages": pages,
        "atlas-pages": atlas_pages,
        "validation": validation_cost,
        "memory": memory,
        "first-paper": first_paper,
    }
    run_sections(__doc__, sections)
