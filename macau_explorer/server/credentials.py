"""The secrets that a home keeps: its signing key, and a password if the operator has set none."""

import secrets
from pathlib import Path

from filelock import FileLock

from macau_explorer.engine import settings
from macau_explorer.engine.files import staged

# Without the characters that are mistaken for one another.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def signing_key() -> str:
    return _kept(settings.folder("access") / "key", secrets.token_hex(32))[0]


def password_file() -> Path:
    return settings.folder("access") / "password"


def generated_password() -> tuple[str, bool]:
    """The password, and whether it is new."""
    groups = ("".join(secrets.choice(_ALPHABET) for _ in range(5)) for _ in range(4))
    return _kept(password_file(), "-".join(groups))


def _kept(path: Path, fresh: str) -> tuple[str, bool]:
    with FileLock(settings.folder("locks") / "access"):
        if path.exists() and (known := path.read_text(errors="replace").strip()):
            return known, False
        with staged(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(f"{fresh}\n")
        return fresh, True
