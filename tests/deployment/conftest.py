import pytest

from macau_explorer.engine.jobs import runner
from tests.deployment.runs import RUN


@pytest.fixture(scope="session")
def uninterrupted(tmp_path_factory):
    """The run's result in a home of its own. It also leaves the kernels compiled for other processes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MACAU_HOME", str(tmp_path_factory.mktemp("uninterrupted")))
        return runner.run(RUN)


@pytest.fixture
def offline(tmp_path):
    return tmp_path / "no-mirror"
