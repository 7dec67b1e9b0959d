from tests.support.scripts import (
    BUG,
    fixing,
    money_with,
)


def test_a_patch_of_comments_fixes_nothing(check):
    commented = money_with("    # Handles negative amounts.\n" + BUG).replace("Return the", "Give")
    assert "no-fix" in check(fixing(BUG) | {"ledger/money.py": commented}).said("error")


def test_a_test_of_the_version_number_is_flagged(check):
    test = 'import ledger\n\n\ndef test_fixed():\n    assert ledger.__version__ > "0.3.0"\n'
    bump = {"ledger/__init__.py": '__version__ = "0.3.1"\n', "tests/test_fixed.py": test}
    assert "no-fix" in check(bump).said("warning")
