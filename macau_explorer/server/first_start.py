"""What a server does before it is asked: fetch the screens, find the findings, and fit what people open first."""

import logging
import threading
import time

from flask import Flask

from macau_explorer.components.links import link
from macau_explorer.components.views import recommended_options
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import evidence_for
from macau_explorer.engine.evidence.findings import FindingsTask
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.ridge.task import RidgeTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import queue, table
from macau_explorer.engine.jobs.task import Task
from macau_explorer.engine.prediction.choice import ENTRIES, candidates, described_by, every_line_task
from macau_explorer.pages import heatmap, predictions
from macau_explorer.server import bundles

_POLL_SECONDS = 0.2
_log = logging.getLogger("macau")


def prepare(server: Flask, precompute: bool, fetched: threading.Event) -> None:
    library.prepare_built_ins()
    fetched.set()
    if not precompute:
        return
    try:
        recommended = FitSpec(**recommended_options())
        findings = FindingsTask(spec=FitSpec(dataset=recommended.dataset))
        queue.submit(findings, link=link("findings", recommended))
        bundles.compress_ahead(server)
        # Every finding's evidence reads these, and the first click would otherwise wait for them.
        for kind in {PATHWAYS, MUTATIONS}.intersection(recommended.data().line_features):
            evidence_for(recommended.fit_spec(line_features=kind))
        # The start page needs no fit, so none may take a core from it.
        _wait_for(findings)
        opens = link("heatmap", recommended, **heatmap.PAGE.recommended)
        queue.submit(fit := FitTask(spec=recommended), link=opens, awaited=False)
        # The rest are shorter, and their tiers would get the cores first.
        _wait_for(fit)
        # Order sheets rank by these once they are stored, and Predictions opens on the rest.
        queue.submit(every_line_task(recommended.dataset), link=link("search", recommended), awaited=False)
        predicts = link("predictions", recommended, **predictions.PAGE.recommended)
        for task in (*candidates(recommended, ENTRIES), RidgeTask.of(described_by(recommended, ENTRIES))):
            queue.submit(task, link=predicts, awaited=False)
        everything = FitSpec(dataset=library.default_dataset())
        for spec in dict.fromkeys([*everything.each_tissue(), everything]):
            queue.submit(FitTask(spec=spec), link=link("heatmap", spec), awaited=False)
    except UserError as error:
        _log.warning("Could not queue the first results. %s", error)


def _wait_for(task: Task) -> None:
    while (job := table.get(task.id)) and job.active:
        time.sleep(_POLL_SECONDS)
