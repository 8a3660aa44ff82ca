"""A pathway against a mutation: the lines with and without it, the slopes, and what each adds to a prediction."""

import pandas as pd

from macau_explorer.components import claims, wording
from macau_explorer.components.elements import estimate
from macau_explorer.components.entity_links import point_links
from macau_explorer.components.figures.intervals import intervals
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.line_tables import line_facts
from macau_explorer.components.page import Panel
from macau_explorer.components.subject.view import SubjectView
from macau_explorer.components.views import About
from macau_explorer.engine.biomarkers.question import Question
from macau_explorer.engine.data.alterations import is_mutation
from macau_explorer.engine.text import counted, sentences


def asked_about(question: Question) -> About:
    return {"Pathway": question.pathway, "Mutation": question.mutation}


def lines_panel(view: SubjectView, question: Question, named: list[str]) -> Panel:
    """The lines in `named` are ringed."""
    dataset, found = view.data(), question.contrast
    lines, mutation = found.lines.dropna(), claims.short_label(question.mutation)
    points = pd.DataFrame(
        {
            "x": lines["pathway"],
            "y": lines["score"],
            "line": lines.index,
            "name": dataset.line_labels[lines.index],
        }
    )
    groups = {"pathway": ("", points)}
    if question.mutation:
        titles = (
            (f"{mutation} mutant", f"{mutation} wild type")
            if is_mutation(question.mutation)
            else (f"With {mutation}", "Without it")
        )
        groups = {
            "in_carriers": (titles[0], points[lines["mutation"] == 1]),
            "in_others": (titles[1], points[lines["mutation"] == 0]),
        }
    plots = [
        Plot(title, part, named, point_links(view), _caption(len(part), found.slopes, row))
        for row, (title, part) in groups.items()
    ]
    x_title, y_title = (
        f"{question.pathway}, within subtype [SD]",
        f"Sensitivity to {claims.subject_label(question.subject)} [SD]",
    )
    headers = {"pathway": x_title, "score": y_title, "mutation": f"{question.mutation} [1 = yes]"}
    return Panel(
        key="lines",
        title=f"{question.pathway} with and without {claims.feature_label('mutations', question.mutation)}"
        if question.mutation
        else "One dot for each line",
        note=sentences(
            (
                "Sensitivity is beyond what a line's subtype and general sensitivity lead one to expect. The "
                "lines of the order sheet are ringed."
            ),
            claims.small_screen_caveat(dataset),
        ),
        figure=scatter(
            plots, x_title=x_title, y_title=y_title, y_ends=HIGH_IS_SENSITIVE, share_y=True, share_x=True
        ),
        numbers=lambda: line_facts(dataset, lines.index).join(lines.rename(columns=headers)),
        about=asked_about(question),
    )


def _caption(count: int, slopes: pd.DataFrame, row: str) -> str:
    return counted(count, "line") + (f" · slope {estimate(slopes.loc[row])}" if row in slopes.index else "")


def held_fixed_panel(question: Question) -> Panel | None:
    pathway, mutation = question.pathway, claims.short_label(question.mutation)
    labels = {
        "pathway": f"{pathway} pathway alone", "pathway_held": f"with {mutation} fixed",
        "mutation": (
f"{claims.short_label(question.mutation, spelt_out=True)} alone"
), "mutation_held": f"with {pathway} pathway fixed",
    }  # fmt: skip
    slopes = question.contrast.slopes.reindex(list(labels)).rename(index=labels)
    if slopes.isna().any(axis=None):
        return None
    return Panel(
        key="held-fixed",
        title="Each with the other held fixed",
        note=(
            "An effect that shrinks to zero was the other one's. A pathway's is for one SD of it, and a "
            "mutation's for carrying it."
        ),
        figure=intervals({"Effect": slopes}, title="SD of response", ends=HIGH_IS_SENSITIVE),
        numbers=lambda: wording.estimates(slopes, "Effect", "SD of response", "Feature"),
        about=asked_about(question),
        span=6,
    )


def held_out_panel(question: Question) -> Panel | None:
    if "pathway_held" not in question.contrast.slopes.index:
        return None
    pathway, mutation = f"{question.pathway} pathway", claims.short_label(question.mutation, spelt_out=True)
    labels = {
        "pathway": f"{pathway} alone", "mutation": f"{mutation} alone", "both": "Both",
        "pathway_adds": f"{pathway} adds", "mutation_adds": f"{mutation} adds",
    }  # fmt: skip
    shares, unit = 100 * question.contrast.explained.rename(index=labels), "% of variance"
    return Panel(
        key="held-out",
        title="What each adds to a prediction",
        note=(
            "Each line is predicted from the others, within its subtype. The two features were picked on "
            "all the lines, which "
            "flatters them a little."
        ),
        figure=intervals({"Predicted": shares}, title=unit, ends=("no help", "predicts")),
        numbers=lambda: wording.estimates(shares, "Predicted", unit, "From"),
        about=asked_about(question),
        span=6,
    )
