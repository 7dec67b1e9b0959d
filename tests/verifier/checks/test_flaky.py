import pytest

from tests.support.scripts import (
    RIGHT,
    fixing,
)


def test_ids_that_change_on_each_run_are_not_missing_tests(check):
    stamped = (
        "import time\n\nimport pytest\n\n\n"
        '@pytest.mark.parametrize("now", [time.time_ns()])\ndef test_now(now):\n    assert now\n'
    )
    verdict = check(fixing(RIGHT), base={"tests/test_now.py": stamped})
    assert verdict.outcome == "verified"
    assert "test_now" in verdict.said("note")["flaky"]


def test_a_changing_id_cannot_hide_a_failure(check):
    stamped = (
        "import time\n\nimport pytest\n\nfrom ledger import money\n\n\n"
        '@pytest.mark.parametrize("now", [time.time_ns()])\n'
        'def test_now(now):\n    assert money.parse_amount("-0.50") == 50\n'
    )
    assert "regression" in check(fixing(RIGHT), base={"tests/test_now.py": stamped}).said("error")


@pytest.mark.slow
def test_tests_that_fail_one_run_in_two_are_not_blamed(check):
    # Of 40 such tests, some pass in the baseline and fail with the patch, all but certainly.
    coin = (
        "import secrets\n\nimport pytest\n\n\n"
        '@pytest.mark.parametrize("n", range(40))\n'
        "def test_coin(n):\n    assert secrets.randbits(1)\n"
    )
    verdict = check(
        fixing(RIGHT), base={"tests/test_coin.py": coin}, config="[proof]\nreruns = 9\n"
    )
    assert verdict.outcome == "verified"
    assert "test_coin" in verdict.said("note")["flaky"]


@pytest.mark.slow
def test_a_failure_that_shows_only_among_other_tests_is_blamed(check):
    pair = (
        "from ledger import money\n\nSEEN = []\n\n\n"
        'def test_first():\n    SEEN.append(money.parse_amount("-0.50"))\n\n\n'
        "def test_second():\n    assert -50 not in SEEN\n"
    )
    verdict = check(fixing(RIGHT), base={"tests/test_pair.py": pair}, config="[proof]\nreruns = 2")
    assert "test_second" in verdict.said("error")["regression"]
