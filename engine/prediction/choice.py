"""Which model predicts: the one that does best on the same held-out folds, for the kind of prediction asked for."""

from dataclasses import dataclass

from macau_explorer.engine.data.dataset import PAN_CANCER, PATHWAYS
from macau_explorer.engine.fitting.cohort import check_fittable
from macau_explorer.engine.fitting.spec import EVERYTHING, FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.prediction.predictor import Predictor, predicting_spec
from macau_explorer.engine.prediction.ridge_predictor import RidgePredictor
from macau_explorer.engine.trust.validation.results import Validation
from macau_explorer.engine.trust.validation.tasks import FoldsTask, RidgeValidationTask, ValidationTask

FOLDS, HOLDOUT = 5, 0.2
NEW_LINES, NEW_DRUGS, ENTRIES = 1, 2, 3
# With fewer, a fold of drugs or of entries leaves nothing to score once its means are removed.
FEWEST_COMPOUNDS = 10
# Past this the papers' model is not validated, since the page would no longer start by itself.
_MOST_MACAU_SECONDS = 25


@dataclass(frozen=True, eq=False)
class Choice:
    """The validations of the models that were compared, the best first. With none, the papers' model predicts."""

    spec: FitSpec
    ranked: list[Validation]

    @property
    def is_ridge(self) -> bool:
        return bool(self.ranked) and isinstance(self.ranked[0].task, RidgeValidationTask)

    def predictor(self) -> Predictor:
        """Raises store.Pending."""
        return RidgePredictor.read(self.spec) if self.is_ridge else Predictor.read(self.spec.plain())


def described_by(spec: FitSpec, setting: int) -> FitSpec:
    """The cohort, with the features that are to hand. Of a new sample, only its pathways are known."""
    kind = PATHWAYS if setting == NEW_LINES else EVERYTHING
    return predicting_spec(spec).fit_spec(line_features=kind)


def candidates(spec: FitSpec, setting: int) -> list[FoldsTask]:
    spec = described_by(spec, setting)
    dataset = spec.data()
    if setting != NEW_LINES and dataset.drugs.compound.nunique() < FEWEST_COMPOUNDS:
        return []
    options = {"setting": setting, "folds": FOLDS, "holdout": HOLDOUT}
    macau = ValidationTask.model_validate(options | {"spec": spec.plain(), "controls": False})
    # A tissue has the same folds alone and among the others, so one validation serves them all.
    is_one_of_several = (
        len(dataset.tissues) > 1 and spec.tissue in dataset.tissues and not (spec.merge or spec.mutation)
    )
    scored = spec.fit_spec(model="joint") if is_one_of_several else spec
    ridge = RidgeValidationTask.model_validate(options | {"spec": scored.without_sampler()})
    return [ridge, macau] if macau.effort().seconds <= _MOST_MACAU_SECONDS else [ridge]


def choose(spec: FitSpec, setting: int) -> Choice:
    """Raises store.Pending."""
    described, tasks = described_by(spec, setting), candidates(spec, setting)
    if not all(map(store.has, tasks)):
        check_fittable(described)
    validations = map(Validation, tasks, store.require(*tasks))
    return Choice(described, sorted(validations, key=lambda each: -each.scores()[0].interaction_r))


def every_line_task(dataset: str) -> RidgeValidationTask:
    """It predicts each line of the data set from everything but the responses of that line's fold."""
    spec = FitSpec(dataset=dataset, tissue=PAN_CANCER, line_features=EVERYTHING)
    return RidgeValidationTask(spec=spec, setting=NEW_LINES)
