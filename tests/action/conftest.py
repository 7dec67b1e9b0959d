import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from patchwarden.host.github import Connection
from tests.support.github.server import serve
from tests.support.github.state import FakeGitHub
from tests.support.github.world import World
from tests.support.repos import VERDICTS, commit


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses before each retry, which are noted and not made."""
    noted = []
    monkeypatch.setattr(Connection, "_sleep", lambda self, seconds: noted.append(seconds))
    return noted


@pytest.fixture
def world_of(tmp_path):
    with ExitStack() as stack:

        def make(files=None, copy_of=None, default_branch="main"):
            folder = Path(tempfile.mkdtemp(dir=tmp_path))
            source = commit(commit(folder / "source", {"old.py": "x = 0\n"}), files, copy_of)
            github = FakeGitHub(folder / "github.git", source, default_branch)
            return World(folder, stack.enter_context(serve(github)))

        yield make


@pytest.fixture
def world(world_of):
    return world_of({"total.py": "total = 1\n"})


@pytest.fixture
def github(world):
    return world.github


@pytest.fixture
def ledger_world(world_of):
    settings = "[proof]\nexaminer = false\n[github]\nfix_failed_runs = true\n"
    world = world_of({".github/patchwarden.toml": settings}, VERDICTS / "repo")
    title, _, body = (VERDICTS / "issue.md").read_text().partition("\n")
    world.issue.update(title=title, body=body)
    return world
