import pytest

from tests.support.scripted_agent import WORKERS, Harness


@pytest.fixture(scope="module", params=WORKERS)
def worker(request):
    """Every test in this folder runs on both workers."""
    return request.param


@pytest.fixture
def harness(tmp_path, cache, worker):
    harness = Harness(tmp_path, cache, worker)
    yield harness
    assert harness.leftovers() == []
