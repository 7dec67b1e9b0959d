import errno

import pytest

from patchwarden.attempt.workspace import Workspace
from patchwarden.errors import HostError
from patchwarden.records.incident import Incident, Revision
from tests.support.repos import tree_with
from tests.support.scripted_agent import Bench, tool


@pytest.fixture
def bench(tmp_path, cache):
    return Bench(tmp_path, cache)


def test_a_role_with_no_script_answers_at_once(bench):
    proposal = bench.scripted(fixer=[{"say": "x"}]).propose(bench.assignment(role="examiner"))
    assert (proposal.ending, proposal.tree) == ("answered", None)
    assert bench.intents == bench.leftovers() == []


@pytest.mark.slow
def test_a_path_that_git_refuses_is_an_error_finding(bench):
    agent = bench.scripted(fixer=[tool("write_file", file_path=".git/hooks/x", content="x")])
    proposal = agent.propose(bench.assignment())
    assert proposal.tree is None
    assert [(f.rule, f.severity) for f in proposal.findings] == [("unusable-patch", "error")]


@pytest.mark.slow
def test_a_revision_builds_on_the_earlier_fix(bench):
    revision = Revision(tree=tree_with(bench.repository, {"fix.py": "1"}), request="More.")
    agent = bench.scripted(fixer=[tool("write_file", file_path="more.py", content="2")])
    proposal = agent.propose(bench.assignment(incident=Incident(title="x", revision=revision)))
    assert bench.changed(proposal) == {"fix.py": b"1", "more.py": b"2"}


def test_a_full_disk_ends_cleanly(bench, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Workspace, "fill", fill)
    with pytest.raises(HostError, match="No space left"):
        bench.scripted(fixer=[{"say": "x"}]).propose(bench.assignment())
    assert bench.leftovers() == []
