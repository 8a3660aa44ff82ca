"""Which drugs, of one screen or of several, are the same compound."""

from collections import defaultdict

import pandas as pd

from macau_explorer.engine.data.names import compound_key


def compounds_of(drugs: pd.DataFrame, screens: pd.Series) -> pd.Series:
    """By drug id, the `compound` of the first drug that is the same compound.

    Two drugs are the same if their names are, or if the name of one is a synonym of the other.
    """
    keys = drugs["compound"].map(compound_key)
    groups = {key: {key} for key in keys}
    for _, screen in drugs.groupby(screens, sort=False):
        for name, synonym in _trusted_synonyms(screen):
            if synonym in groups:
                joined = groups[name] | groups[synonym]
                groups |= dict.fromkeys(joined, joined)
    return drugs["compound"].groupby(keys.map(lambda key: min(groups[key]))).transform("first")


def _trusted_synonyms(drugs: pd.DataFrame) -> list[tuple[str, str]]:
    """Not those that the screen gives to two compounds: GDSC lists SN-38 as a synonym of camptothecin."""
    owners = defaultdict(set)
    for compound, name, synonyms in drugs[["compound", "name", "synonyms"]].to_numpy():
        for label in filter(None, [name, *synonyms.split("; ")]):
            owners[compound_key(label)].add(compound_key(compound))
    return [(min(compounds), label) for label, compounds in owners.items() if len(compounds) == 1]
