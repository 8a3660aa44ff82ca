"""The mean of any value of the lines, in each tissue and in each subtype."""

from dataclasses import replace

import pandas as pd

from macau_explorer.components import wording
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.graph import Ends
from macau_explorer.components.links import link
from macau_explorer.components.page import Panel
from macau_explorer.components.views import WholeTissueView
from macau_explorer.engine.biomarkers.measured import group_means
from macau_explorer.engine.data.dataset import subtype_label, tissue_label

_ROWS_DRAWN = 30


def tissues_panel(
    view: WholeTissueView, path: str, values: pd.Series, name: str, unit: str, ends: Ends | None
) -> Panel | None:
    """`values` are by line id. A click opens the tissue on the page at `path`."""
    means = group_means(values, view.data().lines.tissue)
    means = means.assign(
        label=means.index.map(tissue_label), link=[link(path, view, tissue=tissue) for tissue in means.index]
    )
    panel = _panel("Tissue", means, name, unit, ends)
    return panel and replace(panel, about={"Cohort": "All tissues"})


def subtypes_panel(
    view: WholeTissueView, values: pd.Series, name: str, unit: str, ends: Ends | None
) -> Panel | None:
    """Only of the tissues that have several subtypes. A click lists a subtype's lines."""
    dataset = view.data()
    tissues, subtypes = dataset.lines.tissue[values.index], dataset.subtypes[values.index]
    is_divided = (subtypes != "") & (subtypes.groupby(tissues).transform("nunique") > 1)
    strata = dataset.strata[values.index][is_divided]
    means = group_means(values[is_divided], strata)
    examples = strata.index.to_series().groupby(strata).first()[means.index]
    shared = view.shared()
    links = [link("lines", shared, tissue=tissues[line], subtype=subtypes[line]) for line in examples]
    labels = subtypes[examples].map(subtype_label)
    # Two tissues can have a subtype of one name.
    labels = labels.mask(labels.duplicated(keep=False), labels + ", " + tissues[examples].map(tissue_label))
    return _panel("Subtype", means.assign(label=labels.to_numpy(), link=links), name, unit, ends)


def _panel(part: str, means: pd.DataFrame, name: str, unit: str, ends: Ends | None) -> Panel | None:
    if len(means) < 2:
        return None
    largest = means.loc[means.index.isin(means["lines"].nlargest(_ROWS_DRAWN).index)]
    rows = largest.set_axis(
        [f"{label} ({count})" for label, count in zip(largest["label"], largest["lines"], strict=True)]
    )
    cut = f" The {len(rows)} largest of {len(means):,} are drawn." if len(rows) < len(means) else ""
    whole = means.set_index(["label", "lines"])[["value", "low", "high"]]
    return Panel(
        key=f"{part.lower()}s",
        title=f"{name} by {part.lower()}",
        note=f"Means over lines, with 95% intervals. Click one to open it.{cut}",
        figure=intervals({name: rows}, title=unit, ends=ends, links=rows["link"].tolist()),
        numbers=lambda: wording.estimates(whole, "Mean", unit.replace(" [", ", ").rstrip("]"), part, "Lines"),
        span=6 if part == "Tissue" else 12,
    )
