"""Putting words together."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def sentences(*parts: str) -> str:
    """Those that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def few(names: Sequence[str], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    listed = list(names)
    return ", ".join(name[:60] for name in listed[:most]) + (", …" if len(listed) > most else "")
