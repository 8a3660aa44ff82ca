"""What docs/deployment.md tells an operator to write and run, held against the tools that read it."""

import configparser
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from tests.lab import WIDE, Lab

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/deployment.md").read_text()
SETTINGS = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`[A-Z].*?) \|", MANUAL, re.MULTILINE))))


def block(language, containing):
    [found] = (
        text for text in re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL) if containing in text
    )
    return found


@pytest.fixture
def configured(tmp_path, unavailable):
    """What Compose makes of compose.yaml, given the text of a .env file."""
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(compose[0]) or subprocess.run([*compose, "version"], capture_output=True).returncode:
        unavailable("needs Docker Compose 2 or later, but no Docker engine")
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    environment = {name: value for name, value in os.environ.items() if name not in SETTINGS}

    def config(text):
        (tmp_path / ".env").write_text(text)
        printed = subprocess.check_output(
            [*compose, "config", "--format", "json"], cwd=tmp_path, env=environment, text=True
        )
        # Compose doubles each dollar sign that it prints.
        return json.loads(printed.replace("$$", "$"))

    return config


def test_every_setting_is_documented():
    assert set(re.findall(r'environ\.get\("(\w+)"', (ROOT / "engine/settings.py").read_text())) <= SETTINGS


def test_compose_passes_every_setting_on(configured):
    chosen = {name: name.lower() for name in SETTINGS}
    explorer = configured("\n".join(map("=".join, chosen.items())))["services"]["explorer"]
    # The home is the volume, and the public files are fetched when the image is built.
    del chosen["MACAU_HOME"]
    assert explorer["build"].get("args") == {"MACAU_MIRROR": chosen.pop("MACAU_MIRROR")}
    assert explorer["environment"] == chosen


def test_a_password_written_as_shown_arrives_whole(configured):
    shown = block("dotenv", "MACAU_PASSWORD")
    password = configured(shown)["services"]["explorer"]["environment"]["MACAU_PASSWORD"]
    assert "$" in password
    assert f"MACAU_PASSWORD='{password}'\n" in shown


def test_commands_without_options_cover_the_cluster_so_that_an_upgrade_does(configured):
    services = configured(block("dotenv", "MACAU_DASK_ADDRESS"))["services"]
    assert {name: service["image"] for name, service in services.items()} == dict.fromkeys(
        ["explorer", "scheduler", "worker"], "macau-explorer"
    )
    assert services["explorer"]["environment"]["MACAU_DASK_ADDRESS"] in services["worker"]["command"]
    assert services["worker"]["deploy"]["replicas"] == 8


def test_a_worker_is_not_paused_by_a_validation(configured):
    command = configured("COMPOSE_PROFILES=dask")["services"]["worker"]["command"]
    gigabytes = float(command[command.index("--memory-limit") + 1].removesuffix("GB"))
    # Dask pauses at 80% of the limit, and a validation on GDSC takes up to 1.6 GB.
    assert 0.8 * gigabytes > 1.6


def test_the_compose_file_keeps_dask_private(configured):
    config = configured("COMPOSE_PROFILES=dask")
    explorer = config["services"].pop("explorer")
    assert [(volume["target"], explorer["read_only"]) for volume in explorer["volumes"]] == [("/data", True)]
    assert config["networks"]["cluster"]["internal"]
    assert set(config["services"]) == {"scheduler", "worker"}
    for service in config["services"].values():
        assert (list(service["networks"]), service.get("ports"), service["profiles"]) == (
            ["cluster"],
            None,
            ["dask"],
        )


def test_the_service_outlives_a_job_that_runs_out_of_memory():
    unit = configparser.ConfigParser()
    unit.read_string(block("ini", "[Service]"))
    assert unit["Service"].get("OOMPolicy") == "continue"


def test_a_restored_home_keeps_its_screens_and_the_names_of_deleted_ones(home, tmp_path, monkeypatch):
    lab, restored = Lab(tmp_path), tmp_path / "restored"
    lab.screen(name="kept")
    library.delete(lab.screen(name="gone").name)
    restored.mkdir(mode=0o700)
    commands = re.findall(r"-T explorer (.*)", block("sh", "# Back up"))
    for command, folder in zip(commands, (home, restored), strict=True):
        subprocess.run(["sh", "-c", command.replace("/data", str(folder))], cwd=tmp_path, check=True)
    monkeypatch.setenv("MACAU_HOME", str(restored))
    assert library.DATASETS.imported() == ["kept"]
    with pytest.raises(UserError, match="before it was deleted"):
        lab.screen({"response": WIDE + 1}, name="gone")
