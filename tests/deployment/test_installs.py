"""The product as it is shipped: a wheel, a git URL, and the Dockerfile's own commands."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from numba.core.caching import UserProvidedCacheLocator

from macau_explorer.engine.data import downloads
from macau_explorer.engine.macau import compilation
from macau_explorer.pages import PAGES
from tests.servers import confined, free_port, running_command, still_running, wait_until
from tests.visitors import Visitor, faults

pytestmark = pytest.mark.usefixtures("uninterrupted")
ROOT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def outside_the_checkout():
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "NUMBA", "VIRTUAL_ENV"))
    }


def share_kernels(venv, home):
    """Put the compiled kernels where an installed copy looks for them, which depends on its folder."""
    [installed] = venv.glob("lib/*/site-packages/macau_explorer/engine/macau/compilation.py")
    ours, theirs = map(UserProvidedCacheLocator.get_suitable_cache_subpath, (compilation.__file__, installed))
    cache = compilation.cache_folder()
    for folder in (home, home / "kernels"):
        folder.mkdir(mode=0o700, exist_ok=True)
    shutil.copytree(cache / ours, home / "kernels" / cache.name / theirs)


def check_it_serves(visitor, fit):
    for address in re.findall(r'(?:src|href)="(/[^"]+)"', visitor.index):
        answer = visitor.session.get(requests.compat.urljoin(visitor.url, address))
        assert (answer.status_code, "text/html" in answer.headers["Content-Type"]) == (200, False), address
    assert all(f"assets/{asset.name}" in visitor.index for asset in (ROOT / "assets").glob("*.*s"))
    assert "panel-" in visitor.view(fit)
    assert {path: found for path in PAGES if (found := faults(visitor.draw(path)))} == {}


def check_it_leaves_a_folders_own_modules_alone(python, folder):
    # Without an __init__.py, this folder would lose to any installed package of its name.
    (folder / "pages").mkdir(parents=True)
    for module in ("app", "engine", "components", "server", "cli", "pages/mine"):
        (folder / f"{module}.py").write_text("OWNER = 'lab'")
    script = (
        "import macau_explorer as mx; figure = mx.figure('heatmap', tissue='skin', sweeps=100);"
        "import app, cli, components, engine, pages.mine, server;"
        "print(figure.data[0].type, *{own.OWNER for own in (app, cli, components, engine, pages.mine, server)})"
    )
    kernels = {"NUMBA_CACHE_DIR": os.environ["NUMBA_CACHE_DIR"]} if python == sys.executable else {}
    assert run(python, "-c", script, cwd=folder, env=outside_the_checkout() | kernels) == "heatmap lab\n"


def test_an_editable_install_leaves_a_folders_own_modules_alone(tmp_path):
    check_it_leaves_a_folders_own_modules_alone(sys.executable, tmp_path / "project")


def copy_build_context(destination):
    """What .dockerignore lets through."""
    destination.mkdir(exist_ok=True)
    for name in re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, destination / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, destination)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    yield folder
    shutil.rmtree(folder)


def wheel(folder):
    run(TOOLS / "uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def source_archive(folder):
    run(TOOLS / "uv", "build", "--quiet", "--sdist", "--out-dir", folder, ROOT)
    return next(folder.glob("*.tar.gz"))


def git_url(folder):
    copy_build_context(folder)
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Release"]):
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *step, cwd=folder)
    return f"macau-explorer @ git+{folder.as_uri()}"


def installed(source, venv, folder):
    """The path and the hash of each file that it puts beside the package's metadata."""
    install = ["pip", "install", "--quiet", "--python", venv, "--reinstall-package", "macau-explorer"]
    run(TOOLS / "uv", *install, source(folder))
    [record] = venv.glob("lib/*/site-packages/macau_explorer-*.dist-info/RECORD")
    return {line for line in record.read_text().splitlines() if not line.startswith(record.parent.name)}


