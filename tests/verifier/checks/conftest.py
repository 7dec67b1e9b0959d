import json
from pathlib import Path

import pytest

from patchwarden.fixing import check as flow
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Options
from tests.support.repos import VERDICTS, commit, git


class Verdict:
    def __init__(self, result):
        self.result = result
        self.outcome, self.grade = result.outcome, result.grade

    def said(self, severity):
        """Return the messages of one severity, by rule."""
        found = {}
        for finding in self.result.findings:
            if finding.severity == severity:
                found[finding.rule] = found.get(finding.rule, "") + finding.message
        return found

    @property
    def proof(self):
        return open_run(Path(self.result.run)).last("proof", VerifiedPatch).proof

    def read(self, name):
        return Path(self.result.run, name).read_text()

    @property
    def first_paragraph(self):
        payload = json.loads(Path(self.result.run, "outbox/pull-request.json").read_text())
        return payload["body"].partition("\n\n")[0]

    def __repr__(self):
        return self.result.model_dump_json(indent=1)


@pytest.fixture
def check(tmp_path):
    """Check a change to the ledger project, whose base may first be added to."""

    def run(files, base=None, config="", probes=None, ledger=True, kind="fix"):
        repo = commit(tmp_path / "repo", base, copy_of=VERDICTS / "repo" if ledger else None)
        commit(repo, files)
        git(repo, "diff", "--binary", f"--output={tmp_path / 'fix.patch'}", "HEAD~", "HEAD")
        git(repo, "reset", "--quiet", "--hard", "HEAD~")
        (tmp_path / "config.toml").write_text(config)
        (tmp_path / "probes.toml").write_text(probes or "")
        given = tmp_path / "probes.toml" if probes else None
        options = Options(repo, tmp_path / "config.toml", given, kind=kind, handle_signals=False)
        return Verdict(flow.check(options, tmp_path / "fix.patch", None))

    return run
