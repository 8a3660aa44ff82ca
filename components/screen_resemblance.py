"""What each compound of a screen resembles, and adopting a target."""

import functools

import pandas as pd
from dash import html
from dash.development.base_component import Component

from macau_explorer.components.elements import actions, button, card, note, probability, signed
from macau_explorer.components.entity_links import linker
from macau_explorer.components.figures.scatter import Plot, scatter
from macau_explorer.components.graph import HIGH_IS_SENSITIVE
from macau_explorer.components.links import link
from macau_explorer.components.page import Block, Panel
from macau_explorer.components.screen_view import PATH, ScreenView
from macau_explorer.engine import library
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.importing.adopting import takes_targets
from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.reference.resemblance import alongside, to_compounds, to_targets
from macau_explorer.engine.text import few, sentences

_LISTED, _TOP = 12, 5
_OWN, _WEAKLY_OWN = "Its own target", "Its own, weakly"
_NEW, _OTHER, _NONE = "Suggests a target", "Another target", "Could be chance"


@functools.lru_cache(maxsize=4)
def summary(shared: Overlap) -> pd.DataFrame:
    """By drug id, the surest first. Empty if the reference has no target with a profile."""
    targets, compounds = to_targets(shared), to_compounds(shared)
    if targets.similarity.empty:
        return pd.DataFrame()
    own, rows = hits(shared.dataset), {}
    for drug, similarities in targets.similarity.iterrows():
        top = similarities.nlargest(_TOP).index
        is_sure = targets.q.loc[drug, top] < FOUND_BELOW
        annotated = shared.targets.loc[drug]
        named = list(own.columns[own.loc[drug].to_numpy(bool)]) or list(annotated.index[annotated])
        rows[drug] = {
            "Drug": shared.dataset.drug_labels[drug],
            "Annotated targets": few(named, 3) or "None",
            "Top five": ", ".join(top),
            "Best q": targets.q.loc[drug, top].min(),
            "Verdict": _verdict(is_sure, annotated[top], has_target=bool(named)),
            "Closest compound": compounds.r.loc[drug].idxmax(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").sort_values("Best q", kind="stable")


def _verdict(is_sure: pd.Series, is_own: pd.Series, *, has_target: bool) -> str:
    """Common targets fill the top five when nothing stands out, so being among them confirms little."""
    if is_own.any():
        return _OWN if (is_sure & is_own).any() else _WEAKLY_OWN
    if is_sure.any():
        return _OTHER if has_target else _NEW
    return _NONE


def suggestions(shared: Overlap) -> dict[str, str]:
    """By the id of each drug without a target that clearly resembles one, the best of those."""
    table, found = summary(shared), to_targets(shared)
    drugs = table.index[table["Verdict"] == _NEW] if len(table) else []
    return {
        drug: found.similarity.loc[drug].where(found.q.loc[drug] < FOUND_BELOW).idxmax() for drug in drugs
    }


def overview(view: ScreenView) -> Panel | None:
    if len(table := summary(view.overlap())) < 2:
        return None
    ids = dict(zip(table["Drug"], table.index, strict=True))
    return Panel(
        key="resembles",
        title="What does each compound resemble?",
        note="Judged by which lines it kills, and not by its name or annotation. Click a drug for its ranking, and for "
        "the lines to test it on next.",
        table=table.reset_index(drop=True),
        probabilities=["Best q"],
        links={"Drug": lambda row: view.to_drug(ids[row["Drug"]])},
        prose={"Annotated targets": 26, "Top five": 44},
        tones={"Verdict": {_OWN: "good", _NEW: "info", _OTHER: "caution"}},
        reveals="panel-like",
    )


def of_drug(view: ScreenView, drug: str) -> list[Block]:
    shared = view.overlap()
    if shared.profiles.targets.empty:
        text = f"No target of {shared.reference.title} has two compounds."
        return [card("No targets to compare with", note(text)), _compounds(view, drug)]
    ranked = to_targets(shared).ranked(drug)
    like = view.like or suggestions(shared).get(drug) or ranked.index[0]
    plots = [_targets(view, drug, ranked), _plot(view, drug, like, ranked.loc[like])]
    return [*plots, _compounds(view, drug)]


def _targets(view: ScreenView, drug: str, ranked: pd.DataFrame) -> Panel:
    shared = view.overlap()
    is_own = shared.targets.loc[drug, ranked.index]
    table = pd.DataFrame(
        {
            "Rank": range(1, len(ranked) + 1),
            "Like target": ranked.index,
            "q": ranked["q"].array,
            "r": ranked["r"].array,
            "Similarity": ranked["similarity"].array,
            "Annotated": is_own.map({True: "Yes", False: ""}).array,
        }
    )
    return Panel(
        key="targets",
        title=f"Targets that {shared.dataset.drug_labels[drug]} resembles",
        note=f"The first {min(_LISTED, len(ranked))} of {len(ranked)}{', and its own' if is_own.any() else ''}. "
        "Similarity ranks them, and favours "
        "common targets where r is weak. Believe those with a small q. A target whose own drugs disagree "
        "has none. Click one to see the lines.",
        table=table[(table["Rank"] <= _LISTED) | is_own.array].drop(
            columns=[] if is_own.any() else "Annotated"
        ),
        numbers=lambda: table,
        probabilities=["q"],
        links={"Like target": lambda row: link(PATH, view, drug=drug, like=row["Like target"])},
        about=view.about_drug(drug),
        reveals="panel-like",
        span=6,
    )


def _plot(view: ScreenView, drug: str, target: str, figures: pd.Series) -> Panel:
    shared = view.overlap()
    name, points = (
        shared.dataset.drug_labels[drug],
        alongside(shared, drug, shared.profiles.targets.loc[target]),
    )
    points = points.assign(name=shared.reference.line_labels[points.index])
    x_title, y_title = (
        f"Sensitivity to {target} drugs in {shared.reference.title} [SD]",
        f"Sensitivity to {name} [SD]",
    )
    q = "no q" if pd.isna(figures["q"]) else f"q {probability(figures['q'])}"
    caption = f"{len(points)} lines · r {signed(figures['r'])} · {q}"
    return Panel(
        key="like",
        title=f"{name} and {target} drugs",
        figure=scatter(
            [Plot("Without general sensitivity", points, caption=caption)],
            x_title=x_title,
            y_title=y_title,
            x_ends=HIGH_IS_SENSITIVE,
            y_ends=HIGH_IS_SENSITIVE,
        ),
        numbers=lambda: points.rename(columns={"name": "Line", "x": x_title, "y": y_title})[
            ["Line", x_title, y_title]
        ],
        about=view.about_drug(drug) | {"Target": target},
        footer=_adopting(view, drug, target, figures["q"]),
        span=6,
    )


def _adopting(view: ScreenView, drug: str, target: str, q: float) -> list[Component]:
    dataset = view.data()
    about = html.A(f"About {target}", href=linker(view.in_reference(), "target")(target), className="button")
    own = dataset.targets.loc[drug]
    is_public = library.DATASETS.is_built_in(view.dataset) and not dataset.simulated
    if is_public or target_key(target) in map(target_key, own.index[own != 0]) or not takes_targets(dataset):
        return [actions(about)]
    adopt = button(
        f"Adopt {target} as its target",
        "adoptTarget",
        primary=bool(q < FOUND_BELOW),
        dataset=view.dataset,
        drug=drug,
        target=target,
    )
    if pd.isna(q):
        caution = (
            f"{target} drugs do not agree with each other, so being like them says little about a target."
        )
    elif q < FOUND_BELOW:
        caution = "Resemblance points to a pathway more surely than to one protein in it."
    else:
        caution = "This much resemblance could be chance."
    text = sentences(
        caution,
        f"Adopting stores a new version of {dataset.title}, and leaves this one as it is.",
    )
    return [actions(adopt, about), note(text)]


def _compounds(view: ScreenView, drug: str) -> Panel:
    shared = view.overlap()
    ranked, to_page = to_compounds(shared).ranked(drug), linker(view.in_reference(), "drug")
    first_drugs, targets = _about_compounds(shared)
    table = pd.DataFrame(
        {
            "Like compound": ranked.index,
            "q": ranked["q"].array,
            "r": ranked["r"].array,
            "Its targets": targets[ranked.index].array,
        }
    )
    own = shared.compounds.get(drug)
    place = (
        f"Its own compound, {own}, is number {ranked.index.get_loc(own) + 1}." if own in ranked.index else ""
    )
    return Panel(
        key="compounds",
        title=f"Compounds that {shared.dataset.drug_labels[drug]} resembles",
        note=sentences(
            f"The first {min(_LISTED, len(table))} of {len(table):,} in {shared.reference.title}.", place
        ),
        table=table.head(_LISTED),
        numbers=lambda: table,
        probabilities=["q"],
        links={"Like compound": lambda row: to_page(first_drugs[row["Like compound"]])},
        about=view.about_drug(drug),
    )


@functools.lru_cache(maxsize=4)
def _about_compounds(shared: Overlap) -> tuple[pd.Series, pd.Series]:
    """By compound of the reference: the id of its first drug, and its targets in words."""
    compounds = shared.reference.drugs["compound"]
    table = hits(shared.reference).groupby(compounds).any()
    targets = [few(table.columns[row].tolist(), 5) for row in table.to_numpy()]
    return compounds.index.to_series().groupby(compounds).first(), pd.Series(targets, table.index)
