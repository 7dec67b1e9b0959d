import pytest

from tests.verifier.checks.edited import FIXED_ROWS, PYTHON

TESTS = PYTHON.old_tests()
DOCS = {"README.md": "Pages.\n", "pager.py": '"""Pages."""\n' + PYTHON.base()["pager.py"]}
MORE_TESTS = PYTHON.suite(TESTS | {"More": PYTHON.expects("pages(8, 2)", 4)})
TIDIED = {
    "pager.py": PYTHON.base()["pager.py"].replace('"page " + str(number)', 'f"page {number}"')
}
FIX = PYTHON.source_of(1) | PYTHON.suite(
    TESTS | {"Partial": "assert pages(25, 10) == 3"}, FIXED_ROWS
)


@pytest.mark.parametrize(
    ("files", "asked", "better"),
    [
        (DOCS, "fix", "docs"),
        (MORE_TESTS, "feature", "refactor"),
        (FIX, "refactor", "feature"),
        (TIDIED, "docs", "refactor"),
        (TIDIED, "dependencies", "auto"),
    ],
)
def test_the_refusal_names_the_kind_that_fits(check, files, asked, better):
    verdict = check(files, PYTHON.base(), ledger=False, kind=asked)
    (finding,) = (each for each in verdict.result.findings if each.rule == "wrong-kind")
    assert verdict.outcome == "rejected" and f"--kind {better}" in finding.remedy


def test_a_failing_test_with_no_fix_is_unfinished_and_not_of_another_kind(check):
    files = PYTHON.suite(TESTS | {"More": PYTHON.expects("pages(9, 2)", 5)})
    assert set(check(files, PYTHON.base(), ledger=False).said("error")) == {"no-fix"}
