"""Targets as people list them, and the targets that the atlas has for drugs that it knows."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data import names
from macau_explorer.engine.importing import cells, limits
from macau_explorer.engine.importing.report import Report

Lists = dict[str, list[str]]

# Not inside brackets: "Tankyrase 1/2 (PARP5a, PARP5b)" is one target.
_TARGET = re.compile(r"(?:\([^()]*\)|[^,;|])+")
# MEK1,2 and AKT1-3 are MEK1/2 and AKT1/2/3. NKX2-5 and NKX1-2 are genes.
_NEXT_MEMBER = re.compile(r"(?<=\d)(?: ?[,&+] ?| and )(?=\d{1,2} ?(?:[,;|&+]|and |$))")
_RANGE = re.compile(r"(?<=[A-Za-z])1[-–]([3-9])(?![\w-])")
_MEMBERS = (r"\d{1,2}", "alpha|beta|gamma|delta|[αβγδ]", "[A-D]", "[a-d]")
# MEK1/2, PI3Kα/δ and Aurora A/B: a stem, and the endings of its members.
_FAMILIES = [re.compile(rf"([^/]{{2,}}?)((?:{ending})(?: ?/ ?(?:{ending}))+)") for ending in _MEMBERS]
_SYMBOL = re.compile(r"(?=.{2})(?:[a-z]-?)?[A-Z][\w-]*[A-Z\d][\w-]*|[A-Z][a-z]{2}|p\d\d\w*")
# Fusions and complexes whose own name has a slash. Model-labelled.
_WHOLE = re.compile(
    r"(bcr/abl1?|(eml4|npm1?)/alk|pml/rara?|ews(r1)?/fli1|swi/snf|ccr4/not|na/k.*|h/k.*|arp2/3.*|dna/rna)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class KnownDrugs:
    """The atlas's compounds: `table` has the name and synonyms of each, and `lists` its targets."""

    table: pd.DataFrame
    lists: Lists

    @classmethod
    def of(cls, drugs: pd.DataFrame, targets: pd.DataFrame) -> "KnownDrugs":
        labels = (drugs["name"] + "; " + drugs["synonyms"]).groupby(drugs["compound"]).agg("; ".join)
        hits = targets.groupby(drugs["compound"]).max() > 0
        return cls(
            pd.DataFrame({"name": labels.index.to_series(), "synonyms": labels}),
            {
                compound: list(hits.columns[row])
                for compound, row in zip(hits.index, hits.to_numpy(), strict=True)
            },
        )


def listed(texts: pd.Series, report: Report) -> Lists:
    """The targets in each drug's cells. `texts` may have a drug more than once."""
    lists: Lists = {str(drug): [] for drug in texts.index}
    spelt_out = []
    for drug, text in texts.items():
        for written in (part.strip(" '\"[]") for part in _TARGET.findall(_NEXT_MEMBER.sub("/", text))):
            if not cells.is_missing(written) and written.casefold() != "unknown":
                limits.check_name(written, "A target")
                meant = _parts(written)
                lists[str(drug)] += meant
                if len(meant) > 1:
                    spelt_out.append(f"{written} → {', '.join(meant)}")
    report.tally("Drugs", "targets split", "Read as several targets", spelt_out)
    return lists


def as_matrix(lists: Mapping[str, list[str]], report: Report, *, beside: Lists) -> pd.DataFrame:
    """Drugs x targets, sorted. A target goes by the commonest of the names that it has in `beside`, if any."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for target in (target for own in beside.values() for target in own):
        spellings[names.target_key(target)][target] += 1
    chosen = {key: max(sorted(counts), key=counts.__getitem__) for key, counts in spellings.items()}
    hits = [
        (drug, target, chosen.setdefault(names.target_key(target), target))
        for drug, own in lists.items()
        for target in own
    ]
    merged = (f"{written} → {target}" for _, written, target in hits if written != target)
    report.tally("Drugs", "targets merged", "Other names of one target, merged", merged)
    drugs = pd.Index(sorted(lists), dtype=str)
    targets = pd.Index(sorted({target for _, _, target in hits}), dtype=str)
    limits.check(
        len(drugs) * len(targets), limits.KEPT_VALUES, "The target table", "pairs of drug and target"
    )
    limits.check_filled(len(hits), len(drugs), len(targets), "drugs", "targets")
    values = np.zeros((len(drugs), len(targets)), np.float32)
    values[drugs.get_indexer([hit[0] for hit in hits]), targets.get_indexer([hit[2] for hit in hits])] = 1
    return pd.DataFrame(values, drugs, targets, copy=False)


def _parts(written: str) -> list[str]:
    """The targets that a name with slashes, a range or an "and" stands for, or else that name."""
    joined = re.split(r" (?:and|&|\+) ", written)
    if len(joined) > 1 and all(_SYMBOL.fullmatch(part.partition("/")[0]) for part in joined):
        return [target for part in joined for target in _parts(part)]
    if (span := _RANGE.search(written)) and span.end() == len(written):
        written = written[: span.start()] + "/".join(map(str, range(1, int(span[1]) + 1)))
    if "/" not in written or _WHOLE.fullmatch(written) or names.is_known_target(written):
        return [written]
    for family in _FAMILIES:
        if found := family.fullmatch(written):
            members = [found[1] + ending.strip() for ending in found[2].split("/")]
            return members if len(set(members)) == len(members) else [written]
    # A number after a slash belongs to the name before it, as in CDK4/6/mTOR.
    parts = [part.strip() for part in re.split(r"/(?!\s*\d)", written)]
    if len(parts) > 1 and all(_SYMBOL.fullmatch(part.partition("/")[0]) for part in parts):
        return [target for part in parts for target in _parts(part)]
    return [written]
