"""The lines of a text file, plain or packed, streamed in flat memory."""

import io
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import IO, AnyStr

from bs4 import UnicodeDammit
from xopen import xopen

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import limits
from macau_explorer.engine.importing.options import Source

# A table of numbers has too little text to tell other code pages from these.
_ENCODINGS = ["utf-8", "windows-1252"]
_SAMPLE_BYTES = 4 * 2**20
_CHARACTERS_BETWEEN_CHECKS = 4 * 2**20


def encoding_of(source: Source) -> str:
    """The encoding of the start of the file. `lines` refuses a file that departs from it later."""
    with _opened(source) as (_, unpacked):
        sample = _read(source, unpacked.read, _SAMPLE_BYTES)
    if not sample:
        raise UserError(f"{source.name} is empty.")
    if len(sample) == _SAMPLE_BYTES:
        # Half a character at the end would make UTF-8 look like Windows-1252.
        sample = sample.rstrip(bytes(range(128, 256)))
    decoded = UnicodeDammit(sample, user_encodings=_ENCODINGS)
    if byte_order_mark := decoded.detector.sniffed_encoding:
        return byte_order_mark
    guessed = decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters
    # UTF-16 with no byte-order mark would pass for UTF-8, but for the zero byte in its first letter.
    if guessed or b"\0" in sample[:2]:
        raise UserError(f"{source.name} is not text in a known encoding. Save it as UTF-8 CSV or as xlsx.")
    return str(decoded.original_encoding)


def lines(source: Source, encoding: str, progress: Callable[[float], None]) -> Generator[str]:
    """Each line with its line ending, within the limits on size."""
    with _opened(source) as (file, unpacked), io.TextIOWrapper(unpacked, encoding, newline="") as text:
        size, unchecked = os.fstat(file.fileno()).st_size, 0
        while line := _read(source, text.readline, limits.LINE_CHARACTERS + 1):
            unchecked += len(line)
            if unchecked > _CHARACTERS_BETWEEN_CHECKS:
                limits.check(len(line), limits.LINE_CHARACTERS, source.name, "characters in a line")
                _check_size(source, unpacked)
                progress(file.tell() / size)
                unchecked = 0
            yield line.removeprefix("\ufeff")
        _check_size(source, unpacked)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The file as it is on disk, and its unpacked content."""
    # A descriptor has no name, so xopen goes by the content. Browsers unpack files and leave .gz in the name.
    with os.fdopen(os.open(source.path, os.O_RDONLY), "rb") as file, xopen(file, "rb", threads=0) as unpacked:
        yield file, unpacked


def _read(source: Source, read: Callable[[int], AnyStr], size: int) -> AnyStr:
    try:
        return read(size)
    except UnicodeError as error:
        raise UserError(f"{source.name} is not in one text encoding throughout. Save it as UTF-8.") from error
    except MemoryError:
        raise
    except Exception as error:  # Each unpacker that xopen may choose has error classes of its own.
        raise UserError(f"{source.name} is damaged or cut short. Download or copy it again.") from error


def _check_size(source: Source, unpacked: IO[bytes]) -> None:
    limits.check(unpacked.tell(), limits.UNPACKED_BYTES, f"{source.name}, unpacked,", "bytes")
