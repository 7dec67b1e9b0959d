from tests.support.repos import VERDICTS
from tests.support.scripts import (
    RIGHT,
    fixing,
    money_with,
    parse_test,
)

OLD_TESTS = (VERDICTS / "repo/tests/test_money.py").read_text()
FIX = {"ledger/money.py": money_with(RIGHT)}


def test_a_test_that_passes_without_the_fix_shows_nothing(check):
    verdict = check(FIX | {"tests/test_new.py": parse_test(("1.00", 100))})
    assert "These pass: tests/test_new.py::test_row_0" in verdict.said("error")["red"]


def test_a_test_that_the_suite_would_never_run_does_not_count(check):
    verdict = check(FIX | {"tests/negative.py": parse_test(("-12.34", -1234))})
    assert "finds no new test" in verdict.said("error")["red"]


def test_a_new_test_may_fail_only_where_it_is_inherited(check):
    parent = "from ledger import money\n\n\nclass TestPlain:\n    row = '1.00', 100\n"
    heir = (
        "import test_plain\n\n\nclass TestNegative(test_plain.TestPlain):\n"
        "    row = '-12.34', -1234\n\n    def test_sign(self):\n        assert self.row[1] < 0\n"
    )
    new = (
        "\n    def test_row(self):\n        assert money.parse_amount(self.row[0]) == self.row[1]\n"
    )
    base = {"tests/test_plain.py": parent, "tests/test_heir.py": heir}
    assert check(FIX | {"tests/test_plain.py": parent + new}, base=base).outcome == "verified"


def test_an_old_failure_is_not_the_red(check):
    failing = parse_test(("-12.34", -1234))
    files = FIX | {"tests/test_old.py": failing + "\n\ndef test_more():\n    assert money\n"}
    assert "red" in check(files, base={"tests/test_old.py": failing}).said("error")


def test_a_row_in_a_new_data_file_counts(check):
    driven = (
        "from pathlib import Path\n\nimport pytest\n\nfrom ledger import money\n\n"
        'ROWS = sorted(Path(__file__).parent.glob("rows/*"))\n\n\n'
        '@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)\n'
        "def test_row(row):\n    written, cents = row.read_text().split()\n"
        "    assert money.parse_amount(written) == int(cents)\n"
    )
    base = {"tests/test_rows.py": driven, "tests/rows/a": "1.00 100\n"}
    verdict = check(FIX | {"tests/rows/b": "-12.34 -1234\n"}, base=base)
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})


def test_an_assertion_appended_to_an_old_test_counts(check):
    last = '    assert money.parse_amount("1.5") == 150\n'
    longer = OLD_TESTS.replace(last, last + '    assert money.parse_amount("-1.5") == -150\n')
    assert check(FIX | {"tests/test_money.py": longer}).outcome == "verified"


def test_it_counts_too_when_its_file_imports_a_new_name(check):
    last = '    assert money.parse_amount("1.5") == 150\n'
    more = '    assert money.parse_amount("-1.5") == -150\n    assert MINUS\n'
    longer = "from ledger.money import MINUS\n" + OLD_TESTS.replace(last, last + more)
    fix = money_with(RIGHT) + '\n\nMINUS = "-"\n'
    verdict = check({"ledger/money.py": fix, "tests/test_money.py": longer})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})


def test_the_import_alone_is_no_test(check):
    files = {"tests/test_money.py": "from ledger.money import MINUS\n" + OLD_TESTS}
    files["ledger/money.py"] = money_with(RIGHT) + '\n\nMINUS = "-"\n'
    assert "finds no new test" in check(files).said("error")["red"]


def test_a_failing_test_that_the_patch_corrects_is_red(check):
    wrong = {"tests/test_negative.py": parse_test(("-12.34", -1))}
    verdict = check(fixing(RIGHT), base=wrong)
    assert [test.id for test in verdict.proof.red] == ["tests/test_negative.py::test_row_0"]
