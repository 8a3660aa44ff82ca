import pytest

from macau_explorer.engine import tasks
from tests.engine.jobs.toys import Toy


@pytest.fixture(autouse=True)
def _toys(monkeypatch):
    monkeypatch.setattr(tasks, "KINDS", [*tasks.KINDS, Toy])
    monkeypatch.setattr(Toy, "ran", [])
    monkeypatch.setattr(Toy, "hooks", [])
    monkeypatch.setenv("MACAU_WORKERS", "1")
