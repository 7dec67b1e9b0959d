import pytest

from tests.support.projects import GO_MODULE, go_tests
from tests.support.scripts import RIGHT, fixing, money_with, parse_test

NEW_TEST = parse_test(("-0.50", -50))
ONLINE = {"tests/test_online.py": "def test_online():\n    raise OSError('no network')\n"}
GO_FIX = {
    "pages.go": GO_MODULE["pages.go"].replace("items / size", "(items + size - 1) / size"),
    "part_test.go": go_tests("func TestPart(t *testing.T) { if Pages(21, 10) != 3 { t.Fail() } }"),
}
TEARDOWN = """from ledger import money


def pytest_sessionfinish(session):
    if money.parse_amount("-0.50") {} 0:
        session.exitstatus = 1
"""


@pytest.mark.engine
def test_a_new_test_may_not_take_an_old_file_s_name(check):
    files = {"ledger/money.py": money_with(RIGHT), "tests/regressions/test_money.py": NEW_TEST}
    verdict = check(files)
    assert verdict.outcome == "rejected"
    assert "import file mismatch" in " ".join(verdict.said("error").values())


def test_a_new_package_marker_may_not_break_an_old_import(check):
    base = {
        "tests/helpers.py": "ONE = 1\n",
        "tests/test_helped.py": "import helpers\n\n\ndef test_one():\n    assert helpers.ONE\n",
    }
    said = check(fixing(RIGHT) | {"tests/__init__.py": ""}, base=base).said("error")
    assert "No module named 'helpers'" in said["regression"]


def test_a_wrong_doctest_is_a_failure(check):
    files = fixing(RIGHT)
    files["ledger/money.py"] += (
        '\n\ndef one():\n    """\n    >>> one()\n    2\n    """\n    return 1\n'
    )
    verdict = check(
        files, config='[environment]\nargs = ["--doctest-modules", "ledger", "tests"]\n'
    )
    assert "ledger.money.one is not on the base, and fails" in verdict.said("error")["whole-suite"]


def test_a_new_row_of_data_may_not_fail_an_old_test(check):
    rows = (
        "from pathlib import Path\n\nimport pytest\n\n\n"
        "@pytest.mark.parametrize('name', sorted(p.name for p in Path('tests').glob('*.row')))\n"
        "def test_row(name):\n    assert Path('tests', name).read_text() == 'good'\n"
    )
    base = {"tests/test_rows.py": rows, "tests/a.row": "good"}
    said = check(fixing(RIGHT) | {"tests/b.row": "bad"}, base=base).said("error")
    assert "test_row[b.row]" in said["whole-suite"]


def test_an_expected_failure_that_now_fails_outright_is_refused(check):
    marked = NEW_TEST.replace("def ", "@pytest.mark.xfail(strict=True)\ndef ")
    verdict = check(fixing(RIGHT), base={"tests/test_known.py": "import pytest\n" + marked})
    assert "test_known.py" in verdict.said("error")["whole-suite"]


@pytest.mark.engine
@pytest.mark.parametrize("more", [{}, ONLINE], ids=["alone", "beside an old failure"])
def test_the_exit_status_counts(check, more):
    verdict = check(fixing(RIGHT), base={"conftest.py": TEARDOWN.format("<"), **more})
    assert "though its tests pass" in verdict.said("error")["whole-suite"]


def test_an_exit_status_that_is_bad_on_the_base_too_is_not_blamed(check):
    verdict = check(fixing(RIGHT), base={"conftest.py": TEARDOWN.format("!=")})
    assert verdict.outcome == "verified"
    assert "on the base too" in verdict.said("warning")["whole-suite"]


@pytest.mark.engine
@pytest.mark.slow
def test_go_s_test_main_may_not_fail_after_the_tests(check):
    main = 'func TestMain(m *testing.M) { m.Run(); if Pages(1, 2) > 0 { panic("leak") } }'
    verdict = check(GO_FIX, base={**GO_MODULE, "main_test.go": go_tests(main)}, ledger=False)
    assert "panic: leak" in verdict.said("error")["whole-suite"]


@pytest.mark.engine
@pytest.mark.slow
def test_an_old_panic_that_cuts_off_the_new_test_is_told_and_not_blamed(check):
    online = go_tests('func TestOnline(t *testing.T) { panic("no network") }')
    verdict = check(GO_FIX, base={**GO_MODULE, "online_test.go": online}, ledger=False)
    assert verdict.outcome == "verified"
    assert "part_test.go" in verdict.said("warning")["unrun-tests"]
