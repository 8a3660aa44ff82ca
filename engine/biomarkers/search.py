"""Finding a drug, target, pathway or line by any of its names."""

import functools
from dataclasses import dataclass

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.data.names import key, target_key


@dataclass(frozen=True)
class Entry:
    kind: str
    id: str
    names: tuple[str, ...]


def search(dataset: Dataset, text: str) -> list[tuple[Entry, str]]:
    """Each match with the name that matched: whole names first, then beginnings, then parts."""
    wanted, alias = key(text), target_key(text)
    found = []
    for entry, keys in _index(dataset):
        if entry.kind == "target" and target_key(entry.id) == alias:
            found.append((0, entry, entry.id))
            continue
        matches = [
            (2 - known.startswith(wanted) - (known == wanted), position)
            for position, known in enumerate(keys)
            if wanted in known
        ]
        if matches:
            found.append((min(matches)[0], entry, entry.names[min(matches)[1]]))
    return [(entry, name) for _, entry, name in sorted(found, key=lambda match: match[0])]


@functools.lru_cache(maxsize=4)
def _index(dataset: Dataset) -> list[tuple[Entry, list[str]]]:
    drugs, lines = dataset.drugs, dataset.lines["name"][dataset.measured_lines]
    entries = [
        *(Entry("pathway", name, (name,)) for name in dataset.pathways.columns),
        *(Entry("target", name, (name,)) for name in dataset.targets.columns),
        *(
            Entry("drug", drug, (name, *filter(None, synonyms.split("; "))))
            for drug, name, synonyms in zip(drugs.index, drugs["name"], drugs["synonyms"], strict=True)
        ),
        *(Entry("line", line, (name, line)) for line, name in lines.items()),
    ]
    return [(entry, [key(name) for name in entry.names]) for entry in entries]
