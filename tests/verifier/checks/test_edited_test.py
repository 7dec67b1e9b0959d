from tests.verifier.checks.edited import PYTHON, in_each_language
from tests.verifier.checks.test_changed_expectation import QUICK


@in_each_language
def test_an_edit_that_both_versions_pass_is_only_noted(check, project):
    old = project.old_tests()
    tests = old | {"Partial": project.loose, "Full": None, "Exact": old["Full"]}
    verdict = check(project.suite(tests), project.base(), QUICK, ledger=False, kind="auto")
    assert (verdict.grade, verdict.said("warning")) == ("suite-checked", {})
    said = verdict.said("note")["edited-test"]
    assert "Partial" in said and "Full" in said and "Wide" not in said


def test_tests_may_move_to_another_file_or_be_folded_into_a_table(check):
    folded = (
        "import pytest\n\nfrom pager import pages\n\n\n"
        '@pytest.mark.parametrize("row", [(300, 100, 3), (990, 99, 10)])\n'
        "def test_exact(row):\n    assert pages(*row[:2]) == row[2]\n"
    )
    rest = PYTHON.suite(PYTHON.old_tests() | {"Full": None, "Wide": None})[PYTHON.tests]
    files = {PYTHON.tests: None, "tests/test_rest.py": rest, "tests/test_exact.py": folded}
    config = "[policy]\nallow_test_changes = false\n"
    verdict = check(files, PYTHON.base(), config, ledger=False, kind="refactor")
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})
