import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from macau_explorer.engine import library
from macau_explorer.engine.data import simulation

ROOT = Path(__file__).parents[1]
GIVEN_MIRROR = os.environ.get("MACAU_MIRROR", "")

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis_settings.load_profile("seeded")
# Every test has its own home, and would otherwise compile the kernels anew.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".kernel_cache"))


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def unavailable():
    """Call with a reason when something a test needs is absent: it skips, except in CI, where it fails."""
    return _unavailable


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """Fixtures of any scope see neither the developer's settings nor the network."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MACAU_PASSWORD", "MACAU_ALLOWED_HOSTS", "MACAU_URL_PREFIX", "MACAU_DASK_ADDRESS"):
            patch.delenv(name, raising=False)
        patch.setenv("MACAU_HOME", str(tmp_path_factory.mktemp("home")))
        # Nothing listens on the discard port.
        patch.setenv("MACAU_EUTILS_URL", "http://127.0.0.1:9")
        patch.delenv("NCBI_API_KEY", raising=False)
        patch.setenv("MACAU_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty MACAU_HOME. The mirror is empty too, as on a machine with no network."""
    monkeypatch.setenv("MACAU_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def mirror_folder():
    if not GIVEN_MIRROR or not Path(GIVEN_MIRROR, "saezlab").is_dir():
        _unavailable("needs the public files: set MACAU_MIRROR to a folder that holds them")
    return Path(GIVEN_MIRROR).resolve()


@pytest.fixture(scope="session")
def shared_data(mirror_folder):
    """The folder around the mirror, with the authors' results and other public screens."""
    if not (mirror_folder.parent / "published").is_dir():
        _unavailable("needs the authors' results and the public screens beside the MACAU_MIRROR folder")
    return mirror_folder.parent


@pytest.fixture
def mirror(mirror_folder, monkeypatch):
    """Lets this test fetch the public files."""
    monkeypatch.setenv("MACAU_MIRROR", str(mirror_folder))
    return mirror_folder


@pytest.fixture(scope="session")
def gdsc_home(mirror_folder, tmp_path_factory):
    """A home with GDSC converted, whose results are shared by the tests that use `gdsc_results`."""
    folder = tmp_path_factory.mktemp("gdsc-home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MACAU_HOME", str(folder))
        patch.setenv("MACAU_MIRROR", str(mirror_folder))
        library.DATASETS.load("gdsc")
    return folder


@pytest.fixture
def gdsc(gdsc_home, mirror, home):
    """GDSC, in this test's own home."""
    shutil.copytree(gdsc_home / "datasets", home / "datasets", dirs_exist_ok=True)
    return library.DATASETS.load("gdsc")


@pytest.fixture
def gdsc_results(gdsc_home, mirror, monkeypatch):
    """GDSC, in a home shared by the whole run, so that each real fit is computed once."""
    monkeypatch.setenv("MACAU_HOME", str(gdsc_home))
    return library.DATASETS.load("gdsc")


@pytest.fixture(scope="session")
def demo():
    """The simulated screen with its planted truth."""
    return simulation.study("demo")
