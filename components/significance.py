"""The permutation test on a page: its options, its job, and its marks."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import controls
from macau_explorer.components.elements import note, notice
from macau_explorer.components.jobs import job_box
from macau_explorer.components.views import FitView
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.trust.significance import UNCALIBRATED


def permutation_methods(view: FitView) -> str:
    if view.null == "published":
        return (
            f"Any p-values are from {view.permutations:,} refits with scores shuffled within each line, with "
            "Benjamini-Yekutieli correction within each target, as published; this test is not calibrated."
        )
    return view.model.test_methods.format(refits=f"{view.permutations:,}")


def permutation_controls(view: FitView, *, nulls: bool = True) -> list[Component | None]:
    """The published null is shown even where it is not offered, as it applies."""
    offered = (nulls and not view.model.fits_tissues_together) or view.null == "published"
    counts = {str(count): f"{count:,}" for count in (200, 1000, 5000, 10_000)}
    kinds = {"lines": "Calibrated", "published": "As published"}
    return [
        controls.select(view, "permutations", "Permutations", counts, width=120),
        controls.choice(view, "null", "Null", kinds) if offered else None,
    ]


def null_notice(view: FitView) -> Component | None:
    return notice(UNCALIBRATED, tone="caution") if view.null == "published" else None


def offer_test(view: FitView, reason: str, spec: FitSpec | None = None) -> Component:
    return html.Div(
        [note(reason), job_box([view.permutation_task(spec)], f"Run {view.permutations:,} permutations")]
    )
