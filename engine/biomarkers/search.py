"""Finding anything in a data set by what people type: "MEK inhibitor in lung", "CDK4/6", "TNFα" or a typo."""

import difflib
import functools
import re
import typing
from collections.abc import Sequence
from dataclasses import dataclass, replace

from macau_explorer.engine.biomarkers.catalogue import Entry, Kind, catalogue
from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.data.names import key

WHOLE, BEGINNING, PART, NEAR = range(4)
_KINDS: tuple[Kind, ...] = typing.get_args(Kind)
# Words that say which kind of thing is meant, and are no part of its name.
_HINTS: dict[str, set[Kind]] = {
    r"(inhibitor|antagonist|agonist|drug|target|inhibition)s?": {"target", "drug"},
    r"pathways?|signall?ing|activity": {"pathway"},
    r"mut(ant|ation|ated)?s?|status|fusion": {"mutation"},
    r"amp(lification|lified)?|gain|loss|del(etion|eted)?": {"copy number"},
    r"cancers?|carcinomas?|tumou?rs?|cells?|lines?|in|and|our|my|for": set(),
}
_GROUPS = ("tissue", "subtype")
_SHORTEST_PART, _SHORTEST_TYPO, _MOST_WORDS = 3, 4, 12


@dataclass(frozen=True)
class Match:
    """`name` is the one that matched, `fit` how well, and `within` a tissue or subtype in the query."""

    entry: Entry
    name: str
    fit: int
    within: Entry | None = None


def search(dataset: Dataset, text: str) -> list[Match]:
    """The best first. The text is tried as one name, then as words, and last as a misspelling."""
    if not any(map(str.isalnum, text)):
        return []
    whole = _named(dataset, text)
    if whole and whole[0].fit == WHOLE:
        return whole
    words, kinds = _without_hints(text.split()[:_MOST_WORDS])
    found = _in_tissue(dataset, words) or _of_words(dataset, words)
    found = [match for match in found if match.entry.kind in kinds] or found
    return _ranked([*whole, *found]) or _near(dataset, " ".join(words))


def only_match(matches: Sequence[Match]) -> Match | None:
    """The one that was surely meant."""
    whole = [match for match in matches if match.fit == WHOLE]
    return whole[0] if len(whole) == 1 else None


def _without_hints(words: Sequence[str]) -> tuple[list[str], set[Kind]]:
    kept, kinds = [], set[Kind]()
    for word in re.sub(r"-(?=mut|amp|del|inh)", " ", " ".join(words), flags=re.IGNORECASE).split():
        hinted = [meant for pattern, meant in _HINTS.items() if re.fullmatch(pattern, key(word))]
        kinds.update(*hinted)
        kept += [] if hinted else [word]
    return kept or list(words), kinds


def _in_tissue(dataset: Dataset, words: Sequence[str]) -> list[Match]:
    """If the first or the last words are a tissue or a subtype, what the others match, in that tissue."""
    if any(match.fit == WHOLE for match in _named(dataset, " ".join(words))):
        return []
    for cut in range(1, len(words)):
        for place, rest in ((words[cut:], words[:cut]), (words[:-cut], words[-cut:])):
            groups = [
                m.entry
                for m in _named(dataset, " ".join(place))
                if m.fit == WHOLE and m.entry.kind in _GROUPS
            ]
            # A small group of lines can go by the name of a large one, as "lung" does.
            groups = [group for group in groups if group.tissue in dataset.tissues] or groups
            if found := groups and (_of_words(dataset, rest) or _near(dataset, " ".join(rest))):
                return [
                    replace(match, within=group)
                    for match in found
                    if not match.entry.tissue
                    for group in groups
                ]
    return []


def _of_words(dataset: Dataset, words: Sequence[str]) -> list[Match]:
    """As a class of drugs such as MEKi, as one name, or else as a list of names."""
    text = " ".join(words)
    if re.fullmatch(r".+[A-Z\d]i", text):
        return [match for match in _of_words(dataset, [text[:-1]]) if match.entry.kind == "target"]
    if found := _named(dataset, text):
        return found
    # In CDK4/6, the second name takes its beginning from the first.
    first, *others = re.split(r"[\s/,+]+", text)
    names = [first, *(first.rstrip("0123456789") + name if name.isdecimal() else name for name in others)]
    parts = [match for name in names[:_MOST_WORDS] if others and name for match in _named(dataset, name)]
    return [match for match in parts if match.fit == WHOLE] or [
        match for match in parts if match.fit == BEGINNING
    ]


def _named(dataset: Dataset, text: str) -> list[Match]:
    wanted = _spelling(text)
    found = _ranked(
        [
            Match(entry, name, WHOLE if known == wanted else BEGINNING if known.startswith(wanted) else PART)
            for known, owners in _index(dataset).items()
            if wanted in known and (len(wanted) >= _SHORTEST_PART or known.startswith(wanted))
            for entry, name in owners
        ]
    )
    # Who types EGFR does not mean VEGFR2, but who types lymphoma may mean Hodgkin's.
    is_name = bool(found) and found[0].fit == WHOLE
    return [match for match in found if match.fit != PART or not is_name or match.entry.kind in _GROUPS]


def _near(dataset: Dataset, text: str) -> list[Match]:
    index, wanted = _index(dataset), _spelling(text)
    close = difflib.get_close_matches(wanted, index, n=5, cutoff=0.8) if len(wanted) >= _SHORTEST_TYPO else []
    return list({entry: Match(entry, name, NEAR) for known in close for entry, name in index[known]}.values())


def _ranked(matches: Sequence[Match]) -> list[Match]:
    """Each entry once in each tissue, by its best name."""

    def rank(match: Match) -> tuple[int, bool, int, int]:
        # MEK is the beginning of MEK1 before it is that of Mekinist.
        is_alias = match.fit != WHOLE and match.name != match.entry.names[0]
        return match.fit, is_alias, _KINDS.index(match.entry.kind), -match.entry.size

    best: dict[tuple[Entry, Entry | None], Match] = {}
    for match in sorted(matches, key=rank):
        best.setdefault((match.entry, match.within), match)
    return list(best.values())


@functools.lru_cache(maxsize=4)
def _index(dataset: Dataset) -> dict[str, list[tuple[Entry, str]]]:
    index: dict[str, list[tuple[Entry, str]]] = {}
    for entry in catalogue(dataset):
        for name in entry.names:
            # A query loses the word "cell" of "small cell lung cancer", so the name must too.
            bare = " ".join(_without_hints(name.split())[0]) if entry.kind in _GROUPS else name
            for spelling in {_spelling(name), _spelling(bare)}:
                index.setdefault(spelling, []).append((entry, name))
    return index


def _spelling(name: str) -> str:
    """British and American spellings are one."""
    return re.sub(r"(?<=[kh])a(?=em)|^o(?=es)", "", key(name))
