"""A reader for one large R data frame of numbers and text, on which rdata needs a gigabyte."""

import bz2
import struct
from pathlib import Path

import numpy as np
import pandas as pd

_REAL, _TEXT = 14, 16
# The file's signature and versions, then the flags of its list of objects and of the first one's name.
_HEADER_BYTES = 27


def read_data_frame(path: Path, columns: list[str]) -> pd.DataFrame:
    """Those columns of the only object in a file that R saved with `version = 2, compress = "bzip2"`."""
    stream = _Stream(bz2.decompress(path.read_bytes()), _HEADER_BYTES)
    stream.strings(1)
    _, count = stream.integers(2)
    vectors = [stream.vector() for _ in range(count)]
    # The first attribute is "names".
    stream.integers(2)
    stream.strings(1)
    named = dict(zip(stream.vector(), vectors, strict=True))
    return pd.DataFrame({column: named[column] for column in columns})


class _Stream:
    def __init__(self, content: bytes, position: int) -> None:
        self._content, self._position = content, position

    def integers(self, count: int) -> tuple[int, ...]:
        values = struct.unpack_from(f">{count}i", self._content, self._position)
        self._position += 4 * count
        return values

    def strings(self, count: int) -> list[str]:
        """A missing one, whose length is -1, is read as empty."""
        content, position, size_at = self._content, self._position, struct.Struct(">4xi").unpack_from
        texts: dict[bytes, str] = {}
        strings = []
        for _ in range(count):
            start = position + 8
            position = start + max(size_at(content, position)[0], 0)
            if (raw := content[start:position]) not in texts:
                texts[raw] = raw.decode("latin1")
            strings.append(texts[raw])
        self._position = position
        return strings

    def vector(self) -> np.ndarray | list[str]:
        kind, length = self.integers(2)
        if kind == _TEXT:
            return self.strings(length)
        if kind != _REAL:
            raise ValueError(f"An R vector of type {kind} cannot be read.")
        values = np.frombuffer(self._content, ">f8", length, self._position)
        self._position += values.nbytes
        # R's NA is a signalling NaN, which arithmetic would warn of.
        return np.where(np.isnan(values), np.nan, values)
