import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from macau_explorer.engine import library
from macau_explorer.engine.data import downloads
from macau_explorer.engine.errors import UserError


def files_in(home):
    return [
        path.name for folder in ("datasets", "downloads", "scratch") for path in (home / folder).rglob("*")
    ]


def test_without_a_network_the_demo_is_the_default(home):
    with pytest.raises(UserError, match=r"Could not fetch .* MACAU_MIRROR"):
        library.DATASETS.load("gdsc")
    assert library.default_dataset() == "demo"
    assert files_in(home) == []


def test_gdsc_is_downloaded_once_and_becomes_the_default(mirror_folder, monkeypatch):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=mirror_folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("MACAU_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        library.DATASETS.load("gdsc")
        server.shutdown()
    assert library.DATASETS.load(library.default_dataset()).response.at["1", "906794"] == pytest.approx(
        0.290898
    )
    assert downloads.GDSC_RESPONSE.fetch().exists()


def test_a_corrupt_download_is_discarded(mirror_folder, tmp_path, monkeypatch, home):
    copy = shutil.copytree(mirror_folder, tmp_path / "mirror", copy_function=shutil.copyfile)
    response = copy / downloads.GDSC_RESPONSE.path
    response.write_bytes(response.read_bytes()[:-100])
    monkeypatch.setenv("MACAU_MIRROR", str(copy))
    with pytest.raises(UserError, match="“IC50” is corrupt"):
        library.DATASETS.load("gdsc")
    assert files_in(home) == []


@pytest.mark.parametrize("name", ["..", "../datasets", "", "nothing"])
def test_a_name_is_never_a_path(name):
    with pytest.raises(UserError, match="no data set called"):
        library.DATASETS.load(name)