def test_every_kind_of_install_is_the_same_and_serves_every_page(venv, home, tmp_path):
    files, *others = (
        installed(source, venv, tmp_path / source.__name__) for source in (git_url, source_archive, wheel)
    )
    assert others == [files, files]
    assert {line.split("/")[0] for line in files} == {"macau_explorer", ".."}
    share_kernels(venv, home)
    check_it_leaves_a_folders_own_modules_alone(venv / "bin/python", tmp_path / "project")
    port, environment = free_port(), outside_the_checkout() | {"MACAU_PASSWORD": "secret"}
    command = [venv / "bin" / "macau-explorer", "--port", str(port), "--no-precompute"]
    with running_command(command, environment, port) as server:
        check_it_serves(Visitor(server.url, "secret"), "heatmap?dataset=demo&tissue=colon&sweeps=100")


def dockerfile_stages(root, port):
    """Each stage's instructions, with the image's folders moved under `root`."""
    text = re.sub(r"(?<=[ =])/(?=opt/macau|src|data)", f"{root}/", (ROOT / "Dockerfile").read_text())
    return [
        [line.split(" ", 1) for line in stage.splitlines()[1:] if line and not line.startswith("#")]
        for stage in text.replace("8050", str(port)).split("FROM ")[1:]
    ]


def variables(text):
    return dict(pair.replace("$PATH", "/usr/bin:/bin").split("=") for pair in text.split())


def test_the_images_commands_work_unprivileged_read_only_and_offline(mirror, tmp_path, unavailable):
    root, port = tmp_path / "image", free_port()
    for folder in ("src", "opt/macau", "data", "tmp"):
        (root / folder).mkdir(mode=0o700, parents=True)
    unprivileged = confined(unavailable, read_only=[root / "opt/macau"], small_disks={root / "tmp": "1m"})
    build, final = dockerfile_stages(root, port)
    copy_build_context(root / "src")
    # The tests' own Python stands in for the base image's.
    environment = outside_the_checkout() | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
    for instruction, text in build:
        if instruction == "ENV":
            environment |= variables(text)
        elif instruction == "RUN":
            run("sh", "-c", text, cwd=root / "src", env=environment)
    shutil.rmtree(root / "src")
    public = {file.path for file in vars(downloads).values() if isinstance(file, downloads.PublicFile)}
    assert all((root / "opt/macau/mirror" / path).is_file() for path in public)
    share_kernels(root / "opt/macau/venv", root / "data")

    image = dict(final)
    assert (image["USER"], image["VOLUME"]) == ("10001:10001", str(root / "data"))
    environment = variables(image["ENV"]) | {
        "HOME": "/nonexistent",
        "TMPDIR": str(root / "tmp"),
        "MACAU_URL_PREFIX": "/macau/",
    }
    health = json.loads(image["HEALTHCHECK"].partition(" CMD ")[2])

    def healthy():
        return subprocess.run(health, env=environment, cwd=root, capture_output=True).returncode == 0

    with running_command([*unprivileged, *json.loads(image["CMD"])], environment, port) as server:
        assert healthy()
        assert requests.get(f"{server.url}_dash-layout").status_code == 401
        visitor = Visitor(server.url, re.search(r"password: (\S+)", server.log.read_text())[1])
        check_it_serves(visitor, "heatmap?dataset=gdsc&tissue=liver&sweeps=100")
        assert "Findings: Atlas" in visitor.draw("jobs")
        wait_until(lambda: "Fit: Atlas" in visitor.draw("jobs"), 120)
        larger_than_tmp = bytes(3 * 2**20)
        assert visitor.session.put(f"{server.url}uploads/{'0' * 24}/response", data=larger_than_tmp).ok
        family = server.descendants()
    assert (server.process.returncode, healthy()) == (0, False)
    wait_until(lambda: not still_running(family), 20)
    shutil.rmtree(root)
