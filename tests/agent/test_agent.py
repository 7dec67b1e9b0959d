import errno

import pytest

from patchwarden.agent.workspace import Workspace
from patchwarden.errors import HostError
from patchwarden.records.incident import Incident, Revision
from tests.support.repos import tree_with
from tests.support.scripted_agent import Harness, tool


@pytest.fixture
def harness(tmp_path, cache):
    return Harness(tmp_path, cache)


def test_a_role_with_no_script_answers_at_once(harness):
    proposal = harness.scripted(fixer=[{"say": "x"}]).edit(harness.brief(role="examiner"))
    assert (proposal.ending, proposal.tree) == ("answered", None)
    assert harness.intents == harness.leftovers() == []


@pytest.mark.slow
def test_a_path_that_git_refuses_is_an_error_finding(harness):
    agent = harness.scripted(fixer=[tool("write_file", file_path=".git/hooks/x", content="x")])
    proposal = agent.edit(harness.brief())
    assert proposal.tree is None
    assert [(f.rule, f.severity) for f in proposal.findings] == [("unusable-patch", "error")]


@pytest.mark.slow
def test_a_revision_builds_on_the_earlier_fix(harness):
    revision = Revision(tree=tree_with(harness.repository, {"fix.py": "1"}), request="More.")
    agent = harness.scripted(fixer=[tool("write_file", file_path="more.py", content="2")])
    proposal = agent.edit(harness.brief(incident=Incident(title="x", revision=revision)))
    assert harness.changed(proposal) == {"fix.py": b"1", "more.py": b"2"}


def test_a_full_disk_ends_cleanly(harness, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Workspace, "fill", fill)
    with pytest.raises(HostError, match="No space left"):
        harness.scripted(fixer=[{"say": "x"}]).edit(harness.brief())
    assert harness.leftovers() == []
