import pytest

from tests.support.scripts import (
    MONEY,
    RIGHT,
    money_with,
    parse_test,
)

pytestmark = pytest.mark.engine


SIGNED = '\n\ndef is_negative(written):\n    return written.startswith("-")\n'


def test_a_test_that_only_misses_a_new_name_is_flagged(check):
    test = 'from ledger import money\n\n\ndef test_sign():\n    assert money.is_negative("-1")\n'
    verdict = check({"ledger/money.py": MONEY + SIGNED, "tests/test_sign.py": test})
    assert "import-only" in verdict.said("warning")


def test_it_is_not_when_taking_a_hunk_back_makes_it_fail_by_assertion(check):
    test = "from ledger.money import is_negative\n" + parse_test(("-12.34", -1234))
    verdict = check({"ledger/money.py": money_with(RIGHT) + SIGNED, "tests/test_sign.py": test})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})
