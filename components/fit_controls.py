"""The controls of a FitSpec, which most pages share."""

import functools
from collections.abc import Sequence

import pandas as pd
from dash.development.base_component import Component

from macau_explorer.components import controls
from macau_explorer.components.views import FitView
from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import MUTATIONS, PAN_CANCER, PATHWAYS, TARGETS, Dataset, tissue_label
from macau_explorer.engine.fitting.cohort import FEWEST_CARRIERS, select_lines
from macau_explorer.engine.fitting.models import MODELS, PER_TISSUE
from macau_explorer.engine.fitting.spec import EVERYTHING, FitSpec

_STRATA = {"tissue": "Tissue", "subtype": "Subtype"}
_NAMED_AFTER = {
    "line_features": ("pathway", "effect", "known", "sensitive", "resistant"),
    "drug_features": ("target", "targets", "first", "second"),
}


def dataset_control(view: FitView, *, keeping: Sequence[str] = ()) -> Component:
    """Names differ between data sets, so a change keeps only the tissue and the options in `keeping`."""
    keeps = view.model_dump(mode="json", include={"tissue", *keeping})
    return controls.select(
        view, "dataset", "Data set", dataset_options(), resets=["*"], keeps=keeps, width=170
    )


def dataset_options() -> dict[str, str]:
    return {item.name: item.title for item in library.datasets()}


def tissue_control(view: FitSpec, *, resets: tuple[str, ...] = ()) -> Component:
    everything = view.fit_spec(tissue=PAN_CANCER, mutation="").cohort_label()
    options = tissue_options(view.data()) | {PAN_CANCER: everything}
    return controls.select(view, "tissue", "Tissue", options, resets=("merge", *resets), width=210)


def whole_tissue_control(view: FitSpec, *, resets: tuple[str, ...] = ()) -> Component:
    """For a page that needs no fit."""
    options = {PAN_CANCER: "All tissues"} | tissue_options(view.data())
    options.setdefault(view.tissue, tissue_label(view.tissue))
    return controls.select(view, "tissue", "Tissue", options, resets=resets, width=190)


def model_control(view: FitSpec) -> Component | None:
    if len(view.data().tissues) < 2 and view.model == PER_TISSUE:
        return None
    labels = {name: model.label for name, model in MODELS.items()}
    return controls.choice(view, "model", "Model", labels, resets=["null"])


def cohort_controls(view: FitSpec, *, merging: bool) -> list[Component | None]:
    dataset = view.data()
    others = {tissue: label for tissue, label in tissue_options(dataset).items() if tissue != view.tissue}
    merge = controls.multi_select(view, "merge", "Merge with", others, placeholder="No other tissue")
    narrow = controls.select(
        view, "mutation", "Narrow by mutation", mutation_options(view), placeholder="All lines", width=240
    )
    carriers = controls.choice(view, "wild_type", "Keep lines", {False: "With it", True: "Without it"})
    return [
        merge if merging and view.tissue != PAN_CANCER else None,
        narrow if MUTATIONS in dataset.line_features else None,
        carriers if view.mutation else None,
    ]


def advanced_controls(
    view: FitView,
    *extra: Component | None,
    cohort: bool = True,
    strata: bool = True,
    features: bool = True,
    sampler: bool = True,
    everything: bool = False,
) -> Component:
    """The folded row: cohort, strata, features and sampler, after any of the page's own.

    A mutation or features that a link brings are shown even where they are not offered, as they apply. With
    `everything`, lines can be described by all their features at once.
    """
    dataset, row = view.data(), list(extra)
    if not view.model.fits_tissues_together and (cohort or view.mutation):
        row += cohort_controls(view, merging=cohort)
    if strata:
        row.append(controls.choice(view, "within", "Compare lines within", _STRATA))
    for name, label, kinds in (
        (
            "line_features",
            "Describe lines by",
            [*dataset.line_features, *([EVERYTHING] if everything else [])],
        ),
        ("drug_features", "Describe drugs by", dataset.drug_features),
    ):
        if len(kinds) > 1 and (features or _is_set(view, name)):
            options = {kind: kind.capitalize() for kind in kinds}
            row.append(controls.select(view, name, label, options, resets=_NAMED_AFTER[name], width=150))
    if sampler:
        row.append(controls.select(view, "chains", "Chains", ["16", "32", "64", "128", "256"], width=90))
        row.append(controls.select(view, "sweeps", "Sweeps", ["500", "1000", "2000", "5000"], width=100))
        row.append(controls.number(view, "seed", "Seed", width=90))
    chosen = {
        name for control in row if control is not None and _is_set(view, name := controls.option_of(control))
    }
    # The recommended view has it, and should not open with this row unfolded.
    label = "More options (within subtypes)" if "within" in chosen else "More options"
    return controls.more(label, row, in_use=bool(chosen - {"within"}))


def _is_set(view: FitView, name: str) -> bool:
    return bool(getattr(view, name) != type(view).model_fields[name].default)


@functools.lru_cache(maxsize=8)
def tissue_options(dataset: Dataset) -> dict[str, str]:
    sizes = dataset.lines.tissue[select_lines(FitSpec(dataset=dataset.name))].value_counts()
    return {tissue: f"{tissue_label(tissue)} ({sizes[tissue]})" for tissue in dataset.tissues}


def target_options(view: FitSpec) -> list[str]:
    return sorted(view.data().supported_features(view.drug_features), key=str.casefold)


def mutation_options(view: FitSpec) -> dict[str, str]:
    """Those with a few carriers in the view's tissues, the commonest first."""
    dataset = view.data()
    if MUTATIONS not in dataset.line_features:
        return {}
    mutations = dataset.line_features[MUTATIONS]
    lines = select_lines(view.fit_spec(mutation="", line_features=PATHWAYS, drug_features=TARGETS))
    carriers = pd.Series(
        (mutations.to_numpy()[mutations.index.isin(lines)] == 1).sum(axis=0), mutations.columns
    )
    common = carriers[carriers >= FEWEST_CARRIERS].sort_values(ascending=False, kind="stable")
    return {str(name): f"{name} · {count} lines" for name, count in common.items()}
