import pytest


@pytest.fixture(autouse=True)
def own_cache_and_no_engine(request, monkeypatch, tmp_path):
    """The cache's path has a space, and is too long to hold a socket."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ("a long name " * 9).strip()))
    if not request.node.get_closest_marker("engine"):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/missing.sock")
