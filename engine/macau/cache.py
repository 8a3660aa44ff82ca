"""numba's cache, with a checksum on each file.

numba trusts its files: one that is cut short raises at every start, and a flipped bit runs as machine code.
"""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CheckedCache(FunctionCache):
    """What is damaged counts as missing, so numba compiles it again and writes over it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )


class _CheckedFiles(IndexDataCacheFile):
    def save(self, key: Any, data: Any) -> None:
        # On a full disk the kernel still runs.
        with suppress(OSError):
            super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        # A new index reuses the files' numbers, so it can point to code for other argument types.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> dict[Any, str]:
        return super()._load_index() if _is_sound(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_sound(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        content = io.BytesIO()
        yield content
        with super()._open_for_write(filepath) as file:
            # The checksum goes last, where pickle does not read.
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())


def _is_sound(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_CHECKSUM_BYTES]).digest() == content[-_CHECKSUM_BYTES:]
