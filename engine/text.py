"""Putting words together."""


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def sentences(*parts: str) -> str:
    """Those that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))
