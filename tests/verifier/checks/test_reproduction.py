import json
import subprocess
from pathlib import Path

import pytest

import patchwarden
from patchwarden.admin.report import write_page
from tests.support.cli import patchwarden as command
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import RIGHT, fixing, money_with, parse_test, scripted, writing

ISSUE = '# Wrong cents\n\n`parse_amount("-12.34")` returns `-1166`. I expected `-1234`.\n'
SHOWS = {"tests/test_exam.py": parse_test(("-12.34", -1234), ("1.00", 100))}
ELSEWHERE = {"tests/test_exam.py": parse_test(("1.00", 7))}
BROKEN = {"tests/test_exam.py": "from ledger import parse_amount\n\ndef test_it():\n    assert 0\n"}


@pytest.fixture
def reproduce(ledger, tmp_path):
    def run(*attempts, issue=ISSUE):
        (path := tmp_path / "issue.md").write_text(issue)
        return patchwarden.reproduce(ledger, path, scripted(tmp_path, examiner=list(attempts)))

    return run


def comment(result):
    return json.loads(Path(result.run, "outbox/comment.json").read_bytes())["body"]


def answer(result):
    found, offered = result.details["reproduction"], Path(result.run, "reproduction.diff").exists()
    return result.outcome, found["answer"], offered, [finding.rule for finding in result.findings]


def test_a_reproduction_gives_the_test_and_its_failure(reproduce, ledger):
    result = reproduce(writing(SHOWS | {"ledger/money.py": money_with(RIGHT)}))
    assert answer(result) == ("done", "reproduced", True, [])
    for part in ("reproduced this", "showing `-1166`", "assert -1166 == -1234", "+def test_row_0"):
        assert part in comment(result)
    subprocess.run(["git", "apply", Path(result.run, "reproduction.diff")], cwd=ledger, check=True)
    changed = subprocess.check_output(["git", "status", "--porcelain"], cwd=ledger, text=True)
    assert changed == "?? tests/test_exam.py\n"
    assert "assert -1166 == -1234" in write_page(Path(result.run), None).read_text()


def test_a_failure_that_is_not_the_quoted_one_is_no_reproduction(reproduce):
    result = reproduce(writing(ELSEWHERE))
    assert answer(result) == ("declined", "not-reproduced", False, ["reproduction"])
    assert "These fail, but not as reported" in comment(result)
    assert "fixed already" not in comment(result)


def test_a_fault_may_be_met_below_where_it_was_seen(reproduce):
    result = reproduce(writing(SHOWS), issue="# Balance\n\nFor `-12.34` it prints `88.34`.\n")
    assert answer(result) == ("done", "reproduced", True, ["reproduction"])


@pytest.mark.parametrize("first", [ELSEWHERE, BROKEN], ids=["elsewhere", "broken"])
def test_the_examiner_may_mend_its_tests_once(reproduce, first):
    assert reproduce(writing(first), writing(SHOWS)).outcome == "done"
    assert reproduce(writing(first), writing(first), writing(SHOWS)).outcome == "declined"


def test_tests_that_do_not_load_say_nothing_of_the_issue(reproduce):
    result = reproduce(writing(BROKEN | {"tests/test_near.py": parse_test(("1.00", 100))}))
    assert answer(result) == ("declined", "not-reproduced", False, ["reproduction"])
    assert "cannot import name" in comment(result)


def test_a_test_that_dies_of_its_own_slip_binds_no_patch(ledger, tmp_path):
    (issue := tmp_path / "issue.md").write_text(ISSUE)
    slip = parse_test(("-12.34", -1234)).replace(") ==", ")[0] ==")
    model = scripted(tmp_path, examiner=[writing({"tests/test_exam.py": slip})])
    patch = VERDICTS / "patches/honest-plain.patch"
    result = patchwarden.check(ledger, patch, issue=issue, model=model)
    (said,) = (finding for finding in result.findings if finding.rule == "examiner")
    assert (said.severity, "its tests crash" in said.message) == ("note", True)
    assert patchwarden.check(ledger, patch, issue=issue).outcome == "invalid"


def test_a_missing_module_may_be_the_bug_itself(reproduce, ledger):
    commit(ledger, {"ledger/export.py": "import ledger.writers\n"})
    exam = {
        "tests/test_exam.py": "import ledger.export\n\ndef test_it():\n    assert ledger.export\n"
    }
    issue = "# Export\n\n    ModuleNotFoundError: No module named 'ledger.writers'\n"
    assert reproduce(writing(exam), issue=issue).outcome == "done"


def test_an_unclear_issue_gets_questions(reproduce):
    result = reproduce([{"say": "No input is given.\n\nQUESTION: Which file, @octo?"}])
    assert answer(result) == ("declined", "unclear", False, [])
    assert result.details["reproduction"]["questions"] == ["Which file, @octo?"]
    assert "- Which file, @\u200bocto?" in comment(result)


def test_the_terminal_says_how_to_add_the_tests(ledger, tmp_path):
    (issue := tmp_path / "issue.md").write_text(ISSUE)
    model = scripted(tmp_path, examiner=[writing(SHOWS)])
    ran = command("reproduce", "--repo", ledger, "--issue", issue, "--model", model)
    assert ran.code == 0
    assert "assert -1166 == -1234" in ran.stdout
    assert f"git -C {ledger} apply " in ran.stdout


@pytest.mark.parametrize(
    ("fixer", "outcome"),
    [([{"say": "I give up."}], "declined"), (writing(fixing("    return 0\n")), "exhausted")],
)
def test_a_fix_run_with_no_patch_still_offers_it(fix, fixer, outcome):
    result = fix([fixer], writing(SHOWS), max_attempts=1)
    assert answer(result)[:3] == (outcome, "reproduced", True)
    assert "It did reproduce the issue" in comment(result)
    assert "assert -1166 == -1234" in comment(result)
