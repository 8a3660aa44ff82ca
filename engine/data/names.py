"""Matching the names of lines, drugs and targets across files and data sets.

Spellings are tried from the strictest to the loosest, and the first that fits anything decides: one
candidate is a match, several are an ambiguity. So `TT` finds TT, never T-T, and `t.t` finds neither.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from macau_explorer.engine.data.compound_aliases import SAME_COMPOUND
from macau_explorer.engine.data.target_aliases import SAME_TARGET

_GREEK = str.maketrans({"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "k"})
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# A number as spreadsheets (906794.0), R (X906794) and portals (DATA.906794, COSMIC_906794) rewrite it.
_DRESSED_NUMBER = re.compile(r"(?:(?:data|cosmic(?:.?id)?|gdsc[12]?|cid)[-._: ]|cosmic|x)?(\d+)(?:[.,]0+)?")
# R puts an X before a name that starts with a digit, and CellMiner the tissue's code before every name.
_LINE_PREFIX = re.compile(r"^(x(?=\d)|(br|cns|co|lc|le|me|ov|pr|re):)")
# What CCLE and the NCI-60 append to a name. Any other suffix (MCF7_TAMR) may mean another line.
_LINE_SUFFIX = re.compile(
    r"(_(adrenal_cortex|autonomic_ganglia|biliary_tract|bone|breast|central_nervous_system|cervix"
    r"|endometrium|eye|fibroblast|haematopoietic_and_lymphoid_tissue|kidney|large_intestine|liver|lung"
    r"|oesophagus|ovary|pancreas|placenta|pleura|prostate|salivary_gland|skin|small_intestine|soft_tissue"
    r"|stomach|thyroid|upper_aerodigestive_tract|urinary_tract)|/atcc| ?\(tb\))$"
)
_SALT = re.compile(
    r"(\s+\(?(free base|(mono|di|tri|[23])?(hydrochloride|hcl|sodium|tosylate|mesylate|maleate|hydrate)"
    r"|sulfate|sulphate|citrate|tartrate|malate|succinate|fumarate|phosphate|acetate|lactate|camsylate|esylate"
    r"|hydrobromide|dimethyl sulfoxide|salt)\)?)+$"
)
_REMARK = re.compile(r"\s*\((rescreen|[\d.]+ ?[nuµμ]M)\)$", re.IGNORECASE)
# As catalogues write a drug: Selumetinib (AZD6244).
_WITH_CODE = re.compile(r"(.{4,}?)\s+\(([A-Z]{1,4}[- ]?\d{3,}[A-Z]?)\)")

_Spelling = Callable[[str], str]


@dataclass(frozen=True)
class Matches:
    """The outcome of matching. Each given name is in exactly one field. Several names may match one id."""

    matched: dict[str, str] = field(default_factory=dict)
    ambiguous: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)


def key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", name.casefold().translate(_GREEK)) or name


_TARGET_KEYS = {key(name): key(names[0]) for names in SAME_TARGET for name in names}


def target_key(name: str) -> str:
    """A key that is the same for every name of one target."""
    return _TARGET_KEYS.get(key(name), key(name))


def is_known_target(name: str) -> bool:
    # MEK1/2 must not pass for a target MEK12, so the slash counts.
    return any(name.casefold() == known.casefold() for names in SAME_TARGET for known in names)


def match_lines(names: Iterable[str], lines: pd.DataFrame) -> Matches:
    """Match to the ids of a table indexed by line id, with a `name` and perhaps `synonyms`."""
    labels, synonyms = _labels(lines), _synonyms(lines)
    found = _match(
        names,
        [
            (_own(lines.index), str.strip, str.strip),
            (labels, str.strip, str.strip),
            (labels, _folded, _folded),
            (labels, _bare_number, _bare_number),
            (labels, key, key),
            (synonyms, key, key),
            # These names have lost their punctuation: TT_OESOPHAGUS must not pass for an exact TT.
            (labels, line_key, key),
            (labels, key, line_key),
            (synonyms, line_key, key),
        ],
    )
    return _without_lookalikes(found, labels + synonyms)


def match_drugs(names: Iterable[str], drugs: pd.DataFrame) -> Matches:
    """Match to the ids of a table indexed by drug id, with a `name` and perhaps `synonyms`."""
    labels, synonyms = _labels(drugs), _synonyms(drugs)
    return _match(
        names,
        [
            (_own(drugs.index), str.strip, str.strip),
            (labels, str.strip, str.strip),
            (labels, _folded, _folded),
            (labels, _bare_number, _bare_number),
            (labels, _drug_key, _drug_key),
            (synonyms, _drug_key, _drug_key),
            (labels + synonyms, without_salt, without_salt),
            (labels, compound_key, compound_key),
            (synonyms, compound_key, compound_key),
        ],
    )


def match_targets(names: Iterable[str], known: Iterable[str]) -> Matches:
    """Match to known target names, by spelling or else by alias (MAP2K1 is MEK1, and the reverse)."""
    labels = _own(known)
    return _match(names, [(labels, spell, spell) for spell in (str.strip, _folded, key, target_key)])


def _match(
    names: Iterable[str], rounds: Sequence[tuple[list[tuple[str, str]], _Spelling, _Spelling]]
) -> Matches:
    """Each round has the (label, id) pairs to search, how to spell a given name, and how to spell a label."""
    given = list(dict.fromkeys(names))
    candidates: dict[str, tuple[str, ...]] = {}
    for labels, spell_name, spell_label in rounds:
        if len(candidates) == len(given):
            break
        ids: dict[str, dict[str, None]] = defaultdict(dict)
        for label, label_id in labels:
            ids[spell_label(label)][label_id] = None
        for name in given:
            if name not in candidates and (fitting := ids.get(spell_name(name))):
                candidates[name] = tuple(fitting)
    return Matches(
        matched={name: candidates[name][0] for name in given if len(candidates.get(name, ())) == 1},
        ambiguous={name: candidates[name] for name in given if len(candidates.get(name, ())) > 1},
        unmatched=[name for name in given if name not in candidates],
    )


def _without_lookalikes(found: Matches, labels: list[tuple[str, str]]) -> Matches:
    """Given both T-T and TT where only TT is known, T-T is in doubt: it may be another line."""
    sure = {(_bare_number(label), line) for label, line in labels}
    spellings = defaultdict(set)
    for name, line in found.matched.items():
        spellings[line, line_key(name)].add(_bare_number(name))
    doubtful = {
        name: (line,)
        for name, line in found.matched.items()
        if len(spellings[line, line_key(name)]) > 1 and (_bare_number(name), line) not in sure
    }
    matched = {name: line for name, line in found.matched.items() if name not in doubtful}
    return Matches(matched, found.ambiguous | doubtful, found.unmatched)


def _own(ids: Iterable[str]) -> list[tuple[str, str]]:
    return [(own, own) for own in ids]


def _labels(table: pd.DataFrame) -> list[tuple[str, str]]:
    return [*_own(table.index), *zip(table["name"], table.index, strict=True)]


def _synonyms(table: pd.DataFrame) -> list[tuple[str, str]]:
    listed = table["synonyms"].items() if "synonyms" in table else ()
    return [(synonym, str(owner)) for owner, text in listed for synonym in text.split("; ") if synonym]


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _bare_number(name: str) -> str:
    number = _DRESSED_NUMBER.fullmatch(_folded(name))
    return number[1] if number else _folded(name)


def line_key(name: str) -> str:
    """A key that is the same for a line's name with and without what portals add to it."""
    return key(_LINE_PREFIX.sub("", _LINE_SUFFIX.sub("", _folded(name))))


def _drug_key(name: str) -> str:
    # (-)-JQ1 is the inactive mirror image of (+)-JQ1.
    return key(name.replace("(-)", "minus"))


def without_salt(name: str) -> str:
    """A key that is the same for a drug and its salts."""
    return _drug_key(base_name(name))


def base_name(name: str) -> str:
    """A drug's name in lower case, without its salt."""
    return _SALT.sub("", _folded(name))


_COMPOUND_KEYS = {without_salt(name): without_salt(names[0]) for names in SAME_COMPOUND for name in names}
_COMPOUND_NAMES = {without_salt(names[0]): names for names in SAME_COMPOUND}


def other_compound_names(name: str) -> tuple[str, ...]:
    """The codes and generic names of the same compound, in the table of aliases."""
    return tuple(other for other in _COMPOUND_NAMES.get(compound_key(name), ()) if key(other) != key(name))


def compound_key(name: str) -> str:
    """A key that is the same for a compound's salts, its rescreens, its codes and its generic name."""
    name = _REMARK.sub("", name)
    spelling = without_salt(coded[1] if (coded := _WITH_CODE.fullmatch(name)) else name)
    return _COMPOUND_KEYS.get(spelling, spelling)
