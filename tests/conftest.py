import functools
import os
import subprocess
import uuid

import pytest

import patchwarden
from patchwarden.host.deadline import Deadline
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import Secrets
from tests.support import cli, stand_ins
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import scripted


@functools.cache
def engine_answers():
    try:
        return subprocess.run(["docker", "version"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def pytest_addoption(parser):
    parser.addoption("--real-runner", action="store_true", help="never use the fast suite runner")


def pytest_runtest_setup(item):
    if item.get_closest_marker("engine") and not engine_answers():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("No container engine answers. Run the tests with scripts/test.")


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """One cache for all the workers of a test session."""
    top = tmp_path_factory.getbasetemp()
    folder = (top.parent if "PYTEST_XDIST_WORKER" in os.environ else top) / "cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path, cache):
    """Keep tests from the developer's settings, runs and keys, and from any image registry."""
    for name in list(os.environ):
        if name.startswith(("PATCHWARDEN_", "GITHUB_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATCHWARDEN_PULL", "never")
    monkeypatch.setenv("PATCHWARDEN_CACHE", str(cache))
    monkeypatch.setenv("PATCHWARDEN_RUNS", str(tmp_path / "runs"))


@pytest.fixture(scope="session")
def warm():
    with stand_ins.started() as started:
        yield started


@pytest.fixture(autouse=True)
def in_use(request, monkeypatch, warm):
    """The stand-ins of this test: none if it is `fresh`, and no fast runner if it is `engine`."""
    marked = request.node.get_closest_marker
    if marked("fresh"):
        return None
    if marked("engine") or request.config.getoption("--real-runner"):
        warm = warm._replace(driver=None)
    warm.install(monkeypatch.setattr)
    monkeypatch.setattr(cli, "launcher", warm.command())
    return warm


@pytest.fixture
def intents():
    return []


@pytest.fixture
def scope(tmp_path, cache, intents):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    return Scope(
        owner=uuid.uuid4().hex,
        scratch=scratch,
        cache=cache,
        deadline=Deadline(800),
        secrets=Secrets(),
        intend=lambda kind, name: intents.append((kind, name)),
        report=print,
    )


@pytest.fixture
def repository_of(scope):
    """Make a repository from {path: content}, or from a folder, and open it."""

    def make(files=None, copy_of=None):
        checkout = commit(scope.folder("checkout"), files, copy_of)
        return Repository(checkout, scope.folder("git"))

    return make


@pytest.fixture
def ledger(tmp_path):
    """A checkout of the small project that the verdict patches are written for."""
    return commit(tmp_path / "ledger", copy_of=VERDICTS / "repo")


@pytest.fixture
def fix(ledger, tmp_path):
    """Fix the ledger's issue with a scripted model, given each role's attempts."""

    def run(fixer, examiner=None, config="", **options):
        (tmp_path / "config.toml").write_text(config)
        roles = {"fixer": fixer} | ({"examiner": [examiner]} if examiner else {})
        model = scripted(tmp_path, **roles)
        issue = VERDICTS / "issue.md"
        return patchwarden.fix(ledger, issue, model, config=tmp_path / "config.toml", **options)

    return run
