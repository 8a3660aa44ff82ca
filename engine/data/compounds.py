"""Which drugs, of one screen or of several, are the same compound."""

from collections import defaultdict

import pandas as pd

from macau_explorer.engine.data.compound_aliases import SAME_COMPOUND
from macau_explorer.engine.data.names import compound_key, key

_GENERIC = {compound_key(first): first for first, *_ in SAME_COMPOUND if first.replace(" ", "").isalpha()}


def known_as(labels: str) -> list[str]:
    """Each of a compound's names once, from "; " between them, and its generic name if they have only codes."""
    given = list(filter(None, labels.split("; ")))
    generic = [_GENERIC.get(compound_key(name), name) for name in given if any(map(str.isdigit, name))]
    distinct: dict[str, str] = {}
    for name in [*given, *generic]:
        distinct.setdefault(key(name), name)
    return list(distinct.values())


def compounds_of(drugs: pd.DataFrame, screens: pd.Series) -> pd.Series:
    """By drug id, the `compound` of the first drug that is the same compound.

    Two drugs are the same if their names are, or if the name of one is a synonym of the other.
    """
    keys = drugs["compound"].map(compound_key)
    groups = {name: {name} for name in keys}
    for _, screen in drugs.groupby(screens, sort=False):
        for name, synonym in _trusted_synonyms(screen):
            if synonym in groups:
                joined = groups[name] | groups[synonym]
                groups |= dict.fromkeys(joined, joined)
    return drugs["compound"].groupby(keys.map(lambda name: min(groups[name]))).transform("first")


def _trusted_synonyms(drugs: pd.DataFrame) -> list[tuple[str, str]]:
    """Not those that the screen gives to two compounds: GDSC lists SN-38 as a synonym of camptothecin."""
    owners = defaultdict(set)
    for compound, name, synonyms in drugs[["compound", "name", "synonyms"]].to_numpy():
        for label in filter(None, [name, *synonyms.split("; ")]):
            owners[compound_key(label)].add(compound_key(compound))
    return [(min(compounds), label) for label, compounds in owners.items() if len(compounds) == 1]
