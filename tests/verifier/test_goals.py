"""A kind of work is a value and a row: no flow needs to know it."""

from patchwarden.config.load import overrides
from patchwarden.fixing import attempts
from patchwarden.fixing.check import check
from patchwarden.fixing.flow import fix
from patchwarden.issues.load import from_files
from patchwarden.records.finding import Finding
from patchwarden.runs.context import Options
from patchwarden.verifier.goals import GOALS, BugFix
from patchwarden.verifier.verification import PatchRefused
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import RIGHT, fixing, parse_test, scripted, writing

TWO_TESTS = fixing(RIGHT) | {"tests/test_more.py": parse_test(("-0.57", -57))}


class TwoTests(BugFix):
    prompt = "examiner.md"
    examined = False

    def check(self, verification):
        achieved = super().check(verification)
        if len(achieved.tested.red.failing) < 2:
            raise PatchRefused(Finding(rule="two-tests", severity="error", message="One is few."))
        return achieved


def test_a_goal_decides_a_check(ledger, monkeypatch):
    monkeypatch.setitem(GOALS, "two", TwoTests())
    commit(ledger, fixing(RIGHT))
    result = check(Options(ledger, commit="HEAD~", kind="two"), None, "HEAD")
    assert (result.outcome, result.findings[0].rule) == ("rejected", "two-tests")


def test_a_goal_briefs_the_model_and_decides_each_attempt(ledger, tmp_path, monkeypatch):
    monkeypatch.setitem(GOALS, "two", TwoTests())
    briefs, write_brief = [], attempts.write_brief

    def keep(*arguments):
        briefs.append(write_brief(*arguments))
        return briefs[-1]

    monkeypatch.setattr(attempts, "write_brief", keep)
    model = scripted(tmp_path, fixer=[writing(fixing(RIGHT)), writing(TWO_TESTS)])
    options = Options(ledger, overrides=overrides(model=model), kind="two")
    result = fix(options, from_files(VERDICTS / "issue.md"))
    assert (result.outcome, result.attempts) == ("verified", 2)
    assert "examiner" not in {finding.rule for finding in result.findings}
    assert "examiner" in briefs[0].system_prompt.lower() and "One is few." in briefs[1].message
