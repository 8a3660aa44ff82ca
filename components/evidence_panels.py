"""The figures of one target with one feature: its lines, and its slopes by tissue, screen and compound."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from macau_explorer.components import claims, wording
from macau_explorer.components.entity_links import point_links
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.page import Panel
from macau_explorer.components.views import FitView
from macau_explorer.engine.data.dataset import MUTATIONS, tissue_label
from macau_explorer.engine.evidence.pairs import Pair
from macau_explorer.engine.evidence.study import SUBTYPES
from macau_explorer.engine.text import counted, sentences

_JITTER = 0.18
_MOST_ROWS_DRAWN = 40


def lines_panel(pair: Pair, view: FitView) -> Panel:
    dataset, kind, lines = pair.spec.data(), pair.spec.line_features, pair.association.lines
    label = claims.feature_label(kind, pair.feature)
    x_title = f"{label} [1 = yes]" if pair.is_binary else f"{label}, within subtype [SD]"
    y_title = f"Sensitivity to {claims.drugs_against(pair.targets)} [SD]"
    points = lines.assign(line=lines.index, name=dataset.line_labels, tissue=dataset.lines.tissue)
    counts = counted(len(lines), "line")
    if pair.is_binary:
        points["x"] += np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(points))
        counts += f", {int(lines['x'].sum()):,} of them with it"
    elif mutation := next(iter(pair.genotype[0]), None):
        carries = dataset.line_features[MUTATIONS][mutation].reindex(lines.index) == 1
        points["group"] = np.where(
            carries, f"With {claims.feature_label(MUTATIONS, mutation)}", "Other lines"
        )
    figure = scatter(
        [Plot("", points, link=point_links(view), caption=counts)],
        x_title=x_title,
        y_title=y_title,
        y_ends=HIGH_IS_SENSITIVE,
    )
    if pair.is_binary:
        figure["layout"]["xaxis"] |= {"tickvals": [0, 1], "ticktext": ["no", "yes"]}
        figure["layout"]["xaxis"]["title"]["text"] = figure["layout"]["xaxis"]["title"]["text"].removesuffix(
            " [1 = yes]"
        )
    return Panel(
        key="lines",
        title="One dot for each line",
        note=sentences(
            "Higher is more sensitive than the line's subtype and general sensitivity lead one to expect."
            if kind != SUBTYPES
            else "Higher is more sensitive than the line's general sensitivity leads one to expect.",
            claims.small_screen_caveat(dataset),
            "The other features are not held fixed in this plot."
            if pair.evidence.study.regression.direct
            else "",
        ),
        figure=figure,
        numbers=lambda: pd.DataFrame(
            {
                "Line": points["name"],
                "Tissue": points["tissue"].map(tissue_label),
                "Subtype": dataset.subtypes[lines.index],
                x_title: lines["x"],
                y_title: lines["y"],
            }
        ),
        span=7,
    )


def slopes_panel(
    part: str,
    slopes: pd.DataFrame,
    labels: Sequence[str],
    links: Sequence[str] | None,
    note: str,
    *,
    is_binary: bool = False,
    span: int = 4,
) -> Panel | None:
    """`part` is what a row is, such as "Tissue". Of many rows, the surest are drawn."""
    if slopes.empty:
        return None
    rows, unit = (
        slopes[["value", "low", "high"]].set_axis(labels),
        claims.effect_unit(is_binary=is_binary),
    )
    drawn = np.sort(np.argsort((rows["high"] - rows["low"]).to_numpy())[:_MOST_ROWS_DRAWN])
    cut = f"The {len(drawn)} surest of {len(rows):,} are drawn." if len(drawn) < len(rows) else ""
    return Panel(
        key=f"{part.lower()}s",
        title=f"By {part.lower()}",
        note=sentences(note, cut),
        figure=intervals(
            {"Slope": rows.iloc[drawn]},
            title=unit,
            ends=HIGH_IS_SENSITIVE,
            links=links and [links[row] for row in drawn],
        ),
        numbers=lambda: wording.estimates(rows, "Slope", unit, part),
        span=span,
    )
