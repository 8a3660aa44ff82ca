"""Damaged machine code is never loaded: it is compiled and stored again."""

import errno
import os
import struct

import pytest

from macau_explorer.engine.macau import compilation

FACTOR = 1234.5678


def scale(x):
    return FACTOR * x


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


def with_another_factor(content):
    """This code would load and run, and give another number."""
    return flipped(content, content.index(struct.pack("d", FACTOR)) + 6)


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "first bit": lambda content: flipped(content, 0),
    "middle bit": lambda content: flipped(content, len(content) // 2),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(compilation, "cache_folder", lambda: tmp_path)
    return tmp_path


def loads_from_the_cache(x=2.0):
    """Run the kernel as a new process would, and check its number."""
    kernel = compilation.kernel(scale)
    assert kernel(x) == scale(x)
    return bool(kernel.stats.cache_hits)


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        *(pytest.param(end, DAMAGE[name], id=f"{end} {name}") for end in ("nbi", "nbc") for name in DAMAGE),
        ("nbc", with_another_factor),
    ],
)
def test_a_damaged_file_is_rebuilt(folder, suffix, damage):
    assert not loads_from_the_cache()
    [path] = folder.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [loads_from_the_cache() for _ in range(2)] == [False, True]


def test_code_for_other_argument_types_is_not_loaded(folder):
    assert [loads_from_the_cache(x) for x in (2.0, 2j)] == [False, False]
    first, second = sorted(folder.rglob("*.nbc"))
    first.write_bytes(second.read_bytes())
    assert [loads_from_the_cache() for _ in range(2)] == [False, True]


def test_kernels_run_on_a_full_disk(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert [loads_from_the_cache() for _ in range(2)] == [False, False]
