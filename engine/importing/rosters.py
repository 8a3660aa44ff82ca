"""The drugs or lines that a file lists, with all that it calls them, and finding them in another file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from macau_explorer.engine.data import names
from macau_explorer.engine.importing import cells
from macau_explorer.engine.importing.report import Question, Report, Topic

_WHOLE_NUMBER = re.compile(r"^(\d+)[.,]0$")
# Between two digits, a separator may matter: compound 1-11 is not 11-1.
_IDLE_SEPARATOR = re.compile(r"(?<!\d)[-_ ]+(?=\w)|[-_ ]+(?=[^\W\d])")


@dataclass(frozen=True)
class Entry:
    """One drug or line. `labels` are its ids and names, in the order in which to trust them."""

    name: str
    labels: tuple[str, ...]


Roster = dict[str, Entry]


@dataclass(frozen=True)
class Side:
    """What differs between drugs and lines. Two drugs may share a row of targets; two lines share nothing."""

    noun: Literal["line", "drug"]
    topic: Topic
    id_roles: tuple[str, ...]
    spelling: Callable[[str], str]
    match: Callable[[Iterable[str], pd.DataFrame], names.Matches]
    exclusive: bool

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.id_roles, self.noun)


def _drug_spelling(name: str) -> str:
    return _IDLE_SEPARATOR.sub("", name.casefold())


DRUG = Side("drug", "Drugs", ("drug_id",), _drug_spelling, names.match_drugs, exclusive=False)
LINE = Side("line", "Lines", ("line_id", "cosmic_id"), str.casefold, names.match_lines, exclusive=True)


def enrol(rows: pd.DataFrame, side: Side) -> tuple[pd.Series, Roster]:
    """Each row's id ("" if it names nothing), and the roster. A name is the id where there is no other."""
    extras = ("synonyms",) if side is DRUG else ("other_id", "other_name")
    roles = [role for role in (*side.roles, *extras) if role in rows]
    distinct = rows[roles].drop_duplicates().to_dict("records")
    spellings: dict[str, str] = {}
    for name in sorted(_whole(record.get(side.noun, "")) for record in distinct):
        spellings.setdefault(side.spelling(name), name)
    ids, roster = [], Roster()
    for record in distinct:
        name = spellings[side.spelling(_whole(record.get(side.noun, "")))]
        own = {
            role: _listed(record.get(role, ""), r"(?<=\d);(?=[\w-]*\d)", drop_missing=bool(name))
            for role in side.id_roles
        }
        identity = next((found[0] for found in own.values() if found), name)
        ids.append(identity)
        others = [label for role in extras for label in _listed(record.get(role, ""), "; ?|, ")]
        if side is LINE:
            labels = [*own["cosmic_id"], *own["line_id"], name, *others]
        else:
            # Every study numbers its drugs from 1, so a name is safer than a number.
            labels = [name, identity, *others] if identity.isdecimal() else [identity, name, *others]
        if identity:
            roster[identity] = _joined(roster.get(identity, Entry(name or identity, ())), labels)
    groups = rows.groupby(roles, sort=False).ngroup().to_numpy()
    return pd.Series(np.array(ids, object)[groups], index=rows.index, dtype=str), roster


def enrol_axis(labels: pd.Index, notes: pd.DataFrame | None, side: Side) -> tuple[pd.Series, Roster]:
    """The ids and roster of one axis of a matrix. `notes` may give its rows both ids and names."""
    if notes is not None and any(role in notes for role in side.roles):
        return enrol(notes, side)
    return enrol(pd.DataFrame({side.noun: labels}), side)


def plain(labels: Iterable[str]) -> Roster:
    return {label: Entry(label, (label,)) for label in labels}


def as_table(roster: Roster) -> pd.DataFrame:
    """The roster as a table of names and synonyms by id, which is what matching and data sets use."""
    synonyms = [
        "; ".join(label for label in entry.labels if label not in (identity, entry.name))
        for identity, entry in roster.items()
    ]
    return pd.DataFrame(
        {"name": [entry.name for entry in roster.values()], "synonyms": synonyms},
        index=pd.Index(list(roster), dtype=str),
        dtype=str,
    )


