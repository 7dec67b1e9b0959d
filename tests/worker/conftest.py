import pytest

from tests.support.scripted_agent import WORKERS, Bench


@pytest.fixture(scope="module", params=WORKERS)
def worker(request):
    """Every test in this folder runs on both workers."""
    return request.param


@pytest.fixture
def bench(tmp_path, cache, worker):
    bench = Bench(tmp_path, cache, worker)
    yield bench
    assert bench.leftovers() == []
