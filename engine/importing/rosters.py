"""The drugs or lines that a file lists, with all that it calls them, and finding them in another file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from macau_explorer.engine.data import names
from macau_explorer.engine.importing import cells, limits
from macau_explorer.engine.importing.report import Matching, Question, Report, Topic

_WHOLE_NUMBER = re.compile(r"^(\d+)[.,]0$")
# Between two digits, a separator may matter: compound 1-11 is not 11-1.
_IDLE_SEPARATOR = re.compile(r"(?<!\d)[-_ ]+(?=\w)|[-_ ]+(?=[^\W\d])")
# COSMIC's, DepMap's and Sanger's ids, which no lab's own numbering hits by chance.
_REGISTERED = re.compile(r"\d{6,7}|ACH-\d{6}|SIDM\d{5}", re.IGNORECASE)
_NAME_AND_ID = re.compile(r"(.+)_(\d+)")
_MOST_OFFERED = 3000


@dataclass(frozen=True)
class Entry:
    """One drug or line. `labels` are its ids and names, in the order in which to trust them.

    `ids` are those of the labels that count only where the name does not contradict them.
    """

    name: str
    labels: tuple[str, ...]
    ids: frozenset[str] = frozenset()


Roster = dict[str, Entry]


@dataclass(frozen=True)
class Side:
    """What differs between drugs and lines. Two drugs may share a row of targets; two lines share nothing."""

    noun: Literal["line", "drug"]
    topic: Topic
    id_roles: tuple[str, ...]
    spelling: Callable[[str], str]
    match: Callable[[Iterable[str], pd.DataFrame], names.Matches]
    loosest: Callable[[str], str]
    exclusive: bool

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.id_roles, self.noun)


def _drug_spelling(name: str) -> str:
    return _IDLE_SEPARATOR.sub("", name.casefold())


DRUG = Side(
    "drug", "Drugs", ("drug_id",), _drug_spelling, names.match_drugs, names.compound_key, exclusive=False
)
LINE = Side(
    "line", "Lines", ("line_id", "cosmic_id"), str.casefold, names.match_lines, names.line_key, exclusive=True
)


def enrol(rows: pd.DataFrame, side: Side, *, public: bool = False) -> tuple[pd.Series, Roster]:
    """Each row's id ("" if it names nothing), and the roster. A name is the id where there is no other.

    In a `public` file a line's registered id is beyond doubt, however its name has changed over the years.
    """
    extras = ("synonyms",) if side is DRUG else ("other_id", "other_name")
    roles = [role for role in (*side.roles, *extras) if role in rows]
    distinct = rows[roles].drop_duplicates().to_dict("records")
    if roles == ["drug"]:
        distinct = _with_ids_apart(distinct)
    spelt = _one_spelling_each([_whole(record.get(side.noun, "")) for record in distinct], side)
    own_ids = [
        {
            role: _listed(record.get(role, ""), r"(?<=\d);(?=[\w-]*\d)", drop_missing=bool(name))
            for role in side.id_roles
        }
        for record, name in zip(distinct, spelt, strict=True)
    ]
    ids = [
        next((found[0] for found in own.values() if found), name)
        for own, name in zip(own_ids, spelt, strict=True)
    ]
    if not public:
        ids = _told_apart(ids, spelt, side)
    roster = Roster()
    for record, name, own, identity in zip(distinct, spelt, own_ids, ids, strict=True):
        others = [label for role in extras for label in _listed(record.get(role, ""), "; ?|, ")]
        if side is LINE:
            numbers = [*own["cosmic_id"], *own["line_id"]]
            labels = [*numbers, name, *others]
        else:
            numbers = own["drug_id"][:1]
            # Every study numbers its drugs from 1, so a name is safer than a number.
            labels = [name, *numbers, *others] if identity.isdecimal() else [*numbers, name, *others]
        if identity:
            limits.check_name(max(identity, name, key=len), f"A {side.noun}")
            doubted = {n for n in numbers if not (public and side is LINE and _REGISTERED.fullmatch(n))}
            roster[identity] = _joined(roster.get(identity, Entry(name or identity, ())), labels, doubted)
    groups = rows.groupby(roles, sort=False).ngroup().to_numpy()
    return pd.Series(np.array(ids, object)[groups], index=rows.index, dtype=str), roster


def _with_ids_apart(records: list[dict[str, str]]) -> list[dict[str, str]]:
    """Portals write Erlotinib_1168. LAB_1 and LAB_2 are names, though."""
    found = [match for record in records if (match := _NAME_AND_ID.fullmatch(record["drug"]))]
    stems, numbers = ({match[group] for match in found} for group in (1, 2))
    if len(records) == len(numbers) > 1 and 2 * len(stems) > len(records):
        return [{"drug": match[1], "drug_id": match[2], "synonyms": match[0]} for match in found]
    return records


def _one_spelling_each(given: list[str], side: Side) -> list[str]:
    """A salt goes by the name of its base, if the file has that too."""
    spellings: dict[str, str] = {}
    for name in sorted(given):
        spellings.setdefault(side.spelling(name), name)
    bases = map(names.base_name, given) if side is DRUG else given
    return [
        spellings.get(side.spelling(base)) or spellings[side.spelling(name)]
        for name, base in zip(given, bases, strict=True)
    ]


def _told_apart(ids: list[str], given: list[str], side: Side) -> list[str]:
    """Rows that share an id, and have different names, go by their names."""
    named = defaultdict(set)
    for identity, name in zip(ids, given, strict=True):
        if not cells.is_missing(name):
            named[identity].add(side.loosest(name))
    return [
        name if name and len(named[identity]) > 1 else identity
        for identity, name in zip(ids, given, strict=True)
    ]


def by_id(notes: pd.DataFrame, role: str, ids: pd.Series) -> pd.Series | None:
    """The distinct texts that a column has for each id."""
    if role not in notes:
        return None
    pairs = pd.DataFrame({"id": ids.array, role: notes[role].array}).drop_duplicates()
    return pairs[pairs["id"] != ""].set_index("id")[role]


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
    """Find each entry in `known` by the first of its labels that fits one row. A user's choice goes first.

    An id whose row has another name is no match, but a candidate to ask about.
    """
    chosen = {identity: choice for identity in roster if (choice := choice_for(identity, roster, choices))}
    labels = {i: (chosen[i], *entry.labels) if i in chosen else entry.labels for i, entry in roster.items()}
    matched: dict[str, str] = {}
    ambiguous: dict[str, tuple[str, ...]] = {}
    doubted: dict[str, tuple[str, str]] = {}
    called = _names_by_row(known, side) if any(entry.ids for entry in roster.values()) else {}
    # Synonyms that far down are seldom the only way to a row, and each round costs a pass over `known`.
    for rank in range(8):
        tried = {i: own[rank] for i, own in labels.items() if i not in matched and rank < len(own)}
        found = side.match(tried.values(), known)
        for identity, label in tried.items():
            if row := found.matched.get(label):
                if label != chosen.get(identity) and _contradicts(
                    roster[identity], label, called.get(row), side
                ):
                    doubted.setdefault(identity, (label, row))
                else:
                    matched[identity] = row
            elif label in found.ambiguous:
                ambiguous.setdefault(identity, found.ambiguous[label])
    for identity, (label, row) in doubted.items():
        if identity not in matched:
            ambiguous[identity] = tuple(dict.fromkeys([*ambiguous.get(identity, ()), row]))
        elif matched[identity] != row and _REGISTERED.fullmatch(label):
            ambiguous[identity] = (matched.pop(identity), row)
    if side.exclusive:
        claims = {identity: row for identity, row in matched.items() if identity not in chosen}
        for identity in _rivals(claims, labels, known):
            ambiguous[identity] = (matched.pop(identity),)
    return names.Matches(
        matched,
        {identity: rows for identity, rows in ambiguous.items() if identity not in matched},
        [identity for identity in roster if identity not in matched and identity not in ambiguous],
    )


def _names_by_row(known: pd.DataFrame, side: Side) -> dict[str, set[str]]:
    """All that each row is called, for those that have a name beside their id."""
    synonyms = known["synonyms"] if "synonyms" in known else [""] * len(known)
    return {
        row: {side.loosest(label) for label in [name, *others.split("; ")] if label}
        for row, name, others in zip(known.index, known["name"], synonyms, strict=True)
        if name != row and not _REGISTERED.fullmatch(name)
    }


def _contradicts(entry: Entry, label: str, called: set[str] | None, side: Side) -> bool:
    unnamed = entry.name in entry.ids or _REGISTERED.fullmatch(entry.name) or cells.is_missing(entry.name)
    if label not in entry.ids or unnamed or not called:
        return False
    own = {side.loosest(name) for name in (entry.name, *entry.labels) if name not in entry.ids}
    if side is LINE:
        own |= {f"nci{name}" for name in own}
    return called.isdisjoint(own)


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
        entry = Entry(found.name, ()) if unnamed else Entry(own.name, (), own.ids)
        result[identity] = _joined(entry, [*numbers, *own.labels, *found.labels], found.ids)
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
            label = names_of([identity], roster)[0]
            report.questions.append(
                Question(side=side.noun, name=identity, label=label, candidates=candidates)
            )


def offer(report: Report, side: Side, roster: Roster, known: pd.DataFrame, unmatched: Iterable[str]) -> None:
    """Let any entry be matched by hand to any row of `known`, beside the rows that are on offer already."""
    offers = report.offers.matching.setdefault(side.noun, Matching())
    offers.unmatched = list(unmatched)[:_MOST_OFFERED]
    listed = list(dict.fromkeys([*offers.unmatched, *roster]))[:_MOST_OFFERED]
    offers.names |= dict(zip(listed, names_of(listed, roster), strict=True))
    shown = known[:_MOST_OFFERED]
    tissues = shown["tissue"] if "tissue" in shown else [""] * len(shown)
    for row, name, tissue in zip(shown.index, shown["name"], tissues, strict=True):
        # The list is searched by its labels, and PLX-4032 is better known as vemurafenib.
        remark = ", ".join(names.other_compound_names(name)) if side is DRUG else tissue
        offers.known.setdefault(row, _described(row, name, remark))


def check_choices(report: Report, side: Side, roster: Roster, choices: Mapping[str, str]) -> None:
    present = {*roster, *(entry.name for entry in roster.values())}
    text = f"To be matched by hand, but no {side.noun} of the screen is called so"
    report.tally(
        side.topic, f"{side.noun} choices unused", text, sorted(set(choices) - present), warning=True
    )


def names_of(identities: Iterable[str], roster: Roster) -> list[str]:
    return [i if roster[i].name == i else f"{roster[i].name} ({i})" for i in identities]


def _described(identity: str, name: str, remark: str) -> str:
    """A name, with the id and a remark, such as a tissue, that tell it from its namesakes."""
    details = [detail for detail in (identity if identity != name else "", remark) if detail]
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


def _joined(entry: Entry, labels: Iterable[str], ids: Iterable[str]) -> Entry:
    return Entry(
        entry.name, tuple(dict.fromkeys(filter(None, [*entry.labels, *labels]))), entry.ids.union(ids)
    )


def _listed(cell: str, separator: str, *, drop_missing: bool = True) -> list[str]:
    parts = [_whole(part.strip()) for part in re.split(separator, cell)]
    return [part for part in parts if part and not (drop_missing and cells.is_missing(part))]


def _whole(label: str) -> str:
    return _WHOLE_NUMBER.sub(r"\1", label)
