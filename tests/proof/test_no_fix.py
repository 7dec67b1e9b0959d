import pytest

from tests.support.scripts import (
    BUG,
    fixing,
    money_with,
)

pytestmark = pytest.mark.engine


def test_a_patch_of_comments_fixes_nothing(check):
    commented = money_with("    # Handles negative amounts.\n" + BUG).replace("Return the", "Give")
    assert "no-fix" in check(fixing(BUG) | {"ledger/money.py": commented}).said("error")
