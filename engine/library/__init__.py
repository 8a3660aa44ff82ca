"""The one home of stored data: data sets, combination screens and scored samples, each on its shelf.

contents.py  what is there, built in or imported
public.py    the public data sets, fetched when first needed
shelf.py     finding one kind of thing by name
changes.py   giving a name, and deleting
pools.py     pooling data sets under a name
formats.py   each kind as files, in the checked folders of folders.py
"""

from macau_explorer.engine.library.changes import adopt, check_name, deletable, delete, is_unused
from macau_explorer.engine.library.contents import (
    COMBINATIONS,
    DATASETS,
    SAMPLES,
    SHELVES,
    datasets,
    default_dataset,
    files_of,
    find,
    has_gdsc,
    items,
    offers,
    recommended_dataset,
    screen_beside,
    screens_beside,
)
from macau_explorer.engine.library.pools import MOST_POOLED, pool_of, store_pool
from macau_explorer.engine.library.public import prepare_built_ins
from macau_explorer.engine.library.shelf import Item, Shelf

__all__ = [
    "COMBINATIONS", "DATASETS", "MOST_POOLED", "SAMPLES", "SHELVES", "Item", "Shelf", "adopt", "check_name", "datasets",
    "default_dataset", "deletable", "delete", "files_of", "find", "has_gdsc", "is_unused", "items", "offers", "pool_of",
    "prepare_built_ins", "recommended_dataset", "screen_beside", "screens_beside", "store_pool",
]  # fmt: skip
