import pytest

import patchwarden
from tests.support.repos import VERDICTS
from tests.support.scripts import scripted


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
