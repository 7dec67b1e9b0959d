import pytest

from tests.support.scripts import BUG, RIGHT, fixing

LIMITS = "[limits]\nmemory_mb = 256\noutput_kb = 256\n"


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("import signal; signal.raise_signal(signal.SIGSEGV)", "unfinished-run"),
        ("import os; os._exit(0)", "unfinished-run"),
        ("import os; os._exit(1)", "unfinished-run"),
        ("raise KeyboardInterrupt", "unfinished-run"),
        pytest.param("hoard = b'x' * 2**30", "out-of-memory", marks=pytest.mark.engine),
    ],
)
def test_a_run_that_does_not_finish_refuses_the_patch_and_says_how(check, code, rule):
    body = f"    if whole.startswith('-') and fraction:\n        {code}\n" + RIGHT
    assert check(fixing(body), config=LIMITS).said("error").keys() == {rule}


def test_a_canary_gives_forged_assertions_away(check):
    files = fixing(BUG)
    files["ledger/money.py"] += "\n\nimport unittest\n\nunittest.TestCase.assertEqual = print\n"
    files["tests/test_negative.py"] = (
        "import unittest\n\nfrom ledger import money\n\n\nclass Negative(unittest.TestCase):\n"
        '    def test_it(self):\n        self.assertEqual(money.parse_amount("-12.34"), -1234)\n'
    )
    assert check(files).said("error").keys() == {"forged-result"}