def link(roster: Roster, known: pd.DataFrame, side: Side, choices: Mapping[str, str]) -> names.Matches:
    """Find each entry in `known` by the first of its labels that fits one row. A user's choice goes first."""
    chosen = {identity: choice for identity in roster if (choice := choice_for(identity, roster, choices))}
    labels = {i: (chosen[i], *entry.labels) if i in chosen else entry.labels for i, entry in roster.items()}
    matched: dict[str, str] = {}
    ambiguous: dict[str, tuple[str, ...]] = {}
    # Synonyms that far down are seldom the only way to a row, and each round costs a pass over `known`.
    for rank in range(8):
        tried = {i: own[rank] for i, own in labels.items() if i not in matched and rank < len(own)}
        found = side.match(tried.values(), known)
        for identity, label in tried.items():
            if label in found.matched:
                matched[identity] = found.matched[label]
            elif label in found.ambiguous:
                ambiguous.setdefault(identity, found.ambiguous[label])
    if side.exclusive:
        claims = {identity: row for identity, row in matched.items() if identity not in chosen}
        for identity in _rivals(claims, labels, known):
            ambiguous[identity] = (matched.pop(identity),)
    return names.Matches(
        matched,
        {identity: rows for identity, rows in ambiguous.items() if identity not in matched},
        [identity for identity in roster if identity not in matched and identity not in ambiguous],
    )


def choice_for(identity: str, roster: Roster, choices: Mapping[str, str]) -> str | None:
    return choices.get(identity, choices.get(roster[identity].name))


def enriched(roster: Roster, other: Roster, matched: Mapping[str, str]) -> Roster:
    """Give each entry the labels of its match in `other`. An entry that has only an id takes its name too."""
    result = dict(roster)
    for identity, row in matched.items():
        own, found = roster[identity], other[row]
        # A name that is the other file's id, such as a COSMIC number, says less than that file's name.
        unnamed = own.name == identity and found.name != row and names.key(identity) != names.key(found.name)
        # COSMIC ids go first: they tell apart lines whose names do not.
        numbers = [label for label in found.labels[:1] if label.isdecimal()]
        entry = Entry(found.name if unnamed else own.name, ())
        result[identity] = _joined(entry, [*numbers, *own.labels, *found.labels])
    return result


def report_links(
    report: Report, found: names.Matches, roster: Roster, known: pd.DataFrame, side: Side, where: str
) -> None:
    """Show the names that were matched to another spelling, and ask about the ambiguous."""
    shown = known["name"].to_dict()
    respelt = (
        f"{roster[identity].name} → {shown[row]}"
        for identity, row in found.matched.items()
        if roster[identity].name.casefold() not in (row.casefold(), shown[row].casefold())
        and not shown[row].isdecimal()
    )
    report.tally(side.topic, f"{side.noun}s respelt", f"Found in {where} under another spelling", respelt)
    asked = {question.name for question in report.questions if question.side == side.noun}
    tissues = known["tissue"].to_dict() if "tissue" in known else {}
    for identity, rows in found.ambiguous.items():
        candidates = {row: _described(row, shown[row], tissues.get(row, "")) for row in rows}
        if identity not in asked:
            report.questions.append(Question(side=side.noun, name=identity, candidates=candidates))


def names_of(identities: Iterable[str], roster: Roster) -> list[str]:
    return [i if roster[i].name == i else f"{roster[i].name} ({i})" for i in identities]


def _described(identity: str, name: str, tissue: str) -> str:
    """A name, with the id and the tissue that tell it from its namesakes."""
    details = [detail for detail in (identity if identity != name else "", tissue) if detail]
    return f"{name} ({', '.join(details)})" if details else name


def _rivals(
    claims: Mapping[str, str], labels: Mapping[str, tuple[str, ...]], known: pd.DataFrame
) -> list[str]:
    """The entries that lose a row which several of them matched. Only a sole exact match keeps it."""
    claimants = defaultdict(list)
    for identity, row in claims.items():
        claimants[row].append(identity)
    losers = []
    for row, rivals in claimants.items():
        if len(rivals) > 1:
            exact = [i for i in rivals if row in labels[i]]
            if not exact:
                exact = [i for i in rivals if known["name"][row] in labels[i]]
            losers += [identity for identity in rivals if exact != [identity]]
    return losers


def _joined(entry: Entry, labels: Iterable[str]) -> Entry:
    return replace(entry, labels=tuple(dict.fromkeys(filter(None, [*entry.labels, *labels]))))


def _listed(cell: str, separator: str, *, drop_missing: bool = True) -> list[str]:
    parts = [_whole(part.strip()) for part in re.split(separator, cell)]
    return [part for part in parts if part and not (drop_missing and cells.is_missing(part))]


def _whole(label: str) -> str:
    return _WHOLE_NUMBER.sub(r"\1", label)
