"""Every kind of task. Only these can be asked for as JSON, by a page, a manifest or the table of jobs."""

from typing import Any

from pydantic import ValidationError

from macau_explorer.engine.errors import UserError, explain
from macau_explorer.engine.evidence.findings import FindingsTask
from macau_explorer.engine.fitting.fit import FitTask
from macau_explorer.engine.fitting.ridge.task import RidgeTask
from macau_explorer.engine.importing.task import ImportTask
from macau_explorer.engine.jobs.task import Task
from macau_explorer.engine.prediction.predictor import PredictionTask
from macau_explorer.engine.synergy.chance import ChanceTask
from macau_explorer.engine.synergy.markers import MarkersTask
from macau_explorer.engine.synergy.predicted.line_choice import DeltaPaTask
from macau_explorer.engine.synergy.predicted.task import ForecastTask
from macau_explorer.engine.trust.literature import LiteratureTask
from macau_explorer.engine.trust.significance import PermutationTask
from macau_explorer.engine.trust.validation.tasks import BaselineTask, RidgeValidationTask, ValidationTask

KINDS: list[type[Task]] = [
    BaselineTask,
    ChanceTask,
    DeltaPaTask,
    FindingsTask,
    FitTask,
    ForecastTask,
    ImportTask,
    LiteratureTask,
    MarkersTask,
    PermutationTask,
    PredictionTask,
    RidgeTask,
    RidgeValidationTask,
    ValidationTask,
]


def parse_task(dumped: dict[str, Any]) -> Task:
    """The inverse of `Task.dump`."""
    kind = next((kind for kind in KINDS if kind.__name__ == dumped.get("kind")), None)
    if kind is None:
        raise UserError(f"This release knows no job of the kind “{dumped.get('kind')}”.")
    try:
        return kind.model_validate(dumped.get("fields"))
    except ValidationError as error:
        raise UserError(explain(error)) from error
