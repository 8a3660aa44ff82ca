"""Which model made a page's predictions, and how well it did on held-out measurements."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import notice, signed
from macau_explorer.components.links import link
from macau_explorer.engine.fitting import everything
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.prediction.choice import FEWEST_COMPOUNDS, Choice
from macau_explorer.engine.text import sentences
from macau_explorer.engine.trust.validation.results import Validation
from macau_explorer.engine.trust.validation.tasks import RidgeValidationTask

PAPERS_MODEL = "the papers' model"
RIDGE_METHODS = (
    "The kernel ridge is a Gaussian process on a sum of kernels between lines, and another between drugs, whose "
    "weights maximise the marginal likelihood of the training responses. Unmeasured responses are filled in from a "
    "low-rank model, and intervals are scaled to the errors of left-out training data."
)
_HELD_OUT = {1: "lines", 2: "drugs", 3: "measurements"}
# Below this a ranking is little better than a guess.
_WEAK_R = 0.1


def ridge_label(spec: FitSpec) -> str:
    *first, last = everything.known_of_lines(spec)
    known = f"{', '.join(first)} and {last}" if first else last
    return f"a kernel ridge on {known}{', which learnt from the whole atlas' if everything.lender_of(spec) else ''}"


def choice_notice(choice: Choice) -> Component:
    if not choice.ranked:
        return notice(
            html.Strong(f"Predicted by {PAPERS_MODEL}, unchecked. "),
            f"It takes {FEWEST_COMPOUNDS} compounds to compare models on held-out drugs or measurements. ",
            html.A("Pool this screen with others", href=link("data")),
            tone="caution",
        )
    best, *others = choice.ranked
    task, coverage = best.task, best.coverage()
    is_weak = _r(best) < _WEAK_R
    folds = task.model_dump(include={"setting", "folds", "holdout"}, exclude_defaults=True)
    return notice(
        html.Strong(f"Predicted by {ridge_label(choice.spec) if choice.is_ridge else PAPERS_MODEL}. "),
        sentences(
            f"On held-out {_HELD_OUT[task.setting]} of {choice.spec.cohort_label()}, it tells which line suits which "
            f"drug with r = {signed(_r(best))}"
            + "".join(f", against {signed(_r(other))} for {_name(other)}" for other in others)
            + ".",
            f"Its 95% intervals held {coverage:.0%} of them." if coverage is not None else "",
            "That is weak, so measure before you rely on this order." if is_weak else "",
        ),
        " ",
        html.A("See the validation", href=link("validation", task.spec, **folds)),
        tone="caution" if is_weak else "info",
    )


def _r(validation: Validation) -> float:
    return validation.scores()[0].interaction_r


def _name(validation: Validation) -> str:
    return "a kernel ridge" if isinstance(validation.task, RidgeValidationTask) else PAPERS_MODEL
