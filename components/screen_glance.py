"""A screen's four answers in a few words each, leading to the sections that bear them out."""

from dash import html
from dash.development.base_component import Component

from macau_explorer.components import claims
from macau_explorer.components.elements import card, note, signed
from macau_explorer.components.screen_resemblance import suggestions, summary
from macau_explorer.components.screen_view import ScreenView
from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.evidence.replication import Verdict, replication
from macau_explorer.engine.importing.adopting import ADOPTED
from macau_explorer.engine.jobs.store import Pending
from macau_explorer.engine.prediction.other_lines import with_measured
from macau_explorer.engine.reference.agreement import Match, by_drug
from macau_explorer.engine.reference.overlap import Overlap
from macau_explorer.engine.text import counted, few, sentences

# A headline, a sentence, and the key of the panel that it leads to, if there is one.
_Answer = tuple[str, str, str]


def at_a_glance(view: ScreenView, drug: str) -> Component:
    dataset, shared = view.data(), view.overlap()
    answers = [_assay(shared), _findings(shared), _resemblance(shared), _next(view, drug)]
    tiles = [
        html.A(
            [html.Strong(headline), html.Span(text)],
            href=f"#panel-{key}" if key else None,
            className="finding",
        )
        for headline, text, key in answers
    ]
    adopted = [text for text in library.DATASETS.describe(view.dataset).notes if text.endswith(ADOPTED)]
    size = f"{counted(len(dataset.drugs), 'drug')} on {counted(len(dataset.measured_lines), 'line')}"
    return card(f"{dataset.title}: {size}", html.Div(tiles, className="findings"), *map(note, adopted))


def _tally(count: int, total: int, noun: str, verb: str, rest: str = "") -> str:
    return sentences(f"{count:,} of {counted(total, noun)} {verb}{'s' if 1 in (count, total) else ''}", rest)


def _assay(shared: Overlap) -> _Answer:
    drugs, source = by_drug(shared), shared.reference.title
    if drugs.empty:
        return (
            "No known drug checks the assay",
            f"None can be compared with its own compound in {source}.",
            "measured",
        )
    odd = shared.dataset.drug_labels[drugs.index[drugs["match"] == Match.DISAGREES]].tolist()
    return (
        _tally((drugs["match"] == Match.AGREES).sum(), len(drugs), "known drug", "agree"),
        sentences(
            f"Their median r with {source} is {signed(drugs['r'].median())}.",
            f"Check {few(odd, 3)}." if odd else "",
        ),
        "agreement",
    )


def _findings(shared: Overlap) -> _Answer:
    try:
        found = replication(shared)
    except Pending:
        return "Known findings", "They are not computed yet.", ""
    except UserError as error:
        return "Known findings", str(error), ""
    tested, held = found[found["verdict"] != Verdict.UNTESTED], found[found["verdict"] == Verdict.HOLDS]
    if tested.empty:
        return "No known finding can be tested", "That would take other targets or other lines.", ""
    best = [
        f"{claims.claim(row.kind, row.feature, row.targets, row.effect)}." for row in held[:1].itertuples()
    ]
    return (
        _tally(len(held), len(tested), "known finding", "hold"),
        best[0] if best else "None stands out from chance in these lines.",
        "holding",
    )


def _resemblance(shared: Overlap) -> _Answer:
    if (table := summary(shared)).empty:
        return "No targets to compare with", "The compounds that each drug resembles are below.", "compounds"
    labels = shared.dataset.drug_labels
    new = [f"{labels[drug]} is like {target} drugs" for drug, target in suggestions(shared).items()]
    sure = int((table["Best q"] < FOUND_BELOW).sum())
    otherwise = (
        "No target is suggested for a drug without one." if sure else "More lines would make it clearer."
    )
    return (
        _tally(sure, len(table), "drug", "resemble", "a target"),
        f"{few(new, 2)}." if new else otherwise,
        "resembles" if len(table) > 1 else "targets",
    )


def _next(view: ScreenView, drug: str) -> _Answer:
    lines = with_measured(view.overlap(), drug)
    untested = lines[lines["measured"].isna() & ((lines["tissue"] == view.lines) | (not view.lines))]
    names = untested.dropna(subset="predicted").nsmallest(3, "predicted")["name"]
    return (
        f"Lines to test {view.data().drug_labels[drug]} on next",
        f"The most sensitive should be {', '.join(names)}."
        if len(names)
        else "It was tested on all of them.",
        "predicted",
    )
