from dataclasses import replace
from pathlib import Path

import pytest

from patchwarden.config.load import overrides
from patchwarden.fixing.approve import decide_locally
from patchwarden.fixing.flow import fix
from patchwarden.issues.load import from_files
from patchwarden.runs.context import Conclusion, Options
from tests.support.approvals import CONFIG, REQUIRED, StandIn, decision
from tests.support.repos import commit


class Desk:
    """The ledger project, which requires approval, with an issue to propose and decide on."""

    def __init__(self, repo, issue, model):
        self.repo, self.issue, self.model, self.evidence = repo, issue, model, []
        self.options = Options(repo, overrides=overrides(model=model.name), handle_signals=False)

    def configure(self, **options):
        self.options = replace(self.options, **options)

    def propose(self):
        return fix(self.options, from_files(self.issue, self.evidence))

    def decide(self, proposed, verdict="approve", run=None, digest=None):
        decided = decision(digest or proposed.details["digest"], verdict)
        intake = from_files(self.issue, self.evidence)
        return decide_locally(Path(run or proposed.run), decided, self.options, intake)


@pytest.fixture
def model(monkeypatch, tmp_path):
    return StandIn(monkeypatch, tmp_path)


@pytest.fixture
def desk(ledger, tmp_path, model):
    issue = tmp_path / "issue.md"
    issue.write_text("Negative amounts are wrong\n\n-12.34 is read as -11.66.\n")
    return Desk(commit(ledger, {CONFIG: REQUIRED}), issue, model)


@pytest.fixture
def started(monkeypatch):
    """The projects on which approved work began. It stops there, so no engine is needed."""
    projects = []

    def attempt_fix(run, verifier, *_):
        projects.append(verifier.project)
        return Conclusion("declined")

    monkeypatch.setattr("patchwarden.verifier.testbeds.Testbeds.warm_up", lambda _: None)
    monkeypatch.setattr("patchwarden.fixing.approve.attempt_fix", attempt_fix)
    return projects
