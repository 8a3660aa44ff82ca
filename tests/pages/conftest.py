import pytest


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(autouse=True)
def _share_results(home, shared_home, monkeypatch):
    monkeypatch.setenv("MACAU_HOME", str(shared_home))
