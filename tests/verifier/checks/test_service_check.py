from tests.support.scripts import (
    PARTIAL,
    RIGHT,
    fixing,
    money_with,
)

CONFIG = '[[service_check]]\nname = "small debts"\ncommand = ["python", "check.py"]\n'
BASE = {"check.py": 'from ledger import money\n\nassert money.parse_amount("-0.50") == -50\n'}


def test_a_check_vetoes_a_patch_even_one_that_rewrites_it(check):
    verdict = check(fixing(PARTIAL) | {"check.py": "print()\n"}, base=BASE, config=CONFIG)
    assert "small debts" in verdict.said("error")["service-check"]


def test_a_check_alone_accepts_nothing(check):
    verdict = check({"ledger/money.py": money_with(RIGHT)}, base=BASE, config=CONFIG)
    assert verdict.said("error").keys() == {"red"}
