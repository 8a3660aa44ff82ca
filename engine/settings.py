"""The operator's settings, read from the environment at each use."""

import math
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

from macau_explorer.engine.errors import UserError

# Whoever can write to these can run code as this user, or sign in. All of them are made again when absent.
_TRUSTED_FOLDERS = ("access", "callbacks", "jobs", "kernels")
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH
_OTHERS_ANY = stat.S_IRWXG | stat.S_IRWXO
_checked: dict[tuple[str, str], Path] = {}


def home() -> Path:
    """The folder that holds all state."""
    chosen = os.environ.get("MACAU_HOME") or platformdirs.user_data_dir("macau-explorer")
    return Path(chosen).expanduser().absolute()


def folder(name: str) -> Path:
    """A folder of the home, made on first use and closed to other users."""
    # A page asks hundreds of times, so a folder that has been checked costs one system call.
    asked = os.environ.get("MACAU_HOME") or str(home()), name
    if (path := _checked.get(asked)) is None or not path.is_dir():
        path = home() / name
        _make_private(home(), closing=_OTHERS_WRITE, suspect=_TRUSTED_FOLDERS)
        _make_private(path, closing=_OTHERS_ANY, suspect=(".",) if name in _TRUSTED_FOLDERS else ())
        _checked[asked] = path
    return path


def mirror() -> str:
    """The folder or URL that public files are fetched from."""
    return os.environ.get("MACAU_MIRROR") or "https://raw.githubusercontent.com/"


def workers() -> int:
    """How many cores a computation may use."""
    chosen = os.environ.get("MACAU_WORKERS", "").strip()
    if not chosen:
        # Unlike the standard library, it knows a container's CPU quota.
        from joblib import cpu_count

        return int(cpu_count())
    if not chosen.isdecimal() or int(chosen) < 1:
        raise UserError(f"MACAU_WORKERS must be a whole number of cores, 1 or more, not {chosen!r}.")
    return int(chosen)


def results_bytes() -> int:
    """How much of the disk stored results may take."""
    chosen = os.environ.get("MACAU_RESULTS_GB", "").strip() or "20"
    with suppress(ValueError):
        if 0 < (size := float(chosen) * 1e9) < math.inf:
            return round(size)
    raise UserError(f"MACAU_RESULTS_GB must be a number of gigabytes above 0, such as 20, not {chosen!r}.")


def dask_address() -> str:
    """The scheduler that permutation and validation batches go to, or "" to run them here."""
    return os.environ.get("MACAU_DASK_ADDRESS", "").strip()


def url_prefix() -> str:
    """The path that the app is served under, with a slash at each end."""
    inner = os.environ.get("MACAU_URL_PREFIX", "").strip().strip("/")
    if inner and not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in inner.split("/")):
        raise UserError(f"MACAU_URL_PREFIX must be a plain path such as /macau/, not {inner!r}.")
    return f"/{inner}/" if inner else "/"


def password() -> str:
    """The password that the operator chose, or ""."""
    return os.environ.get("MACAU_PASSWORD", "").strip()


def allowed_hosts() -> list[str]:
    """The names that the server answers to, beside loopback's."""
    return os.environ.get("MACAU_ALLOWED_HOSTS", "").replace(",", " ").split()


def eutils_url() -> str:
    """Where PubMed is asked for publication counts."""
    return (
        os.environ.get("MACAU_EUTILS_URL", "").rstrip("/") or "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    )


def ncbi_api_key() -> str:
    return os.environ.get("NCBI_API_KEY", "").strip()


def _make_private(path: Path, *, closing: int, suspect: tuple[str, ...]) -> None:
    """Take the permissions `closing` away. If others could write here, remove the `suspect` entries."""
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = path.stat()
    if status.st_uid != os.geteuid():
        raise UserError(
            f"{path} belongs to another user. Run Macau Explorer as that user, give the folder to this one "
            f"(chown -R {os.geteuid()}), or set MACAU_HOME to a folder of your own."
        )
    if not status.st_mode & closing:
        return
    # A sticky folder, such as /tmp, is meant to be shared.
    if not status.st_mode & stat.S_ISVTX:
        path.chmod(stat.S_IMODE(status.st_mode) & ~closing)
    if path.stat().st_mode & _OTHERS_WRITE:
        raise UserError(
            f"Other users can write to {path}. Set MACAU_HOME to a private folder on a local disk."
        )
    if status.st_mode & _OTHERS_WRITE:
        for entry in (path / name for name in suspect):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink(missing_ok=True)
        path.mkdir(mode=0o700, exist_ok=True)
