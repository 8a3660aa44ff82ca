"""Pooling stored data sets. A pool holds its own copy of every table, so it outlives its parts."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from macau_explorer.engine import settings
from macau_explorer.engine.data.pooling import Pool, pool
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library import formats
from macau_explorer.engine.library.changes import adopt
from macau_explorer.engine.library.contents import DATASETS, files_of

MOST_POOLED = 20


def pool_of(names: Sequence[str]) -> Pool:
    """Nothing is stored."""
    if not 2 <= len(names) <= MOST_POOLED:
        raise UserError(f"Choose between 2 and {MOST_POOLED} data sets to pool.")
    return pool([DATASETS.load(name) for name in names])


def store_pool(name: str, pooled: Pool, *, title: str = "") -> None:
    provenance = {
        "parts": [part.fingerprint for part in pooled.parts],
        "files": {
            f"{part.name}: {file}": sha256
            for part in pooled.parts
            for file, sha256 in (files_of(part) or {}).items()
        },
        "report": {"summary": pooled.summary},
        "notes": pooled.notes,
    }
    with tempfile.TemporaryDirectory(dir=settings.folder("scratch")) as scratch:
        draft = Path(scratch) / "draft"
        formats.write_dataset(pooled.dataset, draft, provenance=provenance)
        adopt(DATASETS, name, draft, title=title)
