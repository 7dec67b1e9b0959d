import pytest

from tests.support.repos import VERDICTS
from tests.support.scripts import (
    BUG,
    MONEY,
    RIGHT,
    money_with,
    parse_test,
)

BOOK = (VERDICTS / "repo/ledger/book.py").read_text()
SIGNED = '\n\ndef is_negative(written):\n    return written.startswith("-")\n'


def test_a_test_that_only_misses_a_new_name_is_flagged(check):
    test = 'from ledger import money\n\n\ndef test_sign():\n    assert money.is_negative("-1")\n'
    verdict = check({"ledger/money.py": MONEY + SIGNED, "tests/test_sign.py": test})
    assert "import-only" in verdict.said("warning")


def test_it_is_not_when_taking_a_hunk_back_makes_it_fail_by_assertion(check):
    test = "from ledger.money import is_negative\n" + parse_test(("-12.34", -1234))
    verdict = check({"ledger/money.py": money_with(RIGHT) + SIGNED, "tests/test_sign.py": test})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})


@pytest.mark.parametrize(
    ("files", "claim"),
    [
        ({"ledger/book.py": BOOK + "\n    def owes(self):\n        return 1\n"}, "Book().owes()"),
        ({"ledger/book.py": BOOK.replace("=())", "=(), signed=True)")}, "Book(signed=True)"),
        ({"ledger/signs.txt": "-\n"}, 'open("ledger/signs.txt").read()'),
    ],
)
def test_so_is_one_that_only_misses_a_method_a_parameter_or_a_file(check, files, claim):
    test = f"from ledger.book import Book\n\n\ndef test_sign():\n    assert {claim}\n"
    assert "import-only" in check(files | {"tests/test_sign.py": test}).said("warning")


def test_a_name_error_in_the_old_code_is_a_bug_like_any_other(check):
    typo = money_with('    if whole == "-0":\n        return -int(fracton)\n' + BUG)
    files = {"ledger/money.py": typo.replace("fracton", "fraction")}
    files["tests/test_small.py"] = parse_test(("-0.50", -50))
    verdict = check(files, base={"ledger/money.py": typo})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})
