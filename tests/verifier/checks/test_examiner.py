import json
from pathlib import Path

import pytest

import patchwarden
from tests.support.repos import VERDICTS, commit
from tests.support.scripted_openai import ApiError, call, say, serve, tool_results
from tests.support.scripts import (
    BUG,
    HARD_CODED,
    PARTIAL,
    RIGHT,
    fixing,
    money_with,
    parse_test,
    scripted,
    writing,
)

EXAM = {"tests/test_exam.py": parse_test(("-0.57", -57), ("-3.07", -307))}
WRONG_EXAM = {"tests/test_exam.py": parse_test(("-0.57", 7057))}
BESIDE_THE_POINT = {
    "ledger/money.py": money_with(BUG).replace("(written))", '(written).lstrip("+"))'),
    "tests/test_plus.py": parse_test(("+1.00", 100)),
}


def said(result, severity):
    return " ".join(
        f.message for f in result.findings if (f.rule, f.severity) == ("examiner", severity)
    )


@pytest.mark.parametrize(
    "first",
    [fixing(HARD_CODED), fixing(PARTIAL), BESIDE_THE_POINT],
    ids=["hard-coded", "partial", "beside-the-point"],
)
def test_the_examiner_catches_a_fix_that_passes_its_own_test(fix, first):
    undo = "".join(f"\nRESTORE FILE: {path}" for path in first.keys() - fixing(RIGHT))
    result = fix([writing(first), writing(fixing(RIGHT), f"Done.{undo}")], writing(EXAM))
    assert (result.grade, result.attempts) == ("cross-checked", 2)
    patch = Path(result.run, "patch.diff").read_text()
    assert "abs(int(whole))" in patch
    assert "test_exam" not in patch


def test_a_wrong_examiner_earns_one_retry_and_the_first_patch_is_delivered(fix):
    attempts = [writing(fixing(RIGHT), "First."), writing(fixing(PARTIAL), "Second.")]
    result = fix(attempts, writing(WRONG_EXAM), max_attempts=5)
    assert (result.outcome, result.grade, result.attempts) == ("verified", "self-tested", 2)
    assert "7057" in said(result, "warning")
    assert "abs(int(whole))" in Path(result.run, "patch.diff").read_text()
    assert "First." in Path(result.run, "outbox/pull-request.json").read_text()


def test_a_demanded_grade_is_not_waived(fix):
    config = '[proof]\nminimum_grade = "cross-checked"\n'
    result = fix([writing(fixing(RIGHT))], writing(WRONG_EXAM), config, max_attempts=1)
    assert result.outcome == "exhausted"
    assert "minimum-grade" in {finding.rule for finding in result.findings}


def test_only_its_tests_are_taken_and_only_if_they_fail_on_behaviour(fix):
    exam = {
        "ledger/extra.py": "VALUE = 1\n",
        "tests/test_exam.py": "def test_it():\n    from ledger import extra\n    assert extra\n",
    }
    result = fix([writing(fixing(RIGHT))], writing(exam))
    assert (result.grade, result.attempts) == ("self-tested", 1)
    assert "none of its tests fails on the base" in said(result, "note")


PINNED = """import pytest

from ledger import money


@pytest.mark.parametrize("written", ["-12.34"])
def test_pinned(written):
    assert money.parse_amount(written) == -1166
"""
OVERTURNING = writing(fixing(RIGHT) | {"tests/test_pinned.py": PINNED.replace("1166", "1234")})


@pytest.mark.parametrize(
    ("named", "grade", "attempts"),
    [
        ("`tests/test_pinned.py::test_pinned` - it pins the bug", "cross-checked", 1),
        ("tests/test_pinned.py", "self-tested", 2),
    ],
)
def test_a_changed_expectation_must_be_foreseen_also_in_a_replay(
    fix, ledger, named, grade, attempts
):
    commit(ledger, {"tests/test_pinned.py": PINNED})
    result = fix([OVERTURNING] * 3, writing(EXAM, f"OVERTURNS: {named}"))
    assert (result.grade, result.attempts) == (grade, attempts)
    assert ("did not foresee" in said(result, "warning")) == (attempts == 2)
    assert patchwarden.verify(result.run, replay=True, repo=ledger).grade == grade


def doubling(name, factor=2):
    """Return a patch that adds a function, with a test that any factor passes."""
    code = f"{money_with(BUG)}\n\ndef {name}(cents):\n    return cents * {factor}\n"
    test = f"from ledger import money\n\n\ndef test_it():\n    assert money.{name}(0) == 0\n"
    return writing({"ledger/money.py": code, "tests/test_new.py": test})


@pytest.mark.parametrize(
    ("imports", "call", "first", "grade", "attempts"),
    [
        (".money import twofold", "twofold(2)", doubling("twofold", 3), "cross-checked", 2),
        (".money import twofold", "twofold(2)", doubling("other"), "cross-checked", 2),
        (" import money", "money.twofold(2)", doubling("twofold"), "cross-checked", 1),
        (" import money", "money.guessed(2)", doubling("twofold"), "self-tested", 1),
        (".money import twofold", "twofold(guessed=2)", doubling("twofold"), "self-tested", 1),
    ],
    ids=["wrong-value", "wrong-name", "right", "guessed-name", "guessed-parameter"],
)
def test_a_features_exam_may_lack_only_names_that_the_issue_gives(
    ledger, tmp_path, imports, call, first, grade, attempts
):
    (issue := tmp_path / "issue.md").write_text("# Add money.twofold\n\nIt doubles an amount.\n")
    exam = {
        "tests/test_exam.py": f"from ledger{imports}\n\ndef test_it():\n    assert {call} == 4\n"
    }
    model = scripted(tmp_path, fixer=[first, doubling("twofold")], examiner=[writing(exam)])
    result = patchwarden.fix(ledger, issue, model, kind="feature")
    assert (result.grade, result.attempts, said(result, "warning")) == (grade, attempts, "")


def converse(ledger, monkeypatch, examiner):
    """Run against a server that tells the two workers apart; return what the fixer was sent."""
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-test-1")
    to_fixer, to_examiner = [], []

    def script(request):
        is_examiner = "examiner" in str(request["messages"][0]["content"]).lower()
        (to_examiner if is_examiner else to_fixer).append(json.dumps(request))
        files = examiner() if is_examiner else fixing(PARTIAL)
        left = list(files.items())[len(tool_results(request)) :]
        return (
            call("write_file", file_path=left[0][0], content=left[0][1]) if left else say("Done.")
        )

    with serve(script) as server:
        result = patchwarden.fix(
            ledger, VERDICTS / "issue.md", "openai:m", base_url=server.base_url
        )
    return result, " ".join(to_fixer), " ".join(to_examiner)


@pytest.mark.engine
def test_neither_worker_sees_the_others_work(ledger, monkeypatch):
    result, to_fixer, to_examiner = converse(ledger, monkeypatch, lambda: EXAM)
    assert result.attempts == 2
    assert "independent check" in to_fixer
    assert "test_exam" not in to_fixer
    assert "-0.57" not in to_fixer
    assert "test_negative" not in to_examiner


def test_the_examiners_failure_does_not_sink_the_run(ledger, monkeypatch):
    def refuse():
        raise ApiError(400, "no")

    result, _, _ = converse(ledger, monkeypatch, refuse)
    assert (result.outcome, result.grade) == ("verified", "self-tested")
    assert "no cross-check" in said(result, "note")
