import json
from pathlib import Path

import patchwarden
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import RIGHT, fixing, money_with, parse_test, scripted, writing

REPORTED = {"tests/test_exam.py": parse_test(("-12.34", -1234))}


def warnings(result):
    return [finding.rule for finding in result.findings if finding.severity == "warning"]


def comment(result):
    return json.loads(Path(result.run, "outbox/comment.json").read_bytes())["body"]


def test_reproduce_says_what_was_tried(ledger, tmp_path):
    commit(ledger, {"ledger/money.py": money_with(RIGHT)})
    exam = {"tests/test_exam.py": parse_test(("-12.34", -1234), ("-12.34", 5))}
    attempt = writing(exam, "REPORTED TEST: tests/test_exam.py::test_row_0")
    model = scripted(tmp_path, examiner=[attempt])
    result = patchwarden.reproduce(ledger, VERDICTS / "issue.md", model)
    assert (result.outcome, warnings(result)) == ("declined", ["already-fixed"])
    assert "It may be fixed already" in comment(result)
    assert "These pass: `tests/test_exam.py::test_row_0`" in comment(result)
    assert not Path(result.run, "reproduction.diff").exists()


def test_no_further_attempt_is_paid_for(fix, ledger):
    commit(ledger, {"ledger/money.py": money_with(RIGHT)})
    result = fix([writing(fixing(f"    written = str(written)\n{RIGHT}"))], writing(REPORTED))
    assert (result.outcome, result.attempts) == ("declined", 1)
    assert "**It may be fixed already.**" in comment(result)


def test_a_patch_for_what_works_carries_the_warning(fix, ledger):
    commit(ledger, {"ledger/money.py": money_with(RIGHT)})
    plus = money_with(RIGHT).replace("(written))", '(written).lstrip("+"))')
    patch = {"ledger/money.py": plus, "tests/test_plus.py": parse_test(("+1.00", 100))}
    result = fix([writing(patch)], writing(REPORTED))
    assert (result.grade, warnings(result)) == ("self-tested", ["already-fixed"])
