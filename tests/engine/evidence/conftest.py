import pytest

from macau_explorer.engine import library


@pytest.fixture
def atlas(gdsc_results):
    """In the home that the whole run shares, so that it is pooled once."""
    library.prepare_built_ins()
    return library.DATASETS.load("atlas")
