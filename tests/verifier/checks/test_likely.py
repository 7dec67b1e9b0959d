import pytest

from patchwarden.verifier.checks import likely
from tests.support.repos import commit
from tests.support.scripts import BREAKING, RIGHT, fixing, money_with, parse_test, writing

# With the reported bug gone, this test never ends. So a verdict on it can only come early.
ENDLESS_ONCE_FIXED = """import time

import pytest

from ledger import book


@pytest.mark.parametrize("row", range(400))
def test_far(row):
    while "abs(int(whole))" in open("ledger/mon" "ey.py").read():
        time.sleep(1)
"""


@pytest.fixture(autouse=True)
def every_suite_is_long(monkeypatch):
    monkeypatch.setattr(likely, "SHORT_SECONDS", 0)


def refusals(result):
    return [finding.rule for finding in result.findings if finding.severity == "error"]


BY_NAME = """

def test_parse_amount():
    assert __import__("ledger.mon" "ey").money.parse_amount("1.5") == 150
"""


@pytest.mark.parametrize(
    "base",
    [
        {"tests/test_a_far.py": ENDLESS_ONCE_FIXED},
        {"tests/test_a_far.py": ENDLESS_ONCE_FIXED + BY_NAME, "tests/test_money.py": None},
    ],
    ids=["by its file", "by its name"],
)
def test_an_attempt_is_refused_before_the_suite_is_over(fix, ledger, base):
    commit(ledger, base)
    config = "[limits]\nmax_attempts = 1\ntest_seconds = 120\n"
    assert set(refusals(fix([writing(fixing(BREAKING))], config=config))) == {"regression"}


def test_after_a_regression_a_good_attempt_still_faces_the_whole_suite(fix, ledger):
    far = 'def test_far():\n    assert "abs(int" not in open("ledger/mon" "ey.py").read()\n'
    commit(ledger, {"tests/test_a_far.py": far})
    attempts = [writing(fixing(BREAKING)), writing({"ledger/money.py": money_with(RIGHT)})]
    result = fix(attempts, config="[limits]\nmax_attempts = 2\n")
    assert result.outcome == "exhausted"
    assert any("test_far passed before" in finding.message for finding in result.findings)


def test_a_changed_expectation_is_not_refused_early(check):
    files = {
        "ledger/money.py": money_with(RIGHT),
        "tests/test_pinned.py": parse_test(("-1.50", -150)),
    }
    verdict = check(files, base={"tests/test_pinned.py": parse_test(("-1.50", -50))})
    assert verdict.outcome == "verified"
