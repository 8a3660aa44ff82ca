"""How kernels are compiled, and where the machine code is kept."""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from macau_explorer.engine import settings
from macau_explorer.engine.macau.cache import CheckedCache

# Kernels allocate nothing, so they do without reference counts, which are atomic and slow.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@functools.cache
def cache_folder() -> Path | None:
    """A folder for this very source, or None where nothing can be written.

    numba keys its cache by the CPU target and by a kernel's own file, so it would miss a change in a callee.
    """
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    try:
        parent = Path(os.environ.get("NUMBA_CACHE_DIR") or settings.folder("kernels"))
        folder = parent / hashlib.sha256(source).hexdigest()[:16]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use. It runs without the GIL."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    if (folder := cache_folder()) is None:
        return compiled
    # numba reads this setting as it makes a cache, and other code's cache is none of our business.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
    try:
        compiled._cache = CheckedCache(function)
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]
    return compiled
